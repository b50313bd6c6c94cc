"""Each model's error against laboratory values, by device and week."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

from ripelight.csv_output import rounded
from ripelight.model.decision import COVERAGE
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.store.encoding import local_time
from ripelight_tools.data.numbers import number
from ripelight_tools.data.targets import class_key
from ripelight_tools.office.analyses import Analysis
from ripelight_tools.office.deliveries.residues import is_found

_INTERVAL = 2 * NormalDist().inv_cdf((1 + COVERAGE) / 2)  # a reading's, in standard deviations
_number = lru_cache(4096)(number)


class Miss(NamedTuple):
    error: float  # the reading less the laboratory's value; for a class, 1 if it was wrong
    expected: float | None  # the standard deviation that the reading's interval claims; None for a class
    foreign: bool  # the model was not made on this instrument


class Errors(NamedTuple):
    fruit: int
    bias: float  # for classes, the share that was wrong
    scatter: float  # about the bias
    expected: float | None

    @classmethod
    def of(cls, misses: Sequence[Miss]) -> "Errors":
        count = len(misses)
        bias = sum(miss.error for miss in misses) / count
        scatter = math.sqrt(sum((miss.error - bias) ** 2 for miss in misses) / max(count - 1, 1))
        claimed = [miss.expected for miss in misses if miss.expected is not None]
        return cls(count, bias, scatter, sum(claimed) / len(claimed) if claimed else None)

    @property
    def rmse(self) -> float:
        return math.sqrt(self.bias**2 + self.scatter**2 * (self.fruit - 1) / self.fruit)


class Record(NamedTuple):
    """Of one bundle on one device."""

    target: str
    unit: str
    bundle: str
    device: str
    screen: bool
    weeks: dict[date, list[Miss]]  # by Monday, in order


def records(analyses: Iterable[Analysis], residues: Iterable[Analysis]) -> list[Record]:
    """A screen is judged on the fruit that it let pass: the suspected ones cannot show what it misses."""
    errors = [(each, error) for each in analyses if each.is_paired and (error := _error(each)) is not None]
    passed = sorted((e for e in residues if e.label == NOT_DETECTED), key=lambda e: is_found(e.lab_value))
    worst = {(each.fruit_id, each.bundle): each for each in passed}
    errors += [(each, float(is_found(each.lab_value))) for each in worst.values()]
    screens = {each.bundle for each in passed}
    found: dict[tuple[str, str, str, str], dict[date, list[Miss]]] = defaultdict(lambda: defaultdict(list))
    for each, error in sorted(errors, key=lambda pair: pair[0].time):
        day = local_time(each.time).date()
        expected = None if each.low is None or each.high is None else (each.high - each.low) / _INTERVAL
        miss = Miss(error, expected, each.code == "other_instrument")
        found[each.target, each.unit, each.bundle, each.device][day - timedelta(day.weekday())].append(miss)
    return [Record(*whose, whose[2] in screens, weeks) for whose, weeks in sorted(found.items())]


def _error(each: Analysis) -> float | None:
    if each.value is not None:
        return None if (true := _number(each.lab_value)) is None else each.value - true
    if each.label in (None, SUSPECTED, NOT_DETECTED):
        return None
    return float(class_key(each.label or "") != class_key(each.lab_value))


def error_rows(found: Iterable[tuple[Record, str]]) -> Iterator[Sequence[object]]:
    """Each record comes with its next step."""
    parts = "fruit", "bias", "rmse", "expected", "share_wrong"
    yield "target", "bundle", "device", "week", *parts, "next_step"
    for record, step in found:
        for week, misses in record.weeks.items():
            e = Errors.of(misses)
            figures = (None, None, None, e.bias) if e.expected is None else (e.bias, e.rmse, e.expected, None)
            yield record.target, record.bundle, record.device, week, e.fruit, *map(rounded, figures), step
