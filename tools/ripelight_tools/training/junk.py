"""Finding bad scans, which would spoil a model and teach its guard that junk is normal."""

from functools import partial

import numpy as np

from ripelight.model.guard import FLAT, split_parts
from ripelight.model.predictors import squared_distances
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code

KIND = 5  # so many odd fruit that look alike are a cultivar, not accidents
SAMPLE = 500  # rows, plenty to find the usual shape


def flat_rows(spectra: Floats) -> Bools:
    flat: Bools = spectra.std(axis=1) <= FLAT * np.abs(spectra.mean(axis=1))
    return flat


def in_two_units(spectra: Floats) -> tuple[int, int] | None:
    """A row of ratios and a row of percentages, if the rows fall into two such sets."""
    level = np.abs(spectra).mean(axis=1)
    ratios, percentages = level[level < 2], level[level >= 2]
    if len(ratios) and len(percentages):
        apart = percentages.min() > 10 * ratios.max()
        if apart and 50 < np.median(percentages) / np.median(ratios) < 200:
            return int(np.argmax(level < 2)), int(np.argmax(level >= 2))
    return None


def _unusual(shapes: Floats, sizes: Floats, share: float) -> tuple[Floats, Bools, Bools]:
    """Each shape's distance from the usual one; and the shapes and sizes far beyond `share` of the rows."""
    usual = np.median(shapes[:: -(-len(shapes) // SAMPLE)], axis=0)
    distance = np.sqrt(np.mean((shapes - usual) ** 2, axis=1))
    ratio = np.abs(np.log(sizes) - np.median(np.log(sizes)))
    most = partial(np.quantile, q=share, method="lower")
    return distance, distance > 3 * most(distance) + 0.05, ratio > 3 * most(ratio) + 0.5


def wild_rows(spectra: Floats, fruit: Ints | None = None, labels: Ints | None = None) -> Bools:
    """The rare rows far from the rest that are neither one kind of fruit nor usual in their class."""
    shapes, sizes, _ = split_parts(spectra)
    distance, misshapen, misscaled = _unusual(shapes, sizes, 0.9)
    odd = np.flatnonzero(misshapen)
    owners = odd if fruit is None else fruit[odd]
    apart = np.sqrt(np.abs(squared_distances(shapes[odd], shapes[odd])) / shapes.shape[1])
    for row, to_others in zip(odd, apart, strict=True):
        misshapen[row] = len(set(owners[to_others < distance[row] / 2])) < KIND
    wild: Bools = misshapen | misscaled
    for rows in [] if labels is None else rows_by_code(labels):
        wild[rows] &= np.logical_or(*_unusual(shapes[rows], sizes[rows], 0.5)[1:])
    return wild
