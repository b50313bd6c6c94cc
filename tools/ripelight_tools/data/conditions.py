"""COLUMN=VALUE: the rows that hold a value, however it is spelled."""

import re
from typing import Any

import numpy as np

from ripelight.errors import InputError, unknown_name
from ripelight.spectra.arrays import Bools, Ints
from ripelight_tools.data.columns import fold, origin_cells
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.numbers import number


def several(given: Any) -> list[str]:
    """A repeatable option, given once or as a list; or as a dict, for COLUMN=VALUE."""
    if isinstance(given, dict):
        return [f"{column}={value}" for column, values in given.items() for value in several(values)]
    return (
        []
        if given is None
        else [str(each) for each in np.ravel(list(given) if isinstance(given, set) else given)]
    )


def rows_with(sheet: Sheet, column: str, value: str, fruit: Ints) -> Bools:
    """An error if there are none. A date takes in every moment of that day."""
    cells, value = sheet.column(column := column.strip()), value.strip()
    distinct = list(dict.fromkeys(cells))
    same = {cell for cell in distinct if fold(cell) == fold(value)}
    if not same and (wanted := number(value)) is not None:
        same = {cell for cell in distinct if number(cell) == wanted}
    asked, *days = origin_cells("date", [value, *distinct])
    if ":" not in value and re.fullmatch(r"\d+-\d+-\d+", asked):
        same |= {cell for cell, day in zip(distinct, days, strict=True) if day == asked}
    if not same:
        cause = unknown_name("value", value, filter(None, distinct[:5000]))
        raise InputError(f"{sheet.source}: in {column}, {cause}")
    found, empty = np.array([(cell in same, not cell) for cell in cells]).T
    # People often write it beside a fruit's first scan only.
    told_else = np.isin(fruit, fruit[~found & ~empty])
    rows: Bools = found | (empty & np.isin(fruit, fruit[found]) & ~told_else)
    return rows
