"""How far one model read high on the day of a lot: what its bundle expects, and what the laboratory found."""

import math
import statistics
from collections.abc import Sequence

from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.confidence import MANY, OneLook
from ripelight.lots.sample import Pair

# Validation measured the noise over whole days. Much of it lies between kinds of fruit, and a lot has one.
MOST_NOISE = 0.4  # of the variance of a lot's readings
FEWEST_PAIRS = 3  # to tell a variance
_NOISE_FREEDOM = 8  # how many of the day's own fruit the bundle's noise is worth
_RANGE_IN_SPREADS = 5  # a calibration's range is about this many standard deviations of its fruit


class Bias:
    """Everything is on the laboratory's scale, with the model's shrinkage undone."""

    def __init__(
        self, calibration: Calibration | None, pairs: Sequence[Pair], mean: float, variance: float
    ) -> None:
        """`mean` and `variance` are those of the lot's readings."""
        known = calibration and calibration.line
        self.line = line = known or Line(noise=0, fruit=MANY)
        self.noise = line.noise / line.slope**2
        self.offset = 0.0

        # The line itself was fitted to a limited number of fruit.
        low, high = (calibration and calibration.trusted) or (-math.inf, math.inf)
        spread = (high - low) / _RANGE_IN_SPREADS or math.inf
        self.slope_error = math.sqrt(self.noise / line.fruit) / spread  # relative
        away = self.true(mean) - (low + high) / 2 if spread < math.inf else 0.0
        self._shared = self.noise / line.fruit + (away * self.slope_error) ** 2
        if line.days > 1:  # and to few days, whose biases pass for shrinkage
            self._shared += (self.true(mean) - mean) ** 2 / (line.days - 1)
        # Noise that this lot's readings are too alike to hold is an error of them all.
        self._shared += max(line.noise - MOST_NOISE * variance, 0) / line.slope**2
        if line.blind and spread < math.inf:  # the lot may lie anywhere in its range
            self._shared += spread**2
        self._expected = None if line.bias is None else line.bias / line.slope**2 + self._shared

        errors = [self.true(pair.reading) - pair.true for pair in pairs]
        self._pairs = len(errors) if known or len(errors) >= FEWEST_PAIRS else 0
        self._scatter, self._freedom = self.noise, _NOISE_FREEDOM if known else 0
        if self._pairs:
            found = statistics.fmean(errors)
            squares = self._freedom * self.noise + sum((error - found) ** 2 for error in errors)
            self._freedom += self._pairs - 1
            self._scatter = squares / self._freedom
            if self._expected is not None:  # a day far from what the bundle expects is taken at its word
                self._expected = max(self._expected, found**2 / 4)
            self.offset = found * self._trust(self._pairs)

    @property
    def known(self) -> bool:
        return self._expected is not None or self.measured

    @property
    def measured(self) -> bool:
        return self._pairs > 0

    @property
    def blind(self) -> bool:
        return self.line.blind and self._pairs < FEWEST_PAIRS

    def true(self, reading: float) -> float:
        return (reading - self.line.intercept) / self.line.slope - self.offset

    def _trust(self, pairs: int) -> float:
        """The weight of the laboratory's mean difference against no difference."""
        if self._expected is None or not self._scatter:
            return 1.0
        return self._expected / (self._expected + self._scatter / pairs)

    def reach(self, looks: OneLook, more_pairs: int = 0) -> float:
        """How wrong the corrected readings may all be together."""
        days = max(self.line.days - 1, 1)
        if not self.known:
            return looks.lasting() * math.sqrt(self._shared)
        if not (pairs := self._pairs + more_pairs):
            return looks.lasting(days) * math.sqrt(self._expected or 0)
        trust = self._trust(pairs)
        freedom = 1 / ((1 - trust) ** 2 / days + trust**2 / (self._freedom + more_pairs))  # Satterthwaite's
        return looks.lasting(max(round(freedom), 1)) * math.sqrt(trust * self._scatter / pairs)
