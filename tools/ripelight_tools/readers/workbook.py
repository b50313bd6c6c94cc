"""The cells of a workbook's sheets."""

import io
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ripelight.errors import InputError

MAX_CELLS = 15_000_000  # from A1 to the last filled row and column
_MAX_UNPACKED, _MODEST_UNPACKED = 1_000_000_000, 200_000_000
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_TRIAL = f"""
import io, sys, python_calamine as calamine
book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
for name in book.sheet_names:
    row, column = book.get_sheet_by_name(name, load_merged_cells=False).end or (0, 0)
    if row * column > {MAX_CELLS}:
        sys.exit(2)
"""


def read_workbook(data: bytes, path: Path) -> Iterator[tuple[str, str, Iterator[list[str]]]]:
    """For each sheet, its name, what to call it in messages, and its rows as text."""
    try:
        if not _is_modest(data, path) and not _survives_loading(data):
            raise _too_large(path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            source = str(path) if len(book.sheet_names) == 1 else f"{path}, sheet {name!r}"
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            row, column = sheet.end or (0, 0)
            if (row + 1) * (column + 1) > MAX_CELLS:
                raise _too_large(f"{source}, which reaches row {row + 1:,} and column {column + 1:,}")
            yield name, source, _rows(sheet)
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise _too_large(path) from error
        raise InputError(f"{path}: not a workbook that can be read ({error})") from error


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    indent = [""] * (sheet.start or (0, 0))[1]  # iter_rows starts at the first row, but not the first column
    for row in sheet.iter_rows():
        yield [] if row.count("") == len(row) else [*indent, *map(_as_text, row)]


def _too_large(source: object) -> InputError:
    return InputError(
        f"{source}: a sheet may span {MAX_CELLS:,} cells. "
        "Delete any stray cell far from the table (Ctrl+End finds it), or save the table as CSV"
    )


def _is_modest(data: bytes, path: Path) -> bool:
    """Whether it is an xlsx file whose sheets all say that they are small."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", name)]
            corners = [_DIMENSION.search(archive.open(name).read(4096)) for name in sheets]
    except Exception:  # the trial finds out what it is
        return False
    if unpacked > _MAX_UNPACKED:
        raise InputError(f"{path}: a workbook may unpack to {_MAX_UNPACKED // 10**9} GB at most; split it")
    return unpacked < _MODEST_UNPACKED and bool(corners) and all(map(_is_near, corners))


def _is_near(corner: re.Match[bytes] | None) -> bool:
    columns = reduce(lambda column, letter: 26 * column + letter - 64, corner[1], 0) if corner else 0
    return corner is not None and columns * int(corner[2]) <= MAX_CELLS


def _survives_loading(data: bytes) -> bool:
    """calamine allots every cell up to the last, and aborts the process if there is no memory for them."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], input=data, capture_output=True, check=False)
    return trial.returncode in (0, 1)  # 1 is an exception, which the real reading explains


def _as_text(value: object) -> str:
    return repr(value).removesuffix(".0") if type(value) is float else str(value)
