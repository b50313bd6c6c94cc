"""Figures for each date, instrument or other origin of some fruit."""

from ripelight.spectra.arrays import Ints
from ripelight_tools.data.columns import DAY, origin_cells, origin_kind
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.training.figures import LABELS, Figures

MAX_GROUPS, MAX_DAYS = 60, 400
Groups = dict[str, dict[str, tuple[int, Figures]]]  # by column and value: the number of fruit, and figures
SHOWN = ("rmse", "bias", "sep", "coverage", "accuracy", "miss_rate", "false_alarms", "uncertain", "refused")


def fruit_origins(dataset: Dataset, fruit: Ints) -> dict[str, list[str]]:
    """By fruit number, the cells of each column that tells of a few dates, lots, orchards and the like."""
    found = {}
    for name, cells in dataset.columns.items():
        if kind := origin_kind(name):
            own = [""] * (int(fruit.max()) + 1)
            for each, cell in zip(fruit.tolist(), origin_cells(name, cells), strict=True):
                own[each] = own[each] or cell
            if any(own) and len(set(own)) <= (MAX_DAYS if kind == DAY else MAX_GROUPS):
                found[name] = own
    return found


def group_tables(groups: Groups) -> dict[str, list[list[str]]]:
    """For each column, a header and rows."""
    tables = {}
    for column, parts in groups.items():
        names = [name for name in SHOWN if any(name in figures.given() for _, figures in parts.values())]
        tables[column] = [
            [column, "Fruit", *(LABELS.get(name, name) for name in names)],
            *(
                [value or "(not given)", str(count), *map(own.show, names)]
                for value, (count, own) in parts.items()
            ),
        ]
    return tables
