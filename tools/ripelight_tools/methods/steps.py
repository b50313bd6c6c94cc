"""The pre-processing that a recipe can ask for. `fit` gives the step that a bundle stores."""

from typing import Annotated

import msgspec
import numpy as np

from ripelight.errors import InputError
from ripelight.spectra import steps
from ripelight.spectra.arrays import Floats

MIN_POINTS = 5
Window = Annotated[int, msgspec.Meta(ge=3, le=999)]
Order = Annotated[int, msgspec.Meta(ge=0, le=6)]


class _Asked(msgspec.Struct, frozen=True, tag_field="step", forbid_unknown_fields=True):
    def __str__(self) -> str:
        return str(self.__struct_config__.tag)


class Range(_Asked, tag="range", frozen=True):
    nm: tuple[float, float]

    def __str__(self) -> str:
        return f"{min(self.nm):g} to {max(self.nm):g} nm"

    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        if wavelengths is None:
            raise InputError(f"the data has no wavelengths to take {self} from")
        columns = np.flatnonzero((wavelengths >= min(self.nm)) & (wavelengths <= max(self.nm)))
        if len(columns) < MIN_POINTS:
            raise InputError(f"{len(columns)} wavelengths lie in {self}; a model needs {MIN_POINTS}")
        return steps.Select(columns)


class Snv(_Asked, tag="snv", frozen=True):
    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Snv()


class Msc(_Asked, tag="msc", frozen=True):
    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Msc(x.mean(axis=0))


class Detrend(_Asked, tag="detrend", frozen=True):
    order: Order = 2

    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Detrend(min(self.order, x.shape[1] - 2))


class Baseline(_Asked, tag="baseline", frozen=True):
    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Baseline()


class _Filter(_Asked, frozen=True):
    window: Window = 5

    def __post_init__(self) -> None:
        if self.window % 2 == 0:
            raise ValueError("the window must be an odd number of points")

    def window_within(self, x: Floats) -> int:
        return min(self.window, (int(x.shape[1]) - 1) | 1)


class Median(_Filter, tag="median", frozen=True):
    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Median(self.window_within(x))


class SavitzkyGolay(_Filter, tag="savgol", frozen=True):
    window: Window = 11
    order: Order = 2
    derivative: Order = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.derivative <= self.order < self.window:
            raise ValueError("the order must be at least the derivative, and less than the window")

    def __str__(self) -> str:
        return f"derivative {self.derivative}" if self.derivative else "savgol"

    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        if (window := self.window_within(x)) <= self.order:
            raise InputError(f"{x.shape[1]} points are too few for savgol of order {self.order}")
        return steps.SavitzkyGolay(window, self.order, self.derivative)


class MinMax(_Asked, tag="min-max", frozen=True):
    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Scale.min_max(x)


class Standardise(_Asked, tag="standardise", frozen=True):
    def fit(self, x: Floats, wavelengths: Floats | None) -> steps.Step:
        return steps.Scale.standardising(x)


AskedStep = Range | Snv | Msc | Detrend | Baseline | Median | SavitzkyGolay | MinMax | Standardise
