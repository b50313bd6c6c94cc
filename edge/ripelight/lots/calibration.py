"""What a lot's figures need to know of a model. It is stored, so they outlast the model."""

import math
from typing import Self

import msgspec

from ripelight.model.bundle import Errors
from ripelight.model.decision import Interval
from ripelight.model.runtime import Model

_LEAST_SLOPE = 0.25  # undoing more shrinkage than this would only enlarge noise
_LEAST_IN_A_DAY = 0.5  # of the slope over all days


class Line(msgspec.Struct, frozen=True, kw_only=True):
    """On held-out fruit, reading = intercept + slope * true value + the day's bias + noise."""

    intercept: float = 0.0
    slope: float = 1.0
    noise: float  # a variance
    bias: float | None = None  # its variance between days; None if that is unknown
    correlation: float = 0.0  # of the noise with the true values of one day
    blind: bool = False  # it hardly tells one day's fruit apart, so it may go by how a day's fruit look
    days: int = 0
    fruit: int

    def __post_init__(self) -> None:
        least = min(self.slope - _LEAST_SLOPE, self.noise, self.bias or 0, 1 - abs(self.correlation))
        if least < 0 or self.fruit < 1:
            raise ValueError("this is not the error of a usable model")

    @classmethod
    def of(cls, errors: Errors) -> Self:
        if errors.slope < _LEAST_SLOPE:  # readings stay as they are, so the shrinkage is part of their noise
            shrinkage = max(1 - errors.residual / (errors.within or 1), 0)
            return cls(
                noise=errors.within,
                bias=errors.between,
                correlation=-math.sqrt(shrinkage),
                blind=True,
                days=errors.days,
                fruit=errors.fruit,
            )
        return cls(
            intercept=errors.intercept,
            slope=errors.slope,
            noise=errors.residual,
            bias=errors.residual_between,
            correlation=errors.correlation,
            blind=errors.day_slope is not None and errors.day_slope < _LEAST_IN_A_DAY * errors.slope,
            days=errors.days,
            fruit=errors.fruit,
        )


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    bundle: str
    instrument: str = ""  # a bundle may be adjusted for each
    target: str
    unit: str = ""
    classes: tuple[str, ...] = ()
    screen: bool = False  # for residues
    trusted: tuple[float, float] | None = None  # the range of a number's calibration
    confusion: tuple[tuple[int, ...], ...] = ()  # held-out fruit, by true class and then the class read
    line: Line | None = None  # None for classes, and for a bundle that does not record its errors

    @classmethod
    def of(cls, model: Model) -> Self:
        """Give it the model as it runs on the instrument. The store fills in which that is."""
        bundle = model.bundle
        return cls(
            bundle=model.digest,
            target=bundle.target,
            unit=bundle.unit,
            classes=tuple(bundle.classes),
            screen=bundle.screen,
            trusted=bundle.rule.trusted if isinstance(bundle.rule, Interval) else None,
            confusion=tuple(map(tuple, bundle.validation.confusion)),
            line=Line.of(bundle.validation.errors) if bundle.validation.errors else None,
        )
