"""Instruments save the dark, the reference and the raw sample beside their result, in any order."""

import re
from dataclasses import replace

import numpy as np

from ripelight_tools.data.columns import fold
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import AXIS_NAME, Axis
from ripelight_tools.readers.conditions import quantities_in
from ripelight_tools.readers.grid import Grid

_UNIT = r"( (signal|spectrum|counts|intensity))?\s*([(\[].*)?"
_REFERENCES = re.compile(rf"(d|r|dark|ref\.?|reference|white|暗电流|暗?背景|暗光谱|白?参[考比]|白板){_UNIT}")
_RAW = re.compile(rf"(s|sample|scope|raw|样品){_UNIT}")
_STAGE = re.compile(r"dark|\bref\b|reference|white|\braw\b|target|radiance|counts|intensity|\bdn\b|%")


def pick_channel(turned: Grid, header: int, axis: Axis) -> tuple[Grid, str, list[str]]:
    """The axis and the rows that are spectra of samples; what those are called; and a note of the rest."""
    first = int(axis.at[0])
    labels = [row.split(turned.separator, first)[:first] for row in turned.rows]
    titles = {row: " ".join(map(str.strip, cells)).strip() for row, cells in enumerate(labels)}
    own = titles.pop(header)
    titles = {row: title for row, title in titles.items() if not _is_axis(turned, row, title, header, axis)}
    spare = _spare(titles, has_initials=fold(own) == "w")
    kept = [row for row in titles if row not in spare] or list(titles)
    left = [title for row, title in titles.items() if row in spare] if len(kept) < len(titles) else []
    notes = [f"Left out beside it: {', '.join(left)}."] if left else []
    texts, lines = zip(*((turned.rows[row], turned.lines[row]) for row in [header, *kept]), strict=True)
    title = " ".join([own, *(titles[row] for row in kept)])
    return replace(turned, rows=list(texts), lines=lines), title, notes


def _is_axis(turned: Grid, row: int, title: str, header: int, axis: Axis) -> bool:
    """Some programs number the rows, or give the axis again: in other units, or before every spectrum."""
    first = int(axis.at[0])
    cells, heading = (turned.rows[each].split(turned.separator, first + 3) for each in (row, header))
    counts = [number(cell) for cell in cells[first : first + 3]] in ([0, 1, 2], [1, 2, 3])
    if (counts and row < header) or cells[first:-1] == heading[first:-1]:
        return True
    if not AXIS_NAME.search(fold(title)):
        return False
    values = np.array([number(cell, turned.mark) for cell in turned.cells(row)[first:]], float)
    other = Axis(axis.at, values[: len(axis.at)])
    if not (len(values) > 2 and other.ordered and other.regular):
        return False
    if cells[first - 1] == heading[first - 1]:
        step = np.abs(np.diff(axis.values)).min()
        if len(values) < len(axis.at) or np.abs(other.values - axis.values).max() > step / 10:
            raise turned.error(row, None, "these wavelengths are not the first scan's; save each on its own")
    return True


def _spare(titles: dict[int, str], has_initials: bool) -> set[int]:
    """The rows that are steps on the way to a result. Jaz has the initials W, D, R, S and P."""

    def named(pattern: re.Pattern[str]) -> set[int]:
        fits = {row for row, title in titles.items() if pattern.fullmatch(fold(title))}
        return {row for row in fits if has_initials or titles[row][1:]}  # elsewhere D is a sample's name

    spare = named(_REFERENCES)
    if spare and len(titles) > len(spare | named(_RAW)):
        spare |= named(_RAW)
    counts = {row for row, title in titles.items() if "[counts]" in title}
    if len(titles) - len(counts) == 1:  # AvaSoft, in any language
        spare = counts
    kinds = {row: tuple(quantities_in(title)) for row, title in titles.items()}
    if results := [row for row, kind in kinds.items() if set(kind) - {"counts"}]:
        stages = titles.keys() - results
        if all(_STAGE.search(fold(titles[row])) for row in stages - spare):
            spare |= stages
        if len({kinds[row] for row in results}) == len(results):  # one scan, in several units
            spare |= set(results[1:])
    return spare
