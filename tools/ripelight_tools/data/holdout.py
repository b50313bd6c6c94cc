"""Holding back test fruit. Groups and near-identical spectra stay together; classes keep their shares."""

from dataclasses import replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.chemometrics.splits import MAX_ROWS, kennard_stone, spxy
from ripelight_tools.data.samples import Samples


class Holdout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    method: Literal["kennard-stone", "spxy", "random"]
    test_share: Annotated[float, msgspec.Meta(ge=0.05, le=0.5)] = 0.25

    def test_fruit(self, samples: Samples, seed: int) -> Ints:
        groups = replace(samples, fruit=samples.group)
        x, y = groups.fruit_mean(samples.spectra), groups.fruit_mean(samples.levels)
        one_class_each = samples.classes and not any(np.ptp(samples.y[rows]) for rows in groups.fruit_rows)
        generator, testing = np.random.default_rng(seed), np.ones(len(y), bool)
        for stratum in rows_by_code(y.astype(np.intp)) if one_class_each else [np.arange(len(y))]:
            count = max(1, len(stratum) - max(1, round(len(stratum) * self.test_share)))
            testing[stratum[self._training(x[stratum], y[stratum], count, generator)]] = False
        return samples.fruit[np.isin(samples.group, np.unique(samples.group)[testing])]

    def _training(self, x: Floats, y: Floats, count: int, generator: np.random.Generator) -> Ints:
        if self.method == "random":
            return generator.permutation(len(x))[:count]
        if len(x) > MAX_ROWS:
            raise InputError(
                f"{self.method} takes at most {MAX_ROWS:,} fruit, not {len(x):,}; use --holdout random"
            )
        return spxy(x, y, count) if self.method == "spxy" else kennard_stone(x, count)
