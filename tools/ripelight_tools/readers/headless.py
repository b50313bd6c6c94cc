"""Spectra saved with no axis at all."""

from dataclasses import replace

import numpy as np

from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import MANY_POINTS, Axis
from ripelight_tools.readers.choices import Direction
from ripelight_tools.readers.grid import Grid
from ripelight_tools.readers.naming import name_rows
from ripelight_tools.readers.rows import read_rows


def read_headless(grid: Grid, scans_in: Direction | None = None) -> Dataset | None:
    """A block of numbers under no wavelengths: the longest run of numeric columns that reads as a curve."""
    if not grid.rows:
        return None
    if scans_in == "columns":
        return read_headless(grid.transposed(range(len(grid.rows))))
    last = grid.cells(len(grid.rows) - 1)
    if len(last) == 1 and sum(number(row) is not None for row in grid.rows) >= 10 * MANY_POINTS:
        first = next(row for row in range(len(grid.rows)) if number(grid.rows[row]) is not None)
        return read_headless(grid.transposed(range(first, len(grid.rows))))
    runs = np.split(
        np.arange(len(last)), [i + k for i, c in enumerate(last) if number(c) is None for k in (0, 1)]
    )
    at = max(runs, key=len)
    if len(at) < 2 * MANY_POINTS:
        return None

    def is_scan(row: int) -> bool:
        return sum(number(cell) is not None for cell in grid.cells(row)) > len(at) // 2

    first = next(row for row in range(len(grid.rows)) if is_scan(row))
    header = first - 1 if first and len(grid.cells(first - 1)) >= len(last) else -1
    if header < 0:
        grid = replace(grid, rows=grid.rows[first:], lines=grid.lines[first:])

    def read(at: Ints) -> Dataset:
        body = read_rows(grid, header, Axis(at, np.arange(1.0, len(at) + 1)), "")
        return name_rows(body.data, body.corner)

    data = read(at[_curve(read(at).spectra)])
    note = "Nothing labels the spectrum's columns, so there are no wavelengths."
    return replace(data, notes=[note])


def _curve(values: Floats) -> slice:
    """Without the columns at either end that jump away from their neighbours, as laboratory values do."""
    jumps = np.median(np.abs(np.diff(values, axis=1)), axis=0)
    reach = min(10, len(jumps) // 4)
    cliffs = np.flatnonzero(jumps > 5 * jumps[reach:-reach].max()) + 1
    return slice(max(cliffs[cliffs <= reach], default=0), min(cliffs[cliffs > reach], default=None))
