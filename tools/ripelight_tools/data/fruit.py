"""Which rows are one fruit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ripelight.spectra.arrays import Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.columns import origin_cells, origin_kind
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.names import is_rounded, scanned_fruit
from ripelight_tools.data.numbers import number
from ripelight_tools.data.stated import serials

MOST_SCANS = 12  # of one fruit, where nothing else says so


def codes_of(cells: list[str]) -> Ints:
    """One number for equal cells, in order of appearance. An empty cell stands alone."""
    seen: dict[str | int, int] = {}
    return np.array([seen.setdefault(cell.casefold() or row, len(seen)) for row, cell in enumerate(cells)])


def name_fruit(dataset: Dataset, column: str | None, target: str | None = None) -> tuple[list[str], Ints]:
    """The fruit's names in order of appearance, and each row's fruit.

    The user's `column` is taken at its word. An id column that was only found names one fruit unless the
    other columns, or the laboratory values in `target`, show that its names were used again.
    """
    cells = given_names(dataset, column)
    if not column and dataset.id_column:
        for marks in _origins(dataset, cells):
            cells = _told_apart(cells, marks)
        if target and _differ_like_fruit(cells, dataset.column(target)):
            cells = _told_apart(cells, dataset.column(target))
    fruit = codes_of(cells)
    return [cells[row] or dataset.places[row] for row in np.unique(fruit, return_index=True)[1]], fruit


def given_names(dataset: Dataset, column: str | None) -> list[str]:
    """Each row's name, before fruit of one name are told apart."""
    if not (title := column or dataset.id_column):
        return [str(row + 1) for row in range(len(dataset))]
    files = dataset.columns.get("file", [""] * len(dataset))
    cells = dataset.column(title)
    of_file = (
        {}
        if column
        else _fruit_of_files([n for n, f in zip(cells, files, strict=True) if f.startswith(f"{n}.")])
    )
    return [
        f"{name} ({place})" if is_rounded(name) else of_file.get(name, name)
        for name, place in zip(cells, dataset.places, strict=True)
    ]


def _fruit_of_files(files: list[str]) -> dict[str, str]:
    """The fruit of each file whose name starts with one, and not with an instrument or a trial."""
    stems = {file: scanned_fruit(file) for file in files}
    counts = Counter(stems.values())
    if len(counts) >= 10:  # more than there are instruments or trials
        return stems
    # "USB2000_Reflection_001" is no scan of a fruit called USB2000.
    bare = {stem.rpartition("/")[2] for stem in counts}
    is_serial = len(bare) == 1 and re.search(r"[^\W\d].*\d{4}$", bare.pop())
    return {file: stem for file, stem in stems.items() if counts[stem] <= MOST_SCANS and not is_serial}


def _origins(dataset: Dataset, ids: list[str]) -> Iterator[list[str]]:
    yield from (origin_cells(name, cells) for name, cells in dataset.columns.items() if origin_kind(name))
    yield serials(dataset)
    files = dataset.columns.get("file", [""] * len(ids))
    held = _marks_by_name(files, ids)
    yield [file if len(held[file.casefold()]) > 1 else "" for file in files]  # tables, not single scans


def _marks_by_name(names: list[str], marks: list[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, mark in zip(names, marks, strict=True):
        if name and mark:
            found[name.casefold()].setdefault(mark.casefold(), mark)
    return found


def _told_apart(names: list[str], marks: list[str]) -> list[str]:
    """Add the mark to each name that has several. An empty mark is that of the name's last row."""
    found, latest, apart = _marks_by_name(names, marks), dict[str, str](), []
    for name, mark in zip(names, marks, strict=True):
        if len(own := found[key := name.casefold()]) > 1:
            latest[key] = mark or latest.get(key) or next(iter(own.values()))
            name = f"{name} ({latest[key]})"
        apart.append(name)
    return apart


def _differ_like_fruit(names: list[str], cells: list[str]) -> bool:
    """Whether most rows of one name differ in their numbers nearly as much as any rows do."""
    y = np.array([number(cell) for cell in cells], float)
    given = np.flatnonzero(~np.isnan(y))
    if len(given) < 6:
        return False
    shared = [y[given[rows]] for rows in rows_by_code(codes_of(names)[given]) if len(rows) > 1]
    return bool(shared and np.median([values.std(ddof=1) for values in shared]) > 0.4 * y[given].std())
