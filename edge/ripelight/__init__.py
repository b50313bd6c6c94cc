"""The Ripelight device: light in, readings out. `load` opens a bundle to read spectra with."""

from importlib import import_module
from typing import TYPE_CHECKING

from ripelight.errors import InputError

if TYPE_CHECKING:
    from ripelight.model.library import LoadedModel, load
    from ripelight.model.reading import Reading

__all__ = ["InputError", "LoadedModel", "Reading", "load"]


def __getattr__(name: str) -> object:
    """These need NumPy, which would slow every command's start."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("ripelight.model.library"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
