"""What readings of a number say of the lot's true values. docs/lots.md outlines the method."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ripelight.lots.bias import Bias
from ripelight.lots.calibration import Calibration
from ripelight.lots.confidence import ONE_LOOK, OneLook, normal_below, solve
from ripelight.lots.estimate import NO_FURTHER, Estimate, Further, passing_all
from ripelight.lots.lot import Limits
from ripelight.lots.sample import Pair, Point, Sample
from ripelight.lots.spread import Spread
from ripelight.lots.strays import Strays
from ripelight.lots.tally import Source

Calibrations = Mapping[tuple[str, str], Calibration]  # by bundle and instrument

_DOUBT_REACH = 1.5  # how wrong doubted readings may be together, in their distance from the others
_TAIL_REACH = 0.6  # how much further out doubted fruit at one end may lie, as a part of their distance
_MOST_AT_AN_END = 0.15  # the share of doubted fruit there whose readings still count
_MISFIT = 2.5  # standard errors between a count and the normal curve, past which only the count is used
_GAP_BY_CHANCE = 0.75  # standard errors between doubted fruit and the others that mean nothing
_MOST_BLIND = 0.1  # the share of fruit that blind models may read, as before one was replaced
_FAR = 8.0  # standard deviations


def _mean(points: Sequence[Point]) -> float:
    return math.fsum([p.weight * float(p.value) for p in points]) / sum([p.weight for p in points])


def _variance(points: Sequence[Point]) -> float:
    mean = _mean(points)
    squares = math.fsum([p.weight * ((float(p.value) - mean) ** 2 + p.scatter) for p in points])
    return max(squares, 0) / sum([p.weight for p in points])


class Numbers:
    def __init__(self, sample: Sample, calibrations: Calibrations) -> None:
        self.sample = sample
        by_source: dict[Source | None, list[Point]] = defaultdict(list)
        for point in sample.points:
            by_source[point.source].append(point)
        self.points = by_source.pop(None, [])  # on the laboratory's scale
        weight = sum(point.weight for point in sample.points)
        self._pairs: list[Pair] = []  # with their readings on that scale
        self.biases: list[tuple[float, Bias]] = []  # each with its share of the fruit
        for source, points in by_source.items():
            assert source
            pairs = [pair for pair in sample.pairs if pair.source == source]
            trusted = [pair for pair in pairs if not pair.doubted]
            calibration = calibrations.get((source.bundle, source.instrument))
            bias = Bias(calibration, trusted, _mean(points), _variance(points))
            self.biases.append((sum(point.weight for point in points) / weight, bias))
            self._pairs += [pair._replace(reading=bias.true(pair.reading)) for pair in pairs]
            self.points += [
                Point(bias.true(float(value)), n, source, doubted, (), scatter / bias.line.slope**2, narrow)
                for value, n, _, doubted, _, scatter, narrow in points
            ]
        self.centre = _mean(self.points)
        self._seen = _variance(self.points) * sample.size / max(sample.size - 1, 0.5)  # with the noise
        self._spread = Spread(self._seen, self.biases, [pair for pair in self._pairs if not pair.doubted])
        self._narrow = [point for point in self.points if point.narrow]
        ends = (1, -1) if self._narrow else ()
        self._strays = {side: Strays(self._narrow, self._pairs, self._spread.noise, side) for side in ends}
        self._counted: dict[tuple[float, int, float], float | None] = {}

        # Doubted fruit are often the extreme ones, so they stay in, and widen the limits.
        doubted, sure = ([p for p in self.points if p.doubted == kind] for kind in (True, False))
        self._gap = _mean(doubted) - _mean(sure) if doubted and sure else 0.0
        self._gap_error = math.sqrt(self._seen / (sum(point.weight for point in doubted) or 1))
        self.doubt_reach = math.hypot(
            _DOUBT_REACH * sample.doubted * math.sqrt(self._seen + self._gap**2),
            sample.refused * math.sqrt(self._seen),  # their mean may lie a standard deviation away
        )

    @property
    def blind(self) -> bool:
        """Whether nothing can be decided without more laboratory values."""
        return sum(share for share, bias in self.biases if bias.blind) > _MOST_BLIND

    def tail_reach(self, side: int) -> float:
        """Doubted fruit at the end of the lot where a limit lies decide its share, however few they are."""
        return _TAIL_REACH * max(-side * self._gap - _GAP_BY_CHANCE * self._gap_error, 0)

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
        shifts = {} if further.lab_values else {side: s.hidden_shift for side, s in self._strays.items()}
        below, above = (reach + shifts.get(side, 0.0) for side in (1, -1))
        return Estimate(self.centre, self.centre - below, self.centre + above)

    def spread(self) -> Estimate | None:
        if self.sample.size < 1.5:
            return None
        hidden = sum(strays.hidden_variance for strays in self._strays.values())
        limits = () if self.sample.withheld else self._spread.limits(ONE_LOOK, self.sample.size, hidden)
        return Estimate(math.sqrt(self._spread.variance), *limits)

    def within(self, limits: Limits, looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER) -> Estimate:
        """The share of the lot whose true value is within the limits."""
        ends = [(limit, side) for limit, side in ((limits.low, 1), (limits.high, -1)) if limit is not None]
        if limits.classes:  # a number is in no class
            return Estimate(0.0, 0.0, 0.0)
        return passing_all([self._passing(limit, side, looks, further) for limit, side in ends], 0.0)

    def _count(self, limit: float, side: int, shift: float = 0.0) -> float | None:
        """The share on one side of a limit, with the readings drawn in to the true values' spread."""
        if (key := (limit, side, shift)) not in self._counted:
            stretch = math.sqrt(self._seen / self._spread.variance) if self._spread.variance else 1.0
            at = limit + side * shift + (limit + side * shift - self.centre) * (stretch - 1)
            at -= side * 1e-9 * abs(at)  # a limit includes its end, whatever the rounding of a sum
            passing = sum(p.weight for p in self._narrow if side * (float(p.value) - at) >= 0)
            self._counted[key] = passing / sum(p.weight for p in self._narrow) if self._narrow else None
        return self._counted[key]

    def _passing(self, limit: float, side: int, looks: OneLook, further: Further) -> Estimate:
        """Limits come from the normal curve, which needs far fewer fruit, unless the count belies it."""
        room, spread = side * (self.centre - limit), math.sqrt(self._spread.variance)
        curve = normal_below(room / spread) if spread else float(room >= 0)
        value = curve if (counted := self._count(limit, side)) is None else counted
        if self.sample.withheld:
            return Estimate(value)
        hidden = 0.0 if further.lab_values else self.tail_reach(side)
        count = self.sample.size + further.fruit
        if not spread or abs(value - curve) > _MISFIT * math.sqrt(curve * (1 - curve) / self.sample.size):
            lasting = self.lasting_reach(looks, further)
            worst, best = (self._count(limit, side, by) for by in (math.hypot(lasting, hidden), -lasting))
            low = looks.share(worst or 0.0, count)[0]
            high = looks.share(1.0 if best is None else best, count)[1]
        else:
            reach, spreads = self._reach(looks, further), self._spread.limits(looks, count)
            low = normal_below(_surely_clear(room, spread, math.hypot(reach, hidden), *spreads))
            high = 1 - normal_below(_surely_clear(-room, spread, reach, *spreads))
        if hidden and self.sample.doubted > _MOST_AT_AN_END and not any(pair.doubted for pair in self._pairs):
            low = min(low, 1 - self.sample.doubted)  # so many may be of a kind that the model cannot read
        if strays := self._strays.get(side):
            shift = self.bias_reach(looks, further.lab_values)
            low = min(low, strays.least_passing(limit, value, shift, count, looks, further))
        return Estimate(value, min(low, value), max(high, value))


def _surely_clear(room: float, spread: float, reach: float, least: float, most: float) -> float:
    """The fewest standard deviations that can lie between the mean and a limit (Donner and Zou's method)."""

    def needed(z: float) -> float:
        return z * spread + math.hypot(reach, z * ((most if z > 0 else least) - spread))

    return solve(needed, room, -_FAR, _FAR, 20)
