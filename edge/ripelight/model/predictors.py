"""Fitted predictors. Each maps treated rows to scores: one column for a number, or one a class."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from ripelight.model.tflite import Tflite
from ripelight.spectra.arrays import Floats, Ints
from ripelight.spectra.steps import Step, apply_steps

BATCH = 512  # rows at a time, which bounds the memory of kernels and images


class _Predictor(msgspec.Struct, frozen=True, tag_field="predictor", forbid_unknown_fields=True):
    pass


class Linear(_Predictor, tag="linear", frozen=True):
    weights: Floats  # (columns, scores)
    bias: Floats

    def scores(self, x: Floats) -> Floats:
        return x @ self.weights + self.bias


def squared_distances(a: Floats, b: Floats) -> Floats:
    distances: Floats = a @ b.T
    distances *= -2
    distances += np.vecdot(a, a)[:, None]
    distances += np.vecdot(b, b)
    return np.maximum(distances, 0, out=distances)


def gaussian(distances: Floats, gamma: float) -> Floats:
    """Squared distances to similarities, in place, as a kernel can fill the memory."""
    distances *= -gamma
    return np.exp(distances, out=distances)


class Kernel(_Predictor, tag="kernel", frozen=True):
    """A weighted sum of exp(-gamma * squared distance) to each support row, on top of a linear trend."""

    support: Floats
    gamma: float
    weights: Floats  # (support rows, scores)
    trend: Linear

    def scores(self, x: Floats) -> Floats:
        return gaussian(squared_distances(x, self.support), self.gamma) @ self.weights + self.trend.scores(x)


class Duels(_Predictor, tag="duels", frozen=True):
    """One-against-one classification. A class scores its narrowest win, so an unbeaten one comes first."""

    machine: Kernel  # a score for each pair of classes, (0, 1), (0, 2)..., positive if the first wins
    classes: int

    def scores(self, x: Floats) -> Floats:
        return narrowest_wins(self.machine.scores(x), self.classes)


def narrowest_wins(margins: Floats, classes: int) -> Floats:
    pairs = np.arange(classes)[:, None] < np.arange(classes)
    table = np.full((len(margins), classes, classes), np.inf)
    table[:, pairs], table.mT[:, pairs] = margins, -margins
    narrowest: Floats = table.min(axis=2)
    return narrowest


class Dense(_Predictor, tag="dense", frozen=True):
    """A network with one hidden layer."""

    hidden: Linear
    activation: Literal["tanh", "sigmoid"]
    output: Linear

    def scores(self, x: Floats) -> Floats:
        total = self.hidden.scores(x)
        return self.output.scores(np.tanh(total) if self.activation == "tanh" else sigmoid(total))


def sigmoid(x: Floats) -> Floats:
    return np.tanh(x / 2) / 2 + 0.5  # unlike exp, it never overflows


class Trees(_Predictor, tag="trees", frozen=True):
    """A sum of decision trees, whose nodes lie in flat arrays. A leaf is its own child."""

    roots: Ints  # (trees a score, scores)
    columns: Ints
    thresholds: Floats  # float32, as XGBoost compares
    children: Ints  # (nodes, 2): where to go below the threshold, and from it up
    values: Floats
    depth: int
    bias: Floats

    def scores(self, x: Floats) -> Floats:
        x = x.astype(np.float32)
        rows, nodes = np.arange(len(x))[:, None, None], np.tile(self.roots, (len(x), 1, 1))
        for _ in range(self.depth):
            above = x[rows, self.columns[nodes]] >= self.thresholds[nodes]
            nodes = self.children[nodes, above.view(np.uint8)]
        total: Floats = self.values[nodes].sum(axis=1) + self.bias
        return total


class Network(_Predictor, tag="network", frozen=True):
    """A TFLite graph. It learns a standardised target, which `scale` and `offset` undo."""

    graph: Tflite
    scale: float = 1.0
    offset: float = 0.0

    def scores(self, x: Floats) -> Floats:
        return self.graph.run(x) * self.scale + self.offset


class BandNetwork(_Predictor, tag="band_network", frozen=True):
    """For image stacks: one graph finds features in each band's picture, and `head` weighs them all."""

    graph: Tflite
    pixels: int  # in a picture
    head: Linear

    def scores(self, x: Floats) -> Floats:
        return self.head.scores(self.graph.run(x.reshape(-1, self.pixels)).reshape(len(x), -1))


Predictor = Linear | Kernel | Duels | Dense | Trees | Network | BandNetwork


class Member(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One pipeline. A model is one member, or a blend whose weights add up to one."""

    steps: list[Step]
    predictor: Predictor
    weight: float = 1.0


def blend(members: Sequence[Member], x: Floats) -> Floats:
    """The scores of untreated rows."""
    if len(x) > BATCH:
        return np.vstack([blend(members, x[start : start + BATCH]) for start in range(0, len(x), BATCH)])
    first, *others = [m.weight * m.predictor.scores(apply_steps(m.steps, x)) for m in members]
    return sum(others, first)
