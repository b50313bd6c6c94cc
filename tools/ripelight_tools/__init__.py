"""The Ripelight workstation: spectra in, bundles and reports out. docs/library.md is its guide."""

from importlib import import_module
from typing import TYPE_CHECKING

from ripelight.errors import InputError as InputError

# Each name loads on first use, so that a command pays only for what it needs.
_MODULES = {
    "Adjusted": "calibration.adjust",
    "Comparison": "modelling",
    "Dataset": "data.dataset",
    "Figures": "training.figures",
    "Trained": "modelling",
    "TrainedTargets": "modelling",
    "Transferred": "calibration.transfer",
    "Validated": "calibration.validate",
    "adjust": "calibration.adjust",
    "compare": "modelling",
    "predict": "prediction",
    "read": "readers.load",
    "train": "modelling",
    "transfer": "calibration.transfer",
    "validate": "calibration.validate",
}

if TYPE_CHECKING:
    from ripelight_tools.calibration.adjust import Adjusted as Adjusted
    from ripelight_tools.calibration.adjust import adjust as adjust
    from ripelight_tools.calibration.transfer import Transferred as Transferred
    from ripelight_tools.calibration.transfer import transfer as transfer
    from ripelight_tools.calibration.validate import Validated as Validated
    from ripelight_tools.calibration.validate import validate as validate
    from ripelight_tools.data.dataset import Dataset as Dataset
    from ripelight_tools.modelling import Comparison as Comparison
    from ripelight_tools.modelling import Trained as Trained
    from ripelight_tools.modelling import TrainedTargets as TrainedTargets
    from ripelight_tools.modelling import compare as compare
    from ripelight_tools.modelling import train as train
    from ripelight_tools.prediction import predict as predict
    from ripelight_tools.readers.load import read as read
    from ripelight_tools.training.figures import Figures as Figures
else:  # hidden from type checkers, which would take any misspelt name for one of these
    __all__ = ["InputError", *_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
