"""Stacks of pictures, with what else is known of each apple."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ripelight.cubes.source_images import SIDE
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.apple.camera import Lighting
from ripelight_tools.apple.gallery import LOG
from ripelight_tools.data.samples import Samples


@dataclass(frozen=True, kw_only=True)
class AppleSamples(Samples):
    flesh: Floats  # (rows, bands, 2): absorption and scattering, NaN where they were not measured
    measured: Floats  # the fruit's target as a number, though `y` may be its bin
    point: Floats | None = None  # (rows, values): the pictures under a point source, or NaN
    edges: tuple[float, ...] = ()  # between the bins
    lighting: Lighting = "area"

    def take(self, rows: Ints | Bools) -> Self:
        point = None if self.point is None else self.point[rows]
        return replace(super().take(rows), flesh=self.flesh[rows], measured=self.measured[rows], point=point)

    def labelled(self) -> tuple[Floats, Floats]:
        """The pictures whose optical properties are known, as the network takes them, and those."""
        flesh = self.flesh.reshape(-1, 2)
        known = np.isfinite(flesh).all(axis=1)
        return LOG.apply(self.x.reshape(-1, SIDE * SIDE)[known]), flesh[known]
