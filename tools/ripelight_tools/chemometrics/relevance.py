"""Weights for a spectrum's points, before a ridge regression: wavelength selection without a hard cut."""

import numpy as np

from ripelight.spectra.arrays import Floats
from ripelight_tools.chemometrics.ridge import RidgePath

BANDS = 32
PRIOR = 0.1  # degrees of freedom, with which each band is taken to matter as much as any
FAINTEST = 1e-4  # of the largest deviation


def standardising(x: Floats) -> Floats:
    """Weights that give each point the same deviation, but do not blow up one that hardly varies."""
    spread = x.std(axis=0)
    weights: Floats = 1 / np.maximum(spread, FAINTEST * spread.max() or 1)
    return weights


def relevance(path: RidgePath, penalty: float) -> Floats:
    """One step of automatic relevance determination (MacKay 1994), over bands that overlap.

    A band gains weight if its coefficients are large for the degrees of freedom that they use up.
    """
    squares, freedom = np.sum(path.linear(penalty).weights ** 2, axis=1), path.settled(penalty)
    if not squares.any():
        return np.ones(len(squares))
    count = min(BANDS, len(squares))
    bands = np.maximum(0, 1 - np.abs(np.linspace(0, count - 1, len(squares))[:, None] - np.arange(count)))
    gains = (squares / squares.sum() * freedom.sum() @ bands + PRIOR) / (freedom @ bands + PRIOR)
    weights: Floats = np.sqrt(bands @ gains)
    return weights
