"""Ridge regression for `auto`: straight, or with a Gaussian kernel for a response that bends."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ripelight.model.predictors import Kernel, Linear, Member, gaussian, squared_distances
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Project, Scale
from ripelight_tools.chemometrics.evidence import PENALTIES, Evidence, RidgePath
from ripelight_tools.data.folds import tunes_by_day
from ripelight_tools.data.means import Means
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.treatments import Treatment, treatments
from ripelight_tools.methods.tuning import Candidate, inner_masks, losses

COMPONENTS = 64  # that a kernel sees
SUPPORT = 400  # rows that span it, which bounds its time and size
# For rows whose mean square length is 1: each gamma, with the kernel's strengths against the straight part.
BENDS = {0.1: (0.1, 1, 10), 0.5: (0.1, 1), 2: (0.01, 0.1)}


def day_offsets(samples: Samples) -> list[float]:
    """How far a model may put errors down to the day. Only folds of whole days can tell which is better."""
    return [0, 0.25] if tunes_by_day(samples) else [0]


class Tuned(NamedTuple):
    cost: float
    path: RidgePath
    penalty: int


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
        chance = np.random.default_rng(0).permutation(
            samples.y
        )  # a large group repeats a coarse scale anyway
        repeats -= len(samples) - len(set(zip(samples.group.tolist(), chance.tolist(), strict=True)))
        return repeats < 0.2 * len(samples)

    def _loss(self, held_out: Floats) -> float:
        return float(losses(self.samples, held_out).mean())

    def tune(self, x: Floats) -> Tuned:
        path = RidgePath(x, self.samples.targets, self.samples.day, self.offsets)
        if self._independent:
            costs = dict(enumerate(path.costs().tolist()))
        else:
            costs = {at: self._loss(path.held_out(self.masks, at)) for at in range(3, len(PENALTIES), 3)}
        best = min(costs, key=costs.__getitem__)
        return Tuned(costs[best], path, best)

    def _cost(self, x: Floats) -> float:
        """That of `tune`, which the evidence gives without a fit."""
        if not self._independent:
            return self.tune(x).cost
        return float(Evidence(x, self.samples.targets, self.samples.day, self.offsets).costs().min())

    def rank(self) -> tuple[list[Treatment], list[Treatment]]:
        """The pre-treatments, best first: as they are, and with each point standardised after them."""
        options, costs = treatments(self.samples.spectra), []
        for option in options:
            x = self.samples.treat(option.steps)[1]
            costs.append([self._cost(rows) for rows in (x, Scale.standardising(x).apply(x))])
        plain, standard = (
            [options[at] for at in np.argsort(own, kind="stable")] for own in np.transpose(costs)
        )
        return plain, standard

    def _candidate(self, name: str, x: Floats, member: Callable[[Linear], Member]) -> Candidate:
        _, path, penalty = self.tune(x)
        held_out, fitted = path.held_out(self.masks, penalty), member(path.linear(penalty))
        return Candidate(name, held_out, self._loss(held_out), lambda: fitted)

    def straight(self, treatment: Treatment) -> Candidate:
        steps, x = self.samples.treat(treatment.steps)
        return self._candidate(treatment.name, x, lambda linear: Member(steps, linear))

    def best_bend(self, treatment: Treatment, standardised: bool) -> tuple[float, float]:
        """A gamma and a strength."""
        space = _Space(self.samples, treatment, standardised)
        return min(
            (self._cost(np.hstack([space.rows, features * strength**0.5])), (gamma, strength))
            for gamma, strengths in BENDS.items()
            for features in [space.bends(gamma)[0]]
            for strength in strengths
        )[1]

    def curved(self, treatment: Treatment, standardised: bool, gamma: float, strength: float) -> Candidate:
        space = _Space(self.samples, treatment, standardised)
        features, whitening = space.bends(gamma)

        def member(linear: Linear) -> Member:
            trend, bend = np.split(linear.weights, [space.rows.shape[1]])
            weights = whitening @ bend * strength**0.5
            return Member(space.steps, Kernel(space.support, gamma, weights, Linear(trend, linear.bias)))

        return self._candidate(treatment.name, np.hstack([space.rows, features * strength**0.5]), member)


class _Space:
    """The treated rows' principal components, in which a kernel measures distance."""

    def __init__(self, samples: Samples, treatment: Treatment, standardised: bool) -> None:
        self._scans = samples.scans if isinstance(samples, Means) else samples
        self._average = self._scans.fruit_mean if isinstance(samples, Means) else np.asarray
        steps, scans = self._scans.treat(treatment.steps)
        x = self._average(scans)
        factor = Scale.standardising(x).factor if standardised else np.ones(x.shape[1])
        spread = np.linspace(0, len(x) - 1, min(len(x), SUPPORT)).astype(int)
        path = RidgePath(x[spread] * factor, samples.targets[spread])
        size = np.sqrt(path.strengths.sum() / len(spread)) or 1
        project = Project(x.mean(axis=0), factor[:, None] * path.components(COMPONENTS) / size)
        self.steps, self._projected = [*steps, project], project.apply(scans)
        self.rows = self._average(self._projected)
        self.support = self.rows[spread]

    def bends(self, gamma: float) -> tuple[Floats, Floats]:
        """Features whose products are the kernel (Nystroem), and what turns similarities into them."""
        strengths, axes = np.linalg.eigh(gaussian(squared_distances(self.support, self.support), gamma))
        kept = strengths > 1e-11 * strengths[-1]
        whitening = axes[:, kept] / np.sqrt(strengths[kept])
        similar = gaussian(squared_distances(self._projected, self.support), gamma)
        return self._average(similar) @ whitening, whitening
