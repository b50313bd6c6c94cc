"""Spectra that a program already holds: an array, or a pandas DataFrame."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import distinct_names, find_id_column
from ripelight_tools.data.dataset import Dataset, as_cells
from ripelight_tools.data.numbers import clean_columns
from ripelight_tools.readers.axis import find_axis, in_nanometres
from ripelight_tools.readers.bands import ascending, without_bands
from ripelight_tools.readers.conditions import named_quantity, with_columns, with_modes


def read_array(values: ArrayLike, wavelengths: ArrayLike | None, source: str = "the array") -> Dataset:
    """One row a scan. Rows are counted from 0, as Python counts them."""
    spectra = np.atleast_2d(_floats(values, f"{source} must hold numbers, in rows of one length"))
    if spectra.ndim != 2 or not spectra.size:
        raise InputError(f"{source} must have a row for each scan, but its shape is {spectra.shape}")
    axis = None if wavelengths is None else _floats(wavelengths, "wavelengths must be numbers")
    if axis is not None and axis.shape != spectra.shape[1:]:
        hint = "; give one row a scan" * (axis.size == len(spectra))
        raise InputError(f"{source} has {spectra.shape[1]} points a row, but {axis.size} wavelengths{hint}")
    if axis is not None and not (np.isfinite(axis).all() and axis.min() >= 100):
        raise InputError(f"wavelengths must be in nm, but they go down to {axis.min():g}")
    places = [f"row {row}" for row in range(len(spectra))]
    data = Dataset(source=source, spectra=spectra, wavelengths=axis, columns={}, places=places)
    empty = np.all(np.isnan(spectra), axis=0)
    if len(spectra) > 1 and empty.mean() < 0.7:
        data = without_bands(data, empty)
    if not np.isfinite(data.spectra).all():
        row, at = np.argwhere(~np.isfinite(data.spectra))[0]
        where = f"point {at}" if data.wavelengths is None else f"{data.wavelengths[at]:g} nm"
        raise InputError(f"{source}, row {row}: the value at {where} is missing; mend it, or remove the scan")
    return ascending(data)


def _floats(values: ArrayLike, complaint: str) -> Floats:
    try:
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{complaint} ({error})") from error


def read_frame(frame: Any, wavelengths: ArrayLike | None) -> Dataset:
    """One row a scan. The labels of the spectrum's columns are read as a table's header is."""
    source, labels = "the DataFrame", as_cells(frame.columns)
    axis, notes = find_axis(labels), []
    if wavelengths is not None and np.size(wavelengths) == len(labels):
        at = list(range(len(labels)))
    elif axis is None:
        raise InputError(
            f"{source}: no columns are named by wavelength; give one row a scan and one column a wavelength"
        )
    else:
        at = axis.at.tolist()
        if wavelengths is None:
            wavelengths, note = in_nanometres(axis, "")
            notes = [note]
    block = frame.iloc[:, at]
    data = read_array(block if block.dtypes.eq(float).all() else block.fillna(np.nan), wavelengths, source)

    others = sorted(set(range(len(labels))).difference(at, axis.repeats if axis else ()))
    named = [(labels[i] or f"column {i + 1}", frame.iloc[:, i]) for i in others]
    index = frame.index
    named += [
        (str(name), index.get_level_values(i)) for i, name in enumerate(index.names) if name is not None
    ]
    titles = distinct_names(title for title, _ in named)
    typed = {title: as_cells(cells.to_numpy()) for title, (_, cells) in zip(titles, named, strict=True)}
    # An index of numbers without a name only counts rows, and repeats after a concat.
    if index.names == [None] and index.inferred_type == "string" and not find_id_column(typed):
        typed = {"name": as_cells(index)} | typed
    columns, warnings = clean_columns(typed, ".", source)
    notes, warnings = [*notes, *data.notes], data.warnings + warnings
    data = with_modes(replace(data, columns=columns, notes=notes, warnings=warnings, index=index))
    quantity = axis and named_quantity(axis.affix, data.spectra)
    return with_columns(data, {"quantity": quantity}) if quantity else data
