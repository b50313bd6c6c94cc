"""Training the pomelo and melon papers' networks, and the melon paper's baselines, as published."""

from math import ceil

import numpy as np

from ripelight.spectra.gramian import Field
from ripelight.spectra.steps import Bin, Gramian, Scale, apply_steps
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.networks import architectures
from ripelight_tools.methods.networks.backend import keras, start
from ripelight_tools.methods.networks.fitting import check_points, network_fit, targets_and_loss
from ripelight_tools.methods.networks.loop import shuffled, train_network

IMAGE_NETWORKS = {
    "multiscale-cnn": (architectures.multiscale_cnn, "multi-scale CNN"),
    "alexnet": (architectures.alexnet, "AlexNet"),
    "vgg16": (architectures.vgg16, "VGG-16"),
}


def fit_pomelo_cnn(samples: Samples, seed: int, epochs: int) -> Fit:
    check_points(samples, 4)  # it halves them twice
    # One factor for all wavelengths keeps the spectrum raw, and brings counts within reach of int8.
    mean = samples.spectra.mean(axis=0)
    steps, x = samples.treat([Scale(mean, np.full(len(mean), 1 / (samples.spectra - mean).std()))])
    targets, loss = targets_and_loss(samples)
    start(seed)
    network = architectures.pomelo_cnn(x.shape[1], targets.shape[1])
    size = min(80, len(x))
    count = ceil(epochs * len(x) / size)
    rate = keras.optimizers.schedules.PiecewiseConstantDecay([int(0.9 * count)], [1e-5, 1e-6])
    batches = ((x[rows], targets[rows]) for rows in shuffled(len(x), size, np.random.default_rng(seed)))
    # oneDNN has no fast gradient for kernels this wide, and takes 40 times as long as XLA.
    train_network(network, batches, count, keras.optimizers.Adam(rate), loss, xla=True)
    return network_fit(network, samples, steps, f"the pomelo paper's 1D-CNN, {epochs} epochs", stretch=True)


def fit_image_cnn(
    samples: Samples,
    seed: int,
    architecture: str,
    rate: float,
    batch: int,
    epochs: int,
    field: Field,
    side: int,
) -> Fit:
    steps, x = samples.treat([Scale.standardising(samples.spectra)])
    x = apply_steps([binning := Bin(side)], x)
    image = Gramian(field, coloured=True)
    targets, loss = targets_and_loss(samples)
    build, name = IMAGE_NETWORKS[architecture]
    start(seed)
    network = build(x.shape[1], targets.shape[1])
    size = min(batch, len(x))
    decay = keras.optimizers.schedules.InverseTimeDecay(rate, 1, 1e-6)
    order = shuffled(len(x), size, np.random.default_rng(seed))
    batches = ((image.apply(x[rows]), targets[rows]) for rows in order)
    optimizer = keras.optimizers.SGD(decay, momentum=0.7, nesterov=True)
    train_network(network, batches, ceil(epochs * len(x) / size), optimizer, loss)
    description = f"{name} on {x.shape[1]} x {x.shape[1]} {field.upper()} images, {epochs} epochs"
    return network_fit(network, samples, [*steps, binning, image], description, stretch=False)
