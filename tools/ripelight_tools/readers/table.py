"""A table of spectra. Instruments' text files are tables too: a preamble, then wavelengths downward."""

import re
from dataclasses import replace

import numpy as np

from ripelight_tools.data.columns import fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import AXIS_NAME
from ripelight_tools.readers.channels import pick_channel
from ripelight_tools.readers.conditions import from_preamble, named_quantity, with_columns
from ripelight_tools.readers.grid import Grid, NoSpectra
from ripelight_tools.readers.headless import read_headless
from ripelight_tools.readers.layout import Layout, find_layout, text_above, top_of_block
from ripelight_tools.readers.rows import read_rows

_PIXELS = re.compile(r"Number of Pixels in [\w ]*: (\d+)")
_SCIO_AXIS = re.compile(r"wavelengths_start (\d+(?:\.\d+)?)\nwavelengths_resolution (\d+(?:\.\d+)?)")
_AXIS_MODE = re.compile(r"XAxis mode:\W*(.*)")


def read_table(grid: Grid) -> Dataset:
    markers = [row for row, text in enumerate(grid.rows) if text.startswith(">>>")]
    if len(markers) > 1:  # Ocean's second marker ends the spectrum; a calibration may follow it
        grid = replace(grid, rows=grid.rows[: markers[1]])
    if found := find_layout(grid):
        return _read_down(grid, found) if found.down else _read_across(grid, found)
    if (data := read_headless(grid)) is None:
        cause = "the file is empty" if not grid.rows else "no row or column of wavelengths was found"
        raise NoSpectra(f"{grid.source}: no spectra: {cause}")
    return data


def _axis_title(preamble: str, labels: str) -> str:
    """OceanView states its axis outright, and may have other words in the name of the file."""
    if mode := _AXIS_MODE.search(preamble):
        return mode[1]
    return f"{labels} raman" if "raman" in fold(preamble) and "nm" not in fold(labels) else labels


def _read_across(grid: Grid, found: Layout) -> Dataset:
    preamble = text_above(grid, found.at)
    first = grid.cells(found.at)[0] if found.axis.at[0] else ""
    corner = first if AXIS_NAME.search(fold(first)) else ""
    axis = found.axis
    if axis.is_index and (stated := _SCIO_AXIS.search(preamble)):
        axis = replace(axis, values=float(stated[1]) + float(stated[2]) * np.arange(len(axis.at)))
    data, units = read_rows(grid, found.at, axis, _axis_title(preamble, corner))
    return _with_conditions(data, preamble, f"{corner} {found.axis.affix} {units}")


def _read_down(grid: Grid, found: Layout) -> Dataset:
    first, last = int(found.axis.at[0]), int(found.axis.at[-1])
    top = top_of_block(grid, first)
    preamble = text_above(grid, top)
    width = len(grid.cells(first))
    # Laboratory values may follow the spectrum, and so may a footer, which is not as wide.
    rows = [*range(top, last + 1)]
    rows += [row for row in range(last + 1, len(grid.rows)) if _follows(grid, row, width)]
    turned = grid.transposed(rows)
    header = list(turned.lines).index(found.at + 1)
    axis = replace(found.axis, at=found.axis.at - top)
    title = " ".join(cell for cell in turned.cells(header)[: axis.at[0]] if AXIS_NAME.search(fold(cell)))
    turned, channel, note = pick_channel(turned, header, axis)
    data, _ = read_rows(turned, 0, axis, _axis_title(preamble, title))
    data = replace(data, notes=["The wavelengths run down a column.", *note, *data.notes])
    return _with_conditions(data, preamble, channel)


def _follows(grid: Grid, row: int, width: int) -> bool:
    cells = grid.cells(row)
    if len(cells) == 1 and number(cells[0]) is not None:
        raise grid.error(row, 1, "a spectral value is missing")
    return 1 < len(cells) <= width


def _with_conditions(data: Dataset, preamble: str, title: str) -> Dataset:
    stated = from_preamble(preamble)
    if quantity := named_quantity(title, data.spectra):
        stated["quantity"] = quantity
    if (pixels := _PIXELS.search(preamble)) and int(pixels[1]) > (points := data.spectra.shape[1]):
        data = replace(
            data, warnings=[*data.warnings, f"{data.source}: cut short, at {points} of {pixels[1]} points."]
        )
    return with_columns(data, stated)
