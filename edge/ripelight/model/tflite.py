"""A TFLite network, run by LiteRT with its default XNNPACK delegate."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ripelight.spectra.arrays import Floats

_first_graph = threading.Lock()  # taken once, and never given back


@contextmanager
def without_stderr() -> Iterator[None]:
    """Drop what a C++ library writes to standard error."""
    kept = os.dup(2)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)


class _Loaded(NamedTuple):
    interpreter: Any
    first: dict[str, Any]
    last: dict[str, Any]
    shape: tuple[int, ...]  # of the input
    levels: Floats | None  # the value of each int8 output; a negative one indexes from the end


class Tflite:
    """Float rows in, float rows out, whether the graph is int8 or float. For one thread at a time."""

    def __init__(self, flatbuffer: bytes) -> None:
        self.flatbuffer = flatbuffer

    def __reduce__(self) -> tuple[type["Tflite"], tuple[bytes]]:
        return Tflite, (self.flatbuffer,)

    @cached_property
    def _loaded(self) -> _Loaded:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self.flatbuffer, num_threads=1)
        # LiteRT announces XNNPACK once a process, and has no setting against it.
        with without_stderr() if _first_graph.acquire(blocking=False) else nullcontext():
            interpreter.allocate_tensors()
        first, last = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
        scale, zero = last["quantization"]
        levels = (np.r_[:128, -128:0] - zero) * scale if scale else None
        return _Loaded(interpreter, first, last, tuple(first["shape"].tolist()), levels)

    def run(self, x: Floats) -> Floats:
        interpreter, first, last, shape, levels = self._loaded
        scale, zero = first["quantization"]
        if scale:
            x = x * (1 / scale)
            x += zero
            np.minimum(np.maximum(np.rint(x, out=x), -128.0, out=x), 127.0, out=x)  # `clip` is slow to call
        outputs = []
        for row in x.astype(first["dtype"]).reshape(len(x), *shape):
            interpreter.set_tensor(first["index"], row)
            interpreter.invoke()
            outputs.append(interpreter.get_tensor(last["index"]))
        out = np.concatenate(outputs) if len(outputs) > 1 else outputs[0]
        scores: Floats = out.astype(float) if levels is None else levels.take(out)
        return scores
