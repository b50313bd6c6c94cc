"""Ridge regression for `auto`: straight, or with a Gaussian kernel for a response that bends."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ripelight.model.predictors import Kernel, Linear, Member, gaussian, squared_distances
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Project
from ripelight_tools.chemometrics.axes import whitening
from ripelight_tools.chemometrics.relevance import relevance, standardising
from ripelight_tools.chemometrics.ridge import Evidence, RidgePath
from ripelight_tools.data.folds import tunes_by_day
from ripelight_tools.data.means import Means
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.treatments import Treatment
from ripelight_tools.methods.tuning import Candidate, inner_masks, losses

COMPONENTS = 64  # that a kernel sees
SUPPORT = 400  # rows that span it, which bounds its time and size
# Bands are weighed twice, and then while a round cuts the cost to this share. Smaller gains are noise.
LEAST_ROUNDS, MOST_ROUNDS, WORTH_A_ROUND = 2, 20, 0.9
# For rows whose mean square length is 1: each gamma, with the kernel's strengths against the straight part.
BENDS = {0.1: (0.1, 1, 10), 0.5: (0.1, 1), 2: (0.01, 0.1)}


def day_offsets(samples: Samples) -> list[float]:
    """How far a model may put errors down to the day. Only folds of whole days can tell which is better."""
    return [0, 0.25] if tunes_by_day(samples) else [0]


class Tuned(NamedTuple):
    cost: float
    path: RidgePath
    penalty: float


class Bend(NamedTuple):
    gamma: float
    strength: float  # of the kernel, against the straight part


@dataclass(frozen=True)
class Ridges:
    """Ridge regressions on one set of samples."""

    samples: Samples
    seed: int
    offsets: float = 0  # the variance of a day's own offset, as a share of the noise's

    @cached_property
    def masks(self) -> Bools:
        return inner_masks(self.samples, self.seed)

    @cached_property
    def _independent(self) -> bool:
        """The evidence would take rows that repeat one laboratory value for proof that it has no error."""
        samples = self.samples
        if samples.classes:
            return False
        repeats = len(samples) - len(set(zip(samples.group.tolist(), samples.y.tolist(), strict=True)))
        # A large group repeats a coarse scale anyway.
        chance = np.random.default_rng(0).permutation(samples.y)
        repeats -= len(samples) - len(set(zip(samples.group.tolist(), chance.tolist(), strict=True)))
        return repeats < 0.2 * len(samples)

    def _loss(self, held_out: Floats) -> float:
        return float(losses(self.samples, held_out).mean())

    def tune(self, x: Floats) -> Tuned:
        path = RidgePath(x, self.samples.targets, self.samples.day, self.offsets)
        if self._independent:
            costs = dict(zip(path.penalties.tolist(), path.costs().tolist(), strict=True))
        else:
            costs = {each: self._loss(path.held_out(self.masks, each)) for each in path.penalties[3::3]}
        best = min(costs, key=costs.__getitem__)
        return Tuned(costs[best], path, best)

    def _cost(self, x: Floats) -> float:
        """That of `tune`, which the evidence gives without a fit."""
        if not self._independent:
            return self.tune(x).cost
        return float(Evidence(x, self.samples.targets, self.samples.day, self.offsets).costs().min())

    def rank(self, options: list[Treatment], *, standardised: bool = False) -> list[Treatment]:
        """The pre-treatments, best first; if so asked, with each point standardised after them."""
        costed = []
        for option in options:
            x = self.samples.treat(option.steps)[1]
            weights = standardising(x) if standardised else 1.0
            costed.append((self._cost(x * weights), option._replace(weights=weights)))
        return [option for _, option in sorted(costed, key=lambda pair: pair[0])]

    def weighted(self, treatment: Treatment) -> Treatment:
        """The same, with more weight on the bands that matter."""
        x, weights = self.samples.treat(treatment.steps)[1], treatment.weights
        before = np.inf
        for done in range(MOST_ROUNDS):
            cost, path, penalty = self.tune(x * weights)
            if done >= LEAST_ROUNDS and cost > WORTH_A_ROUND * before:
                break
            before, weights = cost, weights * relevance(path, penalty)
        return treatment._replace(weights=weights)

    def _candidate(self, name: str, x: Floats, member: Callable[[Linear], Member]) -> Candidate:
        _, path, penalty = self.tune(x)
        held_out, fitted = path.held_out(self.masks, penalty), member(path.linear(penalty))
        return Candidate(name, held_out, self._loss(held_out), lambda: fitted)

    def straight(self, treatment: Treatment) -> Candidate:
        steps, x = self.samples.treat(treatment.steps)

        def member(linear: Linear) -> Member:
            return Member(steps, Linear((linear.weights.T * treatment.weights).T, linear.bias))

        return self._candidate(treatment.name, x * treatment.weights, member)

    def best_bend(self, treatment: Treatment) -> Bend:
        space = _Space(self.samples, treatment)
        return min(
            (self._cost(np.hstack([space.rows, features * strength**0.5])), Bend(gamma, strength))
            for gamma, strengths in BENDS.items()
            for features in [space.bends(gamma)[0]]
            for strength in strengths
        )[1]

    def curved(self, treatment: Treatment, bend: Bend) -> Candidate:
        space, (gamma, strength) = _Space(self.samples, treatment), bend
        features, to_features = space.bends(gamma)

        def member(linear: Linear) -> Member:
            trend, curve = np.split(linear.weights, [space.rows.shape[1]])
            weights = to_features @ curve * strength**0.5
            return Member(space.steps, Kernel(space.support, gamma, weights, Linear(trend, linear.bias)))

        return self._candidate(treatment.name, np.hstack([space.rows, features * strength**0.5]), member)


class _Space:
    """The treated rows' principal components, in which a kernel measures distance."""

    def __init__(self, samples: Samples, treatment: Treatment) -> None:
        self._scans = samples.scans if isinstance(samples, Means) else samples
        self._average = self._scans.fruit_mean if isinstance(samples, Means) else np.asarray
        steps, scans = self._scans.treat(treatment.steps)
        x = self._average(scans)
        factor = np.ones(x.shape[1]) * treatment.weights
        spread = np.linspace(0, len(x) - 1, min(len(x), SUPPORT)).astype(int)
        path = RidgePath(x[spread] * factor, samples.targets[spread])
        size = np.sqrt(path.strengths.sum() / len(spread)) or 1
        project = Project(x.mean(axis=0), factor[:, None] * path.components(COMPONENTS) / size)
        self.steps, self._projected = [*steps, project], project.apply(scans)
        self.rows = self._average(self._projected)
        self.support = self.rows[spread]

    def bends(self, gamma: float) -> tuple[Floats, Floats]:
        """Features whose products are the kernel, and what turns similarities into them."""
        to_features = whitening(gaussian(squared_distances(self.support, self.support), gamma), 1e-11)
        similar = gaussian(squared_distances(self._projected, self.support), gamma)
        return self._average(similar) @ to_features, to_features
