"""Ridge regression on a Gaussian kernel alone, as K-ELM has it, for many penalties from one decomposition."""

from dataclasses import dataclass

import numpy as np

from ripelight.model.predictors import Kernel, Linear, gaussian, squared_distances
from ripelight.spectra.arrays import Floats
from ripelight_tools.chemometrics.axes import whitening

MAX_SUPPORT = 1000  # past this many rows, a subset spans the model, so time and size stay bounded


def _solve(gram: Floats, wanted: Floats, penalties: Floats) -> Floats:
    """(len(gram), penalties, targets): w such that (gram + penalty) w = wanted."""
    strengths, axes = np.linalg.eigh(gram)
    shrunk = (axes.T @ wanted)[:, None] / (np.maximum(strengths, 0)[:, None] + penalties)[:, :, None]
    return np.tensordot(axes, shrunk, 1)


@dataclass(frozen=True)
class KernelRidge:
    support: Floats
    gamma: float
    weights: Floats  # (support rows, penalties, targets)
    mean: Floats

    def scores(self, x: Floats) -> Floats:
        """(rows, penalties, targets)"""
        similar = gaussian(squared_distances(x, self.support), self.gamma)
        return np.tensordot(similar, self.weights, 1) + self.mean

    def predictor(self, penalty: int) -> Kernel:
        level = Linear(np.zeros((self.support.shape[1], len(self.mean))), self.mean)
        return Kernel(self.support, self.gamma, self.weights[:, penalty], level)


def fit_kernel_ridge(x: Floats, y: Floats, gamma: float, penalties: Floats) -> KernelRidge:
    mean = y.mean(axis=0)
    support = x[np.linspace(0, len(x) - 1, min(len(x), MAX_SUPPORT)).astype(int)]
    gram = gaussian(squared_distances(support, support), gamma)
    if len(support) == len(x):
        return KernelRidge(support, gamma, _solve(gram, y - mean, penalties), mean)
    to_features = whitening(gram, 1e-12)
    features = gaussian(squared_distances(x, support), gamma) @ to_features
    weights = _solve(features.T @ features, features.T @ (y - mean), penalties)
    return KernelRidge(support, gamma, np.tensordot(to_features, weights, 1), mean)
