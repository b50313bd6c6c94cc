"""Ridge regression for many penalties from one decomposition: linear, or on a Gaussian kernel.

Far from the calibration a Gaussian kernel alone falls back to the mean. With a linear term it falls back
to a trend, as PLS does.
"""

from dataclasses import dataclass

import numpy as np

from ripelight.model.predictors import Kernel, Linear, gaussian, squared_distances
from ripelight.spectra.arrays import Floats

MAX_SUPPORT = 1000  # past this many rows, a subset spans the model (Nystroem), so time and size stay bounded


def _solve(gram: Floats, wanted: Floats, penalties: Floats) -> Floats:
    """(len(gram), penalties, targets): w such that (gram + penalty) w = wanted."""
    strengths, axes = np.linalg.eigh(gram)
    shrunk = (axes.T @ wanted)[:, None] / (np.maximum(strengths, 0)[:, None] + penalties)[:, :, None]
    return np.tensordot(axes, shrunk, 1)


@dataclass(frozen=True)
class Ridge:
    weights: Floats  # (columns, penalties, targets)
    bias: Floats  # (penalties, targets)

    def scores(self, x: Floats) -> Floats:
        """(rows, penalties, targets)"""
        return np.tensordot(x, self.weights, 1) + self.bias

    def predictor(self, penalty: int) -> Linear:
        return Linear(self.weights[:, penalty], self.bias[penalty])


def fit_ridge(x: Floats, y: Floats, penalties: Floats) -> Ridge:
    """The penalties are on the summed squares, and spare the bias."""
    mean, level = x.mean(axis=0), y.mean(axis=0)
    x, y = x - mean, y - level
    if len(x) < x.shape[1]:
        weights = np.tensordot(x.T, _solve(x @ x.T, y, penalties), 1)
    else:
        weights = _solve(x.T @ x, x.T @ y, penalties)
    return Ridge(weights, level - np.tensordot(mean, weights, 1))


def _kernel(a: Floats, b: Floats, gamma: float, trend: bool) -> Floats:
    similarity = gaussian(squared_distances(a, b), gamma)
    if trend:
        similarity += a @ b.T
    return similarity


@dataclass(frozen=True)
class KernelRidge:
    support: Floats
    gamma: float
    trend: bool
    weights: Floats  # (support rows, penalties, targets)
    mean: Floats

    def scores(self, x: Floats) -> Floats:
        """(rows, penalties, targets)"""
        return np.tensordot(_kernel(x, self.support, self.gamma, self.trend), self.weights, 1) + self.mean

    def predictor(self, penalty: int) -> Kernel:
        weights = self.weights[:, penalty]
        trend = Linear(self.support.T @ weights * self.trend, self.mean)
        return Kernel(self.support, self.gamma, weights, trend)


def fit_kernel_ridge(
    x: Floats, y: Floats, gamma: float, penalties: Floats, trend: bool = True
) -> KernelRidge:
    mean = y.mean(axis=0)
    support = x[np.linspace(0, len(x) - 1, min(len(x), MAX_SUPPORT)).astype(int)]
    gram = _kernel(support, support, gamma, trend)
    if len(support) == len(x):
        return KernelRidge(support, gamma, trend, _solve(gram, y - mean, penalties), mean)
    strengths, axes = np.linalg.eigh(gram)
    kept = strengths > 1e-12 * strengths[-1]
    whitening = axes[:, kept] / np.sqrt(strengths[kept])
    features = _kernel(x, support, gamma, trend) @ whitening
    weights = _solve(features.T @ features, features.T @ (y - mean), penalties)
    return KernelRidge(support, gamma, trend, np.tensordot(whitening, weights, 1), mean)
