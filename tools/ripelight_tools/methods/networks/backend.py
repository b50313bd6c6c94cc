"""Keras and TensorFlow, set up once: quiet and repeatable. Import them from here, never directly."""

import atexit
import gc
import io
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from ripelight.model.tflite import without_stderr


@contextmanager
def hushed() -> Iterator[None]:
    """Drop what TensorFlow says. Its C++ writes to the descriptor, whatever its log level."""
    with without_stderr(), redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def _uncollected() -> Iterator[None]:
    """TensorFlow's import makes half a million lasting objects. Searching them for cycles takes seconds."""
    atexit.register(gc.freeze)
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


os.environ.setdefault("KERAS_BACKEND", "tensorflow")  # whatever ~/.keras says
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# One thread gives the same bits on any number of cores, and is the fastest for compact networks.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
with hushed(), _uncollected():
    import keras
    import tensorflow as tf
for name in ("tensorflow", "absl"):
    logging.getLogger(name).setLevel(logging.ERROR)

__all__ = ["hushed", "keras", "start", "tf"]


def start(seed: int) -> None:
    """Call before building a network, to settle its weights, its dropout and its layers' names."""
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(seed)
