"""Parting a table's rows into their spectra and their descriptive cells."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import simdjson

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.numbers import NO_NUMBER, Mark, numbers

_GAP = ",-9e99,"  # stands for an empty cell, as JSON has no NaN


def is_missing(cell: str) -> bool:
    """Whether a label says that there is no wavelength."""
    return (text := cell.strip().casefold()) in NO_NUMBER or text in ("inf", "infinity")


class Split(NamedTuple):
    values: Floats  # a row for each; NaN where a cell is empty, and infinity where it is no number
    cells: dict[int, Sequence[str]]  # the other columns, by position


class Splitter:
    def __init__(self, separator: str, mark: Mark, at: list[int], spare: Sequence[int]) -> None:
        self._separator, self._mark, self._at = separator, mark, at
        self._taken = {*at, *spare}
        self._start, self._stop = at[0], at[-1] + 1
        self._parser = simdjson.Parser()

    def quickly(self, rows: Sequence[str]) -> Split | None:
        """Rows of one shape, whose spectra are plain numbers side by side."""
        separator, start = self._separator, self._start
        after = rows[0].count(separator) + 1 - self._stop
        if after < 0 or self._stop - start != len(self._at):
            return None
        try:
            *before, spectra = zip(*[row.split(separator, start) for row in rows], strict=True)
            behind: list[tuple[str, ...]] = []
            if after:
                spectra, *behind = zip(*[row.rsplit(separator, after) for row in spectra], strict=True)
            if separator != ",":
                if any(("," if self._mark == "." else ".") in row for row in spectra):
                    return None
                spectra = tuple(row.replace(",", ".").replace(separator, ",") for row in spectra)
            values = self._parse(spectra).reshape(len(rows), len(self._at))
        except ValueError:
            return None
        columns = [*enumerate(before), *enumerate(behind, self._stop)]
        return Split(values, {at: cells for at, cells in columns if at not in self._taken})

    def _parse(self, rows: Sequence[str]) -> Floats:
        if (values := self._as_json(rows)) is not None:
            return values
        if empty := {cell for cell in set(rows[0].split(",")) if cell.strip().casefold() in NO_NUMBER}:
            for gap in (f",{cell}," for cell in empty):  # neighbours share a comma, and so take two turns
                rows = [f",{row},".replace(gap, _GAP).replace(gap, _GAP)[1:-1] for row in rows]
            values = self._as_json(rows)
        if values is None:
            values = np.loadtxt(rows, delimiter=",", comments=None)  # JSON has no .5 and no +1
        return np.where(values == float(_GAP.strip(",")), np.nan, values)

    def _as_json(self, rows: Sequence[str]) -> Floats | None:
        """Most rows are JSON arrays but for the brackets, and no parser is faster than that one."""
        with suppress(ValueError, TypeError, RuntimeError):
            # Two empty arrays at the ends spare a copy of the text.
            arrays: Any = self._parser.parse("],[".join(["[[", *rows, "]]"]))
            if list(map(len, arrays))[1:-1] == [len(self._at)] * len(rows):
                return np.frombuffer(arrays.as_buffer(of_type="d"))
        return None

    def carefully(self, row: str) -> Split:
        cells = row.split(self._separator)
        own = [cells[at] for at in self._at if at < len(cells)]
        values = np.full((1, len(self._at)), np.nan)
        values[0, : len(own)] = [
            value if value is not None else math.nan if cell.strip().casefold() in NO_NUMBER else math.inf
            for cell, value in zip(own, numbers(own, self._mark), strict=True)
        ]
        return Split(values, {at: [cell] for at, cell in enumerate(cells) if at not in self._taken})
