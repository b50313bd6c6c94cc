"""A lot, and what its buyer accepts."""

from typing import Annotated

import msgspec


class Limits(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a buyer accepts: a range of a number, ends included, or some classes."""

    low: float | None = None
    high: float | None = None
    classes: tuple[str, ...] = ()
    # How closely the lot should be known: plus or minus this, in the mean's unit or as a share of 1.
    precision: Annotated[float, msgspec.Meta(ge=1e-6)] | None = None

    def __post_init__(self) -> None:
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


class Lot(msgspec.Struct, frozen=True, kw_only=True):
    number: int
    name: str
    started: str
    closed: str | None
    fruit: int
    specification: dict[str, Limits]  # by target
