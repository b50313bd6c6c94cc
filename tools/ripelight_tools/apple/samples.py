"""Stacks of pictures, with what else is known of each apple."""

from dataclasses import dataclass

import numpy as np

from ripelight.cubes.source_images import SIDE
from ripelight.spectra.arrays import Floats
from ripelight_tools.apple.camera import Lighting
from ripelight_tools.apple.gallery import LOG
from ripelight_tools.data.samples import Samples


@dataclass(frozen=True, kw_only=True)
class AppleSamples(Samples):
    """The added arrays go by fruit number, so they hold for any part of the rows."""

    flesh: Floats  # (fruit, bands, 2): absorption and scattering, NaN where they were not measured
    measured: Floats  # (fruit,): the target as a number, though `y` may be its bin
    point: Floats | None = None  # (fruit, values): the pictures under a point source, or NaN
    edges: tuple[float, ...] = ()  # between the bins
    lighting: Lighting = "area"

    def labelled(self) -> tuple[Floats, Floats]:
        """The pictures whose optical properties are known, as the network takes them, and those."""
        flesh = self.flesh[self.fruit].reshape(-1, 2)
        known = np.isfinite(flesh).all(axis=1)
        return LOG.apply(self.x.reshape(-1, SIDE * SIDE)[known]), flesh[known]
