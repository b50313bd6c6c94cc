"""A block whose wavelengths run down a column, as instruments' text files do."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile, zip_longest

import numpy as np

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import find_id_column, fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.names import listed
from ripelight_tools.data.numbers import number, numbers
from ripelight_tools.readers.axis import AXIS_NAME, MANY_POINTS, Axis, find_axis, is_axis
from ripelight_tools.readers.cells import Splitter, is_missing
from ripelight_tools.readers.channels import (
    is_reference,
    is_stage,
    light_source,
    references,
    result_by_arithmetic,
    spare_scans,
)
from ripelight_tools.readers.choices import Choice
from ripelight_tools.readers.conditions import axis_title, quantities_in, with_conditions
from ripelight_tools.readers.grid import Grid
from ripelight_tools.readers.header import carries_on
from ripelight_tools.readers.layout import text_above, top_of_block
from ripelight_tools.readers.merge import merge
from ripelight_tools.readers.naming import name_rows
from ripelight_tools.readers.rows import NoScans, read_rows

_SIG = re.compile(r"^data ?=\s*$", re.MULTILINE)  # ends the preamble of SVC's and GER's files
_UNNAMED = re.compile(r"|Unnamed: \d+")  # pandas' name for an empty cell of a header


def read_down(grid: Grid, column: int, axis: Axis, part: Choice, above: str, is_alone: bool) -> Dataset:
    """`above` is the text at the top of the file, if other blocks stand between."""
    first, last = int(axis.at[0]), int(axis.at[-1])
    top = top_of_block(grid, first)
    preamble = text_above(grid, top) + above
    width = len(grid.cells(first))
    # Laboratory values may follow the spectrum, and so may a footer, which is not as wide.
    rows = [*range(top, last + 1)]
    rows += [row for row in range(last + 1, len(grid.rows)) if _follows(grid, row, width)]
    lost = _without_wavelengths(grid, column, axis, top)
    rows = [row for row in rows if row not in lost]
    turned = grid.transposed(rows)
    header = list(turned.lines).index(column + 1)
    start = rows.index(first)
    axis = replace(axis, at=axis.at - first + start, others=())
    labels = [[cell.strip() for cell in row.split(turned.separator, start)[:start]] for row in turned.rows]
    splitter = Splitter(turned.separator, turned.mark, axis.at.tolist(), ())
    values = [(splitter.quickly([row]) or splitter.carefully(row)).values[0] for row in turned.rows]
    titles = {row: " ".join(cells).strip() for row, cells in enumerate(labels) if row != header}
    texts = [row for row in titles if not np.isfinite(values[row]).any()]
    if not (titles := {row: title for row, title in titles.items() if row not in texts} or titles):
        raise NoScans(grid.source)
    axes = {row for row, title in titles.items() if is_axis(values[row], title, axis)}
    counters = {row for row in titles if _counts(values[row], is_early=row < header)}
    if len(axes | counters) < len(titles):
        titles = {row: title for row, title in titles.items() if row not in axes | counters}
    else:
        axes = set()
    if not axes:
        _spread_merged_cells([labels[row] for row in titles])

    named = [cell for cell in labels[header][-2:] if AXIS_NAME.search(fold(cell))]
    own = " ".join(
        cell for cell in named if cell is named[-1] or not re.search("raman(?!.?shift)", fold(cell))
    )
    kept, quantity, notes, warnings = _pick(grid, titles, values, fold(own) == "w", part, preamble)
    warnings += [f"{grid.source}, {turned.place(row)}: left out, as it holds no spectrum." for row in texts]
    if lost:
        places = listed(map(grid.place, sorted(lost)), 3)
        warnings.append(f"{grid.source}: left out {len(lost)} points that have no wavelength: {places}.")
    title = axis_title(text_above(grid, first) + above, own)
    bodies = [
        read_rows(group, 0, its_axis, title)
        for group, its_axis in _groups(turned, header, axis, sorted(axes - counters), kept, labels, values)
    ]
    data = name_rows(merge([body.data for body in bodies], grid.source), bodies[0].corner, is_alone)
    names = data.columns.get(find_id_column(data.columns) or "", [])
    if not part.is_made and (found := references(names, data.spectra)[0]):
        warnings.append(f"{grid.source}: left out {listed(names[at] for at in found)}, as references.")
        data = data.take(np.delete(np.arange(len(data)), found))
    notes = ["The wavelengths run down a column.", *notes, *data.notes]
    data = replace(data, notes=notes, warnings=[*warnings, *data.warnings])
    return with_conditions(data, preamble, quantity or " ".join([own, *(titles[row] for row in kept)]))


def _follows(grid: Grid, row: int, width: int) -> bool:
    cells = grid.cells(row)
    if len(cells) == 1 and number(cells[0]) is not None:
        raise grid.error(row, 1, "a spectral value is missing")
    return 1 < len(cells) <= width


def _without_wavelengths(grid: Grid, column: int, axis: Axis, top: int) -> set[int]:
    """The points at either end whose wavelength is missing, as it is for pixels beyond a calibration."""
    lost = set[int]()
    for outward, stop in ((-1, top - 1), (1, len(grid.rows))):
        inward = axis.at[::-outward].tolist()
        beyond = range(inward[0] + outward, stop, outward)
        if run := list(takewhile(lambda row: _lacks_wavelength(grid.cells(row), column), beyond)):
            columns = [*zip_longest(*map(grid.cells, [run[0], *inward]), fillvalue="")]
            longer = (np.array(numbers([*cells], grid.mark), float) for cells in columns if cells[0])
            # Another scan's own axis may simply go further.
            if carries_on((cells[:7] for cells in columns), grid.mark) and not any(
                is_axis(values, "", axis) for values in longer
            ):
                lost.update(run)
    return lost


def _lacks_wavelength(cells: list[str], column: int) -> bool:
    is_numbers = all(is_missing(cell) or number(cell) is not None for cell in cells)
    return is_numbers and is_missing("".join(cells[column : column + 1]))


def _spread_merged_cells(headings: list[list[str]]) -> None:
    """A name over a group of columns is that of each of them, if the titles under it come round again."""
    for upper, lower in pairwise(range(len(headings[0]))):
        size = len({cells[lower] for cells in headings})
        if size > 1 and all(bool(cells[upper]) == (at % size == 0) for at, cells in enumerate(headings)):
            for at, cells in enumerate(headings):
                cells[upper] = headings[at - at % size][upper]


def _counts(values: Floats, is_early: bool) -> bool:
    """Whether a column only numbers the points."""
    is_count = bool(np.isfinite(values).all() and np.all(np.diff(values) == 1) and values[0] % 1 == 0)
    return is_count and (is_early or (len(values) >= MANY_POINTS and values[0] < 2))


def _pick(
    grid: Grid, titles: dict[int, str], values: list[Floats], has_initials: bool, part: Choice, preamble: str
) -> tuple[list[int], str, list[str], list[str]]:
    """The columns that are scans of samples; their quantity, if only arithmetic tells; notes and warnings."""
    names = {row: title or f"column {row + 1}" for row, title in titles.items()}
    if len(titles) > 1 and (asked := part.asked(list(names.values()))) is not None:
        return [list(titles)[asked]], "", [], []
    # Some programs write every form that they know, and zeros in those that were not measured.
    idle = {
        row
        for row, title in titles.items()
        if is_stage(title) and not is_reference(title) and not np.nan_to_num(values[row]).any()
    }
    titles = {row: title for row, title in titles.items() if row not in idle} or titles
    rows, scans = list(titles), np.array([values[row] for row in titles])
    spare, quantity = spare_scans(titles, scans, has_initials), ""
    if len(titles) - len(spare) > 1:
        if found := result_by_arithmetic(scans):
            result, quantity, sources = found
            spare = (spare | {rows[at] for at in sources}) - {rows[result]}
            if (quantities_in(titles[rows[result]]) or quantities_in(preamble)) == ["transmittance"]:
                quantity = quantity.replace("reflectance", "transmittance")
        elif _SIG.search(preamble) and len(rows) <= 3 and not any(titles.values()):
            # The reference and the target, then their ratio times the panel's own reflectance.
            result, quantity = (2, "reflectance%") if len(rows) == 3 else (np.nansum(scans, 1).argmin(), "")
            spare = {*rows} - {rows[result]}
        elif (source := light_source([*titles.values()], scans)) is not None:
            spare = {rows[source]}
    kept = [row for row in titles if row not in spare]
    left = ", ".join(names[row] for row in sorted(spare))
    notes = [f"Left out beside it: {left}. --part chooses another column."] * bool(spare)
    is_doubtful = 1 < len(kept) < 5 and not any(titles.values()) and preamble.count("\n") > 2
    doubt = f"{grid.source}: each of {len(kept)} untitled columns was taken as a scan; --part chooses one."
    return kept, quantity, notes, [doubt] * is_doubtful


def _groups(
    turned: Grid,
    header: int,
    axis: Axis,
    axes: list[int],
    kept: list[int],
    labels: list[list[str]],
    values: list[Floats],
) -> Iterator[tuple[Grid, Axis]]:
    """The scans under the axis that stands before them, with any name that heads that axis."""
    start, separator = len(labels[header]), turned.separator
    # An axis that follows another at once is the same in other units.
    leaders = sorted([header, *(row for row in axes if row > header and row - 1 not in (header, *axes))])
    is_ahead = kept[0] > leaders[0] or kept[-1] > leaders[-1]  # else each axis follows its scans
    own = {row: leaders[max(int(np.searchsorted(leaders, row)) - is_ahead, 0)] for row in kept}
    heads = list(labels[header])
    moved = [
        at
        for at in range(start)
        if len(leaders) > 1 and heads[at]
        if all(_UNNAMED.fullmatch(labels[row][at]) or labels[row][at] == labels[own[row]][at] for row in kept)
        if len({labels[row][at] for row in leaders}) > 1 or not AXIS_NAME.search(fold(heads[at]))
    ]
    for at in moved:
        heads[at] = "name" if at == moved[0] else ""

    def spelled(row: int, cells: list[str]) -> str:
        return separator.join([*cells, *turned.rows[row].split(separator, start)[start:]])

    groups: list[tuple[int, list[int]]] = []
    step = np.abs(np.diff(axis.values)).min()
    for row, leader in own.items():
        last = groups[-1][0] if groups else leader
        is_whole = leader == last or len(turned.cells(leader)) == len(turned.cells(last))
        if not (groups and is_whole and np.allclose(values[leader], values[last], 0, step / 10, True)):
            groups.append((leader, []))
        groups[-1][1].append(row)
    for leader, scans in groups:
        texts = [spelled(leader, heads)]
        for row in scans:
            cells = [labels[own[row]][at] if at in moved else cell for at, cell in enumerate(labels[row])]
            texts.append(spelled(row, cells))
        group = replace(turned, rows=texts, lines=[turned.lines[row] for row in [leader, *scans]])
        found = axis if leader == header else find_axis([""] * start + group.cells(0)[start:])
        yield group, found or axis
