"""`--method gadf-cnn`: the melon paper's multi-scale CNN, on a smaller image and with fewer filters."""

from collections.abc import Iterator

import numpy as np

from ripelight.spectra.gramian import Field
from ripelight.spectra.steps import Bin, Gramian, SavitzkyGolay, Scale, Step
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.networks.architectures import compact_multiscale_cnn
from ripelight_tools.methods.networks.backend import start
from ripelight_tools.methods.networks.fitting import check_points, network_fit, targets_and_loss
from ripelight_tools.methods.networks.loop import Batch, annealed, shuffled, step_count, train_network

SIDE = 32
WINDOW = 5
BATCH = 32
FEWEST_STEPS = 1000
NOISE = 0.015  # of each point's deviation


def fit_gadf_cnn(samples: Samples, seed: int, field: Field) -> Fit:
    check_points(samples, WINDOW)
    # An image keeps only a row's shape. Of a raw spectrum that is the same for every fruit; of a
    # standardised slope, it is how this fruit differs from the others.
    slope: list[Step] = [Bin(4 * SIDE), SavitzkyGolay(WINDOW, 2, 1), Bin(SIDE)]
    steps, x = samples.treat(slope)
    scale, image = Scale.standardising(x), Gramian(field)
    x = scale.apply(x)
    targets, loss = targets_and_loss(samples, smoothing=0.1)
    generator = np.random.default_rng(seed)

    def batches() -> Iterator[Batch]:
        for rows in shuffled(len(x), BATCH, generator):
            yield image.apply(generator.normal(x[rows], NOISE)), targets[rows]

    start(seed)
    network = compact_multiscale_cnn(x.shape[1], targets.shape[1])
    count = step_count(len(x), BATCH, FEWEST_STEPS)
    train_network(network, batches(), count, annealed(0.004, count, weight_decay=0.5), loss)
    description = f"compact multi-scale CNN on {x.shape[1]} x {x.shape[1]} {field.upper()} images"
    return network_fit(network, samples, [*steps, scale, image], description, stretch=False)
