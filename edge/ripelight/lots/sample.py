"""One target's readings as a sample of the lot, with laboratory values in place of those in doubt."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ripelight.lots.lot import Limits
from ripelight.lots.tally import LARGEST, Analysed, Bin, Source, Sums, Tally, bin_of

# With larger shares doubted or refused, the other fruit say too little of the lot.
_MOST_FOR_LIMITS, _MOST_FOR_VERDICT = 0.5, 0.25
STAND_INS = 5  # so many laboratory values of such fruit stand for all of them


class Point(NamedTuple):
    """Fruit that are alike."""

    value: float | str
    weight: float  # how many fruit they stand for
    source: Source | None = None  # None for the laboratory
    doubted: bool = False
    plausible: tuple[str, ...] = ()
    scatter: float = 0.0  # the variance among them
    narrow: bool = True  # or else only their sums are left


class Pair(NamedTuple):
    """A number as it was read, and as the laboratory found it."""

    source: Source
    reading: float
    true: float
    doubted: bool

    @property
    def error(self) -> float:
        return self.reading - self.true


class Call(NamedTuple):
    """A class as it was read, and as the laboratory found it."""

    called: str
    true: str
    doubted: bool


class Sample(NamedTuple):
    points: list[Point]
    pairs: list[Pair]
    calls: list[Call]
    size: float  # the number of fruit that it is worth
    doubted: float  # shares of all fruit, less those that the laboratory has settled
    refused: float
    unsure: int  # how many those are
    lab_values: int
    stand_ins: int  # laboratory values that stand for other doubted or refused fruit too
    stood_for: float  # the share of the lot that they stand for
    # Where only more stand-ins would add to `size`, how many of them add one; or else 0.
    stand_ins_a_fruit: float

    @property
    def withheld(self) -> bool:
        """Whether it can have no limits."""
        return self.doubted + self.refused > _MOST_FOR_LIMITS or self.size < 1.5

    @property
    def too_unsure(self) -> bool:
        """Whether it can have no verdict."""
        return self.doubted + self.refused > _MOST_FOR_VERDICT


def _true_value(text: str, classes: Sequence[str] | None) -> float | str | None:
    if classes is not None:
        return next((name for name in classes if name.casefold() == text.casefold()), None)
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if abs(number) < LARGEST else None


def sample_of(
    readings: Mapping[Source, Mapping[Bin, Sums]],
    analysed: Sequence[Analysed],
    limits: Limits,
    classes: Sequence[str] | None,
) -> Sample:
    """`classes` is None for a number."""
    left = Tally(readings={source: dict(bins) for source, bins in readings.items()})
    pairs: list[Pair] = []
    calls: list[Call] = []
    exact: list[float | str] = []
    stand_ins: list[float | str] = []
    for answer, text in analysed:
        place = bin_of(answer, limits)
        if place not in left.readings.get(answer.source, {}) or (true := _true_value(text, classes)) is None:
            continue
        number = answer.value if isinstance(answer.value, float) else 0.0
        if isinstance(true, str) and isinstance(answer.value, str):
            calls.append(Call(answer.value, true, answer.status == "uncertain"))
        elif isinstance(true, float) and answer.status != "refused":
            pairs.append(Pair(answer.source, number, true, answer.status == "uncertain"))
        if answer.status != "ok" or isinstance(true, str):  # other pairs correct the readings instead
            left.add_sums(answer.source, place, (-1, -number, -number * number))
            (exact if answer.status == "ok" else stand_ins).append(true)

    counts = dict.fromkeys(("ok", "uncertain", "refused"), 0)
    points = [Point(value, 1) for value in exact]
    for source, bins in left.readings.items():
        for (status, at, plausible, _), (n, total, squares) in bins.items():
            counts[status] += n
            if status == "ok" or (status == "uncertain" and len(stand_ins) < STAND_INS):
                value, scatter = at if isinstance(at, str) else total / n, squares / n - (total / n) ** 2
                points.append(Point(value, n, source, status != "ok", plausible, scatter, at is not None))
    singly, each = sum(point.weight for point in points), 1.0
    if len(stand_ins) >= STAND_INS:
        each += (counts["uncertain"] + counts["refused"]) / len(stand_ins)
        counts["uncertain"] = counts["refused"] = 0
    points += [Point(value, each) for value in stand_ins]
    weight = singly + len(stand_ins) * each
    squares = len(stand_ins) * each**2
    size = weight and weight**2 / (singly + squares)  # Kish's effective size
    everything = weight + counts["refused"] or 1
    return Sample(
        points=points,
        pairs=pairs,
        calls=calls,
        size=size,
        doubted=counts["uncertain"] / everything,
        refused=counts["refused"] / everything,
        unsure=counts["uncertain"] + counts["refused"],
        lab_values=sum(not pair.doubted for pair in pairs) + len(exact) + len(stand_ins),
        stand_ins=len(stand_ins) if each > 1 else 0,
        stood_for=len(stand_ins) * each / weight if each > 1 else 0.0,
        stand_ins_a_fruit=len(stand_ins) / size if each > 1 and squares > singly else 0.0,
    )
