"""Tables with one row a fruit: the data's own columns beside them, and sensible digits."""

from collections.abc import Iterable
from math import floor, isnan, log10
from typing import Any

from ripelight.model.decision import Interval, Rule
from ripelight.spectra.white import WHITE_COLUMN
from ripelight_tools.data.columns import distinct_names
from ripelight_tools.data.dataset import Dataset


def descriptive(dataset: Dataset) -> list[str]:
    """The columns that tell a person about the fruit."""
    return [name for name in dataset.columns if name != WHITE_COLUMN and not name.startswith("given ")]


def beside(own: dict[str, list[Any]], others: dict[str, list[str]]) -> dict[str, list[Any]]:
    """A table's own columns and then others, which hide none of them and do not repeat the fruit's names."""
    others = {name: cells for name, cells in others.items() if name != "fruit" or cells != own["fruit"]}
    return dict(zip(distinct_names([*own, *others]), [*own.values(), *others.values()], strict=True))


def csv_rows(columns: dict[str, list[Any]], rule: Rule | None) -> list[list[Any]]:
    """The header, and rows whose numbers go as far as the third digit of the interval's half-width."""
    half = rule.half_widths[-1] if isinstance(rule, Interval) else 0
    places = max(0, 2 - floor(log10(half))) if 0 < half < 1e300 else 6

    def shown(name: str, cells: Iterable[Any]) -> Iterable[Any]:
        digits = ".10g" if name == "measured" else f"z.{places}f"
        return (
            ("" if isnan(cell) else format(cell, digits)) if isinstance(cell, float) else cell
            for cell in cells
        )

    return [list(columns), *map(list, zip(*(shown(*each) for each in columns.items()), strict=True))]
