"""Makers' binary files, each through its library: ASD, Bruker OPUS, Galactic SPC and MATLAB."""

import io
import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ripelight.errors import InputError
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.readers.axis import Axis, in_nanometres
from ripelight_tools.readers.bands import ascending, without_bands
from ripelight_tools.readers.choices import Choices
from ripelight_tools.readers.conditions import named_quantity, with_columns
from ripelight_tools.readers.grid import MAX_COLUMNS
from ripelight_tools.readers.matlab import read_matlab
from ripelight_tools.readers.merge import merge

# OPUS's blocks that are spectra, the results first, with what each measures.
_OPUS_BLOCKS = {"a": "absorbance", "logr": "absorbance", "r": "reflectance", "t": "transmittance"}
_OPUS_BLOCKS |= dict.fromkeys(("km", "atr", "ra", "e", "sm", "rf"), "")
_OPUS_UNITS = {"WN": "cm-1", "MI": "µm", "NM": "nm"}
_SPC_UNITS = {"XWAVEN": "cm-1", "XUMETR": "µm", "XNMETR": "nm", "XRAMANS": "raman", "XARB": ""}
_SPC_QUANTITIES = {
    "YABSRB": "absorbance",
    "YLOGDR": "absorbance",
    "YCOUNT": "counts",
    "YTRANS": "transmittance",
    "YREFLEC": "reflectance",
}


def binary_reader(path: Path, start: bytes) -> Callable[[Path, Choices], Dataset] | None:
    """By the file's first bytes, as these are often named .001 or .0."""
    if re.match(rb"ASD|as[2-9]", start):
        return _read_asd
    if start.startswith(b"\n\n\xfe\xfe"):
        return _read_opus
    if start[1:2] in (b"K", b"L", b"M") and path.suffix.lower() == ".spc":
        return _read_spc
    return _read_matlab if start.startswith(b"MATLAB") or path.suffix.lower() == ".mat" else None


@contextmanager
def _library(module: str, path: Path, kind: str) -> Iterator[None]:
    """Keep a library's log from the user's, and explain whatever it raises."""
    logger = logging.getLogger(module)
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        with np.errstate(all="ignore"):
            yield
    except (InputError, ImportError):
        raise
    except Exception as error:
        raise InputError(
            f"{path}: this {kind} file is damaged, or of a kind that is not read ({error}); export it as CSV"
        ) from error


def _scans(path: Path, kind: str, x: ArrayLike, unit: str | None, y: ArrayLike, measures: str) -> Dataset:
    """`unit` is None for an axis that is not light."""
    axis, spectra = np.asarray(x, float), np.array(y, float, ndmin=2)
    if not 3 <= len(axis) == spectra.shape[1] <= MAX_COLUMNS or not np.isfinite(axis).all():
        raise ValueError(f"it has {len(axis)} wavelengths and {spectra.shape[1]} values")
    wavelengths, note = in_nanometres(Axis(np.arange(len(axis)), axis), "hertz" if unit is None else unit)
    known = np.isfinite(spectra).all(axis=0)
    if known.mean() < 0.5:
        raise ValueError("most of its values are not numbers")
    data = Dataset(
        source=str(path),
        spectra=spectra,
        wavelengths=wavelengths,
        columns={},
        places=[f"scan {n + 1}" for n in range(len(spectra))],
        notes=[f"{kind} file.", note],
    )
    data = without_bands(data, ~known)
    quantity = named_quantity(measures, data.spectra)
    return with_columns(ascending(data), {"quantity": quantity} if quantity else {})


def _read_asd(path: Path, choices: Choices) -> Dataset:
    # On import it would open a log in the working folder, and send the whole program's logging there.
    quiet: Any = SimpleNamespace(setup_logging=lambda *_: None)
    sys.modules.setdefault("pyASDReader.logger_setup", quiet)
    with _library("pyASDReader", path, "ASD"):
        from pyASDReader import ASDFile

        file = ASDFile(str(path))
        about, counts = file.metadata, file.digitalNumber
        if about is None or counts is None or about.dataFormat.name != "df_DOUBLE":
            raise ValueError("it is cut short, or from before version 2")
        # Whatever the software showed, the file holds counts, and those of the white if one was taken.
        forms = {"counts": counts}
        if about.dataType.name in ("dt_REF_TYPE", "dt_TRANS_TYPE", "dt_ABS_TYPE"):
            name = "transmittance" if about.dataType.name == "dt_TRANS_TYPE" else "reflectance"
            forms = {name: counts / file.referenceData.spectra} | forms
        elif file.referenceData and file.referenceFileHeader.referenceFlag:
            forms["reflectance"] = counts / file.referenceData.spectra
        chosen, warnings = choices.part.pick(list(forms), str(path))
        name = list(forms)[chosen]
        axis = about.channel1Wavelength + about.wavelengthStep * np.arange(about.channels)
        data = _scans(path, "An ASD", axis, "nm", forms[name], name)
        warnings = warnings * (name == "counts") + [f"{path}: a detector was saturated."] * bool(about.flags2)
        stated = {"instrument": str(about.instrumentNum)} if about.instrumentNum else {}
        if name == "counts":
            stated["integration_ms"] = f"{about.intergrationTime_ms.value:g}"
        return with_columns(replace(data, warnings=[*data.warnings, *warnings]), stated)


def _read_opus(path: Path, choices: Choices) -> Dataset:
    with _library("brukeropus", path, "OPUS"):
        from brukeropus.file import read_opus

        file, order = read_opus(str(path)), list(_OPUS_BLOCKS)
        kinds = {key: key.partition("_")[0] for key in file.all_data_keys}
        keys = sorted(
            (key for key in kinds if kinds[key] in order), key=lambda key: (order.index(kinds[key]), key)
        )
        if not keys:
            raise ValueError("it has no spectrum")
        chosen, warnings = choices.part.pick([getattr(file, key).label for key in keys], str(path))
        block, kind = getattr(file, keys[chosen]), kinds[keys[chosen]]
        unit = "raman" if kind == "ra" else _OPUS_UNITS.get(block.params.dxu)
        data = _scans(path, "An OPUS", block.x, unit, block.y, _OPUS_BLOCKS[kind])
        # The sample's and the reference's single beams are in nearly every file, and are no rival result.
        if sum(kinds[key] not in ("sm", "rf") for key in keys) == 1:
            data, warnings = replace(data, notes=[*data.notes, *warnings]), []
        said = {"instrument": "srn", "title": "snm"}
        stated = {name: str(file.params[key]) for name, key in said.items() if key in file.params.keys()}  # noqa: SIM118
        return with_columns(replace(data, warnings=[*data.warnings, *warnings]), stated)


def _read_spc(path: Path, choices: Choices) -> Dataset:
    with _library("spc_io", path, "SPC"):
        from spc_io.low_level.headers.spchdr import SpcHdr
        from spc_io.low_level.spc_raw import SpcRaw

        # The library stumbles over some logs and orders of scans, and neither is needed.
        content = bytearray(path.read_bytes())
        stated = SpcHdr.from_buffer(content)
        stated.flogoff, stated.ftflgs.TRANDM, stated.fnsub = 0, 0, max(stated.fnsub, 1)
        file = SpcRaw.from_bytes_io(io.BytesIO(content))
        header = file.main_header
        unit, measures = _SPC_UNITS.get(str(header.fxtype)), _SPC_QUANTITIES.get(str(header.fytype), "")
        if header.ftflgs.TXYXYS:
            axes = [scan.xarray for scan in file.subs]
        elif header.ftflgs.TXVALS:
            axes = [file.xarray]
        else:
            axes = [np.linspace(header.ffirst, header.flast, header.fnpts)]
        if not header.ftflgs.TMULTI:  # the format then scales by the main exponent, and the library does not
            file.subs[0].header.subexp = header.fexp
        values = [scan.yarray for scan in file.subs]
        groups = [values] if len(axes) == 1 else [[each] for each in values]
        parts = [_scans(path, "An SPC", x, unit, y, measures) for x, y in zip(axes, groups, strict=True)]
        data = merge(parts, str(path))
        return replace(data, places=[f"scan {n + 1}" for n in range(len(data))])


def _read_matlab(path: Path, choices: Choices) -> Dataset:
    with _library("scipy.io", path, "MATLAB"):
        return read_matlab(path, choices)
