"""The options of every command that takes data."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ripelight_tools.progress import talking


class _Data(click.Path):
    """A file or a folder; or a collector's URL, which stays text."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from ripelight_tools.readers.load import is_url

        return value if is_url(value) else super().convert(value, param, ctx)


DATA = _Data(exists=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
ANY_FILE = click.Path(dir_okay=False, path_type=Path)  # it need not exist
QUANTITIES = ("counts", "reflectance", "transmittance", "absorbance", "reflectance%", "transmittance%")
_POSITIVE = click.FloatRange(min=0, min_open=True)

_DATA_OPTIONS: dict[str, dict[str, Any]] = {
    "lab": {"type": FILE, "help": "A sheet of laboratory values, joined to the spectra by name."},
    "quantity": {
        "type": click.Choice(QUANTITIES, case_sensitive=False),
        "help": "What the spectra measure, where the files do not say or hold several.",
    },
    "instrument": {"metavar": "SERIAL", "help": "The spectrometer that measured them."},
    "integration_ms": {"type": _POSITIVE, "metavar": "MS", "help": "The exposure of spectra in counts."},
    "where": {
        "metavar": "COL=VALUE",
        "multiple": True,
        "help": "Use only these rows, or with != all others. Repeatable.",
    },
    "exclude": {
        "metavar": "NAMES|FILE",
        "multiple": True,
        "help": "Leave out these fruit: names with commas between, or a file of them. Repeatable.",
    },
    "sheet": {"metavar": "NAME", "help": "A workbook's sheet of spectra, by its name or number."},
    "part": {
        "metavar": "NAME",
        "help": "The block, column or variable to read, by its name or number, where a file has several.",
    },
    "scans_in": {
        "type": click.Choice(("rows", "columns"), case_sensitive=False),
        "help": "Which way a table runs, where that is not plain.",
    },
}
_CUBE_OPTIONS: dict[str, dict[str, Any]] = {
    "white": {"type": FILE, "help": "The cubes' white reference, if not beside them."},
    "dark": {"type": FILE, "help": "Their dark reference, likewise."},
    "mask_nm": {"type": _POSITIVE, "metavar": "NM", "help": "The band in which a cube's fruit is found."},
    "threshold": {"type": float, "help": "Fruit is brighter than this in that band."},
    "regions": {
        "flag_value": True,
        "default": None,
        "help": "Read a cube's fruit as top, equator and bottom.",
    },
    "preview": {
        "type": click.Path(file_okay=False, path_type=Path),
        "help": "A folder for pictures of each cube's masks.",
    },
}

Command = Callable[..., None]


def add_options(options: dict[str, dict[str, Any]], command: Command) -> Command:
    for name, details in reversed(options.items()):
        command = click.option("--" + name.replace("_", "-"), **details)(command)
    return command


def cube_options(command: Command) -> Command:
    return add_options(_CUBE_OPTIONS, command)


def data_options(command: Command) -> Command:
    """Add the options that a command takes as `**options`, and hands to `read`."""

    @functools.wraps(command)
    def aloud(**arguments: Any) -> None:
        with talking():
            command(**arguments)

    return add_options(_DATA_OPTIONS | _CUBE_OPTIONS, aloud)
