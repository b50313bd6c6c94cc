"""The one training loop. Keras trains, so any back end serves."""

from collections.abc import Iterator
from itertools import chain, islice
from math import gcd
from typing import Any

import numpy as np

from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.methods.networks.backend import keras, tf
from ripelight_tools.progress import progress

Batch = tuple[Floats, Floats]


def shuffled(rows: int, size: int, generator: np.random.Generator) -> Iterator[Ints]:
    """Row numbers for batches of one size, without end. Each pass over the rows has a new order."""
    waiting = np.empty(0, np.intp)
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, generator.permutation(rows)])
        yield waiting[:size]
        waiting = waiting[size:]


def step_count(rows: int, batch: int, fewest: int) -> int:
    """For a compact network: about 30 passes over the rows, within bounds that keep it trained and quick."""
    return int(np.clip(round(30 * rows / batch, -1), fewest, 4 * fewest))


def annealed(rate: float, steps: int, weight_decay: float) -> keras.Optimizer:
    """Adam, with a rate that falls to zero at the last step, so that no rows are spent on early stopping."""
    return keras.optimizers.AdamW(keras.optimizers.schedules.CosineDecay(rate, steps), weight_decay)


def class_loss(smoothing: float = 0) -> keras.Loss:
    """For logits against one-hot classes."""
    return keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=smoothing)


def train_network(
    network: keras.Model,
    batches: Iterator[Batch],
    steps: int,
    optimizer: keras.Optimizer,
    loss: keras.Loss,
    *,
    xla: bool = False,
) -> None:
    network.compile(optimizer, loss, steps_per_execution=gcd(steps, 10), jit_compile=xla or "auto")
    take_steps(network, batches, steps)


def _feed(batches: Iterator[Batch], together: int, times: int) -> Any:
    """The batches, handed over several at a time: a call back into Python costs as much as a small step."""
    first = next(batches)
    batches = chain([first], batches)

    def stacks() -> Iterator[tuple[Floats, ...]]:
        for _ in range(times):
            yield tuple(np.array(part, np.float32) for part in zip(*islice(batches, together), strict=True))

    shapes = tuple(tf.TensorSpec((together, *part.shape)) for part in first)
    options = tf.data.Options()
    options.autotune.enabled = False  # the end of a fit would wait for its thread to wake
    return tf.data.Dataset.from_generator(stacks, output_signature=shapes).unbatch().with_options(options)


def take_steps(network: keras.Model, batches: Iterator[Batch], steps: int) -> None:
    """As one long epoch, since on small sets Keras spends most time between epochs."""
    together = network.steps_per_execution  # Ctrl-C is heard between these
    feed = _feed(batches, together, steps // together)
    with progress(None, "network", "step", total=steps, delay=10) as bar:
        count = keras.callbacks.LambdaCallback(on_train_batch_end=lambda _, logs: bar.update(together))
        network.fit(feed, steps_per_epoch=steps, shuffle=False, verbose=0, callbacks=[count])
