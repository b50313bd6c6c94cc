"""Fitting on each fruit's mean: a fruit has one laboratory value, however often it was scanned."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.steps import Detrend, SavitzkyGolay, Step, apply_steps
from ripelight_tools.data.samples import Samples


@dataclass(frozen=True, kw_only=True)
class Means(Samples):
    """One row a fruit. A device treats each scan before it averages, so `treat` does too."""

    scans: Samples

    def take(self, rows: Ints | Bools) -> Self:
        taken = super().take(rows)
        return replace(taken, scans=self.scans.take(np.isin(self.scans.fruit, taken.fruit)))

    def treat(self, steps: Sequence[Step]) -> tuple[list[Step], Floats]:
        first, last = list(steps), list[Step]()
        if first and not self.colour and isinstance(first[-1], SavitzkyGolay | Detrend):
            last = [first.pop()]  # it is linear, and the means are fewer
        first, x = self.scans.treat(first)
        return first + last, apply_steps(last, self.scans.fruit_mean(x) if first else self.x)


def fruit_means(samples: Samples) -> Samples:
    """Classes keep their scans, since a residue or a bruise may show in one alone."""
    if samples.classes or len(samples.fruit_rows) == len(samples):
        return samples
    first = samples.take(np.array([rows[0] for rows in samples.fruit_rows]))
    own = {field.name: getattr(first, field.name) for field in fields(Samples)}
    own.update(x=samples.fruit_mean(samples.x), y=samples.fruit_mean(samples.y))
    return Means(**own, scans=samples)
