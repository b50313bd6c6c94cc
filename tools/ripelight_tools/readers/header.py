"""Which column of a table's body each label of its header stands over, and labels that are damaged."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ripelight_tools.data.numbers import Mark, number, numbers
from ripelight_tools.readers.axis import Axis, ranked
from ripelight_tools.readers.cells import is_missing
from ripelight_tools.readers.grid import Grid


class Header(NamedTuple):
    labels: list[str]  # by the body's columns
    at: list[int]  # the columns of the spectrum
    spare: list[int]  # those that are neither it nor descriptive
    room: int | None  # the most cells that a row may have
    warnings: list[str]


def read_header(grid: Grid, row: int, axis: Axis) -> Header:
    """`row` is -1 if there is none."""
    if row < 0:
        return Header([""] * (int(axis.at[-1]) + 1), axis.at.tolist(), [], None, [])
    body = [grid.cells(each) for each in range(row + 1, min(row + 5, len(grid.rows)))]
    shift = 0 if grid.columns_at is not None else _shift(grid, row, body, axis)
    labels, at = [""] * shift + grid.cells(row), axis.at + shift
    spare, warnings = [position + shift for position in axis.repeats], []
    room = grid.rows[row].count(grid.separator) + 1 + shift
    if axis.regular:
        steps = np.abs(np.diff(axis.values))
        gaps = at[np.flatnonzero((np.diff(at) > 1) & (steps > 1.5 * ranked(steps, 0.5)))] + 1
        faults = [position for position in gaps.tolist() if position not in spare]
        for position, label, due in _carrying_on(grid, labels, body, at.tolist(), axis):
            if is_missing(label) and position < room:
                spare.append(position)
                place = grid.place(row, position - shift)
                warnings.append(f"{grid.source}, {place}: left out, as the band has no wavelength.")
            elif position not in spare and _is_like(label, due):
                faults.append(position)
        if faults:
            raise grid.error(
                row, faults[0] - shift, f"{labels[faults[0]]!r} stands where a wavelength is due"
            )
    return Header(labels, at.tolist(), spare, room, warnings)


def _shift(grid: Grid, row: int, body: list[list[str]], axis: Axis) -> int:
    """How many leading columns the header leaves out, as R and some time series do."""
    width = len(grid.cells(row))
    extra = {len(cells) - width for cells in body[:3]}
    if len(extra) != 1 or min(extra) <= 0 or sum(map(bool, body[0])) == 1:
        return 0
    counts = len(body) > 1 and all(cells[0] == str(count) for count, cells in enumerate(body[:3], 1))
    is_padded = grid.rows[row].endswith(grid.separator)
    return min(extra) if (counts and not is_padded) or number(body[0][axis.at[0]]) is None else 0


def _carrying_on(
    grid: Grid, labels: list[str], body: list[list[str]], at: list[int], axis: Axis
) -> Iterator[tuple[int, str, float]]:
    """The columns beside the axis that carry the scans on, each with its label and the wavelength due."""
    for inward in (1, -1) if not axis.is_index else ():
        near, (end, second) = at[::inward][:6], axis.values[::inward][:2]
        if (beside := near[0] - inward) < 0:
            continue
        scans = [
            [cells[each] for each in (beside, *near)] for cells in body if len(cells) > max(beside, *near)
        ]
        label = "".join(labels[beside : beside + 1])
        is_counter = not label and all(cells[0].isdigit() for cells in scans if cells[1])
        if not is_counter and carries_on(scans, grid.mark):
            yield beside, label, 2 * end - second


def carries_on(scans: Iterable[Sequence[str]], mark: Mark) -> bool:
    """Whether the first of each scan's few cells is a step from the next that the others might take."""
    values = [np.array(numbers([*cells], mark), float) for cells in scans]
    steps = [np.abs(np.diff(scan)) for scan in values if np.isfinite(scan).all()]
    return bool(steps) and bool(np.mean([each[0] <= 5 * each[1:].max() for each in steps]) > 0.7)


def _is_like(label: str, due: float) -> bool:
    from difflib import SequenceMatcher

    digits = re.sub(r"^\D{2,}|\D{2,}$", "", label.replace(",", "."))
    is_near = abs((number(digits) or 0) - due) < 0.005 * due
    return is_near or SequenceMatcher(None, digits, f"{due:g}").ratio() > 0.6
