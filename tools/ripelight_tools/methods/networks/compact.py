"""`--method cnn`: two convolutions and a dense layer, beside a linear path from input to output."""

from collections.abc import Iterator

import numpy as np

from ripelight.model.predictors import Linear
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.networks.architectures import convolutions, with_linear_path
from ripelight_tools.methods.networks.backend import keras, start
from ripelight_tools.methods.networks.fitting import network_fit, targets_and_loss
from ripelight_tools.methods.networks.loop import Batch, annealed, shuffled, step_count, train_network
from ripelight_tools.methods.networks.whitening import Input, choose_input
from ripelight_tools.methods.tuning import inner_masks

BATCH = 64
FEWEST_STEPS = 1200
ENOUGH_FRUIT = 300  # held out, to settle the share
LEAST_SHARE = 0.1  # XNNPACK adds two int8 tensors only if their scales are of like size


def _train(samples: Samples, given: Input, mask: Bools, seed: int) -> tuple[keras.Model, Linear]:
    """The two paths, trained together on the rows of the mask."""
    targets, loss = targets_and_loss(samples)
    x, y, generator = given.x[mask], targets[mask], np.random.default_rng(seed)

    def batches() -> Iterator[Batch]:
        for rows in shuffled(len(x), BATCH, generator):
            yield x[rows] + generator.standard_normal((BATCH, x.shape[1])) @ given.noise, y[rows]

    start(seed)
    curved = convolutions(x.shape[1], y.shape[1])
    straight = keras.layers.Dense(y.shape[1], use_bias=False, kernel_initializer="zeros")
    white = keras.ops.matmul(curved.input, given.whitening.astype(np.float32))
    network = keras.Model(curved.input, curved.output + straight(white))
    steps = step_count(len(x), BATCH, FEWEST_STEPS)
    optimizer = annealed(0.01, steps, weight_decay=0.1)
    optimizer.exclude_from_weight_decay(straight.weights)  # the noise is its penalty
    train_network(network, batches(), steps, optimizer, loss)
    return curved, Linear(given.whitening @ straight.get_weights()[0], np.zeros(y.shape[1]))


def _earned_share(samples: Samples, given: Input, targets: Floats, seed: int) -> float:
    """How far to go from ridge regression towards the network: as far as helps fruit that neither saw."""
    errors: list[float] = []
    changes: list[float] = []
    for mask in inner_masks(samples, seed, folds=3):
        curved, straight = _train(samples, given, mask, seed)
        x, held_out = given.x[~mask], samples.take(~mask)
        plain = given.ridge(targets, mask).scores(x)
        learnt = keras.ops.convert_to_numpy(curved(x)) + straight.scores(x)
        errors.extend(held_out.fruit_mean(targets[~mask] - plain)[:, 0])
        changes.extend(held_out.fruit_mean(learnt - plain)[:, 0])
        if len(errors) >= ENOUGH_FRUIT:
            break
    return float(np.clip(np.dot(errors, changes) / (np.dot(changes, changes) or 1), LEAST_SHARE, 1))


def fit_cnn(samples: Samples, seed: int) -> Fit:
    given, everything = choose_input(samples, seed), np.ones(len(samples), bool)
    description = f"compact CNN on {given.treatment}"
    targets, _ = targets_and_loss(samples)
    share = 1.0 if samples.classes else _earned_share(samples, given, targets, seed)
    curved, learnt = _train(samples, given, everything, seed)
    plain = given.ridge(targets, everything)
    last = curved.layers[-1]
    last.set_weights([share * weights for weights in last.get_weights()])
    straight = Linear(share * learnt.weights + (1 - share) * plain.weights, (1 - share) * plain.bias)
    if share < 1:
        description += f", drawn {1 - share:.0%} of the way to a linear fit"
    return network_fit(with_linear_path(curved, straight), samples, given.steps, description, stretch=True)
