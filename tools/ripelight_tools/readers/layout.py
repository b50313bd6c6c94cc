"""Finding the row or the column of a table that holds its spectral axis."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import pairwise

from ripelight_tools.data.columns import fold, labels_rows
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import (
    AXIS_NAME,
    FEWEST_POINTS,
    IN_NM,
    MANY_POINTS,
    Axis,
    find_axis,
    is_twin,
    names_axis,
)
from ripelight_tools.readers.choices import Direction
from ripelight_tools.readers.conditions import is_raman
from ripelight_tools.readers.grid import Grid, spread

_LONGEST_PREAMBLE = 500  # rows
_UNIT = re.compile(r"[(\[](nm|μm|cm\W{0,3}1)[)\]]")


class _Rank(IntEnum):
    """How surely some labels are the spectral axis, from least to most."""

    BARE_COLUMN = auto()  # in order, beside a column or two of numbers
    NUMBERED_ROW = auto()  # 1, 2, 3: channels or samples
    FEW_BANDS = auto()
    TITLED_COUNT = auto()  # 1001, 1002 under some title: more often samples than wavelengths
    ANNOUNCED_COLUMN = auto()  # said to be an axis, but not evenly spaced light
    COUNT = auto()
    DESCRIBED_ROW = auto()  # beside a name and a target
    TITLED_SERIES = auto()
    NAMED_CHANNELS = auto()  # wl1, wl2
    ANNOUNCED_COUNT = auto()
    SERIES = auto()  # evenly spaced light, in steps that sample numbers do not take
    ANNOUNCED_SERIES = auto()


@dataclass(frozen=True)
class Layout:
    rank: _Rank
    axis: Axis
    at: int  # the row or column that holds them
    down: bool = False
    in_nm: bool = False  # its title says so
    passes: tuple[Axis, ...] = ()  # down a column: the axis of each block

    @property
    def is_sure(self) -> bool:
        return self.rank >= _Rank.TITLED_SERIES


def find_layout(grid: Grid, scans_in: Direction | None = None) -> Layout | None:
    rows = () if scans_in == "columns" else _rows_of_labels(grid)
    columns = () if scans_in == "rows" else _columns_of_labels(grid, is_told=bool(scans_in))
    across = max(rows, key=lambda found: found.rank, default=None)
    down = max(columns, key=lambda found: (found.rank, found.in_nm), default=None)
    if across and down and across.rank == down.rank:
        raise grid.error(
            across.at,
            down.at,
            "both the row and the column that meet here could be wavelengths; "
            "say which with --scans-in rows or --scans-in columns",
        )
    return replace(down, down=True) if down and (not across or down.rank > across.rank) else across


def text_above(grid: Grid, stop: int) -> str:
    return unicodedata.normalize("NFKC", "\n".join(" ".join(grid.cells(row))[:300] for row in range(stop)))


def top_of_block(grid: Grid, first: int) -> int:
    """The first of the rows above a block of numbers that describe its columns."""
    width, room, top = len(grid.cells(first)), grid.rows[first].count(grid.separator) + 1, first
    for row in range(first - 1, -1, -1):
        cells = grid.cells(row)
        key = "".join(cells[:1])
        is_setting = key.endswith(":") and cells.count(key) == 1 and not AXIS_NAME.match(fold(key))
        is_unit = top == first and len(cells) == 1 and _UNIT.fullmatch(fold(cells[0]))
        if not is_unit and (not 1 < len(cells) <= room or (is_setting and (top < first or width == 2))):
            break
        if len(cells) >= width or is_unit or _heads_groups(cells, width):
            top = row
    return top


def _heads_groups(cells: list[str], width: int) -> bool:
    """Whether each filled cell heads a group of columns, as merged cells do."""
    at = [position for position, cell in enumerate(cells) if cell]
    steps = {right - left for left, right in pairwise(at)}
    return len(steps) == 1 and at[-1] + steps.pop() >= width


def _rows_of_labels(grid: Grid) -> Iterator[Layout]:
    """Rows that may hold the axis. The search ends a few rows into the numbers."""
    numeric_rows, found = 0, False
    for row in range(min(len(grid.rows), _LONGEST_PREAMBLE)):
        if grid.width(row) < FEWEST_POINTS or not (axis := find_axis(grid.cells(row))):
            continue
        others = sum(map(bool, grid.cells(row))) - len(axis.at)
        least = _Rank.DESCRIBED_ROW if 2 <= others < len(axis.at) else _Rank.NUMBERED_ROW
        if len(passes := axis.passes()) > 1:  # blocks side by side
            axis = replace(passes[0], others=tuple(passes[1:]))
        if axis.is_light and (axis.regular or axis.says_nm or axis.names_bands):
            if _yields_to_next(grid, row, axis):
                continue
            is_series = axis.names_bands or axis.says_nm or (axis.even and not axis.consecutive)
            yield Layout(max(least, _Rank.SERIES if is_series else _Rank.COUNT), axis, row)
            return
        if axis.is_light and not found:
            yield Layout(max(least, _Rank.FEW_BANDS), axis, row)
        elif axis.is_index and axis.names_bands:
            yield Layout(_Rank.NAMED_CHANNELS, axis, row)
        elif axis.is_index and not numeric_rows:
            if len(axis.at) >= MANY_POINTS or axis.affix in ("", "x", "v"):  # not Brix1, Brix2, Brix3
                yield Layout(least, axis, row)
        elif axis.ordered and _is_announced(grid, row, axis):
            yield Layout(_Rank.SERIES, axis, row)
            return
        found = found or axis.is_light or axis.is_index
        numeric_rows += not axis.affix and (found or len(axis.at) >= MANY_POINTS or row > 50)
        if numeric_rows > 2:
            return


def _yields_to_next(grid: Grid, row: int, axis: Axis) -> bool:
    """Whether the row below gives the same bands in nm, and this one in another unit."""
    if row + 1 == len(grid.rows) or axis.at[0] == 0:
        return False
    above, below = grid.cells(row), grid.cells(row + 1)
    if above[0] and not _says_nm(above[0]) and below and _says_nm(below[0]) and (other := find_axis(below)):
        return other.is_light and is_twin(axis.values, "", other)
    return False


def _says_nm(title: str) -> bool:
    return bool(IN_NM.search(fold(title))) or "wavel" in fold(title)


def _is_announced(grid: Grid, row: int, axis: Axis) -> bool:
    """Whether the file says that an axis of any unit, such as Raman shift, stands here."""
    above = grid.rows[row - 1] if row else ""
    return axis.regular and (">>>" in above or is_raman(text_above(grid, row + 1), ""))


def titled_columns(grid: Grid) -> list[int]:
    """The columns that some row near the top calls an axis."""
    rows = (row for row, text in enumerate(grid.rows[:100]) if row < 3 or AXIS_NAME.search(fold(text[:200])))
    cells = (each for row in rows for each in enumerate(grid.cells(row)[:50]))
    words = ((at, cell) for at, cell in cells if cell[:1].isalpha() and not re.search(r"\d(?<!-1)", cell))
    return list(dict.fromkeys(at for at, cell in words if AXIS_NAME.match(fold(cell))))


def _columns_of_labels(grid: Grid, is_told: bool) -> Iterator[Layout]:
    # It is one of the first columns, unless a header says otherwise.
    for column in sorted({0, 1, 2, *titled_columns(grid)[:3]}):
        is_long = len(grid.rows) > 200 and not is_told
        if is_long and not _worth_a_look(_labels(grid, column, len(grid.rows) // 2, 50)):
            continue
        labels = _labels(grid, column, 0, len(grid.rows))
        if (whole := find_axis(labels)) is None or not (axis := (passes := whole.passes())[0]).ordered:
            continue
        first = int(axis.at[0])
        names = [label for label in labels[top_of_block(grid, first) : first] if label]
        if rank := _column_rank(grid, axis, names) or (is_told and _Rank.BARE_COLUMN):
            in_nm = any(map(_says_nm, names[-2:]))
            yield Layout(rank, axis, column, in_nm=in_nm, passes=tuple(passes))


def _column_rank(grid: Grid, axis: Axis, names: list[str]) -> _Rank | None:
    first = int(axis.at[0])
    is_labelled = axis.is_light and (axis.says_nm or axis.names_bands)
    is_named = is_labelled or any(map(names_axis, names))
    if is_labelled or (is_named and axis.is_light and axis.regular):
        return _Rank.ANNOUNCED_COUNT if axis.consecutive else _Rank.ANNOUNCED_SERIES
    if is_named or (first and ">>>" in grid.rows[first - 1] and axis.regular):
        return _Rank.ANNOUNCED_COLUMN
    if any(map(labels_rows, names[-1:])) and (axis.consecutive or not axis.regular):
        return None
    if axis.is_light and axis.regular:
        if axis.consecutive or not axis.even:
            return _Rank.TITLED_COUNT if names else _Rank.COUNT
        return _Rank.TITLED_SERIES if names else _Rank.SERIES
    is_bare = not names and (axis.is_light or axis.regular) and len(grid.cells(first)) <= FEWEST_POINTS
    return _Rank.BARE_COLUMN if is_bare else None


def _labels(grid: Grid, column: int, start: int, count: int) -> list[str]:
    rows, labels = grid.rows[start : start + count], grid.column(column, slice(start, start + count))
    # Among rows that start with a number, a narrow one that starts with a word is a setting: "Gain,4".
    worded = [at for at, row in enumerate(rows) if row[0].isalpha()] if column else []
    if 0 < len(worded) < 0.7 * len(rows):
        usual = max(map(grid.width, spread(range(start, start + len(rows)), 20)))
        for at in worded:
            if grid.width(start + at) < usual and number(labels[at]) is not None:
                labels[at] = ""
    return labels


def _worth_a_look(sample: list[str]) -> bool:
    """A quick test that spares parsing every cell of a long column of names or measured values."""
    if (axis := find_axis(sample)) is None or not (axis := axis.passes()[0]).ordered:
        return False
    if not (axis.regular or axis.is_light):
        return False
    return axis.affix in ("", "x") or axis.names_bands or not axis.consecutive
