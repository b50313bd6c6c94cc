"""The back-propagation network, and GA-BP, whose starting weights a genetic algorithm finds."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np
from scipy.optimize import minimize

from ripelight.model.decision import softmax
from ripelight.model.predictors import Dense, Linear, Member
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.chemometrics.axes import principal_axes
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.search import genetic, least
from ripelight_tools.methods.tuning import (
    Parameters,
    Population,
    Rounds,
    inner_masks,
    min_max,
    target_scaling,
)

PATIENCE = 100  # iterations without a gain on the fruit held back
MAX_AXES = 100


@dataclass(frozen=True)
class Objective:
    """The loss of a tanh network as a function of its weights, which lie in one vector."""

    x: Floats
    y: Floats  # a standardised number, or one-hot classes
    hidden: int
    decay: float

    @property
    def size(self) -> int:
        return int((self.x.shape[1] + 1) * self.hidden + (self.hidden + 1) * self.y.shape[1])

    def take(self, rows: Bools) -> "Objective":
        return replace(self, x=self.x[rows], y=self.y[rows])

    def layers(self, weights: Floats) -> tuple[Linear, Linear]:
        """Views of the vector."""
        cut = (self.x.shape[1] + 1) * self.hidden
        first, second = weights[:cut].reshape(-1, self.hidden), weights[cut:].reshape(self.hidden + 1, -1)
        return Linear(first[:-1], first[-1]), Linear(second[:-1], second[-1])

    def forward(self, weights: Floats) -> tuple[Floats, Floats, float]:
        """The hidden units, the errors, and the summed loss: cross-entropy, or half the squared error."""
        first, second = self.layers(weights)
        units = np.tanh(first.scores(self.x))
        scores = second.scores(units)
        if self.y.shape[1] == 1:
            return units, scores - self.y, float(np.sum((scores - self.y) ** 2)) / 2
        chances = softmax(scores)
        return units, chances - self.y, -float(np.vdot(self.y, np.log(chances + 1e-300)))

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        """The mean loss with weight decay, and its gradient."""
        units, errors, loss = self.forward(weights)
        layers, gradient = self.layers(weights), np.empty_like(weights)
        blame = errors @ layers[1].weights.T * (1 - units**2)
        for layer, slope, given, wrong in zip(
            layers, self.layers(gradient), (self.x, units), (blame, errors), strict=True
        ):
            slope.weights[:] = given.T @ wrong + self.decay * layer.weights
            slope.bias[:] = wrong.sum(axis=0)
            loss += self.decay / 2 * float(np.vdot(layer.weights, layer.weights))
        return loss / len(self.x), gradient / len(self.x)


def descend(objective: Objective, start: Floats, iterations: int, watch: Any = None) -> Floats:
    options = {"maxiter": iterations, "ftol": 0, "gtol": 1e-7}
    return np.asarray(
        minimize(objective, start, jac=True, method="L-BFGS-B", options=options, callback=watch).x
    )


def learning_losses(objective: Objective, mask: Bools, start: Floats, most: int) -> Floats:
    """After each of `most` iterations on the rows of `mask`, the loss on the others."""
    held_back, losses = objective.take(~mask), list[float]()

    def watch(weights: Floats) -> None:
        losses.append(held_back.forward(weights)[2])
        if len(losses) - np.argmin(losses) > PATIENCE:
            raise StopIteration

    descend(objective.take(mask), start, most, watch)
    return np.pad(losses or [0.0], (0, most), mode="edge")[:most]


class Bp(Parameters, frozen=True):
    hidden: Annotated[int, msgspec.Meta(ge=1, le=512)] = 16
    iterations: Rounds = 1000
    decay: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 0.01

    def start(self, objective: Objective, seed: int) -> Floats:
        return np.random.default_rng(seed).uniform(-0.5, 0.5, objective.size)

    def __call__(self, samples: Samples, seed: int) -> Fit:
        steps, x = min_max(samples)
        mean = x.mean(axis=0)
        # Weights across the rows' span could never be trained, so the network works within it.
        # The scale keeps the units off the flat ends of tanh, however many wavelengths there are.
        axes = principal_axes(x - mean)[:, :MAX_AXES] * (3 / (np.sqrt(x.var(axis=0).sum()) or 1))
        scale, offset = target_scaling(samples)
        objective = Objective((x - mean) @ axes, (samples.targets - offset) / scale, self.hidden, self.decay)
        start = self.start(objective, seed)
        curves = [
            learning_losses(objective, mask, start, self.iterations) for mask in inner_masks(samples, seed)
        ]
        iterations = int(np.sum(curves, axis=0).argmin()) + 1
        first, second = objective.layers(descend(objective, start, iterations))
        weights = axes @ first.weights
        network = Dense(
            Linear(weights, first.bias - mean @ weights),
            "tanh",
            Linear(second.weights * scale, second.bias * scale + offset),
        )
        name = "GA-BP" if isinstance(self, GaBp) else "BP"
        return Fit([Member(steps, network)], f"{name} with {self.hidden} units, {iterations} iterations")


class GaBp(Bp, frozen=True):
    population: Population = 40
    generations: Rounds = 50

    def start(self, objective: Objective, seed: int) -> Floats:
        def unfitness(weights: Floats) -> float:
            return -1 / (float(np.sum(objective.forward(weights)[1] ** 2)) + 1e-9)

        bound = np.full(objective.size, 0.5)
        return least(unfitness, -bound, bound, genetic(self.population), self.generations, seed)
