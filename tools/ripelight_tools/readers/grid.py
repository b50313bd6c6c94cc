"""A text file or a worksheet as rows of cells, before anything is known of their meaning."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self, TypeVar

from ripelight.csv_output import from_text
from ripelight.errors import InputError
from ripelight_tools.data.numbers import Mark, could_be_either, decimal_mark

T = TypeVar("T")
Row = tuple[int, str]  # with the number of its line

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_ROWS, MAX_COLUMNS = 2_000_000, 100_000
_MAX_PADDING = 5_000_000  # cells that short rows lack
JOIN = "\x1f"  # ASCII's unit separator: stands between cells that may hold the file's own
# Where a quoted cell holds the separator after all, a private character stands in for it until `tidy`.
STAND_INS = {separator: chr(0x10FF00 + ord(separator)) for separator in f",;|\t{JOIN}"}
_RESTORED = {ord(stand_in): separator for separator, stand_in in STAND_INS.items()}
_GROUPED = re.compile(r"\.\d{3}\.")
_RULE = "-=_*+~ \t\0"  # all that a blank or a ruled line holds


class NoSpectra(InputError):
    """The file is something else, such as a note or a laboratory sheet."""


@dataclass(frozen=True)
class Grid:
    """Rows stay unsplit, so that their numbers can be parsed without making a string of each."""

    source: str
    rows: list[str]  # none is empty
    separator: str  # is in no cell
    lines: Sequence[int]  # where each row stands in the file, from 1
    columns_at: Sequence[int] | None = None  # if transposed: the line that each column came from
    is_pivoted: bool = False  # each row was gathered from many lines, and stands for the first
    sheet: str = ""
    more: Iterable[Row] | None = None  # a long text's further lines and rows, to be read once
    share: float = 1.0  # roughly how much of the text is in `rows`

    def whole(self) -> "Grid":
        if self.more is None:
            return self
        return grid_of(self.source, chain(zip(self.lines, self.rows, strict=True), self.more), self.separator)

    def only(self, rows: Iterable[int]) -> Self:
        kept = list(rows)
        return replace(
            self, rows=[self.rows[row] for row in kept], lines=[self.lines[row] for row in kept], more=None
        )

    def cells(self, row: int) -> list[str]:
        """A row's cells, stripped, up to the last that is not empty."""
        cells = [tidy(cell) for cell in self.rows[row].rstrip(self.separator).split(self.separator)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def column(self, at: int, rows: slice = slice(None)) -> list[str]:
        """A column's cells, stripped. The lone cell of a title or a footer is in no column."""
        split = (row.split(self.separator, at + 1) for row in self.rows[rows])
        return [cells[at].strip() if len(cells) > max(at, 1) else "" for cells in split]

    def width(self, row: int) -> int:
        """The cells of a row, up to the last that is not empty."""
        return self.rows[row].rstrip(f"{self.separator} ").count(self.separator) + 1

    def place(self, row: int, column: int | None = None) -> str:
        if self.is_pivoted:
            return f"the scan from line {self.lines[row]}"
        if self.columns_at is None:
            return f"line {self.lines[row]}" + ("" if column is None else f", column {column + 1}")
        is_known = column is not None and column < len(self.columns_at)
        return (f"line {self.columns_at[column or 0]}, " if is_known else "") + f"column {self.lines[row]}"

    def error(self, row: int, column: int | None, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.place(row, column)}: {cause}")

    def transposed(self, rows: Sequence[int]) -> Self:
        if len(rows) > MAX_COLUMNS:
            raise InputError(f"{self.source}: a spectrum may have {MAX_COLUMNS:,} points at most")
        split = [self.rows[row].rstrip(self.separator).split(self.separator) for row in rows]
        width = max(map(len, split))
        columns = zip(*(cells + [""] * (width - len(cells)) for cells in split), strict=True)
        turned = grid_of(self.source, enumerate(map(self.separator.join, columns), 1), self.separator)
        return replace(self, rows=turned.rows, lines=turned.lines, columns_at=[self.lines[r] for r in rows])

    @cached_property
    def mark(self) -> Mark:
        """The decimal mark of the table as a whole."""
        sample = spread(self.rows, 40)
        if self.separator == "," or not any("," in row or _GROUPED.search(row) for row in sample):
            return "."
        cells = [cell for row in sample for cell in spread(row.split(self.separator), 100)]
        if mark := decimal_mark(cells):
            return mark
        doubtful = next((cell for cell in cells if "," in cell and could_be_either(cell)), None)
        if doubtful and self.separator != ";":
            raise InputError(
                f"{self.source}: the comma in {doubtful.strip()!r} may mark decimals or thousands; "
                "save the numbers with a decimal point and without grouping"
            )
        return "," if doubtful else "."


def tidy(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_RESTORED)
    return from_text(cell.strip())


def is_filled(row: str, separator: str) -> bool:
    """Whether a row is neither blank nor a ruled line."""
    return bool(row.lstrip(_RULE + separator))


def grid_of(source: str, rows: Iterable[Row], separator: str) -> Grid:
    kept = {line: row for line, row in rows if is_filled(row, separator)}
    grid = Grid(source, list(kept.values()), separator, list(kept))
    _check_width(grid)
    return grid


def _check_width(grid: Grid) -> None:
    """Readers fill every row up to the widest, so one stray cell could cost more than the whole table."""
    widths = [row.count(grid.separator) + 1 for row in grid.rows]
    widest = max(widths, default=0)
    if widest > MAX_COLUMNS:
        raise grid.error(widths.index(widest), None, f"a table may have {MAX_COLUMNS:,} columns at most")
    if widest * len(widths) > 2 * sum(widths) + _MAX_PADDING:
        raise grid.error(
            widths.index(widest), None, f"the row has {widest:,} cells, far more than the others"
        )


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: len(items) // count + 1]
