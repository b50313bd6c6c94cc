"""Topics and payloads. Later releases may add fields, so a reader ignores those it does not know."""

import hashlib
from typing import Annotated, Any

import msgspec

from ripelight.lots.changes import Entry
from ripelight.notices import Notice
from ripelight.products.orders import Deployment
from ripelight.spectra.quantity import Quantity
from ripelight.store.records import LabValue, StoredReading
from ripelight.store.runs import Run, Seq

MOST_RANGES = 1000  # in one request to send again...
MOST_RESENT = 20_000  # ...and the readings that a device queues for it
MOST_RUNS = 50  # in a health report; older readings are checked by `seq` alone


def topic(prefix: str, device: str, kind: str) -> str:
    return f"{prefix}/{device}/{kind}"


def lab_digest(before: str, change: LabValue) -> str:
    """Names a change of a laboratory value together with all those before it, which begin from ""."""
    chained = msgspec.json.encode([before, change.fruit_id, change.target, change.value])
    return hashlib.sha256(chained).hexdigest()[:24]


class Scan(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Arrays are little-endian 32-bit floats, in base64."""

    values: bytes
    integration_ms: float | None = None
    colour: bytes | None = None


class Spectra(msgspec.Struct, frozen=True, kw_only=True):
    """A fruit's usable scans. The wavelengths are nm, as little-endian 64-bit floats in base64."""

    quantity: Quantity
    wavelengths: bytes
    scans: list[Scan]


class ReadingMessage(StoredReading, frozen=True, kw_only=True, omit_defaults=True):
    """One model's answer for one fruit. It may arrive twice: `id` tells a repeat."""

    device: str
    stream: str  # names the database in which `seq` counts
    scanned_by: str | None = None  # the device's name then, if the card has since been cloned or renamed
    spectra: Spectra | None = None


class LabMessage(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Laboratory values, or changes to lots, fruit, models and charts, in order. Sent only when asked for."""

    device: str
    stream: str
    after: Seq  # how many values came before the first of these
    values: list[LabValue]
    changes: list[Entry] = []
    changes_follow: str = ""  # the digest of the one before the first of those


class ModelInfo(msgspec.Struct, frozen=True):
    name: str
    bundle: str  # its digest


class ProductModels(msgspec.Struct, frozen=True):
    name: str  # empty on a device with plain `models`
    models: list[ModelInfo]


class DeviceState(msgspec.Struct, frozen=True, kw_only=True):
    """What the daemon adds to a status message."""

    emulated: bool
    models: list[ModelInfo] = []
    details: dict[str, Any] = {}
    product: str = ""  # whose `models` run now
    products: list[ProductModels] = []


class Health(DeviceState, frozen=True, kw_only=True):
    time: str
    every_s: float  # the longest pause between two reports
    alarms: list[Notice]
    stream: Annotated[str, msgspec.Meta(pattern="^[0-9a-z]{1,64}$")]
    first_seq: Seq  # the oldest reading that can still be sent again
    last_seq: Seq
    sent_through: Seq  # a reading up to here that has not arrived was lost on the way
    backlog: Seq
    lab_changes: Seq  # how often a laboratory value was entered
    free_mb: float
    hours_left: float | None
    groups: list[str]
    takes_orders: bool  # its configuration holds a key
    deployments: list[Deployment]
    # Release 0.1.0 sends none of these.
    runs: list[Run] = []  # the newest, in order
    inherited: Seq = 0  # how many of the readings were scanned under another name
    lab_digest: str = ""  # of the last laboratory change
    changes: Seq = 0  # to lots, fruit, models and charts
    changes_digest: str = ""  # of the last of those


class StatusMessage(msgspec.Struct, frozen=True, kw_only=True):
    """Retained. The last will has no `health`; a device that stops in good order sends its last."""

    device: str
    online: bool
    health: Health | None = None


class ResendMessage(msgspec.Struct, frozen=True, kw_only=True):
    """Asks a device for readings again, each range a first and a last `seq`, or for what was entered."""

    stream: str
    ranges: Annotated[list[tuple[Seq, Seq]], msgspec.Meta(max_length=MOST_RANGES)] = []
    lab_after: Seq | None = None  # how many laboratory values the asker has
    changes_after: Seq | None = None  # and how many changes
