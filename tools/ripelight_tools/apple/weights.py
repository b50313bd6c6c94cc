"""The file of pre-trained networks: plain arrays, named by lighting and order."""

import zipfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from ripelight.errors import InputError
from ripelight.files import replacing
from ripelight.spectra.arrays import Floats
from ripelight_tools.apple.camera import Lighting

SHIPPED = Path(str(files("ripelight") / "shipped" / "apple_networks.npz"))
_ARRAYS = 10  # a kernel and a bias for each of five layers


def save_weights(path: Path, networks: Mapping[Lighting, Sequence[Floats]]) -> None:
    named = {
        f"{lighting}_{at}": array for lighting, arrays in networks.items() for at, array in enumerate(arrays)
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **named)


def load_weights(path: Path, lighting: Lighting) -> list[Floats]:
    try:
        with np.load(path) as stored:
            return [stored[f"{lighting}_{at}"].astype(np.float32) for at in range(_ARRAYS)]
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a file from `ripelight photons pretrain`") from error
