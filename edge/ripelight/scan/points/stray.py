"""Telling that a fruit's first point was really one press too many on the fruit before."""

from collections.abc import Sequence

import numpy as np

from ripelight.spectra.arrays import Floats

_FEWEST = 3  # points: with fewer, nothing shows how much one fruit's differ
_MARGIN = 2.0


def is_stray(points: Sequence[Floats], before: Sequence[Floats]) -> bool:
    """Whether the first point stands well apart from the others, and is far more like the fruit before."""
    if len(points) < _FEWEST or not before:
        return False
    first, rest, earlier = _shapes(points[:1])[0], _shapes(points[1:]), _shapes(before)
    apart = np.linalg.norm(first - rest.mean(axis=0))
    scatter = np.linalg.norm(rest - rest.mean(axis=0), axis=1).max()
    return bool(apart > _MARGIN * max(scatter, np.linalg.norm(first - earlier.mean(axis=0))))


def _shapes(spectra: Sequence[Floats]) -> Floats:
    """Without their level, which depends on how the probe was seated."""
    rows = np.array(spectra)
    shapes: Floats = (rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-12)
    return shapes
