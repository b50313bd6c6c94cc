"""A lot, and what its buyer accepts."""

import math
from typing import Annotated, Literal

import msgspec

from ripelight.model.target_names import target_key

LONGEST_TEXT = 500
Text = Annotated[str, msgspec.Meta(max_length=LONGEST_TEXT)]


class Limits(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a buyer accepts: a range of a number, ends included, or some classes."""

    low: float | None = None
    """The lowest value that passes."""
    high: float | None = None
    """The highest value that passes."""
    classes: tuple[str, ...] = ()
    """The classes that pass."""
    precision: Annotated[float, msgspec.Meta(ge=1e-6)] | None = None
    """How closely the lot should be known, in the target's unit or as a share of 1."""

    def __post_init__(self) -> None:
        if any(math.isnan(end) for end in (self.low, self.high) if end is not None):
            raise ValueError("a limit is not a number")  # it would be stored as no limit
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("the low limit is above the high one")

    @property
    def restrict(self) -> bool:
        return bool(self.classes) or self.low is not None or self.high is not None

    def admit(self, value: float | str | None) -> bool:
        if not isinstance(value, float):
            return value in self.classes
        above_low = self.low is None or value >= self.low
        return not self.classes and above_low and (self.high is None or value <= self.high)


class Specification(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Either so large a share of the fruit must be within all the limits, or each target's mean must.

    Classes have no mean, so the share applies to them on either basis.
    """

    limits: dict[str, Limits] = {}
    """A table for each target."""
    basis: Literal["share", "mean"] = "share"
    """Whether a share of the fruit must be within the limits, or their mean."""
    share: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.9
    """That share."""

    def of(self, target: str) -> Limits:
        if target in self.limits:
            return self.limits[target]
        key = target_key(target)
        return next((limits for name, limits in self.limits.items() if target_key(name) == key), Limits())

    @property
    def restricted(self) -> dict[str, Limits]:
        return {target: limits for target, limits in self.limits.items() if limits.restrict}


class Details(msgspec.Struct, frozen=True, kw_only=True):
    """What the operator says of a lot."""

    product: Text = ""
    grower: Text = ""
    block: Text = ""
    operator: Text = ""
    note: Text = ""


class Lot(Details, frozen=True, kw_only=True):
    id: str  # unique across devices
    name: str  # need not be unique
    started: str
    closed: str | None = None
    specification: Specification = Specification()
    merged_into: str = ""  # the id of the lot that now holds its fruit
    fruit: int = 0  # that count: neither voided nor diverted
    number: int = 0  # in its device's database
    device: str = ""  # known to a collector only
