"""What readings of a number say of the lot's true values. docs/lots.md outlines the method."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ripelight.lots.bias import Bias
from ripelight.lots.calibration import Calibration
from ripelight.lots.confidence import ONE_LOOK, OneLook, normal_below, solve
from ripelight.lots.estimate import NO_FURTHER, Estimate, Further, passing_all
from ripelight.lots.lot import Limits
from ripelight.lots.sample import Point, Sample
from ripelight.lots.tally import Source

Calibrations = Mapping[tuple[str, str], Calibration]  # by bundle and instrument

_LEAST_TRUE = (
    0.25  # of the readings' variance: the noise was measured on other fruit, and may be smaller here
)
_NOISE_VARIES = 0.5  # between lots, as a part of itself: in a lot of one kind of fruit it is often far less
_FEWEST_PAIRS = 3  # to tell a spread
_DOUBT_REACH = 2.0  # how wrong doubted readings may be together, in their distance from the others
_REFUSED_REACH = 1.0  # how far the mean of refused fruit may lie from the others', in standard deviations
_TAIL_REACH = 0.6  # how much further out doubted fruit at one end may lie, as a part of their distance
_MOST_AT_AN_END = 0.15  # the share of doubted fruit there whose readings still count
_MISFIT = 2.5  # standard errors between a count and the normal curve, past which only the count is used
_FAR = 8.0  # standard deviations


def _mean(points: Sequence[Point]) -> float:
    return math.fsum([p.weight * float(p.value) for p in points]) / sum([p.weight for p in points])


class Numbers:
    def __init__(self, sample: Sample, calibrations: Calibrations) -> None:
        self.sample = sample
        by_source: dict[Source | None, list[Point]] = defaultdict(list)
        for point in sample.points:
            by_source[point.source].append(point)
        self.points = by_source.pop(None, [])  # on the laboratory's scale
        weight = sum(point.weight for point in sample.points)
        analysed: list[tuple[float, float]] = []  # readings on that scale, with their laboratory values
        self._doubted_errors: list[float] = []
        self.biases: list[tuple[float, Bias]] = []  # each with its share of the fruit
        for source, points in by_source.items():
            assert source
            pairs = [pair for pair in sample.pairs if pair.source == source]
            bias = Bias(calibrations.get((source.bundle, source.instrument)), pairs, _mean(points))
            self.biases.append((sum(point.weight for point in points) / weight, bias))
            analysed += [(bias.true(pair.reading), pair.true) for pair in pairs]
            self._doubted_errors += [
                bias.true(pair.reading) - pair.true for pair in sample.doubted_pairs if pair.source == source
            ]
            self.points += [
                Point(bias.true(float(value)), n, source, doubted, (), scatter / bias.slope**2, narrow)
                for value, n, _, doubted, _, scatter, narrow in points
            ]
        self.centre = _mean(self.points)
        squares = math.fsum(p.weight * ((float(p.value) - self.centre) ** 2 + p.scatter) for p in self.points)
        self._seen = (
            max(squares, 0) / weight * sample.size / max(sample.size - 1, 0.5)
        )  # their variance, with noise
        self._noise = sum(share * bias.noise for share, bias in self.biases)
        self._unseen = self._missed_variance(analysed)
        self._variance = max(self._seen - self._noise + self._unseen, _LEAST_TRUE * self._seen)
        self._counted: dict[tuple[float, int, float], float | None] = {}

        # Doubted fruit are often the extreme ones, so they stay in, and widen the limits.
        doubted, sure = ([p for p in self.points if p.doubted == kind] for kind in (True, False))
        self._gap = _mean(doubted) - _mean(sure) if doubted and sure else 0.0
        self._gap_by_chance = 0.75 * math.sqrt(self._seen / (sum(point.weight for point in doubted) or 1))
        self.doubt_reach = math.hypot(
            _DOUBT_REACH * sample.doubted * math.sqrt(self._seen + self._gap**2),
            _REFUSED_REACH * sample.refused * math.sqrt(self._seen),
        )

    def _missed_variance(self, analysed: Sequence[tuple[float, float]]) -> float:
        """How much more the laboratory's fruit differ than their readings told, less what may be chance."""
        if len(analysed) < _FEWEST_PAIRS:
            return 0.0
        read, true = (statistics.variance(each) for each in zip(*analysed, strict=True))
        if (missed := true - read + self._noise) <= 0:
            return 0.0
        noise = self._noise or statistics.variance(one - other for one, other in analysed)  # an old bundle's
        chance = noise * (4 * self._seen - 2 * min(noise, self._seen)) / (len(analysed) - 1)
        expected = max(_NOISE_VARIES * self._noise, missed / 2) ** 2
        return float(missed * expected / (expected + chance))

    def tail_reach(self, side: int) -> float:
        """Doubted fruit at the end of the lot where a limit lies decide its share, however few they are."""
        return _TAIL_REACH * max(-side * self._gap - self._gap_by_chance, 0)

    def bias_reach(self, looks: OneLook = ONE_LOOK, more_pairs: int = 0) -> float:
        return sum(share * bias.reach(looks, more_pairs) for share, bias in self.biases)

    def lasting_reach(self, looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER) -> float:
        """The part of the mean's limits that no number of fruit takes away."""
        doubt = 0.0 if further.lab_values else self.doubt_reach
        return math.hypot(self.bias_reach(looks, further.lab_values), doubt)

    @property
    def seen_spread(self) -> float:
        return math.sqrt(self._seen)

    def _reach(self, looks: OneLook, further: Further) -> float:
        count = self.sample.size + further.fruit
        return math.hypot(
            looks.mean(count) * math.sqrt(self._seen / count), self.lasting_reach(looks, further)
        )

    def mean(self, looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER) -> Estimate:
        if self.sample.withheld:
            return Estimate(self.centre)
        reach = self._reach(looks, further)
        return Estimate(self.centre, self.centre - reach, self.centre + reach)

    def spread(self) -> Estimate | None:
        if self.sample.size < 1.5:
            return None
        limits = () if self.sample.withheld else self._spread_limits(ONE_LOOK, NO_FURTHER)
        return Estimate(math.sqrt(self._variance), *limits)

    def _spread_limits(self, looks: OneLook, further: Further) -> tuple[float, float]:
        smaller, larger = looks.variance(self.sample.size + further.fruit)
        errors = (
            share
            * math.hypot(
                b.noise * math.sqrt(2 / b.fruit + _NOISE_VARIES**2), 2 * b.slope_error * self._variance
            )
            for share, b in self.biases
        )
        lasting = looks.lasting(1000) * math.hypot(sum(errors), self._unseen / 2)
        below, above = (math.hypot(self._seen * (factor - 1), lasting) for factor in (smaller, larger))
        unfloored = self._seen - self._noise + self._unseen
        return math.sqrt(max(unfloored - below, 0)), math.sqrt(self._variance + above)

    def within(self, limits: Limits, looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER) -> Estimate:
        """The share of the lot whose true value is within the limits."""
        ends = [(limit, side) for limit, side in ((limits.low, 1), (limits.high, -1)) if limit is not None]
        if limits.classes:  # a number is in no class
            return Estimate(0.0, 0.0, 0.0)
        return passing_all([self._passing(limit, side, looks, further) for limit, side in ends], 0.0)

    def _count(self, limit: float, side: int, shift: float = 0.0) -> float | None:
        """The share on one side of a limit, with the readings drawn in to the true values' spread."""
        if (key := (limit, side, shift)) not in self._counted:
            stretch = math.sqrt(self._seen / self._variance) if self._variance else 1.0
            at = limit + side * shift + (limit + side * shift - self.centre) * (stretch - 1)
            at -= side * 1e-9 * abs(at)  # a limit includes its end, whatever the rounding of a sum
            narrow = [point for point in self.points if point.narrow]
            passing = sum(p.weight for p in narrow if side * (float(p.value) - at) >= 0)
            self._counted[key] = passing / sum(point.weight for point in narrow) if narrow else None
        return self._counted[key]

    def _if_all_as_wrong(self, limit: float, side: int) -> float:
        """The share left if each doubted fruit is as wrong as the worst that the laboratory has found.

        Until it has seen one, many of them at the limit's end may be of a kind that the model cannot read.
        """
        if not self._doubted_errors and self.sample.doubted > _MOST_AT_AN_END and self.tail_reach(side):
            return 1 - self.sample.doubted
        if (worst := max((side * error for error in self._doubted_errors), default=0.0)) <= 0:
            return 1.0
        failing = sum(
            p.weight
            for p in self.points
            if (p.doubted or not p.source) and side * (float(p.value) - limit) < worst * p.doubted
        )
        return 1 - failing / sum(point.weight for point in self.points)

    def _passing(self, limit: float, side: int, looks: OneLook, further: Further) -> Estimate:
        """Limits come from the normal curve, which needs far fewer fruit, unless the count belies it."""
        room, spread, count = side * (self.centre - limit), math.sqrt(self._variance), self.sample.size
        curve = normal_below(room / spread) if spread else float(room >= 0)
        value = curve if (counted := self._count(limit, side)) is None else counted
        if self.sample.withheld:
            return Estimate(value)
        hidden = 0.0 if further.lab_values else self.tail_reach(side)
        if not spread or abs(value - curve) > _MISFIT * math.sqrt(curve * (1 - curve) / count):
            lasting, count = self.lasting_reach(looks, further), count + further.fruit
            worst, best = (
                self._count(limit, side, shift) for shift in (math.hypot(lasting, hidden), -lasting)
            )
            low, high = (
                looks.share(worst or 0.0, count)[0],
                looks.share(1.0 if best is None else best, count)[1],
            )
        else:
            reach, spreads = self._reach(looks, further), self._spread_limits(looks, further)
            low = normal_below(_surely_clear(room, spread, math.hypot(reach, hidden), *spreads))
            high = 1 - normal_below(_surely_clear(-room, spread, reach, *spreads))
        if not further.lab_values:
            low = min(low, self._if_all_as_wrong(limit, side))
        return Estimate(value, min(low, value), max(high, value))


def _surely_clear(room: float, spread: float, reach: float, least: float, most: float) -> float:
    """The fewest standard deviations that can lie between the mean and a limit (Donner and Zou's method)."""

    def needed(z: float) -> float:
        return z * spread + math.hypot(reach, z * ((most if z > 0 else least) - spread))

    return solve(needed, room, -_FAR, _FAR, 20)
