"""A user's own spectra as the emulator's fruit."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import get_args

import numpy as np

from ripelight.clock import Clock
from ripelight.csv_output import from_text
from ripelight.emulator.replay import ReplayRig
from ripelight.errors import InputError, unknown_name
from ripelight.scan.settings import ScanSettings
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity

_NAMES = ("fruit", "fruit_id", "sample_id", "sample", "id", "name")
_FEWEST_POINTS = 5
_CONVERT = "write it with: ripelight convert FILE --quantity QUANTITY --out spectra.csv"


@dataclass(frozen=True)
class _Recorded:
    truth: dict[str, str | float]
    views: Iterator[Floats]

    def view(self) -> Floats:
        return next(self.views)


def _read(path: Path) -> tuple[dict[str, Sequence[str]], Floats, Floats]:
    """The descriptive columns, wavelengths and spectra. Only the workstation reads every kind of file."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = (row for row in csv.reader(file) if any(row))
        columns = dict(zip(header, zip(*rows, strict=True), strict=True))
        axis = sorted((name for name in columns if name.replace(".", "", 1).isdecimal()), key=float)
        spectra = np.array([columns.pop(name) for name in axis], float).T
        if len(axis) < _FEWEST_POINTS or not np.isfinite(spectra).all():
            raise ValueError("no spectra")
    except OSError as error:
        raise InputError(f"emulator.spectra: {path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(
            f"emulator.spectra: {path} must be plain CSV, with a column for each wavelength; {_CONVERT}"
        ) from error
    return {name.strip().casefold(): cells for name, cells in columns.items()}, np.array(axis, float), spectra


def recorded_rig(clock: Clock, path: Path, targets: Sequence[str], scan: ScanSettings | None) -> ReplayRig:
    """Its fruit come in the file's order, again and again. `scan` describes a file that says nothing."""
    columns, wavelengths, spectra = _read(path)
    stated = columns.get("quantity", [""])[0].casefold()
    quantities: list[Quantity] = [name for name in get_args(Quantity) if name == stated != "unknown"]
    if not (quantities := quantities or ([scan.quantity] if scan else [])):
        raise InputError(f"emulator.spectra: {path} does not say what it measures; {_CONVERT}")
    for target in targets:
        if target.casefold() not in columns:
            raise InputError(f"emulator.targets: in {path}, {unknown_name('column', target, columns)}")
    exposure = columns.get("integration_ms", [""])[0]
    usual = scan.integration_ms if scan else None
    milliseconds = float(exposure) if exposure.replace(".", "", 1).isdecimal() else usual
    rig = ReplayRig(clock, spectra, wavelengths, quantities[0], milliseconds)
    fruit: dict[str | int, list[int]] = defaultdict(list)
    for row, name in enumerate(next((columns[n] for n in _NAMES if n in columns), [""] * len(spectra))):
        fruit[name or row].append(row)
    coming = cycle(fruit.values())

    def grow(_kind: str) -> _Recorded:
        rows = next(coming)
        cells = {name: (columns[name.casefold()][row] for row in rows) for name in targets}
        truth: dict[str, str | float] = {
            n: from_text(next(filter(None, own), "")) for n, own in cells.items()
        }
        return _Recorded(truth, map(rig.share, cycle(rows)))

    rig.kinds, rig.grow = ("next_fruit",), grow
    return rig
