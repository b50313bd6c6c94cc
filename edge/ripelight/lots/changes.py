"""Everything besides readings and laboratory values that a device records, and a collector follows."""

import hashlib
from typing import Annotated, Any

import msgspec

from ripelight.lots.calibration import Calibration
from ripelight.lots.lot import Lot, Specification, Text


class _Change(msgspec.Struct, frozen=True, tag_field="kind", omit_defaults=True):
    pass


class LotStarted(_Change, frozen=True, tag="lot_started"):
    lot: Lot


class LotEdited(_Change, frozen=True, tag="lot_edited"):
    """Only what changed is given, so that it leaves the office's corrections of the rest alone."""

    id: str
    name: Text | None = None
    grower: Text | None = None
    block: Text | None = None
    operator: Text | None = None
    note: Text | None = None
    specification: Specification | None = None


class LotClosed(_Change, frozen=True, tag="lot_closed"):
    id: str
    closed: str | None  # None when it is continued


class LotMerged(_Change, frozen=True, tag="lot_merged"):
    id: str
    into: str


class LotHeld(_Change, frozen=True, tag="lot_held"):
    """The fruit of one run that a lot held when its database was upgraded. They were sent by its name."""

    id: str
    token: str
    first: int
    last: int


class FruitEdited(_Change, frozen=True, tag="fruit_edited"):
    """The fruit as it now is."""

    id: str
    name: Text
    lot: str
    void: bool


class ModelUsed(_Change, frozen=True, tag="model_used"):
    calibration: Calibration


class Charted(_Change, frozen=True, tag="charted"):
    """A point of a control chart."""

    series: str
    value: float | None  # JSON has no infinity
    details: dict[str, Any]


Change = LotStarted | LotEdited | LotClosed | LotMerged | LotHeld | FruitEdited | ModelUsed | Charted


class Entry(msgspec.Struct, frozen=True):
    """A change in a device's record."""

    time: str
    device: str  # its name then
    change: Change
    number: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    digest: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{24}$")]  # of it and all before it


def subject_of(change: Change) -> str:
    """The id of the lot or the fruit that it is about, or ""."""
    return change.lot.id if isinstance(change, LotStarted) else getattr(change, "id", "")


def digest(before: str, time: str, change: bytes) -> str:
    """Names a change together with all those before it, which begin from ""."""
    return hashlib.sha256(f"{before} {time} ".encode() + change).hexdigest()[:24]
