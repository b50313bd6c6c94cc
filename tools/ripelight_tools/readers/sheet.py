"""A sheet of named columns without spectra, such as a laboratory's."""

from pathlib import Path

from ripelight.errors import InputError
from ripelight_tools.data.columns import distinct_names, fold
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.numbers import clean_columns
from ripelight_tools.readers.grid import Grid
from ripelight_tools.readers.rows import SUMMARY, is_units
from ripelight_tools.readers.text import read_grids


def read_sheets(path: Path) -> list[Sheet]:
    """Every table of a text file or a workbook."""
    sheets = [sheet for grid in read_grids(path) if (sheet := _read(grid))]
    if not sheets:
        raise InputError(f"{path}: a row of column names is needed, with rows of values under it")
    return sheets


def read_sheet(path: Path) -> Sheet:
    """A text file's table, or a workbook's longest. Titles, notes, units and totals are passed over."""
    return max(read_sheets(path), key=len)


def _read(grid: Grid) -> Sheet | None:
    rows = {row: cells for row in range(len(grid.rows)) if (cells := grid.cells(row))}
    rows = {row: cells for row, cells in rows.items() if not cells[0].startswith("# ")}
    if len(rows) < 2:
        return None
    filled = {row: sum(map(bool, cells)) for row, cells in rows.items()}
    usual = sorted(filled.values())[len(rows) * 3 // 4]
    # The header is as wide as the body, and is no "key: value" line above it.
    wide = [row for row, cells in rows.items() if len(cells) >= usual and filled[row] >= max(usual - 1, 1)]
    header = next((row for row in wide if not rows[row][0].endswith(":")), wide[0])
    names = rows[header]
    body = [row for row in rows if row > header and rows[row] != names]
    if body and is_units(rows[body[0]]):
        del body[0]
    while body and SUMMARY.fullmatch(fold(rows[body[-1]][0])):
        del body[-1]
    room = grid.rows[header].count(grid.separator) + 1
    for row in body:
        if len(rows[row]) > room:
            raise grid.error(row, None, f"the row has more cells than the {room} of its header")
    table = [rows[row] + [""] * (room - len(rows[row])) for row in [header, *body]]
    kept = {at: cells for at, cells in enumerate(zip(*table, strict=True)) if any(cells)}
    titles = distinct_names(cells[0] or f"column {at + 1}" for at, cells in kept.items())
    typed = {title: list(cells[1:]) for title, cells in zip(titles, kept.values(), strict=True)}
    columns, warnings = clean_columns(typed, grid.mark, grid.source)
    return Sheet(
        source=grid.source, columns=columns, places=[grid.place(row) for row in body], warnings=warnings
    )
