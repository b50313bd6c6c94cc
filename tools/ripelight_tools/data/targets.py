"""Laboratory values and classes, as people type them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ripelight.errors import InputError, unknown_name
from ripelight.non_detects import NOT_DETECTED, non_detect, stated_limit
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.grades import grade_order
from ripelight_tools.data.names import natural_key
from ripelight_tools.data.numbers import number

MAX_CLASSES = 50
DETECTIONS = ("detected", "not detected")
_CLEAN = {"none", "clean", "control", "untreated", "-", "无", "对照"}


@dataclass(frozen=True)
class Target:
    """What is learned. Its rows' values go beside it: a number or the index of a class, or NaN for none."""

    name: str  # as the file spells it
    kind: Literal["number", "classes", "ordered", "screen"] = "number"
    classes: tuple[str, ...] = ()
    must_catch: tuple[int, ...] = ()  # the classes that a screen must not miss...
    miss_rate: float = 0.05  # ...and the share of them that it may

    def screen(self, names: Sequence[str], miss_rate: float = 0.05) -> Self:
        if not self.classes:
            raise InputError("a screen needs a target of classes, and this one is a number; try --classes")
        index = {class_key(name): at for at, name in enumerate(self.classes)}
        for name in names:
            if class_key(name) not in index:
                raise InputError(f"must catch: {unknown_name('class', name, self.classes)}")
        chosen = sorted({index[class_key(name)] for name in names})
        if len(chosen) == len(self.classes):
            raise InputError("must catch: every class is named, so no fruit could ever pass")
        return replace(self, kind="screen", must_catch=tuple(chosen), miss_rate=miss_rate)


def _is_below(cell: str) -> bool:
    return non_detect(cell, among_numbers=True) is not None


def holds_numbers(cells: list[str]) -> bool:
    """Whether most results are numbers, those below a limit aside."""
    counts = Counter(filter(None, cells))
    numbers = sum(count for cell, count in counts.items() if number(cell) is not None)
    return numbers > sum(n for cell, n in counts.items() if number(cell) is None and not _is_below(cell))


def class_key(cell: str) -> str:
    """What makes "Mild" and "mild" one class, "1" and "1.0", and "ND" and "not detected"."""
    return non_detect(cell) or (cell.casefold() if (value := number(cell)) is None else f"{value:.15g}")


def read_target(dataset: Dataset, column: str, as_classes: bool = False) -> tuple[Floats, Target]:
    """A column as numbers or as classes, whichever it holds.

    Taken `as_classes`, concentrations with non-detects among them are "detected" or "not detected".
    """
    cells, name = dataset.column(column), dataset.find(column) or column
    if not any(cells):
        raise InputError(f"{dataset.source}: the column {column} is empty")
    if holds_numbers(cells):
        if not as_classes:
            return dataset.numbers(name), Target(name)
        if any(map(_is_below, set(cells))):
            return _detections(dataset, name, DETECTIONS), Target(name, "classes", DETECTIONS)
    keys = _class_keys(cells)
    given = Counter(cell for cell in cells if cell in keys)
    spellings = {keys[cell]: cell for cell, _ in reversed(given.most_common())}  # the commoner way
    if len(spellings) > MAX_CLASSES:
        raise InputError(
            f"{dataset.source}: {column} holds {len(spellings)} different texts, such as {min(given)!r}, and "
            f"the limit is {MAX_CLASSES} classes. If they are measurements, write them as plain numbers"
        )
    graded = grade_order(list(spellings.values()))
    order = [keys[name] for name in graded] if graded else sorted(spellings, key=natural_key)
    y = np.array([order.index(keys[cell]) if cell in keys else np.nan for cell in cells], float)
    return y, Target(name, "ordered" if graded else "classes", tuple(spellings[key] for key in order))


def read_known_target(dataset: Dataset, column: str, classes: Sequence[str]) -> Floats:
    """A column as a model knows it: as numbers, or with the model's `classes` in the model's order."""
    cells = dataset.column(column)
    if not classes:
        return dataset.numbers(column)
    if set(classes) == set(DETECTIONS) and (holds_numbers(cells) or all(map(_is_below, filter(None, cells)))):
        return _detections(dataset, column, classes)
    index = {class_key(each): at for at, each in enumerate(classes)}
    negatives = [at for key, at in index.items() if key in _CLEAN or _is_below(key)]
    found = {}
    for cell in _class_keys(cells):
        found[cell] = index.get(class_key(cell), negatives[0] if negatives and non_detect(cell) else -1)
        if found[cell] < 0:
            raise InputError(f"{dataset.source}: in the model, {unknown_name('class', cell, classes)}")
    return np.array([found.get(cell, np.nan) for cell in cells], float)


def _class_keys(cells: list[str]) -> dict[str, str]:
    """The class of each cell that has one."""
    # Beside "+", a dash is the negative class.
    blank = {"", "?", "--"} | (set() if any(cell.startswith("+") for cell in cells) else {"-"})
    keys = {cell: class_key(cell) for cell in dict.fromkeys(cells) if cell not in blank}
    # Beside "10-12", "<10" is a grade.
    if any(re.match(r"[>≥=]*\s*\d", cell) for cell in keys):
        return keys
    return {cell: NOT_DETECTED if non_detect(cell) else key for cell, key in keys.items()}


def read_limits(dataset: Dataset, column: str) -> Floats:
    """In a column of numbers, what each non-detect lies below. NaN for the other rows."""
    y, cells = dataset.numbers(column), dataset.column(column)
    limits = {
        cell: stated_limit(cell) for cell, value in zip(cells, y, strict=True) if cell and np.isnan(value)
    }
    # Where a result states no limit, that is no higher than any that is stated or any value that was found.
    lowest = min([*y[y > 0], *filter(None, limits.values())], default=np.inf)
    return np.array([limits.get(cell, np.nan) or lowest for cell in cells])


def _detections(dataset: Dataset, column: str, classes: Sequence[str]) -> Floats:
    y, below = dataset.numbers(column), ~np.isnan(read_limits(dataset, column))
    return np.select([y > 0, below | (y == 0)], [classes.index(name) for name in DETECTIONS], np.nan)


def share_within_fruit(y: Floats, fruit: Ints) -> Floats:
    """People often write a fruit's laboratory value beside its first scan only."""
    y = y.copy()
    for rows in rows_by_code(fruit):
        if len(rows) > 1 and len(given := set(y[rows][~np.isnan(y[rows])])) == 1:
            y[rows] = given.pop()
    return y


def _far(gap: tuple[float, float], rest: tuple[float, float]) -> bool:
    """Whether a gap dwarfs the span of the other values, or is large in ratio as well as in size."""
    size, span = gap[1] - gap[0], rest[1] - rest[0]
    in_ratio = rest[0] > 0 and gap[1] > gap[0] * max(3, (rest[1] / rest[0]) ** 1.5)
    return span > 0 and (size > 5 * span or (size > span / 2 and in_ratio))


def mistyped(y: Floats) -> Bools:
    """The few values that stand far apart from all others: a slipped decimal point, or -999 for "none"."""
    given = np.sort(y[~np.isnan(y)])
    if len(values := np.unique(given).tolist()) < 8:  # grades on a coarse scale
        return np.zeros(len(y), bool)
    few = len(given) // 10 or 1
    low, high = np.searchsorted(values, given[[few, -few - 1]]).tolist()
    # Outward from the middle: each value that is accepted widens the span for the next.
    while True:
        rest = values[low], values[high]
        if high + 1 < len(values) and not _far((values[high], values[high + 1]), rest):
            high += 1
        elif low and not _far((values[low - 1], values[low]), rest):
            low -= 1
        else:
            apart: Bools = (y < rest[0]) | (y > rest[1])
            return apart
