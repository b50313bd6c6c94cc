"""`--method cnn`: two convolutions and a dense layer, beside a linear path from input to output."""

from collections.abc import Iterator
from functools import lru_cache
from math import gcd

import numpy as np

from ripelight.model.predictors import Linear
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.networks.architectures import convolutions, with_linear_path
from ripelight_tools.methods.networks.backend import keras, start
from ripelight_tools.methods.networks.fitting import network_fit
from ripelight_tools.methods.networks.loop import (
    Batch,
    annealed,
    class_loss,
    shuffled,
    step_count,
    take_steps,
)
from ripelight_tools.methods.networks.whitening import Input, choose_input
from ripelight_tools.methods.tuning import target_scaling

BATCH = 64
FEWEST_STEPS = 600  # for a number, which starts from ridge regression; classes take twice that
# The network's share of a number, by how much of ridge regression's loss a kernel saves.
BENDS, SHARES = (0, 0.3), (0.3, 1)


@lru_cache(maxsize=1)
def _trainer(points: int, outputs: int, classes: bool, steps: int) -> tuple[keras.Model, list[Floats]]:
    """Both paths, and their optimizer's first state. Compiling takes longer than training, so folds share it.

    A row holds the input, and then the same fully whitened.
    """
    row = keras.Input((2 * points,))
    straight = keras.layers.Dense(outputs, use_bias=False)
    network = keras.Model(row, convolutions(points, outputs)(row[:, :points]) + straight(row[:, points:]))
    optimizer = annealed(0.01, steps, weight_decay=0.1)
    optimizer.exclude_from_weight_decay(straight.weights)  # the noise is its penalty
    optimizer.build(network.trainable_variables)
    network.compile(optimizer, class_loss() if classes else "mse", steps_per_execution=gcd(steps, 50))
    return network, [keras.ops.convert_to_numpy(each) for each in optimizer.variables]


def _train(given: Input, targets: Floats, base: Linear, seed: int) -> tuple[keras.Model, Floats]:
    """What the curved path and the linear one learn to add to `base`."""
    x, generator = given.samples.x, np.random.default_rng(seed)
    points, outputs = base.weights.shape

    def batches() -> Iterator[Batch]:
        for rows in shuffled(len(x), BATCH, generator):
            noisy = x[rows] + generator.standard_normal((BATCH, points)) @ given.noise
            yield np.hstack([noisy, noisy @ given.whitening]), targets[rows] - base.scores(noisy)

    classes = bool(given.samples.classes)
    steps = step_count(len(x), BATCH, FEWEST_STEPS * (1 + classes))
    network, fresh = _trainer(points, outputs, classes, steps)
    start(seed)
    curved = convolutions(points, outputs)
    network.set_weights([*curved.get_weights(), np.zeros((points, outputs))])
    network.optimizer.set_weights(fresh)
    take_steps(network, batches(), steps)
    *learnt, straight = network.get_weights()
    curved.set_weights(learnt)
    return curved, given.whitening @ straight


def fit_cnn(samples: Samples, seed: int) -> Fit:
    given, (scale, offset) = choose_input(samples, seed), target_scaling(samples)
    description, ridge = f"compact CNN on {given.treatment}", given.ridge
    if samples.classes:  # a ridge's scores are no logits
        share, base = 1.0, Linear(np.zeros_like(ridge.weights), np.zeros_like(ridge.bias))
    else:
        share = float(np.interp(given.bend, BENDS, SHARES))
        base = Linear(ridge.weights / scale, (ridge.bias - offset) / scale)
    curved, added = _train(given, (given.samples.targets - offset) / scale, base, seed)
    last = curved.layers[-1]
    last.set_weights([share * weights for weights in last.get_weights()])
    network = with_linear_path(curved, Linear(base.weights + share * added, base.bias))
    if share < 1:
        description += f", drawn {1 - share:.0%} of the way to a linear fit"
    return network_fit(network, samples, given.steps, description, stretch=True)
