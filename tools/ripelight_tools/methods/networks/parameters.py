"""The network methods and their parameters. Keras is imported only when one of them is fitted."""

from typing import Annotated, Literal

import msgspec

from ripelight.spectra.gramian import Field
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.tuning import Parameters

Epochs = Annotated[int, msgspec.Meta(ge=1, le=10_000)]


class Cnn(Parameters, frozen=True):
    def __call__(self, samples: Samples, seed: int) -> Fit:
        from ripelight_tools.methods.networks.compact import fit_cnn

        return fit_cnn(samples, seed)


class GadfCnn(Parameters, frozen=True):
    field: Field = "gadf"

    def __call__(self, samples: Samples, seed: int) -> Fit:
        from ripelight_tools.methods.networks.gadf import fit_gadf_cnn

        return fit_gadf_cnn(samples, seed, self.field)


class PomeloCnn(Parameters, frozen=True):
    epochs: Epochs = 200

    def __call__(self, samples: Samples, seed: int) -> Fit:
        from ripelight_tools.methods.networks.published import fit_pomelo_cnn

        return fit_pomelo_cnn(samples, seed, self.epochs)


class ImageCnn(Parameters, frozen=True):
    """A network of the melon paper, on its colour images."""

    architecture: Literal["multiscale-cnn", "alexnet", "vgg16"]
    rate: Annotated[float, msgspec.Meta(gt=0, le=1)]
    batch: Annotated[int, msgspec.Meta(ge=1, le=1024)]
    epochs: Epochs
    field: Field = "gadf"
    side: Annotated[int, msgspec.Meta(ge=8, le=128)] = 100

    def __call__(self, samples: Samples, seed: int) -> Fit:
        from ripelight_tools.methods.networks.published import fit_image_cnn

        return fit_image_cnn(samples, seed, **msgspec.structs.asdict(self))


MULTISCALE_CNN = ImageCnn("multiscale-cnn", 0.005, 32, 80)
ALEXNET = ImageCnn("alexnet", 0.005, 64, 200)
VGG16 = ImageCnn("vgg16", 0.001, 64, 300)
