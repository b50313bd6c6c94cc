"""The sheet of the flesh's optical properties, with a row for each apple and wavelength."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.apple.spheres import invert
from ripelight_tools.data.columns import find_id_column, fold
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.matching import match_names
from ripelight_tools.photons.grid import ANISOTROPY
from ripelight_tools.readers.sheet import read_sheet

# Headings, once folded and rid of spaces and brackets. One with another unit matches nothing.
_PER_MM = r"(1/mm|/mm|permm|mm\^?[-−]1)?"
_HEADINGS = {
    "wavelength": r"(wavelength|lambda|λ)(nm)?|nm",
    "mua": rf"(mu|μ|u)a{_PER_MM}",
    "mus": rf"(mu|μ|u)s{_PER_MM}",
    "mus'": rf"(mu|μ|u)s(['′’]|p|prime){_PER_MM}",
    "reflectance": r"(reflectance|r)%?",
    "transmittance": r"(transmittance|t)%?",
    "thickness": r"thickness(mm)?",
    "glass_n": r"glassn",
}
_NEEDS = (
    "the columns fruit and wavelength (nm) are needed, with either mua and mus (per mm), "
    "or reflectance, transmittance and thickness (mm)"
)
_NEAR_NM = 10  # how far past its first and last wavelength an apple's values are used


def _columns(sheet: Sheet) -> dict[str, Floats]:
    """The known columns, with NaN for an empty cell."""
    return {
        name: sheet.numbers(heading)
        for heading in sheet.columns
        for name, pattern in _HEADINGS.items()
        if re.fullmatch(pattern, re.sub(r"[\s_()\[\]]", "", fold(heading)))
    }


def _refuse(sheet: Sheet, bad: Bools, cause: str) -> None:
    if bad.any():
        raise InputError(f"{sheet.source}, {sheet.places[int(bad.argmax())]}: {cause}")


def _from_spheres(sheet: Sheet, columns: dict[str, Floats]) -> Floats:
    reflected, passed, mm = (columns[name] for name in ("reflectance", "transmittance", "thickness"))
    if np.nanmedian(reflected + passed) > 1.5:  # percentages
        reflected, passed = reflected / 100, passed / 100
    glass = np.nan_to_num(columns.get("glass_n", np.ones(len(mm))), nan=1).round(2)
    _refuse(sheet, (mm <= 0) | (mm > 50), "a slice's thickness must be over 0 and at most 50 mm")
    _refuse(sheet, (glass < 1) | (glass > 2), "glass_n, the slides' refractive index, must be from 1 to 2")
    flesh = np.empty((len(mm), 2))
    for index in np.unique(glass).tolist():
        rows = glass == index
        flesh[rows] = invert(reflected[rows], passed[rows], mm[rows], index)
    return flesh


def _properties(sheet: Sheet, columns: dict[str, Floats]) -> Floats:
    if "mua" in columns and ("mus" in columns or "mus'" in columns):
        scattering = columns["mus"] if "mus" in columns else columns["mus'"] / (1 - ANISOTROPY)
        flesh = np.column_stack([columns["mua"], scattering])
        _refuse(
            sheet,
            (flesh.min(axis=1) < 0) | (flesh.max(axis=1) > 1000),
            "mua and mus must be 0 to 1000 per mm",
        )
        return np.maximum(flesh, 1e-3)  # inverse adding-doubling gives 0 for too little to measure
    if {"reflectance", "transmittance", "thickness"} <= set(columns):
        return _from_spheres(sheet, columns)
    raise InputError(f"{sheet.source}: {_NEEDS}; it has {', '.join(sheet.columns)}")


def read_optics(path: Path, names: Sequence[str], wavelengths: Floats) -> tuple[Floats, list[str]]:
    """(fruit, bands, 2): absorption and scattering per mm, NaN where they were not measured. And notes."""
    sheet = read_sheet(path)
    columns, fruit_column = _columns(sheet), find_id_column(sheet.columns)
    if fruit_column is None or "wavelength" not in columns:
        raise InputError(f"{sheet.source}: {_NEEDS}; it has {', '.join(sheet.columns)}")
    nm, measured = columns["wavelength"], _properties(sheet, columns)
    usable = np.isfinite(measured).all(axis=1) & np.isfinite(nm)
    notes = list(sheet.warnings)
    if not usable.all():
        notes.append(
            f"Left out {np.sum(~usable)} rows of {sheet.source} that are incomplete, or that no flesh "
            f"could give (the first: {sheet.places[int(usable.argmin())]})."
        )
    rows_of = defaultdict(list)
    fruit = ""
    for row, cell in enumerate(sheet.columns[fruit_column]):
        fruit = cell or fruit  # people name an apple on its first row only
        if usable[row]:
            rows_of[fruit].append(row)
    if not rows_of:
        raise InputError(notes[-1])

    listed = list(rows_of)
    places = [sheet.places[rows[0]] for rows in rows_of.values()]
    match = match_names(names, [replace(sheet, columns={"fruit": listed}, places=places)], are_files=True)
    flesh = np.full((len(names), len(wavelengths), 2), np.nan)
    for number, found in enumerate(match.rows):
        if found is not None:
            rows = rows_of[listed[found]]
            flesh[number] = _on_bands(nm[rows], measured[rows], wavelengths)
    known = np.isfinite(flesh).any(axis=(1, 2)).sum()
    if not known:
        span = f"{wavelengths[0]:g} to {wavelengths[-1]:g} nm"
        raise InputError(f"{sheet.source}: none of its wavelengths lies among the cubes' bands, {span}")
    if strays := [listed[row] for row in match.unused]:
        notes.append(f"{len(strays)} apples of {sheet.source} match no cube (the first: {strays[0]}).")
    return flesh, [*notes, f"{known} of {len(names)} apples have optical properties in {sheet.source}."]


def _on_bands(nm: Floats, measured: Floats, wavelengths: Floats) -> Floats:
    """One apple's values, with repeats averaged, interpolated on a log scale."""
    distinct, index, repeats = np.unique(nm, return_inverse=True, return_counts=True)
    logs = [
        np.interp(wavelengths, distinct, np.bincount(index, each) / repeats) for each in np.log(measured).T
    ]
    near = (wavelengths >= distinct[0] - _NEAR_NM) & (wavelengths <= distinct[-1] + _NEAR_NM)
    return np.where(near[:, None], np.exp(np.column_stack(logs)), np.nan)
