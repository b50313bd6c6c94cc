"""The whole device at one moment. The screen shows all of it, and the MQTT status a part."""

from dataclasses import dataclass

import msgspec

from ripelight.lots.lot import Specification
from ripelight.notices import Notice
from ripelight.status import Status
from ripelight.store.records import StoredReading
from ripelight.store.writer import StoreHealth


class LinkHealth(msgspec.Struct, frozen=True, kw_only=True):
    connected: bool
    backlog: int


class RunningModel(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    digest: str
    target: str
    unit: str
    classes: list[str]
    screen: bool  # for residues
    span: tuple[float, float] | None  # of a number's calibration, with a margin
    uncertain: float | None  # the share of its latest readings


class ProductInfo(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    models: list[RunningModel]
    lanes: list[str]  # none without grading rules
    specification: Specification  # that of a new lot


class Verdict(msgspec.Struct, frozen=True):
    readings: list[StoredReading]
    age: float  # seconds


class WallClock(msgspec.Struct, frozen=True):
    now: float
    set: bool


@dataclass(kw_only=True)
class Snapshot(Status):
    simulated: bool  # the hardware, or a model's calibration
    models: list[RunningModel]  # of the product that runs
    products: list[ProductInfo]
    verdict: Verdict | None  # of the last fruit, until something else is in hand
    name: str  # of the fruit in hand, or else of the next
    temperature: float | None
    fail_safe_lane: str
    references_left_s: float | None
    lamp_counts: float | None  # a millisecond, on the last white
    clock: WallClock
    alarms: list[Notice]
    store: StoreHealth
    link: LinkHealth | None  # None without a broker
