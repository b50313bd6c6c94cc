"""Several files' spectra as one data set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.axis import resampler
from ripelight_tools.data.dataset import Dataset

_SAME_NM = 0.011  # exports of one instrument round its wavelengths to two decimals or more


def merge(parts: Sequence[Dataset], source: str) -> Dataset:
    if len(parts) == 1:
        return replace(parts[0], source=source)
    parts = _on_one_axis(parts)
    columns: dict[str, list[str]] = {}
    spelling: dict[str, str] = {}
    start, total = 0, sum(map(len, parts))
    for part in parts:
        for name, cells in part.columns.items():
            if (known := spelling.setdefault(name.casefold(), name)) not in columns:
                columns[known] = [""] * total
            columns[known][start : start + len(part)] = cells
        start += len(part)
    images = [part.images for part in parts if part.images is not None]
    return replace(
        parts[0],
        source=source,
        spectra=np.concatenate([part.spectra for part in parts]),
        columns=columns,
        places=[place for part in parts for place in part.places],
        images=np.concatenate(images) if len(images) == len(parts) else None,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        warnings=[warning for part in parts for warning in part.warnings],
    )


def _on_one_axis(parts: Sequence[Dataset]) -> Sequence[Dataset]:
    first = parts[0]
    odd = next((part for part in parts if not _same_axis(first, part)), None)
    if odd is None:
        return parts
    clash = f"{first.source} has {_span(first)}, but {odd.source} has {_span(odd)}"
    axes = [part.wavelengths for part in parts if part.wavelengths is not None]
    if len(axes) < len(parts) or first.images is not None:
        raise InputError(f"{clash}; they cannot form one data set")
    common = axes[0][(axes[0] >= max(axis[0] for axis in axes)) & (axes[0] <= min(axis[-1] for axis in axes))]
    if len(common) < 2 or np.ptp(common) < 0.5 * max(np.ptp(axis) for axis in axes):
        raise InputError(f"{clash}; they overlap too little to form one data set")
    warning = f"{clash}. All were put on the first one's wavelengths, {common[0]:g} to {common[-1]:g} nm."
    moved = [
        replace(part, spectra=resampler(axis, common)(part.spectra), wavelengths=common)
        for part, axis in zip(parts, axes, strict=True)
    ]
    return [replace(moved[0], warnings=[*first.warnings, warning]), *moved[1:]]


def _same_axis(one: Dataset, other: Dataset) -> bool:
    if one.spectra.shape[1] != other.spectra.shape[1]:
        return False
    if one.wavelengths is None or other.wavelengths is None:
        return one.wavelengths is other.wavelengths
    return bool(np.abs(one.wavelengths - other.wavelengths).max() < _SAME_NM)


def _span(data: Dataset) -> str:
    axis = data.wavelengths
    reach = "without wavelengths" if axis is None else f"from {axis[0]:g} to {axis[-1]:g} nm"
    return f"{data.spectra.shape[1]} points {reach}"
