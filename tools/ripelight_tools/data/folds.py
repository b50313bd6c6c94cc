"""Cross-validation folds that keep each group together."""

from dataclasses import replace

import numpy as np

from ripelight.spectra.arrays import Bools, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.days import FEWEST_TO_TUNE, lone_class, objection
from ripelight_tools.data.samples import Samples

FOLDS = 5
RUNS = 10  # fewer would leave out a whole end of the season, and find no skill in a sound model
DEALS = 20  # to find folds that each leave some of every class to learn from


def assign_folds(samples: Samples, seed: int, count: int = FOLDS) -> Ints:
    """Each row's fold. Folds are alike in size, and in their spread of targets or share of classes."""
    # Inside the training part of two groups only one is left, and its fruit must do.
    groups = rows_by_code(samples.group if np.ptp(samples.group) else samples.fruit)
    generator = np.random.default_rng(seed)
    for _ in range(DEALS):
        folds = _deal(samples, groups, min(count, len(groups)), generator)
        if not (samples.classes and lone_class(samples, folds)):
            break
    return folds


def _deal(samples: Samples, groups: list[Ints], count: int, generator: np.random.Generator) -> Ints:
    levels = samples.levels
    level = [levels[rows].mean() for rows in groups]
    order = np.lexsort((generator.random(len(groups)), level))
    folds, sizes = np.empty(len(samples), np.intp), np.zeros(count)
    for start in range(0, len(order), count):
        hand = sorted(generator.permutation(order[start : start + count]), key=lambda g: -len(groups[g]))
        for group, fold in zip(hand, np.lexsort((generator.random(count), sizes)), strict=False):
            folds[groups[group]] = fold
            sizes[fold] += len(groups[group])
    return folds


def validation_folds(samples: Samples, seed: int, *, runs: bool = False) -> Ints:
    """Whole days where the samples have them; or else, with `runs`, each class cut into consecutive parts."""
    if samples.day is not None:
        return assign_folds(replace(samples, group=samples.day), seed)
    if not runs:
        return assign_folds(samples, seed)
    _, first, group = np.unique(samples.group, return_index=True, return_inverse=True)
    folds = np.empty(len(first), np.intp)
    for own in rows_by_code(samples.labels[first] * bool(samples.classes)):
        folds[own] = np.arange(len(own)) * min(RUNS, len(own)) // len(own) % FOLDS
    return folds[group]


def tunes_by_day(samples: Samples) -> bool:
    return samples.day is not None and not objection(samples, samples.day, fewest=FEWEST_TO_TUNE)


def tuning_folds(samples: Samples, seed: int, count: int = FOLDS) -> Ints:
    group = samples.day if samples.day is not None and tunes_by_day(samples) else samples.group
    return assign_folds(replace(samples, group=group), seed, count)


def training_masks(folds: Ints) -> Bools:
    """One row a fold: which samples it trains on."""
    masks: Bools = folds != np.unique(folds)[:, None]
    return masks
