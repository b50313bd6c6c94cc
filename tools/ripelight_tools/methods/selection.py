"""The wavelength selections that a recipe can ask for. Classes are selected for as one-hot targets."""

from typing import Annotated

import msgspec
import numpy as np

from ripelight.spectra.arrays import Ints
from ripelight_tools.chemometrics.cars import cars
from ripelight_tools.chemometrics.frog import random_frog
from ripelight_tools.chemometrics.outliers import random_masks
from ripelight_tools.chemometrics.spa import spa
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.pls import plain_pls
from ripelight_tools.methods.tuning import Folds, inner_masks

Count = Annotated[int, msgspec.Meta(ge=1, le=200)]


class _Selection(msgspec.Struct, frozen=True, tag_field="method", forbid_unknown_fields=True):
    folds: Folds = 5

    def __str__(self) -> str:
        return str(self.__struct_config__.tag)


class Cars(_Selection, tag="cars", frozen=True):
    runs: Annotated[int, msgspec.Meta(ge=2, le=1000)] = 50

    def choose(self, samples: Samples, seed: int) -> Ints:
        generator = np.random.default_rng(seed)
        components = plain_pls(samples, seed, self.folds).components
        folds, samplings = (
            inner_masks(samples, seed, self.folds),
            random_masks(samples.fruit, self.runs, generator),
        )
        return cars(samples.x, samples.targets, components, folds, samplings, generator)


class Spa(_Selection, tag="spa", frozen=True):
    fewest: Count = 5
    most: Count = 30

    def __post_init__(self) -> None:
        if self.fewest > self.most:
            raise ValueError("fewest is more than most")

    def choose(self, samples: Samples, seed: int) -> Ints:
        return spa(samples.x, samples.targets, inner_masks(samples, seed, self.folds), self.fewest, self.most)


class RandomFrog(_Selection, tag="random-frog", frozen=True):
    count: Count = 10
    hops: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 1000

    def choose(self, samples: Samples, seed: int) -> Ints:
        components = min(plain_pls(samples, seed, self.folds).components, self.count)
        folds, generator = inner_masks(samples, seed, self.folds), np.random.default_rng(seed)
        shares = random_frog(samples.x, samples.targets, components, folds, self.count, self.hops, generator)
        return np.sort(np.argsort(-shares, kind="stable")[: self.count])


Selection = Cars | Spa | RandomFrog
