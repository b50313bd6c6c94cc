"""A text file or a worksheet as rows of cells, before anything is known of their meaning."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from ripelight.csv_output import from_text
from ripelight.errors import InputError
from ripelight_tools.data.numbers import Mark, could_be_either, decimal_mark, number

T = TypeVar("T")

MAX_BYTES = 1_000_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_ROWS, MAX_COLUMNS = 2_000_000, 100_000
_MAX_LINE = 40 * MAX_COLUMNS  # characters
_MAX_PADDING = 5_000_000  # cells that short rows lack
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_NO_NUMBERS = bytes.maketrans(b'0123456789.,;+-"', b" " * 16)
_JOIN = "\x1f"  # ASCII's unit separator: stands between cells that may hold the file's own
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

    def cells(self, row: int) -> list[str]:
        """A row's cells, stripped, up to the last that is not empty."""
        cells = [tidy(cell) for cell in self.rows[row].rstrip(self.separator).split(self.separator)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def place(self, row: int, column: int | None = None) -> str:
        if self.columns_at is None:
            return f"line {self.lines[row]}" + ("" if column is None else f", column {column + 1}")
        line = "" if column is None else f"line {self.columns_at[column]}, "
        return f"{line}column {self.lines[row]}"

    def error(self, row: int, column: int | None, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.place(row, column)}: {cause}")

    def transposed(self, rows: Sequence[int]) -> Self:
        if len(rows) > MAX_COLUMNS:
            raise InputError(f"{self.source}: a spectrum may have {MAX_COLUMNS:,} points at most")
        split = [self.rows[row].rstrip(self.separator).split(self.separator) for row in rows]
        width = max(map(len, split))
        columns = zip(*(cells + [""] * (width - len(cells)) for cells in split), strict=True)
        turned = _without_blanks(self.source, map(self.separator.join, columns), self.separator)
        return replace(self, rows=turned.rows, lines=turned.lines, columns_at=[self.lines[r] for r in rows])

    @cached_property
    def mark(self) -> Mark:
        """The decimal mark of the table as a whole."""
        if self.separator == ",":
            return "."
        sample = _spread(range(len(self.rows)), 40)
        cells = [cell for row in sample for cell in _spread(self.rows[row].split(self.separator), 100)]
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
    return from_text(cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip())


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a table may hold {MAX_BYTES // 10**9} GB at most; split it")
    return path.read_bytes()


def decode(data: bytes, source: str) -> str:
    import chardet

    encoding = chardet.detect(_wording(data), include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    try:
        return data.decode(encoding or "undefined")
    except UnicodeError as error:
        raise NoSpectra(
            f"{source}: not text in UTF-8, UTF-16, GBK or Latin-1; export it as text or CSV"
        ) from error


def _wording(data: bytes) -> bytes:
    """Each word once: chardet expects prose, and numbers and repeats mislead it."""
    if b"\0" in data:  # where these stand is evidence too
        return data
    return b" ".join(dict.fromkeys(data.translate(_NO_NUMBERS).split()))


def read_grids(path: Path) -> Iterator[Grid]:
    """One grid for a text file, and one for each sheet of a workbook."""
    data = read_bytes(path)
    if path.suffix.lower() not in WORKBOOKS:
        yield text_grid(decode(data, str(path)), str(path))
        return
    from ripelight_tools.readers.workbook import read_workbook

    for source, rows in read_workbook(data, path):
        yield _without_blanks(source, map(_JOIN.join, rows), _JOIN)


def text_grid(text: str, source: str) -> Grid:
    text = text.replace("\0", "")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    lines = text.split("\n", MAX_ROWS + 1)
    if len(lines) > MAX_ROWS + 1:
        raise InputError(f"{source}: a table may have {MAX_ROWS:,} rows at most; split it")
    if len(longest := max(lines, key=len)) > _MAX_LINE:
        raise NoSpectra(
            f"{source}, line {lines.index(longest) + 1}: a line may have {_MAX_LINE:,} characters at most"
        )
    separator = _separator(lines)
    if '"' not in text:
        if separator == " ":
            return _without_blanks(source, (_JOIN.join(line.split()) for line in lines), _JOIN)
        return _without_blanks(source, lines, separator)
    rows = [""] * len(lines)
    reader = csv.reader(
        (f"{line.strip(' ')}\n" for line in lines), delimiter=separator, skipinitialspace=True
    )
    start = 0
    try:
        for cells in reader:
            if reader.line_num > start + 1 and max(cell.count(separator) for cell in cells) > 20:
                raise csv.Error  # no comment has so many; the cell has swallowed rows
            rows[start], start = _JOIN.join(cells), reader.line_num
    except csv.Error as error:
        cause = "a quotation mark is never closed"
        if len(lines[start]) > csv.field_size_limit() and lines[start].count('"') % 2 == 0:
            cause = f"a cell may have {csv.field_size_limit():,} characters at most"
        raise InputError(f"{source}, line {start + 1}: {cause}") from error
    return _without_blanks(source, rows, _JOIN)


def _without_blanks(source: str, rows: Iterable[str], separator: str) -> Grid:
    blank = _RULE + separator
    kept = {line: row for line, row in enumerate(rows, 1) if row.lstrip(blank)}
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


def _spread(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: len(items) // count + 1]


def _separator(lines: list[str]) -> str:
    """The one that yields most numbers. A preamble may use another, so the last lines count twice."""
    filled = [line for line in lines if line.strip()]
    sample = [line[:400].strip(" ") for line in [*_spread(filled, 10), *filled[-8:]]]

    def score(separator: str) -> float:
        total = 0.0
        for line in sample:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            numbers = sum(number(cell) is not None for cell in cells)
            if len(cells) > 1 and (separator != " " or numbers >= max(2, 0.7 * len(cells))):
                total += numbers + 0.5
        return total

    # Decimal commas split as well as the true separator does, give or take a cell, so commas come last.
    scores = {separator: score(separator) for separator in "\t;| ,"}
    return next(separator for separator, total in scores.items() if total >= 0.7 * max(scores.values()))
