"""The days, batches or orchards that validation leaves out whole, since a model is always used on others."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.columns import DAY, fold, origin_cells, origin_kind, origins
from ripelight_tools.data.fruit import codes_of
from ripelight_tools.data.groups import MIN_FRUIT, join_groups, twins
from ripelight_tools.data.samples import Samples

NONE = "none"  # as `--group`, it declines them
FEWEST = 3  # with two, a model of one day sets a useless width
FEWEST_TO_TUNE = 4  # with fewer, a choice by whole days is mostly luck
# Best first. Fruit of another tree or cultivar may well have been scanned on the same day.
KINDS = (
    DAY,
    "session",
    "harvest",
    "batch",
    "lot",
    "week",
    "month",
    "season",
    "year",
    "orchard",
    "farm",
    "grower",
    "block",
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WRITTEN_DAY = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(\d{{1,2}}[ -]?{_MONTH}(?:[ -]?\d{{2,4}}(?![\d:]))?|{_MONTH} \d{{1,2}},? \d{{4}}|"
    r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}/\d{1,2}/\d\d|\d{1,2}月\d{1,2}日)"
    r"(?:[ t_,].*)?"
)
_PACKED = r"(20\d\d[01]\d[0-3]\d)(?:[-_ t]?(\d{4}|\d{6}))?"  # 20260601, 202606011030
_OF_SCANS = re.compile(r"scan|measur|acqui|^mess|^(date|day|datum|time|timestamp|日期|时间)$|扫描|测量|采集")
_DAY_SECONDS = 86_400


@dataclass(frozen=True)
class Days:
    """What validation leaves out whole. `Samples.day` has each row's."""

    kind: str = ""  # such as "day" or "orchard"; "" if the error on a new day stays unknown
    column: str = ""
    why: str = "the data does not say when the fruit were scanned"  # that it stays unknown
    runs: bool = False  # neighbouring rows are alike, so runs of them stand in for days


def _seconds(cell: str) -> float:
    """Since 1970, of a moment as a machine writes it. Raises ValueError for anything else."""
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", cell):
        return float(cell[:10])
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", cell):  # a spreadsheet's days
        return float(cell) * _DAY_SECONDS
    packed = re.fullmatch(_PACKED, cell)
    moment = datetime.fromisoformat("T".join(filter(None, packed.groups())) if packed else cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _working_days(seconds: Floats) -> Ints:
    """A day ends in the longest pause of the clock, since midnight in UTC is mid-morning in some orchards."""
    hours = np.unique(seconds % _DAY_SECONDS)
    start = hours[np.diff(hours, prepend=hours[-1] - _DAY_SECONDS).argmax()]
    return np.asarray((seconds - start + 1) // _DAY_SECONDS, np.intp)


def _as_days(name: str, cells: list[str]) -> list[str] | None:
    """The cells without their time of day, if either they or the column's name tell of dates."""
    dated = {cell for cell in set(cells) if re.search(r"\d", cell)}
    if 2 * sum(cell in dated for cell in cells) > len(cells):  # so "unknown" is no day
        cells = [cell * (cell in dated) for cell in cells]
    given, named = list(set(cells) - {""}), origin_kind(name) == DAY
    try:
        if not named and not all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in given):
            raise ValueError  # a long number may be anything
        days = _working_days(np.array([_seconds(cell) for cell in given])).astype(str).tolist()
    except ValueError:
        days = [found[1] for cell in given if (found := _WRITTEN_DAY.fullmatch(fold(cell)))]
        if len(days) < len(given):
            return origin_cells(name, cells) if named else None
        days = origin_cells(DAY, days)
    day_of = dict(zip(given, days, strict=True))
    return [day_of.get(cell, "") for cell in cells]


def _candidates(columns: dict[str, list[str]]) -> Iterator[tuple[str, str, list[str]]]:
    """The kind, name and cells of each column that could tell of days."""
    for name, cells in columns.items():
        if not any(cells):
            continue
        if (days := _as_days(name, cells)) is not None:
            if any(days):
                yield DAY, name, days
        elif (kind := origin_kind(name)) in KINDS:
            yield kind, name, origins({name: cells})[kind]


def _by_fruit(cells: list[str], fruit: Ints) -> Ints:
    """Each row's code. People write a day beside a fruit's first scan only, or beside a day's first row."""
    given = [cell for cell in cells if cell]
    if cells[0] and len(given) == len(set(given)):
        cells = _carried(cells)
    first = dict(reversed([(each, cell) for each, cell in zip(fruit.tolist(), cells, strict=True) if cell]))
    cells = [cell or first.get(each, "") for each, cell in zip(fruit.tolist(), cells, strict=True)]
    # A blank amid one day's rows is of that day. As a day of its own, it would be no new one.
    before, after = _carried(cells), _carried(cells[::-1])[::-1]
    return codes_of(
        [
            one or other if one == other or not (one and other) else "?"
            for one, other in zip(before, after, strict=True)
        ]
    )


def _carried(cells: list[str]) -> list[str]:
    """Each blank takes the last cell that was filled."""
    last = ""
    return [last := cell or last for cell in cells]


def _scanned_on_other_days(samples: Samples) -> list[Ints]:
    """The groups, if they hold the same fruit again under the same laboratory value."""
    several = [rows for rows in rows_by_code(samples.group) if np.ptp(samples.fruit[rows])]
    return [samples.group] * (
        not samples.classes
        and sum(len(rows) for rows in several if not np.ptp(samples.y[rows])) > len(samples) / 2
    )


def lone_class(samples: Samples, codes: Ints) -> str | None:
    """A class that is all in one of these groups, so that nothing is left to learn it from without it."""
    spans = Counter(label for label, _ in set(zip(samples.labels.tolist(), codes.tolist(), strict=True)))
    return next((name for at, name in enumerate(samples.classes) if spans[at] == 1), None)


def objection(samples: Samples, day: Ints, kind: str = "day", fewest: int = FEWEST) -> str:
    """Why these cannot be left out in turn, or ""."""
    sizes = np.unique(day[np.unique(samples.fruit, return_index=True)[1]], return_counts=True)[1]
    if len(sizes) < fewest:
        return f"it takes {fewest} to leave out each {kind} in turn, and the data has {len(sizes)}"
    if sizes.sum() < 1.5 * len(sizes):
        return f"hardly any {kind} has two fruit"
    if sizes.sum() - sizes.max() < max(MIN_FRUIT, sizes.sum() / 4):
        return f"most of the fruit are from one {kind}"
    if samples.classes and (name := lone_class(samples, day)):
        return f"all of class {name} is from one {kind}, so the model may know the {kind} and not the class"
    return ""


def _word(kind: str) -> str:
    return "day" if kind == DAY else kind


def named_days(samples: Samples, column: str) -> tuple[Samples, Days]:
    """The user's groups, which folds keep whole in any case, as days if they can be."""
    kind = origin_kind(column)
    if kind and kind not in KINDS:
        return samples, Days(why=f"the folds are by {column}")
    word = _word(kind or "group")
    if why := objection(samples, samples.group, word):
        return samples, Days(why=why)
    return replace(samples, day=samples.group), Days(word, column, "")


def find_days(samples: Samples, columns: dict[str, list[str]]) -> tuple[Samples, Days]:
    """The samples with their days, from whichever of these columns tells of them best."""
    found = sorted(
        _candidates(columns),
        key=lambda each: (
            KINDS.index(each[0]),
            not _OF_SCANS.search(fold(each[1])),
            not origin_kind(each[1]),
        ),
    )
    pairs, again = (twins(samples.x), _scanned_on_other_days(samples)) if found else ([], [])
    usable, objections = [], []
    few_days = False  # by a column that says when the fruit were scanned
    for kind, column, cells in found:
        # Other dates, such as the laboratory's, then make no new day. Those of harvests are still harvests.
        if kind == DAY and few_days and (kind := origin_kind(column) or DAY) not in KINDS[1:]:
            continue
        own = _by_fruit(cells, samples.fruit)
        few_days |= bool(_OF_SCANS.search(fold(column))) and kind == DAY and len(np.unique(own)) < FEWEST
        day = join_groups([own, samples.fruit, *again], pairs)
        if not (why := objection(samples, day, _word(kind))):
            usable.append((day, Days(_word(kind), column, "")))
        elif objection(samples, own, _word(kind)):
            objections.append(why)
        else:
            objections.append(f"the same fruit are in more than one {_word(kind)}")
    if not usable:
        return samples, Days(why=[*objections, Days.why][0], runs=_neighbours_alike(samples))
    day, days = usable[0]
    for wider, theirs in usable[1:]:  # the days of one season are more alike than two seasons
        whole = len(set(zip(day.tolist(), wider.tolist(), strict=True))) == len(np.unique(day))
        if whole and FEWEST_TO_TUNE <= len(np.unique(wider)) < len(np.unique(day)):
            day, days = wider, theirs
    return replace(samples, day=day), days


def _neighbours_alike(samples: Samples) -> bool:
    """Whether successive fruit resemble each other, in value or in shape, as those of one batch do."""
    groups = replace(samples, fruit=samples.group)
    y, x = groups.fruit_mean(samples.y), groups.fruit_mean(samples.spectra)
    x = x[:, :: -(-x.shape[1] // 256)]
    x = (x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + 1e-150)
    if samples.classes:
        series = [np.vstack([x[rows] - x[rows].mean(axis=0) for rows in rows_by_code(y.astype(np.intp))])]
    else:
        rises = np.sign(np.diff(y))
        if abs(rises.sum()) > 0.8 * np.abs(rises).sum():  # sorted by value, and so not in order of time
            return False
        series = [y - y.mean(), x - x.mean(axis=0)]
    least = max(0.5, 3.5 / len(y) ** 0.5)
    return any(np.vdot(each[1:], each[:-1]) > least * np.vdot(each, each) for each in series)
