"""A block whose wavelengths run down a column, as instruments' text files do."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import AXIS_NAME, MANY_POINTS, Axis, find_axis, is_axis
from ripelight_tools.readers.cells import Splitter
from ripelight_tools.readers.channels import result_by_arithmetic, spare_by_title
from ripelight_tools.readers.choices import Choice
from ripelight_tools.readers.conditions import axis_title, quantities_in, with_conditions
from ripelight_tools.readers.grid import Grid
from ripelight_tools.readers.layout import text_above, top_of_block
from ripelight_tools.readers.merge import merge
from ripelight_tools.readers.naming import name_rows
from ripelight_tools.readers.rows import read_rows


def read_down(grid: Grid, column: int, axis: Axis, part: Choice, above: str, is_alone: bool) -> Dataset:
    """`above` is the text at the top of the file, if other blocks stand between."""
    first, last = int(axis.at[0]), int(axis.at[-1])
    top = top_of_block(grid, first)
    preamble = text_above(grid, top) + above
    width = len(grid.cells(first))
    # Laboratory values may follow the spectrum, and so may a footer, which is not as wide.
    rows = [*range(top, last + 1)]
    rows += [row for row in range(last + 1, len(grid.rows)) if _follows(grid, row, width)]
    turned = grid.transposed(rows)
    header = list(turned.lines).index(column + 1)
    axis = replace(axis, at=axis.at - top, others=())
    start = first - top
    labels = [[cell.strip() for cell in row.split(turned.separator, start)[:start]] for row in turned.rows]
    splitter = Splitter(turned.separator, turned.mark, axis.at.tolist(), ())
    values = [(splitter.quickly([row]) or splitter.carefully(row)).values[0] for row in turned.rows]
    titles = {row: " ".join(cells).strip() for row, cells in enumerate(labels) if row != header}
    texts = [row for row in titles if not np.isfinite(values[row]).any()]
    titles = {row: title for row, title in titles.items() if row not in texts} or titles
    axes = {row for row, title in titles.items() if is_axis(values[row], title, axis)}
    counters = {row for row in titles if _counts(values[row], is_early=row < header)}
    if len(axes | counters) < len(titles):
        titles = {row: title for row, title in titles.items() if row not in axes | counters}
    else:
        axes = set()

    named = [cell for cell in labels[header][-2:] if AXIS_NAME.search(fold(cell))]
    own = " ".join(
        cell for cell in named if cell is named[-1] or not re.search("raman(?!.?shift)", fold(cell))
    )
    kept, quantity, notes, warnings = _pick(grid, titles, values, fold(own) == "w", part, preamble)
    warnings += [f"{grid.source}, {turned.place(row)}: left out, as it holds no spectrum." for row in texts]
    title = axis_title(text_above(grid, first) + above, own)
    bodies = [
        read_rows(group, 0, its_axis, title)
        for group, its_axis in _groups(turned, header, axis, sorted(axes - counters), kept, labels, values)
    ]
    data = name_rows(merge([body.data for body in bodies], grid.source), bodies[0].corner, is_alone)
    notes = ["The wavelengths run down a column.", *notes, *data.notes]
    data = replace(data, notes=notes, warnings=[*warnings, *data.warnings])
    return with_conditions(data, preamble, quantity or " ".join([own, *(titles[row] for row in kept)]))


def _follows(grid: Grid, row: int, width: int) -> bool:
    cells = grid.cells(row)
    if len(cells) == 1 and number(cells[0]) is not None:
        raise grid.error(row, 1, "a spectral value is missing")
    return 1 < len(cells) <= width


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
    spare, quantity = spare_by_title(titles, has_initials), ""
    if len(titles) - len(spare) > 1 and (
        found := result_by_arithmetic(np.array([values[row] for row in titles]))
    ):
        result, quantity, sources = found
        spare = (spare | {list(titles)[at] for at in sources}) - {list(titles)[result]}
        if said := quantities_in(titles[list(titles)[result]]) or quantities_in(preamble):
            is_through = said == ["transmittance"]
            quantity = quantity.replace("reflectance", "transmittance") if is_through else quantity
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
        if len(leaders) > 1 and heads[at] and not any(labels[row][at] for row in kept)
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
