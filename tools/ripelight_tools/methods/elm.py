"""The extreme learning machine (Huang, Zhu and Siew 2006), and its kernel form (Huang et al. 2012)."""

from typing import Annotated

import msgspec
import numpy as np

from ripelight.model.predictors import Dense, Linear, Member, sigmoid
from ripelight_tools.chemometrics.axes import principal_axes
from ripelight_tools.chemometrics.ridge import fit_kernel_ridge, fit_ridge
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.tuning import (
    Parameters,
    inner_masks,
    losses,
    mean_squared_distance,
    min_max,
    tuning_rows,
)

PENALTIES = np.geomspace(100, 1e-8, 21)  # the strongest first, so that it wins a tie
WIDTHS = np.geomspace(1 / 1024, 4, 7)  # gamma times the mean squared distance


class Elm(Parameters, frozen=True):
    hidden: Annotated[int, msgspec.Meta(ge=1, le=20_000)] = 1000

    def __call__(self, samples: Samples, seed: int) -> Fit:
        steps, x = min_max(samples)
        generator = np.random.default_rng(seed)
        # Weights of the usual size would saturate every unit on a spectrum of hundreds of points.
        weights = generator.uniform(-1, 1, (x.shape[1], self.hidden)) * (
            2 / np.sqrt(mean_squared_distance(x))
        )
        bias = generator.uniform(-1, 1, self.hidden) - x.mean(axis=0) @ weights
        layer = Linear(weights.astype(np.float32), bias)  # half the size, and as random
        units = sigmoid(layer.scores(x))
        rows = tuning_rows(samples, seed)
        part, tried = samples.take(rows), units[rows] - units.mean(axis=0)
        tried = tried @ principal_axes(tried)
        penalties = PENALTIES * self.hidden / 100
        held_out = np.empty((len(part), len(penalties), part.targets.shape[1]))
        for mask in inner_masks(part, seed):
            held_out[~mask] = fit_ridge(tried[mask], part.targets[mask], penalties).scores(tried[~mask])
        best = penalties[[losses(part, held_out).mean(axis=0).argmin()]]
        network = Dense(layer, "sigmoid", fit_ridge(units, samples.targets, best).predictor(0))
        return Fit([Member(steps, network)], f"ELM with {self.hidden} units, C {1 / best[0]:.3g}")


def fit_kernel_elm(samples: Samples, seed: int) -> Fit:
    steps, x = min_max(samples)
    gammas = WIDTHS / mean_squared_distance(x)
    rows = tuning_rows(samples, seed)
    part, tried = samples.take(rows), x[rows] - x.mean(axis=0)
    tried = tried @ principal_axes(tried)
    held_out = np.empty((len(part), len(gammas), len(PENALTIES), part.targets.shape[1]))
    for mask in inner_masks(part, seed):
        paths = [
            fit_kernel_ridge(tried[mask], part.targets[mask], gamma, PENALTIES, trend=False)
            for gamma in gammas
        ]
        held_out[~mask] = np.stack([path.scores(tried[~mask]) for path in paths], axis=1)
    width, penalty = divmod(int(losses(part, held_out).mean(axis=0).argmin()), len(PENALTIES))
    gamma = float(gammas[width])
    machine = fit_kernel_ridge(x, samples.targets, gamma, PENALTIES[[penalty]], trend=False).predictor(0)
    return Fit([Member(steps, machine)], f"K-ELM with C {1 / PENALTIES[penalty]:.3g}, gamma {gamma:.3g}")
