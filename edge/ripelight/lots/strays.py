"""Fruit far from the bulk of their lot. The normal curve omits them, and a model reads them too mildly."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from statistics import pvariance
from typing import NamedTuple

from ripelight.lots.confidence import OneLook
from ripelight.lots.estimate import Further
from ripelight.lots.sample import Pair, Point

_APART = 2.8  # standard deviations from the bulk, past which a fruit is a stray
_GROSS, _LARGE = 3.0, 2.0  # errors, in standard deviations of the noise
_DOUBTED_REACH = 2.0  # how much further out a doubted stray may lie, in its distance from the bulk
_MEDIAN_DEVIATIONS = 1.4826  # in a standard deviation


def _median(weighted: Sequence[tuple[float, float]]) -> float:
    values, weights = zip(*sorted(weighted), strict=True)
    totals = list(accumulate(weights))
    return float(values[bisect_left(totals, totals[-1] / 2)])


class _Stray(NamedTuple):
    read: float
    furthest: float  # that its true value may lie
    share: float  # of the lot


class Strays:
    """At one end of a lot: `side` is 1 for the low end and -1 for the high one. `noise` is a variance."""

    def __init__(self, points: Sequence[Point], pairs: Sequence[Pair], noise: float, side: int) -> None:
        if not noise:  # an old bundle does not record it
            noise = pvariance([pair.error for pair in pairs if not pair.doubted] or [0.0])
        self._side, self._large, gross = side, _LARGE * noise**0.5, _GROSS * noise**0.5
        self._middle = middle = _median([(float(point.value), point.weight) for point in points])
        # Many doubted fruit at this end would widen the bulk until it hid them.
        bulk = [p for p in points if not p.doubted or side * (float(p.value) - middle) >= 0]
        edge = _APART * _MEDIAN_DEVIATIONS * _median([(abs(float(p.value) - middle), p.weight) for p in bulk])
        found = [side * pair.error for pair in pairs if side * (middle - pair.reading) > edge]
        self._plain = [pair for pair in pairs if side * (middle - pair.reading) <= edge and not pair.doubted]
        worst_doubted = max((side * pair.error for pair in pairs if pair.doubted), default=0.0)

        self._strays: list[_Stray] = []
        weight = sum(point.weight for point in points)
        for point in points:
            # One gross error in a doubted fruit speaks for all the others.
            errors = [worst_doubted] if point.doubted and worst_doubted > gross else []
            if (distance := side * (middle - (value := float(point.value)))) > edge:
                unknown = max(gross, _DOUBTED_REACH * distance * point.doubted) / (1 + len(found))
                errors.append(max(found, default=0.0) + unknown if point.source else 0.0)
            if errors:
                self._strays.append(_Stray(value, value - side * max(errors), point.weight / weight))

    @property
    def hidden_shift(self) -> float:
        """The most that they may draw the lot's mean towards their end."""
        return sum(share * max(self._side * (read - furthest), 0) for read, furthest, share in self._strays)

    @property
    def hidden_variance(self) -> float:
        """The most that they may add to the lot's variance."""
        return sum(
            share * max((furthest - self._middle) ** 2 - (read - self._middle) ** 2, 0)
            for read, furthest, share in self._strays
        )

    def least_passing(
        self, limit: float, passing: float, shift: float, count: float, looks: OneLook, further: Further
    ) -> float:
        """The low limit of the share that passes: by counting, if a stray read as passing may fail; else 1.

        `passing` is that share as read, and `shift` is how wrong all readings may be together.
        """

        def room(value: float) -> float:
            return self._side * (value - limit)

        least = 1.0
        hidden = sum(s.share for s in self._strays if room(s.read) >= 0 and room(s.furthest) < shift)
        if hidden and not further.lab_values:
            least = looks.share(max(passing - hidden, 0), count)[0]
        if failed := [pair for pair in self._plain if room(pair.true) < 0]:
            analysed = len(self._plain) + further.lab_values
            least = min(least, 1 - len(failed) / analysed)
            # Failing fruit whose readings gave no sign of it can be counted by the laboratory alone.
            if missed := sum(room(p.reading) >= 0 and self._side * p.error > self._large for p in failed):
                least = min(least, looks.share(1 - missed / analysed, analysed)[0])
        return least
