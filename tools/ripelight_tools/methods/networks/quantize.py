"""From a Keras network to TFLite graphs: full int8, int8 with wider ranges, and float."""

from collections.abc import Callable
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor

from ripelight.model.tflite import Tflite
from ripelight.spectra.arrays import Floats
from ripelight_tools.methods.method import INT8
from ripelight_tools.methods.networks.backend import hushed, keras, tf

FLOAT = "float"
# Every int8 tensor clips at the range that calibration saw, so the examples are moved out from their mean.
STRETCHES = {INT8: 1.5, "int8 with wider ranges": 3.0}


def _converter(network: keras.Model) -> Any:
    # One row at a time, as the device runs it: fixed shapes leave no operator that XNNPACK cannot take.
    row = tf.TensorSpec((1, *network.input_shape[1:]), tf.float32)
    graph = tf.function(lambda x: network(x, training=False), autograph=False).get_concrete_function(row)
    return tf.lite.TFLiteConverter.from_concrete_functions([graph])


def _under_tensorflow(convert: Callable[..., Tflite], *arguments: Any) -> Tflite:
    """The converter reads only TensorFlow's graphs, and a process has one Keras back end."""
    worker = get_reusable_executor(1, env={"KERAS_BACKEND": "tensorflow"})
    graph: Tflite = worker.submit(convert, *arguments).result()
    return graph


@hushed()
def float_graph(network: keras.Model) -> Tflite:
    if keras.backend.backend() != "tensorflow":
        return _under_tensorflow(float_graph, network)
    return Tflite(_converter(network).convert())


@hushed()
def int8_graph(network: keras.Model, examples: Floats, span: tuple[float, float] | None = None) -> Tflite:
    """Int8 from input to output. Its ranges are the examples', but the output's is `span` if given."""
    if keras.backend.backend() != "tensorflow":
        return _under_tensorflow(int8_graph, network, examples, span)
    converter = _converter(network)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    rows = examples.astype(np.float32).reshape(len(examples), 1, *network.input_shape[1:])
    converter.representative_dataset = lambda: ([row] for row in rows)
    flatbuffer = converter.convert()
    return Tflite(_with_output_span(flatbuffer, *span) if span else flatbuffer)


def _with_output_span(flatbuffer: bytes, low: float, high: float) -> bytes:
    """The last operator works in int32 and only then rounds to its output's scale, so that is free."""
    from ai_edge_litert.schema_py_generated import Model

    edited = bytearray(flatbuffer)
    graph = Model.GetRootAs(edited).Subgraphs(0)
    output = graph.Tensors(graph.Outputs(0)).Quantization()
    low, high = min(low, 0), max(high, 0)  # zero must be one of the steps
    step = (high - low) / 254  # one is spare, for the rounding of the zero point
    output.ScaleAsNumpy()[0] = step
    output.ZeroPointAsNumpy()[0] = np.ceil(-low / step) - 128
    return bytes(edited)


def _reaching(span: tuple[float, float], network: keras.Model, examples: Floats) -> Floats:
    """The examples, moved the way that rows change with the output until they would give the span's ends.

    Without them an inner tensor could clip first, and leave a wrong value inside the trusted range.
    """
    outputs = keras.ops.convert_to_numpy(network(examples))
    centred = outputs - outputs.mean()
    direction = centred.T @ examples / (np.vdot(centred, centred) or 1)
    # A network that has learnt little would need absurd rows to get there.
    most = np.ptp(outputs)
    moves = np.zeros(2)
    for _ in range(3):  # a curved response falls short at first
        low, high = (keras.ops.convert_to_numpy(network(examples + move * direction)) for move in moves)
        moves = np.clip(moves + np.subtract(span, (low.min(), high.max())), -most, most)
    return np.vstack([examples + move * direction for move in moves])


def graphs(
    network: keras.Model, examples: Floats, span: tuple[float, float] | None = None, *, stretch: bool
) -> dict[str, Tflite]:
    """Each form by name, in the order that validation tries them. Bounded images need no `stretch`."""
    if not stretch:
        return {INT8: int8_graph(network, examples, span), FLOAT: float_graph(network)}
    middle = examples.mean(axis=0)
    seen = np.vstack([examples, _reaching(span, network, examples)]) if span else examples
    return {
        form: int8_graph(network, np.vstack([seen, middle + factor * (examples - middle)]), span)
        for form, factor in STRETCHES.items()
    } | {FLOAT: float_graph(network)}
