"""Writing CSV that programs read plainly and that spreadsheets open safely."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from ripelight.files import replacing

Rows = Iterable[Sequence[object]]

# Excel reads a file as UTF-8, and so shows Chinese names, only if it starts with this mark.
EXCEL_MARK = "\ufeff"
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`, for a cell that comes back in a sheet."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def rounded(value: float | None) -> float | None:
    """A reading or a figure, with no more digits than a table needs."""
    return value and float(f"{value:.5g}")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return value if value[:1].isalnum() else as_text(value)
    return str(value).lower() if isinstance(value, bool) else value


def _numbers(values: NDArray[Any]) -> str:
    if values.dtype == np.float32:  # as a double, each would gain nine meaningless digits
        return ("%.8g," * len(values) % tuple(values.tolist()))[:-1]
    return msgspec.json.encode(values.tolist())[1:-1].decode()  # ten times as fast as the csv module


def write_rows(stream: TextIO, rows: Rows) -> None:
    """Write rows to an open stream. None is an empty cell; a row may end in an array of numbers."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))
    for row in rows:
        if isinstance(last := row[-1], np.ndarray):
            writer.writerow([*map(_cell, row[:-1]), 0])
            stream.write(f"{lines.pop()[:-3]}{_numbers(last)}\n")
        else:
            writer.writerow(map(_cell, row))
            stream.write(f"{lines.pop()[:-2]}\n")


def write_csv(out: Path | None, rows: Rows) -> None:
    """Write rows, the header first: to a file for Excel, or plain to standard output."""
    if out is None:
        write_rows(sys.stdout, rows)
        return
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        stream.write(EXCEL_MARK)
        write_rows(stream, rows)
