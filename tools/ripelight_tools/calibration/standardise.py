"""Linear maps from one instrument's spectra to another's, fitted on samples that both measured.

Each is plain resampling plus a ridge-penalised correction: from nearby points (piecewise direct
standardisation, Wang, Veltkamp and Kowalski 1991) or from the whole spectrum (direct standardisation).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ripelight.spectra.arrays import Floats, Ints
from ripelight.spectra.steps import Transfer

WINDOW = 11
PENALTIES = (1.0, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)  # as shares of the spectra's variance


@dataclass(frozen=True)
class Overlap:
    """For each of the model's points: the new instrument's nearby points, and their resampling weights."""

    columns: Ints
    weights: Floats

    @classmethod
    def of(cls, new: Floats, own: Floats) -> "Overlap":
        place = np.interp(own, new, np.arange(len(new)))
        window = min(WINDOW, len(new))
        first = np.clip(np.rint(place).astype(np.intp) - window // 2, 0, len(new) - window)
        columns = first[:, None] + np.arange(window)
        return cls(columns, np.maximum(0, 1 - np.abs(columns - place[:, None])))


class Map(NamedTuple):
    name: str
    freedom: int  # 0 for the most heavily penalised of its kind
    step: Transfer


def candidate_maps(overlap: Overlap, new: Floats, own: Floats) -> Iterator[Map]:
    mean, own_mean = new.mean(axis=0), own.mean(axis=0)
    centred, mean_nearby = new - mean, mean[overlap.columns]
    no_rank = np.zeros((new.shape[1], 0)), np.zeros((0, own.shape[1]))

    def finished(weights: Floats, left: Floats, right: Floats) -> Transfer:
        offset = own_mean - np.vecdot(mean_nearby, weights) - mean @ left @ right
        return Transfer(overlap.columns, weights, left, right, offset)

    resampled = finished(overlap.weights, *no_rank)
    yield Map("an offset", 0, resampled)
    residual = own - resampled.apply(new)

    nearby = centred[:, overlap.columns].swapaxes(0, 1)  # (points, samples, window)
    strengths, axes = np.linalg.eigh(nearby.mT @ nearby)
    projected = axes.mT @ (nearby.mT @ residual.T[:, :, None])
    for freedom, penalty in enumerate(PENALTIES):
        shrunk = projected / (strengths + penalty * strengths.sum(axis=1).mean())[:, :, None]
        piecewise = finished(overlap.weights + (axes @ shrunk)[:, :, 0], *no_rank)
        yield Map("piecewise direct standardisation", freedom, piecewise)

    samples, sizes, shapes = np.linalg.svd(centred, full_matrices=False)
    for freedom, penalty in enumerate(PENALTIES):
        left = shapes.T * (sizes / (sizes**2 + penalty * np.sum(sizes**2)))
        corrected = finished(overlap.weights, left, samples.T @ residual)
        direct = finished(0 * overlap.weights, left, samples.T @ (own - own_mean))
        yield Map("a whole-spectrum correction", freedom, corrected)
        yield Map("direct standardisation", freedom, direct)


def average(maps: Sequence[Transfer]) -> Transfer:
    return Transfer(
        maps[0].columns,
        np.mean([each.weights for each in maps], axis=0),
        np.hstack([each.left for each in maps]),
        np.vstack([each.right for each in maps]) / len(maps),
        np.mean([each.offset for each in maps], axis=0),
    )
