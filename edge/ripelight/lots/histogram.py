"""A lot's values in a few ranges with round ends."""

import math
from collections import Counter
from collections.abc import Sequence

import msgspec

from ripelight.lots.sample import Point

_MOST_BARS = 14


class Bar(msgspec.Struct, frozen=True):
    low: float  # included
    high: float
    fruit: int  # with those doubted
    doubted: int


def histogram(points: Sequence[Point]) -> list[Bar]:
    if not (points := [point for point in points if point.narrow]):
        return []
    values = [float(point.value) for point in points]
    least = max(max(values) - min(values), abs(values[0]) / 20, 1e-9) / (_MOST_BARS - 1)
    digits = -math.floor(math.log10(least))
    step = next(size * 10.0**-digits for size in (1, 2, 5, 10) if size * 10.0**-digits >= least)
    fruit: Counter[int] = Counter()
    doubted: Counter[int] = Counter()
    for point, value in zip(points, values, strict=True):
        fruit[at := math.floor(value / step + 1e-9)] += round(point.weight)
        doubted[at] += round(point.weight) * point.doubted
    return [
        Bar(round(at * step, digits), round((at + 1) * step, digits), fruit[at], doubted[at])
        for at in range(min(fruit), max(fruit) + 1)
    ]
