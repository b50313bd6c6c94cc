"""A straight line through visits' means, with 90% limits that allow for the error between visits."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

from scipy.special import stdtrit

Z = NormalDist().inv_cdf(0.95)


@cache
def _student(freedom: int) -> float:
    return float(stdtrit(freedom, 0.95))


class Line(NamedTuple):
    centre: float  # the weighted mean of the days
    level: float  # there
    slope: float  # a day
    level_reach: float  # to either 90% limit
    slope_reach: float

    def at(self, day: float) -> float:
        return self.level + self.slope * (day - self.centre)

    def reach(self, day: float) -> float:
        return math.hypot(self.level_reach, self.slope_reach * (day - self.centre))

    def crossing(self, wanted: float, wanted_error: float) -> tuple[float, float, float]:
        """When it reaches `wanted`, with Fieller's limits. The slope's limits must exclude zero."""
        gap, gap_reach = wanted - self.level, math.hypot(self.level_reach, Z * wanted_error)
        sure = self.slope**2 - self.slope_reach**2
        half = math.sqrt((gap * self.slope_reach) ** 2 + sure * gap_reach**2)
        first, last = ((gap * self.slope + side * half) / sure for side in (-1, 1))
        return self.centre + gap / self.slope, self.centre + first, self.centre + last


def fit(days: Sequence[float], means: Sequence[float], known: Sequence[float]) -> Line:
    """`known` is each mean's variance from sampling. The rest of their scatter is error between visits."""
    freedom = len(days) - 2
    scatter = sum(miss**2 for miss in _rest(means, days, [1.0] * len(days))) / freedom
    between = max(scatter - sum(known) / len(known), 1e-12)
    weights = [1 / (between + variance) for variance in known]
    centre, level = _mean(days, weights), _mean(means, weights)
    leverage = _dot(offsets := [day - centre for day in days], offsets, weights)
    reach = _reach(_rest(means, days, weights), weights, known, freedom)
    slope = _dot(offsets, means, weights) / leverage
    return Line(centre, level, slope, reach / math.sqrt(sum(weights)), reach / math.sqrt(leverage))


def flattens(days: Sequence[float], means: Sequence[float], known: Sequence[float]) -> bool:
    """Whether four or more visits bend downwards, by more than their error."""
    weights = [1 / (variance + sum(known) / len(known) + 1e-12) for variance in known]
    bow, misses = _rest([day**2 for day in days], days, weights), _rest(means, days, weights)
    leverage = _dot(bow, bow, weights)
    bend = _dot(bow, misses, weights) / leverage
    rest = [miss - bend * each for miss, each in zip(misses, bow, strict=True)]
    # Twice the floor: a false alarm costs a straight block its date.
    reach = _reach(rest, weights, [4 * variance for variance in known], len(days) - 3)
    return bend < -reach / math.sqrt(leverage) - 1e-9


def _reach(misses: list[float], weights: list[float], known: Sequence[float], freedom: int) -> float:
    """Of a visit with a weight of one.

    Few visits may lie on a line by chance, so it is never less than the known error. With the usual 1.645
    of those as well as Student's t, the limits would hold 96% of the time.
    """
    seen = _student(freedom) * math.sqrt(_dot(misses, misses, weights) / freedom)
    return max(seen, math.sqrt(_dot(known, [1.0] * len(known), weights) / len(known)))


def _rest(values: Sequence[float], days: Sequence[float], weights: list[float]) -> list[float]:
    """What a line leaves unexplained."""
    centre, level = _mean(days, weights), _mean(values, weights)
    offsets = [day - centre for day in days]
    slope = _dot(offsets, values, weights) / _dot(offsets, offsets, weights)
    return [value - level - slope * offset for value, offset in zip(values, offsets, strict=True)]


def _mean(values: Sequence[float], weights: list[float]) -> float:
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)


def _dot(one: Sequence[float], other: Sequence[float], weights: list[float]) -> float:
    return sum(a * b * weight for a, b, weight in zip(one, other, weights, strict=True))
