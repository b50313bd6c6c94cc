"""The layers of each network. All take a flat row and give logits, or one standardised number.

A 1D convolution is written as a 2D one of height 1, which is what TFLite runs.
"""

from typing import Any

from ripelight.model.predictors import Linear
from ripelight_tools.methods.networks.backend import keras

layers = keras.layers
Tensor = Any  # Keras ships no types


def _conv(
    x: Tensor, filters: int, kernel: int | tuple[int, int], stride: int | tuple[int, int] = 1
) -> Tensor:
    return layers.Conv2D(filters, kernel, stride, "same", activation="relu", kernel_initializer="he_uniform")(
        x
    )


def _output(x: Tensor, outputs: int) -> Tensor:
    """It starts small, so that the large first steps of a short training do not kill the units before it."""
    return layers.Dense(outputs, kernel_initializer=keras.initializers.VarianceScaling(0.02))(x)


def _dense(x: Tensor, units: int, dropout: float = 0) -> Tensor:
    hidden = layers.Dense(units, "relu", kernel_initializer="he_uniform")(layers.Flatten()(x))
    return layers.Dropout(dropout)(hidden) if dropout else hidden


def _image(side: int, channels: int) -> tuple[Tensor, Tensor]:
    row = keras.Input((side * side * channels,))
    return row, layers.Reshape((side, side, channels))(row)


def _three_scales(image: Tensor, filters: int) -> Tensor:
    """The melon paper's strided convolution and Inception block."""
    x = _conv(image, filters, 3, 2)
    branches = [_conv(_conv(x, filters // 2, 1), filters, kernel) for kernel in (3, 5)]
    return layers.Concatenate()([*branches, _conv(layers.MaxPool2D(3, 1, "same")(x), filters, 1)])


def convolutions(points: int, outputs: int) -> keras.Model:
    """The curved path of the compact 1D-CNN."""
    row = keras.Input((points,))
    x = _conv(layers.Reshape((1, points, 1))(row), 8, (1, 7), (1, 2))
    return keras.Model(row, _output(_dense(_conv(x, 8, (1, 5), (1, 2)), 16), outputs))


def with_linear_path(curved: keras.Model, straight: Linear) -> keras.Model:
    dense = layers.Dense(len(straight.bias))
    network = keras.Model(curved.input, layers.Add()([curved.output, dense(curved.input)]))
    dense.set_weights([straight.weights, straight.bias])
    return network


def compact_multiscale_cnn(side: int, outputs: int) -> keras.Model:
    row, image = _image(side, 1)
    x = layers.MaxPool2D(2, padding="same")(_three_scales(image, 8))
    return keras.Model(row, _output(_dense(x, 32), outputs))


def pomelo_cnn(points: int, outputs: int) -> keras.Model:
    """Chen et al. 2025."""
    row = keras.Input((points,))
    x = layers.Conv2D(32, (1, 25), padding="same")(layers.Reshape((1, points, 1))(row))
    x = layers.MaxPool2D((1, 2))(layers.LeakyReLU(0.01)(layers.BatchNormalization(momentum=0.9)(x)))
    x = layers.MaxPool2D((1, 2))(layers.LeakyReLU(0.01)(layers.Conv2D(32, (1, 23), padding="same")(x)))
    x = layers.LeakyReLU(0.01)(layers.Dense(128)(layers.Flatten()(layers.Dropout(0.5)(x))))
    return keras.Model(row, layers.Dense(outputs)(layers.Dropout(0.5)(x)))


def multiscale_cnn(side: int, outputs: int) -> keras.Model:
    """Yu et al."""
    row, image = _image(side, 3)
    return keras.Model(row, layers.Dense(outputs)(_dense(_three_scales(image, 32), 256, 0.2)))


def alexnet(side: int, outputs: int) -> keras.Model:
    """Krizhevsky, Sutskever and Hinton 2012, without its local response normalisation."""
    row, x = _image(side, 3)
    x = _conv(x, 96, 11, 4)
    for block in ([(256, 5)], [(384, 3), (384, 3), (256, 3)], []):
        x = layers.MaxPool2D(min(3, x.shape[1]), 2)(x)
        for filters, kernel in block:
            x = _conv(x, filters, kernel)
    return keras.Model(row, layers.Dense(outputs)(_dense(_dense(x, 4096, 0.5), 4096, 0.5)))


def vgg16(side: int, outputs: int) -> keras.Model:
    """Simonyan and Zisserman 2015, configuration D."""
    row, x = _image(side, 3)
    for filters, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(depth):
            x = _conv(x, filters, 3)
        x = layers.MaxPool2D(min(2, x.shape[1]))(x)
    return keras.Model(row, layers.Dense(outputs)(_dense(_dense(x, 4096, 0.5), 4096, 0.5)))
