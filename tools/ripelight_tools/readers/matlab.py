"""MATLAB files: a matrix of spectra, with its wavelengths and its laboratory values in other variables."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ripelight.errors import InputError
from ripelight_tools.data.columns import distinct_names, fold, labels_rows
from ripelight_tools.data.dataset import Dataset, as_cells
from ripelight_tools.data.numbers import clean_columns
from ripelight_tools.readers.axis import AXIS_NAME, FEWEST_POINTS, MANY_POINTS, Axis, find_axis, in_nanometres
from ripelight_tools.readers.channels import spare_by_title
from ripelight_tools.readers.choices import Choices
from ripelight_tools.readers.conditions import with_conditions
from ripelight_tools.readers.grid import NoSpectra
from ripelight_tools.readers.memory import read_array

_MAX_VALUES = 100_000_000
Variables = dict[str, NDArray[Any]]


def read_matlab(path: Path, choices: Choices) -> Dataset:
    variables = _load(path)
    numeric = {name: values for name, values in variables.items() if values.dtype.kind in "fiu"}
    axes = {
        name: axis for name, values in numeric.items() if values.ndim == 1 and (axis := _axis(name, values))
    }
    # The Unscrambler and SAISIR keep the wavelengths as labels, perhaps beside those of other columns.
    axes = axes or {
        name: axis
        for name, values in variables.items()
        if values.dtype.kind == "U" and values.ndim == 1 and (axis := find_axis(as_cells(values)))
        if axis.is_light and axis.even and not labels_rows(name.rpartition(".")[2])
    }
    lengths = {len(variables[name]) for name in axes}
    matrices = {name: values for name, values in numeric.items() if values.ndim == 2} or {
        name: values[None]
        for name, values in numeric.items()
        if values.shape in {(n,) for n in lengths} and name not in axes
    }
    names = [name for name, values in matrices.items() if lengths & {*values.shape}]
    names = names or [
        name for name, values in matrices.items() if values.size == max(m.size for m in matrices.values())
    ]
    if not names:
        raise NoSpectra(f"{path}: no spectra: none of its variables is a matrix of numbers")
    spare = spare_by_title(dict(enumerate(names)))
    names = [name for _, name in sorted(enumerate(names), key=lambda each: each[0] in spare)]
    asked = choices.part.asked(list(matrices))
    chosen, warnings = (0, []) if asked is not None else choices.part.pick(names, str(path))
    name = names[chosen] if asked is None else list(matrices)[asked]
    others = {other: values for other, values in variables.items() if other != name and other not in axes}
    spectra, title, axis = _oriented(path, name, matrices[name], axes, variables, choices, warnings)
    if axis and title:
        labels = as_cells(variables[title])
        others |= {labels[at]: spectra[:, at] for at in np.delete(np.arange(len(labels)), axis.at)}
        spectra = spectra.take(axis.at, axis=1)

    wavelengths, note = in_nanometres(axis, title) if axis else (None, "No variable holds wavelengths.")
    data = read_array(spectra, wavelengths, f"{path}, {name}")
    others = {key: values for key, values in others.items() if key not in names}
    typed = dict(_columns(others, name, len(data)))
    typed = dict(zip(distinct_names(typed), typed.values(), strict=True))
    columns, doubts = clean_columns(typed, ".", str(path))
    data = replace(
        data,
        columns=columns,
        places=[f"scan {n + 1}" for n in range(len(data))],
        notes=[f"The variable {name} of a MATLAB file.", note, *data.notes],
        warnings=warnings + data.warnings + doubts,
    )
    return with_conditions(data, "", name)


def _load(path: Path) -> Variables:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(str(path))[0] == 2:
        raise InputError(f"{path}: a MATLAB 7.3 file is not read; save it again with the option -v7")
    if sum(prod(shape) for _, shape, _ in whosmat(str(path))) > _MAX_VALUES:
        raise InputError(f"{path}: a MATLAB file may hold {_MAX_VALUES:,} values at most; split it")
    content = loadmat(str(path), squeeze_me=True)
    return dict(each for name, value in content.items() if name[:2] != "__" for each in _flat(name, value))


def _flat(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays in a variable, which may be a struct, an array of structs, or of cells."""
    array = np.asarray(value)
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _flat(f"{name}.{field}", array[field][()])
    elif array.dtype.kind != "O":
        yield name, array
    elif len({np.shape(cell) for cell in array.flat}) == 1 and not np.asarray(array.flat[0]).dtype.hasobject:
        rows = np.array(array.tolist())
        is_repeated = rows.ndim == 2 and np.all(rows == rows[0])  # each scan has its copy of the axis
        yield name, rows[0] if is_repeated else rows
    else:
        for at, cell in enumerate(array.flat):
            yield from _flat(f"{name}{at + 1}", cell)


def _axis(name: str, values: NDArray[Any]) -> Axis | None:
    if len(values) < FEWEST_POINTS or not np.isfinite(values).all() or labels_rows(name.rpartition(".")[2]):
        return None
    axis = Axis(np.arange(len(values)), values.astype(float))
    is_named = AXIS_NAME.search(fold(name))
    return axis if axis.ordered and (is_named or (axis.is_light and axis.regular)) else None


def _oriented(
    path: Path,
    name: str,
    matrix: NDArray[Any],
    axes: dict[str, Axis],
    variables: Variables,
    choices: Choices,
    warnings: list[str],
) -> tuple[NDArray[Any], str, Axis | None]:
    """One row a scan, with the name and the values of the axis."""
    ways = {"rows": matrix, "columns": matrix.T}
    found = {}
    for way in [choices.scans_in] if choices.scans_in else ways:
        spectra = ways[way].astype(float)
        if fits := [title for title in axes if len(variables[title]) == spectra.shape[1]]:
            title = max(fits, key=lambda title: (axes[title].is_light, bool(AXIS_NAME.search(fold(title)))))
            found[way] = (spectra, title, axes[title])
        elif not axes and (axis := _axis("", spectra[0])) and axis.even:
            found[way] = (spectra[1:], "", axis)
    if len(found) > 1:
        named = [way for way in found if AXIS_NAME.search(fold(found[way][1]))]
        if len(named) != 1:
            raise InputError(f"{path}: the scans of {name} could be its rows or its columns; give --scans-in")
        return found[named[0]]
    if found:
        return found.popitem()[1]
    lengths = {
        len(values) for other, values in variables.items() if values.ndim and other not in (name, *axes)
    }
    told = [way for way in ways if len(ways[way]) in lengths]
    way = choices.scans_in or (told[0] if len(told) == 1 else "rows")
    if not choices.scans_in and len(told) != 1:
        warnings.append(
            f"{path}: each row of {name} was taken as a scan; if each column is, give --scans-in."
        )
    return ways[way].astype(float), "", None


def _columns(variables: Variables, spectra: str, scans: int) -> Iterator[tuple[str, list[str]]]:
    """The variables with a value, or a few, for each scan."""
    for name, values in variables.items():
        title = name.removeprefix(spectra.rpartition(".")[0] + ".")
        if values.ndim == 2 and len(values) != scans:
            values = values.T
        if values.shape == (scans,) or (scans == 1 and not values.ndim):
            yield title, as_cells(values.ravel())
        elif values.ndim == 2 and len(values) == scans and values.shape[1] < 2 * MANY_POINTS:
            yield from ((f"{title}{at + 1}", as_cells(cells)) for at, cells in enumerate(values.T))
