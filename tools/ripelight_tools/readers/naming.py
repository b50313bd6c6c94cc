"""What a table's untitled columns hold."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ripelight_tools.data.columns import column_key, find_id_column, fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import AXIS_NAME
from ripelight_tools.readers.rows import FRAME

# What a file of one scan calls its values. It is no name for the fruit.
_CHANNEL = re.compile(
    r"(\w|[(\[].*|\w*(abs|reflect|transm|intens|irrad|count|process|sample|scope|raw|value|signal|spec)\D*)$|吸光度|反射率|强度|透[射过]率"
)


def name_rows(data: Dataset, corner: str, is_alone: bool = True) -> Dataset:
    """`is_alone` says that the file has no other block."""
    used = {
        name: cells for name, cells in data.columns.items() if any(cells) or not AXIS_NAME.search(fold(name))
    }
    data = replace(data, columns=used)
    return replace(data, columns=_with_frames(data) or _named(data.columns, corner, is_alone))


def _with_frames(data: Dataset) -> dict[str, list[str]] | None:
    """A belt's passes, one row a frame: raw counts, and a frame number that starts again with each fruit."""
    for fruit, frame in pairwise(data.columns):
        is_frame = re.fullmatch(r"frame(no|nr|number|index)?|帧号?", column_key(frame))
        if is_frame and not np.any(data.spectra[:50] % 1):
            names, frames = data.columns[fruit], data.columns[frame]
            if len(set(zip(names, frames, strict=True))) == len(data) > len(set(frames)):
                renamed = {frame: FRAME} | ({} if find_id_column(data.columns) else {fruit: "fruit"})
                return {renamed.get(name, name): cells for name, cells in data.columns.items()}
    return None


def _named(columns: dict[str, list[str]], corner: str, is_alone: bool) -> dict[str, list[str]]:
    """Name what the column under the corner holds: times, or the samples' names."""
    first = columns.get(corner)
    rest = {name: cells for name, cells in columns.items() if name != corner}
    # A lone scan's heading, be it "R%" or "Series1", is the same in every file, and so names no fruit.
    is_heading = is_alone and AXIS_NAME.search(fold(corner))
    if first and len(first) == 1 and (is_heading or _CHANNEL.match(fold(first[0]))):
        return {name: cells for name, cells in rest.items() if not AXIS_NAME.search(fold(name))}
    if first is None or find_id_column(rest) or any(name.casefold() == "name" for name in rest):
        return columns
    counts = [number(cell) for cell in first] in ([*range(len(first))], [*range(1, len(first) + 1)])
    is_time = all(re.search(r"\d:\d\d:\d\d", cell) for cell in first)
    if is_time and "time" not in rest:
        return {"time": first} | rest
    # Letters without digits that repeat are classes; fractions are measured values.
    is_name = all(cell.isdigit() or number(cell) is None for cell in first) and (
        len(set(first)) == len(first) or all(re.search(r"\D\d|\d\D", cell) for cell in first)
    )
    return {"name": first} | rest if is_name and not counts else columns
