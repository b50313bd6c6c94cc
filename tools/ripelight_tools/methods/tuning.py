"""What the methods share: their parameters' types, their scaling, and the folds that tune them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from ripelight.model.predictors import Member
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Scale, Step
from ripelight_tools.data.folds import training_masks, tuning_folds
from ripelight_tools.data.samples import Samples

Folds = Annotated[int, msgspec.Meta(ge=2, le=20)]
Population = Annotated[int, msgspec.Meta(ge=4, le=1000)]
Rounds = Annotated[int, msgspec.Meta(ge=1, le=10_000)]
TUNING_ROWS = 600  # a kernel's cost grows with the cube of the rows, and its best width hardly moves


class Parameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


@dataclass(frozen=True)
class Candidate:
    """A tuned model. It is fitted to all the samples only if it is chosen."""

    name: str  # of its pre-treatment
    held_out: Floats
    loss: float
    member: Callable[[], Member]
    components: int = 0  # of a PLS model


def inner_masks(samples: Samples, seed: int, folds: int = 5) -> Bools:
    return training_masks(tuning_folds(samples, seed, folds))


def held_out_scores(masks: Bools, scores: Callable[[Bools], Floats]) -> Floats:
    """For every row, given the `scores` of the rows that one mask leaves out."""
    by_fold = np.concatenate([scores(mask) for mask in masks])
    return by_fold[np.nonzero(~masks)[1].argsort()]


def target_scaling(samples: Samples) -> tuple[float, float]:
    """The scale and offset that standardise a number. Classes stay as they are."""
    return (1.0, 0.0) if samples.classes else (float(samples.y.std()) or 1.0, float(samples.y.mean()))


def min_max(samples: Samples) -> tuple[list[Step], Floats]:
    """Every column to [-1, 1], as the papers do."""
    return samples.treat([Scale.min_max(samples.spectra)])


def mean_squared_distance(x: Floats) -> float:
    """Between two rows."""
    return float(2 * x.var(axis=0).sum()) or 1.0


def some_fruit(samples: Samples, share: float, seed: int) -> Bools:
    """The rows of that share of the fruit, evenly through the target. Every class keeps a fruit."""
    level = samples.fruit_mean(samples.y)
    generator = np.random.default_rng(seed)
    order = np.lexsort((generator.random(len(level)), level))
    taken = np.diff(np.floor(np.arange(len(order) + 1) * share + generator.random())) > 0
    if samples.classes:
        taken[np.unique(level[order], return_index=True)[1]] = True
    return np.isin(samples.fruit, np.unique(samples.fruit)[order[taken]])


def tuning_rows(samples: Samples, seed: int) -> Bools:
    """Enough whole fruit to choose a kernel by."""
    return some_fruit(samples, max(TUNING_ROWS / len(samples), 20 / len(samples.fruit_rows)), seed)


def losses(samples: Samples, scores: Floats) -> Floats:
    """Each fruit's loss, for scores of shape (rows, ..., targets).

    That is the squared error of a number. For classes it is the mistakes, with a little of the squared
    error to break ties.
    """
    mean = samples.fruit_mean(scores)
    truth = samples.fruit_mean(samples.targets).reshape(len(mean), *[1] * (mean.ndim - 2), -1)
    squared: Floats = ((mean - truth) ** 2).sum(axis=-1)
    if not samples.classes:
        return squared
    loss: Floats = (mean.argmax(axis=-1) != truth.argmax(axis=-1)) + squared / 4
    return loss
