"""The paper's 2D-CNN, from one band's picture to the optical properties of the flesh."""

from typing import Any

import numpy as np

from ripelight.cubes.source_images import SIDE
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.apple.gallery import classify
from ripelight_tools.apple.settings import Depth
from ripelight_tools.methods.networks.backend import keras, start
from ripelight_tools.methods.networks.loop import annealed, class_loss, shuffled, train_network
from ripelight_tools.photons.grid import FLESH_MUA, FLESH_MUS

Weights = list[Floats]

# The outputs: logits of the two kinds of class, then the logarithms of the two coefficients themselves.
_ABSORPTION = slice(0, len(FLESH_MUA))
_SCATTERING = slice(_ABSORPTION.stop, _ABSORPTION.stop + len(FLESH_MUS))
_LOGS = slice(_SCATTERING.stop, _SCATTERING.stop + 2)
_TYPICAL = (0.4, 12.0)
_LOG_WEIGHT = 16.0
_BATCH = 64
FIRST: Depth = "conv1"


def build(weights: Weights | None, seed: int) -> keras.Model:
    start(seed)
    layers = keras.layers
    row = keras.Input((SIDE * SIDE,))
    x = layers.Reshape((SIDE, SIDE, 1))(layers.Rescaling(1.0, -2.0)(row))
    x = layers.MaxPool2D(2)(layers.Conv2D(40, 2, activation="relu", name="conv1")(x))
    x = layers.Conv2D(30, 2, activation="relu", name="conv2")(x)
    x = layers.Conv2D(20, 2, activation="relu", name="conv3")(x)
    x = layers.Dense(40, name="dense")(layers.Flatten()(x))
    network = keras.Model(row, layers.Dense(_LOGS.stop, name="optics")(layers.LeakyReLU(0.2)(x)))
    if weights is not None:
        network.set_weights(weights)
    return network


def _loss(wanted: Any, found: Any) -> Any:
    classes = sum(class_loss()(wanted[:, part], found[:, part]) for part in (_ABSORPTION, _SCATTERING))
    return classes + _LOG_WEIGHT * keras.ops.mean((wanted[:, _LOGS] - found[:, _LOGS]) ** 2)


def learn(
    network: keras.Model, x: Floats, flesh: Floats, depth: Depth, steps: int, rate: float, seed: int
) -> None:
    """Train the layers from `depth` on, with the (absorption, scattering) of each row of `x`."""
    for layer in network.layers[: network.layers.index(network.get_layer(depth))]:
        layer.trainable = False
    absorption, scattering = classify(flesh).T
    parts = np.eye(len(FLESH_MUA))[absorption], np.eye(len(FLESH_MUS))[scattering], np.log(flesh / _TYPICAL)
    targets = np.hstack(parts)
    batches = ((x[rows], targets[rows]) for rows in shuffled(len(x), _BATCH, np.random.default_rng(seed)))
    train_network(network, batches, steps, annealed(rate, steps, weight_decay=0), _loss)


def _outputs(network: keras.Model, x: Floats) -> Floats:
    parts = np.array_split(x.astype(np.float32), -(-len(x) // 256))
    return np.vstack([keras.ops.convert_to_numpy(network(part)) for part in parts])


def classes(network: keras.Model, x: Floats) -> Ints:
    """The classes of absorption and of scattering for each row."""
    found = _outputs(network, x)
    return np.column_stack([found[:, part].argmax(axis=1) for part in (_ABSORPTION, _SCATTERING)])


def feature_network(network: keras.Model, x: Floats) -> keras.Model:
    """The network as far as its 40 dense features, standardised over `x`: in int8 they share a scale."""
    dense = network.get_layer("dense")
    features = _outputs(keras.Model(network.input, dense.output), x)
    kernel, bias = dense.get_weights()
    spread = features.std(axis=0) + 1e-6
    standard = keras.layers.Dense(len(bias), name="features")
    cut = keras.Model(network.input, standard(dense.input))
    standard.set_weights([kernel / spread, (bias - features.mean(axis=0)) / spread])
    return cut
