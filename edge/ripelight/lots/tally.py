"""Running sums of a lot's fruit. They add and subtract, so a summary never needs the fruit themselves."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from ripelight.lots.lot import Limits, Specification

LARGEST = 1e100  # of numbers, so that sums of squares stay finite


class Source(NamedTuple):
    """What gave a reading."""

    simulated: bool  # the model was, or the instrument was emulated
    target: str
    unit: str
    model: str
    bundle: str
    instrument: str


class Answer(NamedTuple):
    source: Source
    status: str
    value: float | str | None
    width: float = 0.0  # of a number's interval
    plausible: tuple[str, ...] = ()


def answer_of(row: Sequence[Any]) -> Answer:
    """From the fields of a Source, then status, value, low, high, and the plausible classes as JSON."""
    simulated, target, unit, model, bundle, instrument, status, value, low, high, plausible = row
    if value is None or (isinstance(value, float) and not abs(value) < LARGEST):
        status, value = "refused", None
    return Answer(
        Source(bool(simulated), target, unit, model, bundle, instrument),
        status,
        value,
        0.0 if low is None or high is None else high - low,
        () if plausible == "[]" else tuple(msgspec.json.decode(plausible)),
    )


class Fruit(NamedTuple):
    answers: Sequence[Answer]
    lane: str = ""
    cause: str = ""  # why it was diverted, to be run again
    void: bool = False


def fruit_of(rows: Iterable[Sequence[Any]]) -> Iterator[Fruit]:
    """Each row holds a fruit's key, lane, cause and voiding, then an answer. A fruit's rows lie together."""
    for (_, lane, cause, void), own in groupby(rows, itemgetter(0, 1, 2, 3)):
        yield Fruit([answer_of(row[4:]) for row in own], lane, cause, bool(void))


class Analysed(NamedTuple):
    """A reading of a fruit that counts, and the laboratory's value of the same target."""

    answer: Answer
    value: str


class FruitKind(NamedTuple):
    simulated: bool
    void: bool
    cause: str
    lane: str
    within: bool | None  # all the limits; None unless each of them has a value to judge
    limits: int  # a checksum of those limits: a fruit that retention has deleted cannot be judged again


class Bin(NamedTuple):
    status: str
    at: float | str | None  # a class, or the start of a narrow range; None if refused, or of any range
    plausible: tuple[str, ...]
    within: bool  # keeps a range from straddling a limit


Sums = tuple[int, float, float]  # how many, their total, and the total of their squares


def checksum(specification: Specification) -> int:
    ranges = [
        (target, each.low, each.high, each.classes) for target, each in specification.restricted.items()
    ]
    return zlib.crc32(msgspec.json.encode(sorted(ranges)))


def bin_of(answer: Answer, limits: Limits) -> Bin:
    at = value = answer.value
    if isinstance(value, float):  # far narrower than the model's error, so nothing is lost
        step = math.ldexp(0.5, math.frexp(max(answer.width / 16, abs(value) / 2048))[1])
        at = value // step * step
    return Bin(
        answer.status, at, answer.plausible if answer.status == "uncertain" else (), limits.admit(value)
    )


class Tally(msgspec.Struct):
    fruit: dict[FruitKind, int] = {}
    readings: dict[Source, dict[Bin, Sums]] = {}  # of the fruit that count

    @property
    def counted(self) -> int:
        return sum(n for kind, n in self.fruit.items() if not (kind.void or kind.cause))

    def add(self, fruit: Iterable[Fruit], specification: Specification, times: int = 1) -> "Tally":
        """With `times` -1 and the specification that they were added under, it takes them out."""
        wanted, mark = len(specification.restricted), checksum(specification)
        limits: dict[str, Limits] = {}
        for answers, lane, cause, void in fruit:
            judged: dict[str, bool] = {}
            for answer in answers if not (void or cause) else ():
                source, value = answer.source, answer.value
                if source.target not in limits:
                    limits[source.target] = specification.of(source.target)
                place = bin_of(answer, limits[source.target])
                if source.model:
                    number = value * times if isinstance(value, float) else 0.0
                    self.add_sums(source, place, (times, number, number * number / times))
                if value is not None and limits[source.target].restrict:
                    judged[source.target] = place.within and judged.get(source.target, True)
            within = all(judged.values()) if wanted and len(judged) >= wanted else None
            simulated = any(answer.source.simulated for answer in answers)
            self.add_fruit(FruitKind(simulated, void, cause, lane, within, mark), times)
        return self

    def add_fruit(self, kind: FruitKind, count: int) -> None:
        self.fruit[kind] = self.fruit.get(kind, 0) + count
        if self.fruit[kind] <= 0:
            del self.fruit[kind]

    def add_sums(self, source: Source, place: Bin, sums: Sums) -> None:
        bins = self.readings.setdefault(source, {})
        n, total, squares = bins.get(place, (0, 0.0, 0.0))
        bins[place] = n + sums[0], total + sums[1], squares + sums[2]
        if n + sums[0] <= 0:
            del bins[place]
            if not bins:
                del self.readings[source]

    def absorb(self, other: "Tally") -> None:
        for kind, count in other.fruit.items():
            self.add_fruit(kind, count)
        for source, bins in other.readings.items():
            for place, sums in bins.items():
                self.add_sums(source, place, sums)
