"""The body of a table with one scan a row."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, cast
from unicodedata import is_normalized

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Bools
from ripelight_tools.data.columns import distinct_names, fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import clean_columns, number
from ripelight_tools.readers.axis import (
    AXIS_NAME,
    FEWEST_POINTS,
    MANY_POINTS,
    Axis,
    find_axis,
    in_nanometres,
    is_axis,
    is_twin,
)
from ripelight_tools.readers.bands import ascending, filled_with_codes, keep_bands, without_bands
from ripelight_tools.readers.cells import Split, Splitter
from ripelight_tools.readers.channels import names_form
from ripelight_tools.readers.conditions import quantities_in
from ripelight_tools.readers.grid import Grid, Row, tidy
from ripelight_tools.readers.header import read_header
from ripelight_tools.readers.text import TextRows

FRAME = "sorter_frame"  # the column that marks rows as a belt's frames
_SECTION = re.compile(r"(?:sample|fruit|样品|样本)\s*(?:no\.?|#|编号)?\s*:?\s*(\d+)")
SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|avg|median|std|stdev|sd|min|max|合计|总计|平均值?")
_BATCH = 40_000  # values parsed at once
_COMPACT_FROM = 10_000_000  # values


class NoScans(InputError):
    """A header has nothing under it."""

    def __init__(self, source: str) -> None:
        super().__init__(f"{source}: there are wavelengths, but no spectra with them")


class Body(NamedTuple):
    data: Dataset
    corner: str  # the column where names meet the axis, if its title is empty or names the axis
    units: str  # the text of any row of units
    rest: Grid | None  # the next block, from its title on
    header: int  # the row of `rest` that holds its axis


def read_rows(grid: Grid, header: int, axis: Axis, title: str, compact: bool = False) -> Body:
    """The rows under `header` (-1 for none), as far as the next block."""
    scans = _Scans(grid, header, axis, compact)
    rest, next_header = scans.read()
    if not scans.lines:
        raise NoScans(grid.source)
    scans.drop_summaries()
    columns, corner, doubts = scans.columns()
    units = " ".join(set(scans.units[scans.at[0] : scans.at[-1] + 1]))
    wavelengths, note = in_nanometres(axis, f"{title} {units}")
    scans.spectra.resize((len(scans.lines), len(scans.at)), refcheck=False)
    word = "line" if grid.columns_at is None else "column"
    data = Dataset(
        source=grid.source,
        spectra=scans.spectra,
        wavelengths=wavelengths,
        columns=columns,
        places=[f"{word} {line}" for line in scans.lines],
        notes=[note, *scans.notes],
        warnings=scans.warnings + doubts,
    )
    data = without_bands(data, scans.empty | filled_with_codes(data.spectra))
    if axis.is_index and axis.values[0] > axis.values[-1]:
        data = replace(data, spectra=keep_bands(data.spectra, np.arange(data.spectra.shape[1])[::-1]))
    return Body(ascending(data), corner, units, rest, next_header)


class _Scans:
    """Takes rows a batch at a time, and looks at each on its own only where some are not plain scans."""

    def __init__(self, grid: Grid, header: int, axis: Axis, compact: bool) -> None:
        self.grid, self.header, self.axis = grid, header, axis
        self.labels, self.at, spare, self.room, self.warnings = read_header(grid, header, axis)
        self.splitter = Splitter(grid.separator, grid.mark, self.at, spare)
        taken = {*self.at, *spare}
        self.cells = {at: list[str]() for at, label in enumerate(self.labels) if label and at not in taken}
        expected = int(1.05 * len(grid.rows) / grid.share)
        is_compact = compact and expected * len(self.at) > _COMPACT_FROM
        self.spectra = np.empty((expected, len(self.at)), np.float32 if is_compact else float)
        self.empty: Bools = np.zeros(len(self.at), bool)  # the bands that the first scan lacks
        self.twins = np.vstack([axis.values, axis.values[::-1], axis.in_other_units])
        self.reach = 4e-3 * abs(self.twins).max(axis=1)  # how near to each of them another axis would end
        self.reach[:2] = np.ptp(axis.values) if axis.is_light else 0
        self.lines: list[int] = []
        self.first_row = ""
        self.sections: list[str] = []
        self.section, self.counter = "", 0
        self.titles: list[Row] = []  # rows of text since the last scan
        self.units: list[str] = []
        self.notes: list[str] = []

    def read(self) -> tuple[Grid | None, int]:
        """Take every scan of the block. Gives the next block, if there is one, and the row of its axis."""
        grid, start = self.grid, self.header + 1
        head = zip(grid.lines[start:], grid.rows[start:], strict=True)
        with closing(self._batches(head)) as batches:
            for batch in filter(None, batches):
                lines, texts = zip(*batch, strict=True)
                if len(self.lines) > 2 and (split := self._plain(texts)) and self._keep_plain(split, lines):
                    continue
                for at, (line, text) in enumerate(batch):
                    if not self._take(line, text):
                        return self._rest(chain(batch[at:], head, grid.more or ()))
        self._pass_titles()
        return None, 0

    def _batches(self, head: Iterator[Row]) -> Generator[list[Row], None, None]:
        more = self.grid.more
        rows = head if isinstance(more, TextRows) else chain(head, more or ())
        size = 1  # the rows under the header are the least likely to be plain
        while batch := list(islice(rows, size)):
            size = min(2 * size, _BATCH // len(self.at) + 1)
            yield batch
        if isinstance(more, TextRows):
            yield from more.skim(self._plain, self._keep_plain)

    def _plain(self, rows: Sequence[str]) -> Split | None:
        """The rows, if each is a scan with the same bands as the first."""
        if not (split := self.splitter.quickly(rows)) or self._beyond(split) is not None:
            return None
        values = split.values
        if not (np.isfinite(values) != self.empty).all() or np.isinf(values[:, self.empty]).any():
            return None
        # Only a row that ends near where the axis does, in some unit, can be another axis.
        ends = np.flatnonzero(~self.empty)[[0, -1]]
        is_near = abs(values[:, None, ends] - self.twins[:, ends]).sum(axis=2) < self.reach
        return None if any(is_axis(row, "", self.axis) for row in values[is_near.any(axis=1)]) else split

    def _keep_plain(self, split: Split, lines: Sequence[int]) -> bool:
        """Keep them, unless they stand under titles, which the first of them has to settle."""
        if not self.titles:
            self._keep(split, lines)
        return not self.titles

    def _beyond(self, split: Split) -> int | None:
        late = (
            at
            for at, cells in split.cells.items()
            if self.room and at >= self.room and "".join(cells).strip()
        )
        return max(late, default=None)

    def _take(self, line: int, text: str) -> bool:
        """One row, unless it starts the next block."""
        grid = self.grid
        split = self.splitter.quickly([text]) or self.splitter.carefully(text)
        values, known = split.values[0], np.isfinite(split.values[0])
        others = {at: cell for at, (raw,) in split.cells.items() if (cell := tidy(raw))}
        first = fold(next(iter(others.values()), ""))
        is_header = self.header >= 0 and text == grid.rows[self.header]
        if is_header and not self.titles:
            return True
        if is_header or self._is_axis(split, text, first):
            if self.lines and not self.section and (self.titles or not is_twin(values, first, self.axis)):
                return False
            self.notes += [f"Left out line {line}, which is a second axis."] * (not self.lines)
            return True
        if not known.any():
            cells = text.split(grid.separator)
            if _section(others):
                self.titles.append((line, text))
                return True
            said = "".join(cells[self.at[0] : self.at[-1] + 1]).lower().replace("nan", "")
            has_words = re.search(r"[^\W\d]", said)
            if not has_words and re.search(r"\d", said) and np.isinf(values).mean() > 0.5:
                raise self._fault(line, text, int(np.isinf(values).argmax()))  # numbers, but oddly written
            if all(number(cell) is None for cell in others.values()) or len(others) == 1:
                if not self.lines and (has_words or is_units(cells)):
                    self.units = cells
                elif not first.startswith(">>>"):
                    self.titles.append((line, text))
                return True
        if self.titles and not self._follow_titles(others):
            return False
        if not self.lines and known.sum() >= max(FEWEST_POINTS, min(0.3 * len(known), 2 * MANY_POINTS)):
            self.empty, self.first_row = np.isnan(values), text
        if np.any(known == self.empty) or np.isinf(values).any():
            if self.lines and SUMMARY.fullmatch(first):
                self._warn(line, f"{first!r} sums up other rows")
                return True
            if np.any(wrong := np.isinf(values) | ~(known | self.empty)):
                raise self._fault(line, text, int(wrong.argmax()))
            raise self._fault(self.lines[0], self.first_row, int((known & self.empty).argmax()))
        if (beyond := self._beyond(split)) is not None:
            raise self._error(line, beyond, f"the row has more cells than the {self.room} of its header")
        self._keep(split, [line])
        return True

    def _is_axis(self, split: Split, text: str, title: str) -> bool:
        if self.grid.columns_at is not None or self.grid.is_pivoted or self.header < 0:
            return False  # columns have been sorted out before they were turned
        values = split.values[0]
        if SUMMARY.fullmatch(title):
            return False
        if self.axis.affix and not np.isfinite(values).any():
            found = find_axis([cell.strip() for cell in text.split(self.grid.separator)])
            return bool(found and found.is_light)
        counts = (
            not self.lines
            and len(values) >= MANY_POINTS
            and values[0] in (0, 1)
            and np.array_equal(values, values[0] + np.arange(len(values)))
        )
        is_alone = self.header + 2 == len(self.grid.rows)
        return not is_alone and (counts or is_axis(values, title, self.axis))

    def _follow_titles(self, scan: dict[int, str]) -> bool:
        """Deal with the rows of text above a scan, unless they say that another quantity starts there."""
        line, text = self.titles[-1]
        cells = {at: cell.strip() for at, cell in enumerate(text.split(self.grid.separator))}
        # Frames count from 0 or 1. Above anything else, "Sample 3" is a fruit whose spectrum is missing.
        if (found := _section(cells)) and scan.get(found[1], "") in ("0", "1", ""):
            self.section, self.counter = found
            del self.titles[-1]
        elif (
            self.lines
            and self.header >= 0
            and self.grid.columns_at is None
            and self._is_other_form(text, scan)
        ):
            self.titles.append((line, self.grid.rows[self.header]))
            return False
        self._pass_titles()
        return True

    def _is_other_form(self, title: str, scan: dict[int, str]) -> bool:
        """A title such as "Raw" may be unripe fruit as well, unless the same names follow again."""
        at, name = min(scan.items(), default=(0, ""))
        starts_again = [cell.strip() for cell in self.cells.get(at, [])[:1]] == [name]
        return bool(quantities_in(title)) or (
            starts_again and names_form(title.strip(f"{self.grid.separator} "))
        )

    def _rest(self, rows: Iterator[Row]) -> tuple[Grid, int]:
        """The next block: its titles and its axis, which is this block's if it has none of its own."""
        head = [*self.titles, *islice(rows, 4)]
        header = len(self.titles) - (bool(self.titles) and self.titles[-1][1] == self.grid.rows[self.header])
        lines, texts = zip(*head, strict=True)
        return replace(self.grid, rows=list(texts), lines=lines, more=rows, share=1.0), header

    def _pass_titles(self) -> None:
        for line, text in self.titles:
            if not text.lstrip(self.grid.separator + " ").startswith("#"):
                self._warn(line, "it holds no spectrum")
        self.titles = []

    def _keep(self, split: Split, lines: Sequence[int]) -> None:
        start, stop = len(self.lines), len(self.lines) + len(lines)
        if stop > len(self.spectra):  # in place, so that there are never two copies
            self.spectra.resize((stop + stop // 8, len(self.at)), refcheck=False)
        self.spectra[start:stop] = split.values
        for at, cells in split.cells.items():
            if at in self.cells or "".join(cells).strip():
                column = self.cells.setdefault(at, [])
                column += chain([""] * (start - len(column)), cells)
        self.lines += lines
        self.sections += [self.section] * len(lines)

    def drop_summaries(self) -> None:
        """Leave out means and totals: at the end, or anywhere among names. Elsewhere "average" is a grade."""
        count = len(self.lines)
        for cells in self.cells.values():
            cells += [""] * (count - len(cells))
        columns = [cells for _, cells in sorted(self.cells.items())]
        rows = range(max(count - 6, 1), count)
        words = set(filter(str.isalpha, columns[0][: rows.start])) if columns else set()
        if words := {word for word in words if SUMMARY.fullmatch(fold(word))}:
            names = [cell for cell in columns[0] if cell not in words]
            if not (names and all(any(map(str.isdigit, name)) for name in names if name)):
                return
            rows = range(1, count)
        firsts = {
            row: next((fold(cells[row]) for cells in columns if cells[row].strip()), "") for row in rows
        }
        found = {row: first for row, first in firsts.items() if SUMMARY.fullmatch(first)}
        for row, first in found.items():
            self._warn(self.lines[row], f"{first!r} sums up other rows")
        if found:
            start = min(found)
            kept = [row for row in range(start, count) if row not in found]
            self.spectra[start : start + len(kept)] = self.spectra[kept]
            for column in cast(list[list[object]], [self.lines, self.sections, *columns]):
                column[start:] = [column[row] for row in kept]

    def columns(self) -> tuple[dict[str, list[str]], str, list[str]]:
        """The descriptive columns; the corner's name; and warnings."""
        grid, positions = self.grid, sorted(self.cells)
        above = grid.cells(self.header - 1) if self.header > 0 else []
        names = distinct_names(
            _name(at, self.labels, self.units, above * (len(above) > 1)) for at in positions
        )
        typed = {name: _tidied(self.cells[at]) for name, at in zip(names, positions, strict=True)}
        columns, doubts = clean_columns(typed, grid.mark, grid.source)
        if self.section:
            counter = dict(zip(positions, names, strict=True)).get(self.counter, "")
            frames = {FRAME: columns.pop(counter)} if counter else {}
            return {"Sample No.": self.sections} | frames | columns, "", doubts
        is_down = grid.columns_at is not None
        corners = [
            name
            for name in (names if is_down else names[:2])
            if AXIS_NAME.search(fold(name))
            or name == "column 1"
            or (is_down and re.fullmatch(r"x|column \d+", fold(name)))
            or (name == names[0] and quantities_in(name))
        ]
        # Of several rows of titles, it is the one that tells the scans apart.
        corner = max(corners, key=lambda name: is_down and len(set(columns[name])), default="")
        return columns, corner, doubts

    def _warn(self, line: int, why: str) -> None:
        self.warnings.append(str(self._error(line, None, f"left out, as {why}.")))

    def _error(self, line: int, column: int | None, cause: str) -> InputError:
        return replace(self.grid, lines=[line]).error(0, column, cause)

    def _fault(self, line: int, text: str, point: int) -> InputError:
        at = self.at[point]
        cell = "".join(text.split(self.grid.separator)[at : at + 1]).strip()
        what = f"{cell[:40]!r} is not a number" if cell else "the value is missing"
        label = f" (at {self.labels[at]})" if self.labels[at] else ""
        return self._error(line, at, f"{what} in the spectrum{label}; mend it, or remove the scan")


def _tidied(cells: list[str]) -> list[str]:
    text = "".join(cells)  # a look at all of them at once spares one at each
    if "'" in text or not (text.isascii() or (is_normalized("NFC", text) and text.isprintable())):
        return list(map(tidy, cells))
    return list(map(str.strip, cells)) if " " in text or not text.isprintable() else cells


def _section(cells: dict[int, str]) -> tuple[str, int] | None:
    """The number of the fruit whose frames may start under this row, and the column that counts them."""
    return next(
        ((match[1], at) for at, cell in cells.items() if (match := _SECTION.fullmatch(fold(cell)))), None
    )


def _name(position: int, *rows: list[str]) -> str:
    name = next((row[position].strip() for row in rows if position < len(row) and row[position].strip()), "")
    return name or f"column {position + 1}"


def is_units(cells: list[str]) -> bool:
    """Whether a row under a header has neither a sample's name nor a number."""
    return cells[0].strip()[:1] in "-([" and all(number(cell) is None for cell in cells)
