"""The extreme learning machine (Huang, Zhu and Siew 2006), and its kernel form (Huang et al. 2012)."""

from collections.abc import Callable
from typing import Annotated

import msgspec
import numpy as np

from ripelight.model.predictors import Dense, Linear, Member, sigmoid
from ripelight.spectra.arrays import Floats
from ripelight_tools.chemometrics.axes import principal_axes
from ripelight_tools.chemometrics.kernel_ridge import fit_kernel_ridge
from ripelight_tools.chemometrics.ridge import RidgePath
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.tuning import (
    Parameters,
    held_out_scores,
    inner_masks,
    losses,
    mean_squared_distance,
    min_max,
    tuning_rows,
)

PENALTIES = np.geomspace(100, 1e-8, 21)  # the strongest first, so that it wins a tie
WIDTHS = np.geomspace(1 / 1024, 4, 7)  # gamma times the mean squared distance


def _best_trial(
    samples: Samples, x: Floats, seed: int, scores: Callable[[Floats, Floats, Floats], Floats]
) -> int:
    """The trial with the least loss. `scores(x, y, unseen)` fits them all, and scores the unseen rows."""
    rows = tuning_rows(samples, seed)
    part, tried = samples.take(rows), x[rows] - x.mean(axis=0)
    tried = tried @ principal_axes(tried)
    masks = inner_masks(part, seed)
    held_out = held_out_scores(masks, lambda mask: scores(tried[mask], part.targets[mask], tried[~mask]))
    return int(losses(part, held_out).mean(axis=0).argmin())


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
        penalties = PENALTIES * self.hidden / 100

        def scores(x: Floats, y: Floats, new: Floats) -> Floats:
            return np.stack([fit.scores(new) for fit in map(RidgePath(x, y).linear, penalties)], 1)

        best = penalties[_best_trial(samples, units, seed, scores)]
        network = Dense(layer, "sigmoid", RidgePath(units, samples.targets).linear(best))
        return Fit([Member(steps, network)], f"ELM with {self.hidden} units, C {1 / best:.3g}")


def fit_kernel_elm(samples: Samples, seed: int) -> Fit:
    steps, x = min_max(samples)
    gammas = WIDTHS / mean_squared_distance(x)

    def scores(x: Floats, y: Floats, new: Floats) -> Floats:
        return np.stack([fit_kernel_ridge(x, y, g, PENALTIES).scores(new) for g in gammas], 1)

    width, penalty = divmod(_best_trial(samples, x, seed, scores), len(PENALTIES))
    gamma = float(gammas[width])
    machine = fit_kernel_ridge(x, samples.targets, gamma, PENALTIES[[penalty]]).predictor(0)
    return Fit([Member(steps, machine)], f"K-ELM with C {1 / PENALTIES[penalty]:.3g}, gamma {gamma:.3g}")
