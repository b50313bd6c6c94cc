"""A sheet of named columns without spectra, such as a laboratory's."""

import re
from itertools import zip_longest
from pathlib import Path

from ripelight_tools.data.columns import distinct_names, fold, id_rank, origin_kind
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.numbers import clean_columns, number
from ripelight_tools.errors import Translatable
from ripelight_tools.readers.decoding import Text, content_of
from ripelight_tools.readers.grid import WORKBOOKS, Grid
from ripelight_tools.readers.rows import SUMMARY, is_units
from ripelight_tools.readers.text import read_grids, text_grid

_ANY_RESULT = re.compile(r"result|value|analys|measure|quality|\blab|结果|指标|测定|检测", re.IGNORECASE)


def read_sheets(path: Path) -> list[Sheet]:
    """Every table of a text file or a workbook."""
    if path.suffix.lower() in WORKBOOKS:
        sheets = [sheet for grid in read_grids(path) if (sheet := _read(grid))]
    else:
        text = Text(content_of(path), str(path))
        sheets = [text.with_doubt(sheet)] if (sheet := _read(text_grid(text).whole())) else []
    if not sheets:
        raise Translatable("{file}: a row of column names is needed, with rows of values under it", file=path)
    return sheets


def read_sheet(path: Path) -> Sheet:
    """A text file's table, or a workbook's longest. Titles, notes, units and totals are passed over."""
    return max(read_sheets(path), key=len)


def _are_names(cells: list[str]) -> bool:
    """Whether a row next to a header is part of it, as in another language: a title first, and no number."""
    is_title = id_rank(cells[0]) or origin_kind(cells[0])
    return bool(is_title) and all(number(cell) is None for cell in cells)


def _are_halves(upper: list[str], lower: list[str] | None) -> bool:
    """Whether two rows are one header, with the first name in a cell that is merged downwards."""
    titles = [cell for cell in upper if re.search(r"[^\W\d]", cell) and not cell.endswith(":")]
    is_plain = 1 < len(titles) == sum(map(bool, upper)) and any(_are_names([title]) for title in titles)
    return is_plain and lower is not None and is_units(lower)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """One name a column. "Brix" over "Side A" and "Side B" gives "Brix Side A" and "Brix Side B"."""
    groups: list[tuple[str, list[str]]] = []
    for title, part in zip_longest(upper, lower, fillvalue=""):
        if title or not part or not groups or not groups[-1][1][-1]:
            groups.append((title, [part]))
        else:
            groups[-1][1].append(part)
    names = []
    for title, parts in groups:
        if len(parts) == 1:
            names.append(title or parts[0])
        else:
            names += parts if _ANY_RESULT.search(title) else [f"{title} {part}".strip() for part in parts]
    return names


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
    # Where cells are merged, neither of a header's two rows may be that wide.
    header = next((row for row in rows if row < header and _are_halves(rows[row], rows.get(row + 1))), header)
    names = rows[header]
    body = [row for row in rows if row > header and rows[row] != names]
    if body and (is_units(rows[body[0]]) or _are_names(rows[body[0]])):
        names = _joined(names, rows[body.pop(0)])
    while body and SUMMARY.fullmatch(fold(rows[body[-1]][0])):
        del body[-1]
    room = max(grid.rows[header].count(grid.separator) + 1, len(names))
    for row in body:
        if len(rows[row]) > room:
            raise grid.error(row, None, f"the row has more cells than the {room} of its header")
    table = [cells + [""] * (room - len(cells)) for cells in [names, *map(rows.__getitem__, body)]]
    kept = {at: cells for at, cells in enumerate(zip(*table, strict=True)) if any(cells)}
    titles = distinct_names(cells[0] or f"column {at + 1}" for at, cells in kept.items())
    typed = {title: list(cells[1:]) for title, cells in zip(titles, kept.values(), strict=True)}
    columns, warnings = clean_columns(typed, grid.mark, grid.source)
    return Sheet(
        source=grid.source, columns=columns, places=[grid.place(row) for row in body], warnings=warnings
    )
