"""Parting a table's rows into their spectra and their descriptive cells."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import simdjson

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.numbers import NO_NUMBER, Mark, number


class Split(NamedTuple):
    values: Floats  # a row for each; NaN where a cell is empty, and infinity where it is no number
    cells: dict[int, Sequence[str]]  # the other columns, by position


class Splitter:
    def __init__(self, separator: str, mark: Mark, at: list[int], spare: Sequence[int]) -> None:
        self._separator, self._mark, self._at = separator, mark, at
        self._taken = {*at, *spare}
        self._start, self._stop = at[0], at[-1] + 1
        self._odd = re.compile(rf"[^-+\deE {mark}]")
        self._parser = simdjson.Parser()

    def quickly(self, rows: Sequence[str]) -> Split | None:
        """Clean rows' numbers are JSON arrays but for the brackets, and that parser is the fastest."""
        separator, start = self._separator, self._start
        after = rows[0].count(separator) + 1 - self._stop
        if after < 0 or self._stop - start != len(self._at):
            return None
        try:
            *before, spectra = zip(*[row.split(separator, start) for row in rows], strict=True)
            behind: list[tuple[str, ...]] = []
            if after:
                spectra, *behind = zip(*[row.rsplit(separator, after) for row in spectra], strict=True)
            text = "\n".join(spectra) if separator != "," else ""
            if text:
                if ("," if self._mark == "." else ".") in text:
                    return None
                spectra = tuple(text.replace(",", ".").replace(separator, ",").split("\n"))
            # Two empty arrays at the ends spare a copy of the text.
            arrays: Any = self._parser.parse("],[".join(["[[", *spectra, "]]"]))
            if list(map(len, arrays))[1:-1] != [len(self._at)] * len(rows):
                return None
            values = np.frombuffer(arrays.as_buffer(of_type="d")).reshape(len(rows), len(self._at))
        except (ValueError, TypeError, RuntimeError):
            return None
        columns = [*enumerate(before), *enumerate(behind, self._stop)]
        return Split(values, {at: cells for at, cells in columns if at not in self._taken})

    def carefully(self, row: str) -> Split:
        cells = row.split(self._separator)
        own = [cells[at] for at in self._at if at < len(cells)]
        values = np.full((1, len(self._at)), np.nan)
        values[0, : len(own)] = self._numbers(own)
        return Split(values, {at: [cell] for at, cell in enumerate(cells) if at not in self._taken})

    def _numbers(self, cells: list[str]) -> list[float]:
        written = [cell for cell in cells if cell not in _EMPTY]
        if not self._odd.search("".join(written)):
            with suppress(ValueError):
                return [math.nan if cell in _EMPTY else float(cell.replace(",", ".")) for cell in cells]
        found = [number(cell, self._mark) for cell in cells]
        return [
            value if value is not None else math.nan if cell.strip().casefold() in NO_NUMBER else math.inf
            for cell, value in zip(cells, found, strict=True)
        ]


_EMPTY = {"", "NA", "NaN", "nan", "N/A"}  # the usual spellings, which spare a closer look at the others
