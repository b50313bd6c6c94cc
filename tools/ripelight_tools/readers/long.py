"""A long table: one row for each point, with its sample, its wavelength and its value."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ripelight_tools.data.columns import distinct_names, fold, labels_rows
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import NO_NUMBER, number
from ripelight_tools.readers.axis import AXIS_NAME, FEWEST_POINTS, Axis, find_axis
from ripelight_tools.readers.channels import spare_by_title
from ripelight_tools.readers.choices import Choice
from ripelight_tools.readers.conditions import axis_title, quantities_in, with_conditions
from ripelight_tools.readers.grid import Grid, NoSpectra, spread
from ripelight_tools.readers.layout import text_above, titled_columns
from ripelight_tools.readers.merge import merge
from ripelight_tools.readers.naming import name_rows
from ripelight_tools.readers.rows import SUMMARY, read_rows

_WIDEST = 60  # columns
_MELTED = ("", "x", "variable", "key", "band")  # what programs call the column that they make of a header


class _Points(NamedTuple):
    column: int
    rows: list[int]  # those that have a wavelength
    nm: list[float]
    affix: str


def is_narrow(grid: Grid) -> bool:
    return all(grid.width(row) <= _WIDEST for row in spread(range(len(grid.rows)), 20))


def read_long(grid: Grid, part: Choice) -> Dataset | None:
    if len(grid.rows) < 2 * FEWEST_POINTS or not (points := _find_points(grid)):
        return None
    table = [grid.rows[row].split(grid.separator) for row in points.rows]
    width = max(map(len, table))
    columns = {
        at: _filled_down([cells[at].strip() if at < len(cells) else "" for cells in table], points.nm)
        for at in range(width)
        if at != points.column
    }
    header = _header(grid, points)
    titles = distinct_names((header[at : at + 1] or [""])[0] or f"column {at + 1}" for at in range(width))
    described, measured = _roles(grid, columns, points, titles)
    if not measured:
        raise NoSpectra(f"{grid.source}: no spectra: each row has a wavelength, but no column holds values")
    spare = spare_by_title({at: titles[at] for at in measured})
    measured.sort(key=lambda at: (at in spare, not quantities_in(titles[at]), at < points.column))
    chosen, warnings = part.pick([titles[at] for at in measured], grid.source)
    values = columns[measured[chosen]]

    keyed: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for point in range(len(table)):
        keyed[tuple(columns[at][point] for at in described)].append(point)
    scans = [(key, scan) for key, own in keyed.items() for scan in _scans(own, points.nm)]
    preamble, bodies = text_above(grid, points.rows[0]), []
    for nm, group in groupby(scans, lambda scan: [points.nm[point] for point in scan[1]]):
        labels = [header[at] if at < len(header) else "" for at in described]
        rows, lines = [[*labels, *(f"{x:g}" for x in nm)]], [0]
        for key, scan in group:
            rows.append([*key, *(values[point] for point in scan)])
            lines.append(grid.lines[points.rows[scan[0]]])
        if len(nm) < FEWEST_POINTS:
            raise replace(grid, lines=lines).error(1, None, f"this scan has only {len(nm)} points")
        wide = replace(grid, rows=list(map(grid.separator.join, rows)), lines=lines, is_pivoted=True)
        axis = Axis(np.arange(len(nm)) + len(described), np.array(nm), points.affix)
        bodies.append(read_rows(wide, 0, axis, axis_title(preamble, titles[points.column])))
    data = name_rows(merge([body.data for body in bodies], grid.source), bodies[0].corner)
    lost = sorted(set(range(points.rows[0], len(grid.rows))).difference(points.rows))
    warnings += [
        f"{grid.source}, {grid.place(row)}: left out, as it holds no wavelength."
        for row in lost[:20]
        if grid.cells(row) != header
    ]
    data = replace(data, notes=["Each row is one point.", *data.notes], warnings=[*warnings, *data.warnings])
    return with_conditions(data, preamble, f"{titles[measured[chosen]]} {points.affix}")


def _filled_down(cells: list[str], nm: list[float]) -> list[str]:
    """People write a scan's name only beside its first point."""
    if not cells[0] or any(cell and at != nm[0] for cell, at in zip(cells, nm, strict=True)):
        return cells
    name = ""
    return [name := cell if at == nm[0] else name for cell, at in zip(cells, nm, strict=True)]


def _header(grid: Grid, points: _Points) -> list[str]:
    """The nearest row of names. A row of units may stand under it."""
    first = points.rows[0]
    above = [grid.cells(row) for row in range(first - 1, max(first - 3, -1), -1)]
    wide = [
        cells for cells in above if len(cells) >= len(grid.cells(first)) - 1 and len(cells) > points.column
    ]
    return max(wide, key=lambda cells: sum(cell[:1].isalpha() for cell in cells), default=[])


def _find_points(grid: Grid) -> _Points | None:
    """The column in which the same wavelengths come again and again, with no titles between."""
    sample = [grid.cells(row) for row in spread(range(len(grid.rows)), 30)]
    found: list[tuple[bool, _Points]] = []
    for column in titled_columns(grid) or range(max(map(len, sample))):
        seen = {cells[column] for cells in sample if column < len(cells)}
        if sum(map(_has_digit, seen)) < FEWEST_POINTS - 1:
            continue
        labels = grid.column(column)
        numbered = (row for row, label in enumerate(labels) if _has_digit(label) and not _is_title(label))
        start = next(numbered, 0)
        is_named = any(map(_is_title, labels[max(start - 2, 0) : start]))
        distinct = list(dict.fromkeys(labels[start:]))
        axis = find_axis(distinct, trim=False) if is_named or 2 * len(distinct) <= len(labels) else None
        if not axis:
            continue
        nm_of = dict(zip((distinct[at] for at in axis.at), axis.values.tolist(), strict=True))
        rows = [row for row in range(start, len(labels)) if labels[row] in nm_of]
        while len(rows) > 1 and SUMMARY.fullmatch(fold(grid.cells(rows[-1])[0])):
            del rows[-1]
        between = set(range(rows[0], rows[-1])).difference(rows)
        if any(labels[row] not in labels[max(start - 1, 0) : start] or not labels[row] for row in between):
            continue  # stacked blocks
        nm = [nm_of[labels[row]] for row in rows]
        whole = Axis(np.arange(len(set(nm))), np.unique(nm), axis.affix)
        repeats = len(set(nm)) < 0.6 * len(nm) or len(Axis(np.array(rows), np.array(nm)).passes()) > 1
        title = fold("".join(labels[max(start - 1, 0) : start]))
        is_ids = not axis.affix and title not in _MELTED and (labels_rows(title) or whole.consecutive)
        is_plain = whole.is_light and whole.even and not is_ids and _is_balanced(nm)
        has_names = not between or len(grid.cells(rows[0])) > 2
        is_axis = len(whole.at) >= FEWEST_POINTS and (is_named or is_plain or whole.says_nm)
        if repeats and has_names and is_axis:
            found.append((whole.is_light, _Points(column, rows, nm, axis.affix)))
    return max(found, key=lambda each: each[0])[1] if found else None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_title(label: str) -> bool:
    return bool(AXIS_NAME.search(text := fold(label))) and not _has_digit(text.replace("1", ""))


def _is_balanced(nm: list[float]) -> bool:
    counts = Counter(nm).values()
    return min(counts) >= 0.5 * max(counts)


def _roles(
    grid: Grid, columns: dict[int, list[str]], points: _Points, titles: list[str]
) -> tuple[list[int], list[int]]:
    """The columns that describe a scan, and those that hold values. The others go with the wavelength."""
    scans = max(*Counter(points.nm).values(), len(Axis(np.array(points.rows), np.array(points.nm)).passes()))
    described, measured = [], []
    for at, cells in columns.items():
        counts = Counter(cells)
        if not any(counts) or (len(counts) > 1 and _goes_with_wavelength(cells, points, titles[at])):
            continue
        written = [cell for cell in spread(cells, 200) if cell.casefold() not in NO_NUMBER]
        is_numeric = 2 * sum(number(cell, grid.mark) is not None for cell in written) > len(written)
        is_lasting = len(counts) <= scans and min(counts.values()) >= len(cells) / scans / 4
        if is_lasting or (not is_numeric and 2 * len(counts) <= len(cells)):
            described.append(at)
        elif is_numeric and not _numbers_rows(cells):
            measured.append(at)
    return described, measured


def _goes_with_wavelength(cells: list[str], points: _Points, title: str) -> bool:
    """Whether a column numbers the bands, or gives them in another unit."""
    by_nm = dict(zip(points.nm, cells, strict=True))
    if _is_title(title) or list(map(by_nm.get, points.nm)) != cells or quantities_in(title):
        return _is_title(title)
    steps = np.diff(np.array([number(by_nm[nm]) for nm in sorted(by_nm)], float))
    return bool(np.all(steps > 0) or np.all(steps < 0))


def _numbers_rows(cells: list[str]) -> bool:
    if not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    return max(map(int, cells)) - min(map(int, cells)) == len(cells) - 1


def _scans(points: list[int], nm: list[float]) -> Iterator[list[int]]:
    """The points of one name, as scans: it may have been measured several times."""
    by_nm: dict[float, list[int]] = defaultdict(list)
    for point in points:
        by_nm[nm[point]].append(point)
    own = Axis(np.array(points), np.array([nm[point] for point in points]))
    if len({len(each) for each in by_nm.values()}) == 1 and not (len(by_nm) == len(points) and own.ordered):
        yield from map(list, zip(*(by_nm[value] for value in sorted(by_nm)), strict=True))
    else:
        yield from (each.at.tolist() for each in own.passes())
