"""Pre-processing steps. Each maps rows to rows, in float, in training and on the device alike.

A step is stored in the bundle under its tag, with whatever was fitted. On a device the rows come one at a
time, so each call's fixed cost is what counts: that of `dot` is half that of `@`.
"""

from collections.abc import Sequence
from functools import cache
from math import factorial
from typing import Self

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ripelight.spectra.arrays import Floats, Ints, unwrapped
from ripelight.spectra.gramian import Field, gramian_fields, jet

TINY = 1e-150  # keeps a flat row finite; the guard refuses it
COLOUR_MOMENTS = 9


class _Step(msgspec.Struct, frozen=True, tag_field="step", forbid_unknown_fields=True):
    pass


class Select(_Step, tag="select", frozen=True):
    """Keep a range of wavelengths, or those that a selection method chose."""

    columns: Ints

    def apply(self, x: Floats) -> Floats:
        return x[:, self.columns]


class Bin(_Step, tag="bin", frozen=True):
    """Average neighbouring points, down to `points` of them."""

    points: int

    def apply(self, x: Floats) -> Floats:
        starts, widths = _bins(x.shape[1], self.points)
        binned: Floats = np.add.reduceat(x, starts, axis=1) / widths
        return binned


@cache
def _bins(points: int, bins: int) -> tuple[Ints, Floats]:
    edges = np.linspace(0, points, min(bins, points) + 1).astype(np.intp)
    return edges[:-1], np.diff(edges).astype(float)


class Log(_Step, tag="log", frozen=True):
    """-log10, which makes absorption additive. Values below `floor` are noise, and count as `floor`."""

    floor: float

    def apply(self, x: Floats) -> Floats:
        return -np.log10(np.maximum(x, self.floor))


class Brightness(_Step, tag="brightness", frozen=True):
    """Scale each row to this mean, which undoes any error in the white that all bands share."""

    mean: float

    def apply(self, x: Floats) -> Floats:
        scaled: Floats = x * (self.mean / (x.mean(axis=1, keepdims=True) + TINY))
        return scaled


class Snv(_Step, tag="snv", frozen=True):
    """Standard normal variate (Barnes, Dhanoa and Lister 1989): each row to mean 0 and deviation 1."""

    def apply(self, x: Floats) -> Floats:
        points, rows = x.shape[1], unwrapped(x)
        centred: Floats = rows - (np.add.reduce(rows, -1) / points)[..., None]
        centred *= ((np.vecdot(centred, centred) / points + TINY) ** -0.5)[..., None]
        return centred.reshape(x.shape)


class Msc(_Step, tag="msc", frozen=True):
    """Multiplicative scatter correction (Geladi, MacDougall and Martens 1985)."""

    reference: Floats  # the mean training spectrum

    def apply(self, x: Floats) -> Floats:
        level = self.reference.mean()
        shape = self.reference - level
        centred = x - x.mean(axis=1, keepdims=True)
        gain = centred @ shape / (shape @ shape + TINY)
        corrected: Floats = centred / (gain[:, None] + TINY) + level
        return corrected


class Detrend(_Step, tag="detrend", frozen=True):
    """Subtract each row's least-squares polynomial."""

    order: int = 2

    def apply(self, x: Floats) -> Floats:
        basis = _polynomials(x.shape[1], self.order)
        return x - (x @ basis) @ basis.T


@cache
def _polynomials(points: int, order: int) -> Floats:
    return np.linalg.qr(np.vander(np.linspace(-1, 1, points), order + 1))[0]


class Baseline(_Step, tag="baseline", frozen=True):
    """Subtract the line through each row's two ends, then lift its lowest point to zero."""

    def apply(self, x: Floats) -> Floats:
        level = x - (x[:, -1:] - x[:, :1]) * np.linspace(0, 1, x.shape[1])
        lifted: Floats = level - level.min(axis=1, keepdims=True)
        return lifted


class Median(_Step, tag="median", frozen=True):
    """Median filter over an odd window; the end points repeat."""

    window: int = 5

    def apply(self, x: Floats) -> Floats:
        half = self.window // 2
        out = np.empty_like(x)
        # A row at a time, as sorting copies every window.
        for row, padded in zip(out, np.pad(x, ((0, 0), (half, half)), mode="edge"), strict=True):
            row[:] = np.sort(sliding_window_view(padded, self.window))[:, half]
        return out


class SavitzkyGolay(_Step, tag="savgol", frozen=True):
    """Smoothing, or a derivative per point (Savitzky and Golay 1964). The ends use the outermost fit."""

    window: int = 11
    order: int = 2
    derivative: int = 0

    def apply(self, x: Floats) -> Floats:
        first, middle, last = _savgol(self.window, self.order, self.derivative)
        half = self.window // 2
        # One pass over all rows, end to end; the points that straddle two rows are then replaced.
        out = np.correlate(x.ravel(), middle, "same").reshape(x.shape)
        out[:, :half] = x[:, : self.window].dot(first)
        out[:, -half:] = x[:, -self.window :].dot(last)
        return out


@cache
def _savgol(window: int, order: int, derivative: int) -> tuple[Floats, Floats, Floats]:
    """The weights that give the fitted polynomial's derivative before, at and after a window's middle."""
    half = window // 2
    place = np.linspace(-1, 1, window)[:, None]
    powers = np.arange(derivative, order + 1)
    factors = [factorial(power) / factorial(power - derivative) for power in powers]
    fit = np.linalg.pinv(place ** np.arange(order + 1))
    weights: Floats = (factors * place ** (powers - derivative)) @ fit[derivative:] / half**derivative
    return weights[:half].T, weights[half], weights[-half:].T


class Scale(_Step, tag="scale", frozen=True):
    """Shift and scale each column. A constant column becomes constant, whatever it holds later."""

    offset: Floats
    factor: Floats

    @classmethod
    def standardising(cls, x: Floats) -> Self:
        return cls(x.mean(axis=0), _inverse(x.std(axis=0), x))

    @classmethod
    def min_max(cls, x: Floats) -> Self:
        """To [-1, 1]."""
        low, high = x.min(axis=0), x.max(axis=0)
        return cls((low + high) / 2, 2 * _inverse(high - low, x))

    def apply(self, x: Floats) -> Floats:
        return (x - self.offset) * self.factor


def _inverse(spread: Floats, x: Floats) -> Floats:
    varies = spread > 1e-12 * np.abs(x).max(axis=0)
    return np.where(varies, 1 / np.where(varies, spread, 1), 0)


class Project(_Step, tag="project", frozen=True):
    """Centre, then map onto latent variables."""

    mean: Floats
    matrix: Floats

    def apply(self, x: Floats) -> Floats:
        latent: Floats = (x - self.mean).dot(self.matrix)
        return latent


class Transfer(_Step, tag="transfer", frozen=True):
    """Another instrument's spectrum as the model's own would have seen it.

    Each point is a weighted sum of nearby points, plus a low-rank term of the whole spectrum.
    """

    columns: Ints  # (points out, window)
    weights: Floats  # the same shape
    left: Floats  # (points in, rank)
    right: Floats  # (rank, points out)
    offset: Floats

    def apply(self, x: Floats) -> Floats:
        out = (x @ self.left) @ self.right + self.offset
        for columns, weights in zip(self.columns.T, self.weights.T, strict=True):
            out += x[:, columns] * weights
        return out


class Gramian(_Step, tag="gramian", frozen=True):
    """Each row becomes a flat image, of points x points, in one channel or in the three of a colour map."""

    field: Field = "gadf"
    coloured: bool = False

    def apply(self, x: Floats) -> Floats:
        images = gramian_fields(x, self.field)
        return (jet(images) if self.coloured else images).reshape(len(x), -1)


class WithColour(_Step, tag="with_colour", frozen=True):
    """For rows that end in colour moments: `steps` treat the spectrum, and `colour` the moments."""

    steps: "list[Step]"
    colour: Scale

    def apply(self, x: Floats) -> Floats:
        spectrum, moments = x[:, :-COLOUR_MOMENTS], x[:, -COLOUR_MOMENTS:]
        return np.hstack([apply_steps(self.steps, spectrum), self.colour.apply(moments)])


Step = (
    Select
    | Bin
    | Log
    | Brightness
    | Snv
    | Msc
    | Detrend
    | Baseline
    | Median
    | SavitzkyGolay
    | Scale
    | Project
    | Transfer
    | Gramian
    | WithColour
)


def apply_steps(steps: Sequence[Step], x: Floats) -> Floats:
    for step in steps:
        x = step.apply(x)
    return x
