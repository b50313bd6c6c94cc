"""Cross-validation folds that keep each group together."""

import numpy as np

from ripelight.spectra.arrays import Bools, Ints
from ripelight_tools.data.samples import Samples, rows_by_code

FOLDS = 5


def assign_folds(samples: Samples, seed: int, count: int = FOLDS) -> Ints:
    """Each row's fold. Folds are alike in size, and in their spread of targets or share of classes."""
    # Inside the training part of two groups only one is left, and its fruit must do.
    groups = rows_by_code(samples.group if np.ptp(samples.group) else samples.fruit)
    count = min(count, len(groups))
    generator = np.random.default_rng(seed)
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


def training_masks(folds: Ints) -> Bools:
    """One row a fold: which samples it trains on."""
    masks: Bools = folds != np.unique(folds)[:, None]
    return masks
