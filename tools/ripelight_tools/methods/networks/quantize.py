"""From a Keras network to TFLite graphs: full int8, int8 with wider ranges, and float."""

from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import Model, TensorType
from joblib.externals.loky import get_reusable_executor

from ripelight.model.tflite import Tflite
from ripelight.spectra.arrays import Floats
from ripelight_tools.methods.method import INT8
from ripelight_tools.methods.networks.backend import hushed, keras, tf

FLOAT = "float"
# Every int8 tensor clips at the range that calibration saw, so the examples are moved out from their mean.
STRETCHES = {INT8: 1.5, "int8 with wider ranges": 3.0}
FINEST_STEP = 2**-13  # of a layer's values, which are about 1 in size

Span = tuple[float, float]


def _int8_graph(traced: Any, examples: Floats, span: Span | None) -> Tflite:
    """Int8 from input to output. Its ranges are the examples', but the output's is `span` if given."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    converter.representative_dataset = lambda: ([row[None]] for row in examples.astype(np.float32))
    flatbuffer = bytearray(converter.convert())
    model = Model.GetRootAs(flatbuffer)  # its arrays are views of the bytes
    graph = model.Subgraphs(0)
    output = graph.Tensors(graph.Outputs(0)).Quantization()
    if span:
        _set_range(output, *span)
    _coarsen(model, max(FINEST_STEP, output.Scale(0) / 512))
    return Tflite(bytes(flatbuffer))


def _set_range(output: Any, low: float, high: float) -> None:
    """The last operator works in int32 and only then rounds to its output's scale, so that is free."""
    low, high = min(low, 0), max(high, 0)  # zero must be one of the steps
    step = (high - low) / 254  # one is spare, for the rounding of the zero point
    output.ScaleAsNumpy()[0] = step
    output.ZeroPointAsNumpy()[0] = np.ceil(-low / step) - 128


def _coarsen(model: Any, finest: float) -> None:
    """Give no layer's values a finer step than this.

    A layer that training has silenced gets a range of almost nothing. XNNPACK then refuses the whole graph,
    as it cannot multiply a step by 256, nor add values whose step is under 1/1024 of their sum's.
    """
    graph, factors = model.Subgraphs(0), dict[int, float]()
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        given, *others = operator.InputsAsNumpy().tolist()
        bias = graph.Tensors(others[1]) if len(others) == 2 and others[1] >= 0 else None
        if given in factors and bias and bias.Type() == TensorType.INT32:
            # A bias's step is the input's times the weights'.
            bias.Quantization().ScaleAsNumpy()[:] *= factors[given]
            values = model.Buffers(bias.Buffer()).DataAsNumpy().view(np.int32)
            values[:] = np.rint(values / factors[given])
        step = graph.Tensors(operator.Outputs(0)).Quantization().ScaleAsNumpy()
        if step[0] < finest:
            factors[operator.Outputs(0)], step[0] = finest / step[0], finest


def _reaching(span: Span, network: keras.Model, examples: Floats) -> Floats:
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


@hushed()
def graphs(
    network: keras.Model, examples: Floats, span: Span | None = None, *, stretch: bool
) -> dict[str, Tflite]:
    """Each form by name, in the order that validation tries them. Bounded images need no `stretch`."""
    if keras.backend.backend() != "tensorflow":
        # The converter reads only TensorFlow's graphs, and a process has one Keras back end.
        worker = get_reusable_executor(1, env={"KERAS_BACKEND": "tensorflow"})
        return dict(worker.submit(graphs, network, examples, span, stretch=stretch).result())
    calibrations = {INT8: examples}
    if stretch:
        middle = examples.mean(axis=0)
        seen = np.vstack([examples, _reaching(span, network, examples)]) if span else examples
        calibrations = {
            form: np.vstack([seen, middle + factor * (examples - middle)])
            for form, factor in STRETCHES.items()
        }
    # One row at a time, as the device runs it: fixed shapes leave no operator that XNNPACK cannot take.
    row = tf.TensorSpec((1, examples.shape[1]))
    traced = tf.function(lambda x: network(x, training=False), autograph=False).get_concrete_function(row)
    forms = {form: _int8_graph(traced, rows, span) for form, rows in calibrations.items()}
    return forms | {FLOAT: Tflite(tf.lite.TFLiteConverter.from_concrete_functions([traced]).convert())}
