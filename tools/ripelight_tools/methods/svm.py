"""The RBF support vector machine, with C and gamma found by a particle swarm or a genetic algorithm."""

import warnings
from functools import cache
from itertools import combinations
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from ripelight.errors import InputError
from ripelight.model.predictors import (
    Duels,
    Kernel,
    Linear,
    Member,
    gaussian,
    narrowest_wins,
    squared_distances,
)
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.search import genetic, least, swarm
from ripelight_tools.methods.tuning import (
    Folds,
    Parameters,
    Population,
    Rounds,
    inner_masks,
    losses,
    mean_squared_distance,
    min_max,
    tuning_rows,
)

# Powers of two: C, and gamma times the mean squared distance.
LOW, HIGH = np.array([-2.0, -9.0]), np.array([13.0, 3.0])
EPSILON = 0.05  # of the target's standard deviation: errors that cost nothing
ITERATIONS = 300  # a row: the search passes over a C that takes longer to solve
MAX_ROWS = 20_000  # the whole kernel is held: 3.2 GB


class Unsolved(Exception):
    pass


def _solve(machine: Any, similarity: Floats, y: Floats | Ints) -> None:
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        if machine.fit(similarity, y).fit_status_:
            raise Unsolved


def fit_machine(similarity: Floats, y: Floats, classes: int, cost: float, iterations: int = -1) -> Linear:
    """From the kernel of rows to the value of a number, or to the margin of each pair of classes."""
    settings = {"kernel": "precomputed", "C": cost, "max_iter": iterations}
    if classes:
        return _fit_duels(SVC(**settings), similarity, y, classes)
    offset, scale = y.mean(), y.std() or 1
    _solve(machine := SVR(epsilon=EPSILON, **settings), similarity, (y - offset) / scale)
    weights = np.zeros((len(y), 1))
    weights[machine.support_] = machine.dual_coef_.T * scale
    return Linear(weights, machine.intercept_ * scale + offset)


def _fit_duels(machine: Any, similarity: Floats, y: Floats, classes: int) -> Linear:
    present = np.unique(y).tolist()
    pairs = list(combinations(range(classes), 2))
    # A class that these rows lack loses to every other.
    duels = Linear(
        np.zeros((len(y), len(pairs))), np.array([9.0 if a in present else -9.0 for a, _ in pairs])
    )
    if len(present) < 2:
        return duels
    _solve(machine, similarity, y.astype(np.intp))
    sign = -1 if len(present) == 2 else 1  # scikit-learn turns a lone duel round
    owner = np.repeat(np.arange(len(present)), machine.n_support_)
    for (a, b), bias in zip(combinations(range(len(present)), 2), machine.intercept_, strict=True):
        pair = pairs.index((present[a], present[b]))
        duels.bias[pair] = sign * bias
        # Each support row has a weight against every class but its own.
        for own, against in ((owner == a, b - 1), (owner == b, a)):
            duels.weights[machine.support_[own], pair] = sign * machine.dual_coef_[against, own]
    return duels


def fit_svm(x: Floats, y: Floats, classes: int, cost: float, gamma: float) -> Kernel | Duels:
    fitted = fit_machine(gaussian(squared_distances(x, x), gamma), y, classes, cost)
    support = fitted.weights.any(axis=1)
    no_trend = Linear(np.zeros((x.shape[1], len(fitted.bias))), fitted.bias)
    machine = Kernel(x[support], gamma, fitted.weights[support], no_trend)
    return Duels(machine, classes) if classes else machine


class _TunedSvm(Parameters, frozen=True):
    name: ClassVar[str]
    population: Population = 20
    generations: Rounds = 100
    folds: Folds = 5

    def algorithm(self) -> Any:
        raise NotImplementedError

    def __call__(self, samples: Samples, seed: int) -> Fit:
        if len(samples) > MAX_ROWS:
            raise InputError(f"an SVM takes at most {MAX_ROWS:,} spectra, not {len(samples):,}; try k-elm")
        # Not within catch_warnings, which threads cannot share: `evaluate` puts the filters back.
        warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)
        steps, x = min_max(samples)
        classes, unit = len(samples.classes), mean_squared_distance(x)
        rows = tuning_rows(samples, seed)
        part, distances = samples.take(rows), squared_distances(x[rows], x[rows]) / unit
        masks = inner_masks(part, seed, self.folds)

        # Steps finer than a factor of two matter little, and a search soon asks for the same few points.
        @cache
        def loss(log_cost: int, log_gamma: int) -> float:
            similarity = gaussian(distances.copy(), 2.0**log_gamma)
            held_out = np.empty(part.targets.shape)
            for mask in masks:
                known = similarity[:, mask]
                try:
                    fitted = fit_machine(
                        known[mask], part.y[mask], classes, 2.0**log_cost, ITERATIONS * len(part)
                    )
                except Unsolved:
                    return 1e100 * 2.0**log_cost
                scores = fitted.scores(known[~mask])
                held_out[~mask] = (narrowest_wins(scores, classes).clip(-1, 1) + 1) / 2 if classes else scores
            return float(losses(part, held_out).mean())

        best = least(
            lambda point: loss(*map(round, point)), LOW, HIGH, self.algorithm(), self.generations, seed
        )
        cost, gamma = (2 ** best.round() / [1, unit]).tolist()
        machine = fit_svm(x, samples.y, classes, cost, gamma)
        return Fit([Member(steps, machine)], f"{self.name} with C {cost:g}, gamma {gamma:.3g}")


Pull = Annotated[float, msgspec.Meta(gt=0, le=4)]


class PsoSvm(_TunedSvm, frozen=True):
    name = "PSO-SVM"
    own_pull: Pull = 1.5
    social_pull: Pull = 1.7

    def algorithm(self) -> Any:
        return swarm(self.population, self.own_pull, self.social_pull)


class GaSvm(_TunedSvm, frozen=True):
    name = "GA-SVM"
    generations: Rounds = 30

    def algorithm(self) -> Any:
        return genetic(self.population)
