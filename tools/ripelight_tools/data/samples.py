"""Rows and targets, ready to fit, with the fruit that each row belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.steps import COLOUR_MOMENTS, Scale, Step, WithColour, apply_steps
from ripelight_tools.chemometrics.codes import rows_by_code


@dataclass(frozen=True, kw_only=True)
class Samples:
    x: Floats  # one row a scan: a spectrum, a spectrum and its colour moments, or a flat image stack
    y: Floats  # a number, or the index of a class
    fruit: Ints  # the same number for all scans of a fruit
    group: Ints  # the same number for whatever must share a fold; never finer than `fruit`
    day: Ints | None = None  # or batch or orchard, where there are enough to leave each out in turn
    classes: tuple[str, ...] = ()  # empty for a number
    wavelengths: Floats | None = None
    colour: bool = False
    image_shape: tuple[int, ...] = ()
    temperature: Floats | None = None  # °C; NaN where it is unknown
    needs_temperature: bool = False  # the model is to allow for it, so every training row has one

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            fruit=self.fruit[rows],
            group=self.group[rows],
            day=None if self.day is None else self.day[rows],
            temperature=None if self.temperature is None else self.temperature[rows],
        )

    @property
    def spectra(self) -> Floats:
        """The rows without their colour."""
        return self.x[:, :-COLOUR_MOMENTS] if self.colour else self.x

    @property
    def labels(self) -> Ints:
        return self.y.astype(np.intp)

    @property
    def levels(self) -> Floats:
        """What to stratify by. Classes go by their names, so that their order changes no split."""
        names = [name.casefold() for name in self.classes]
        return np.argsort(np.argsort(names))[self.labels].astype(float) if names else self.y

    @cached_property
    def targets(self) -> Floats:
        """What scores should be: one column for a number, or one-hot classes."""
        return np.eye(len(self.classes))[self.labels] if self.classes else self.y[:, None]

    def treat(self, steps: Sequence[Step]) -> tuple[list[Step], Floats]:
        """Steps for the spectra, as steps for whole rows; and the rows after them."""
        whole = list(steps)
        if self.colour:
            whole = [WithColour(whole, Scale.min_max(self.x[:, -COLOUR_MOMENTS:]))]
        return whole, apply_steps(whole, self.x)

    @cached_property
    def fruit_rows(self) -> list[Ints]:
        return rows_by_code(self.fruit)

    @cached_property
    def _by_fruit(self) -> tuple[Ints, Ints, Ints]:
        order = np.argsort(self.fruit, kind="stable")
        _, starts, counts = np.unique(self.fruit[order], return_index=True, return_counts=True)
        return order, starts, counts

    def fruit_mean(self, values: Floats) -> Floats:
        """The mean over each fruit's rows (the first axis), in order of fruit number."""
        order, starts, counts = self._by_fruit
        means = np.empty((len(counts), *values.shape[1:]))
        for count in np.unique(counts):  # `reduceat` is slow down columns
            fruit = np.flatnonzero(counts == count)
            means[fruit] = values[order[starts[fruit, None] + np.arange(count)]].mean(axis=1)
        return means
