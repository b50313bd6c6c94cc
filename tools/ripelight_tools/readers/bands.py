"""Leaving out and ordering the bands of freshly read spectra, in the memory that they already have."""

from dataclasses import replace

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.axis import one_detector_each
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.names import listed

_BATCH = 100_000  # values moved at once


def keep_bands(spectra: Floats, bands: Ints) -> Floats:
    """These bands of each scan, written over the given array."""
    spectra = np.require(spectra, requirements=["C", "W"])
    kept = spectra.reshape(-1)[: len(spectra) * len(bands)].reshape(len(spectra), len(bands))
    for start in range(0, len(spectra), step := _BATCH // spectra.shape[1] + 1):
        kept[start : start + step] = spectra[start : start + step].take(bands, axis=1)
    return kept


def filled_with_codes(spectra: Floats) -> Bools:
    """The bands in which every scan has one of the codes that programs write for no value."""
    first = spectra[0]
    found: Bools = (first == -999) | (first == -9999) | (abs(first) > 1e30)
    found[found] = (spectra[:, found] == first[found]).all(axis=0)
    return found & ~found.all()


def without_bands(data: Dataset, empty: Bools) -> Dataset:
    """Less the bands that have no value, with a warning of them."""
    if not empty.any():
        return data
    labels = np.arange(1, len(empty) + 1) if data.wavelengths is None else data.wavelengths
    bands = listed((f"{label:g}" for label in labels[empty]), 8)
    return replace(
        data,
        spectra=keep_bands(data.spectra, np.flatnonzero(~empty)),
        wavelengths=None if data.wavelengths is None else data.wavelengths[~empty],
        warnings=[*data.warnings, f"{data.source}: left out {empty.sum()} bands that are empty: {bands}."],
    )


def ascending(data: Dataset) -> Dataset:
    if data.wavelengths is None or np.all(np.diff(data.wavelengths) > 0):
        return data
    order = one_detector_each(data.wavelengths)
    twice = data.wavelengths[order][1:][np.diff(data.wavelengths[order]) == 0]
    if len(twice):
        raise InputError(
            f"{data.source}: the wavelength {twice[0]:g} nm appears twice; give each scan its own row"
        )
    lost = len(data.wavelengths) - len(order)
    notes = [f"Where two detectors overlap, the first is kept: {lost} points were left out."] * bool(lost)
    spectra = keep_bands(data.spectra, order)
    return replace(data, wavelengths=data.wavelengths[order], spectra=spectra, notes=[*data.notes, *notes])
