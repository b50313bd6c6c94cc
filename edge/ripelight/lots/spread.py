"""How much a lot's true values differ, from how much its readings do."""

import math
import statistics
from collections.abc import Sequence

from ripelight.lots.bias import FEWEST_PAIRS, MOST_NOISE, Bias
from ripelight.lots.confidence import OneLook
from ripelight.lots.sample import Pair

_NOISE_VARIES = 0.5  # between lots, as a part of itself
_CORRELATION_VARIES = 0.35  # between lots, as a standard deviation: each is read more flatly or more steeply


def _hidden(bias: Bias) -> float:
    """How much of the true standard deviation is hidden by noise that runs against the true values.

    Noise that seems to run with them is not credited: a few days cannot prove that, and it passes bad lots.
    """
    past_chance = -bias.line.correlation - 1 / math.sqrt(bias.line.fruit)
    return max(past_chance, 0) * math.sqrt(bias.noise)


class Spread:
    """Everything is on the laboratory's scale. `seen` is the readings' variance."""

    def __init__(self, seen: float, biases: Sequence[tuple[float, Bias]], pairs: Sequence[Pair]) -> None:
        self.seen, self.noise = seen, sum(share * bias.noise for share, bias in biases)
        hidden = sum(share * _hidden(bias) for share, bias in biases)
        signal = seen - self.noise + hidden**2
        unfloored = (math.sqrt(max(signal, 0)) + hidden) ** 2 + min(signal, 0)
        self.variance = max(unfloored, hidden**2, (1 - MOST_NOISE) * seen)
        self._floored = self.variance - unfloored
        self._error = sum(share * self._model_error(bias) for share, bias in biases)  # of the variance
        if len(pairs) >= FEWEST_PAIRS:
            self._correct(pairs)

    def _model_error(self, bias: Bias) -> float:
        """A model whose bias hardly differs between lots does not tilt them differently either."""
        line = bias.line
        tilt = min(_CORRELATION_VARIES**2 * line.noise, math.inf if line.bias is None else line.bias)
        return math.hypot(
            bias.noise * math.sqrt(2 / line.fruit + _NOISE_VARIES**2),
            2 * bias.slope_error * self.variance,
            2 * math.sqrt(tilt * self.variance) / line.slope,
        )

    def _correct(self, pairs: Sequence[Pair]) -> None:
        """Weigh in how much more the laboratory's values differ than the same fruit's readings."""
        read = statistics.variance(pair.reading for pair in pairs)
        found = max(self.seen + statistics.variance(pair.true for pair in pairs) - read, 0)
        noise = max(self.noise, statistics.variance(pair.error for pair in pairs))
        chance = 2 * math.sqrt(noise * max(self.seen, found) / (len(pairs) - 1))
        # A lot far from what the bundle expects is taken at its word.
        if expected := max(self._error, abs(found - self.variance) / 2):
            trust = (expected / math.hypot(expected, chance)) ** 2
            self.variance += trust * (found - self.variance)
            self._floored *= 1 - trust
            self._error = math.sqrt(trust) * chance

    def limits(self, looks: OneLook, count: float, strays: float = 0.0) -> tuple[float, float]:
        """Of the standard deviation, from so many fruit. Strays may add `strays` to the variance."""
        sampled, lasting = max(self.seen, self.variance), looks.lasting() * self._error
        below, above = (math.hypot(sampled * (factor - 1), lasting) for factor in looks.variance(count))
        least, most = self.variance - self._floored - below, self.variance + math.hypot(above, strays)
        return math.sqrt(max(least, 0)), math.sqrt(most)
