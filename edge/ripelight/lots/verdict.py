"""Whether a lot meets its specification, or what would settle that."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from ripelight.lots.classes import Classes
from ripelight.lots.confidence import EVERY_LOOK, ONE_LOOK, OneLook
from ripelight.lots.estimate import NO_FURTHER, Estimate, Further, passing_all
from ripelight.lots.lot import Limits, Specification
from ripelight.lots.numbers import Numbers
from ripelight.lots.sample import STAND_INS

Outcome = Literal["meets", "does_not_meet", "more_fruit", "laboratory", "suspected", "not_detected"]

FEWEST = 10  # a spread from fewer fruit can be small by chance
_ENOUGH_TO_SEE = 30  # fruit, among which a tenth of another kind would show
_UNSEEN_SHIFT = 0.8  # standard deviations by which such a tenth may move the mean
_MOST_MORE = 300  # fruit that it is reasonable to ask for, of a small lot
_LAB_VALUES = (5, 10, 20, 40)


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    outcome: Outcome
    more_fruit: int = 0  # these two would settle it, if they bear out the present figures
    lab_values: int = 0
    of_doubted: bool = False  # the laboratory should get doubted or refused fruit
    close: bool = False  # it lies so near the limit that even this much may not settle it
    assumes_no_bias: bool = False  # neither a bundle nor the laboratory tells the model's bias on the day
    suspected: int = 0  # fruit, by a residue screen
    not_detected: int = 0


class Test(NamedTuple):
    """One target against its limits."""

    readings: Numbers | Classes
    limits: Limits


class Judge:
    def __init__(self, tests: Sequence[Test], specification: Specification, together: float = 0.0) -> None:
        """`together` is the share of fruit that passed all the tests, if there are several."""
        self._tests, self._together, self._wanted = tests, together, specification.share
        self._means = [
            (readings, limits)
            for readings, limits in tests
            if specification.basis == "mean" and isinstance(readings, Numbers) and not limits.classes
        ]
        self._shares = [test for test in tests if test not in self._means]
        self._count = min(test.readings.sample.size for test in tests)
        self._too_unsure = any(test.readings.sample.too_unsure for test in tests)
        self._numbers = [readings for readings, _ in tests if isinstance(readings, Numbers)]
        self._blind = any(readings.blind for readings in self._numbers)
        # The normal curve knows nothing of a few fruit of another kind, unless one has been met.
        to_see = min(math.ceil(math.log(0.05) / math.log(self._wanted)), _ENOUGH_TO_SEE)
        self._fewest_to_meet = max(FEWEST, to_see if self._shares else 0)
        # Such fruit may all be among the doubted, so the laboratory must see its part of that number.
        self._stand_ins_short = max(
            (
                math.ceil(min(to_see, r.sample.size) * r.sample.stood_for) - r.sample.stand_ins
                for r, _ in self._shares
            ),
            default=0,
        )

    def within(self) -> Estimate:
        """The share of the lot that is within all the limits."""
        return self._passing(self._tests, ONE_LOOK, NO_FURTHER)

    def _passing(self, tests: Sequence[Test], looks: OneLook, further: Further) -> Estimate:
        return passing_all([r.within(limits, looks, further) for r, limits in tests], self._together)

    def settled(self, further: Further = NO_FURTHER) -> Outcome | None:
        if (count := self._count + further.fruit) < FEWEST or self._too_unsure:
            return None
        if self._blind and not further.lab_values:
            return None
        # Each figure, with its limits and the room that it must have to spare.
        unseen = _UNSEEN_SHIFT if count < _ENOUGH_TO_SEE else 0.0
        wanted = [(r.mean(EVERY_LOOK, further), limits, unseen * r.seen_spread) for r, limits in self._means]
        if self._shares:
            wanted.append((self._passing(self._shares, EVERY_LOOK, further), Limits(low=self._wanted), 0.0))
        meets = count >= self._fewest_to_meet and self._stand_ins_short <= 0
        for found, limits, spare in wanted:
            least = -math.inf if limits.low is None else limits.low
            most = math.inf if limits.high is None else limits.high
            if found.low is None or found.high is None:
                meets = False
            elif found.high < least or found.low > most:
                return "does_not_meet"
            else:
                meets &= least <= found.low - spare and found.high + spare <= most
        return "meets" if meets else None

    def verdict(self) -> Verdict:
        known = all(
            isinstance(r, Numbers) and all(bias.known for _, bias in r.biases) for r, _ in self._tests
        )
        outcome = self.settled()
        verdict = Verdict(outcome=outcome) if outcome else self._advice()
        rate = max(test.readings.sample.stand_ins_a_fruit for test in self._tests)
        if rate and verdict.outcome == "more_fruit":
            values = min(math.ceil(rate * verdict.more_fruit), _LAB_VALUES[-1])
            verdict = Verdict(outcome="laboratory", lab_values=values, of_doubted=True, close=verdict.close)
        return msgspec.structs.replace(verdict, assumes_no_bias=not known)

    def _advice(self) -> Verdict:
        unsure = max(test.readings.sample.unsure for test in self._tests)
        if self._count < FEWEST and unsure < STAND_INS:
            return Verdict(outcome="more_fruit", more_fruit=math.ceil(self._fewest_to_meet - self._count))
        if self._too_unsure:
            return Verdict(outcome="laboratory", lab_values=min(unsure, FEWEST), of_doubted=True)
        if self._stand_ins_short > 0:
            return Verdict(outcome="laboratory", lab_values=self._stand_ins_short, of_doubted=True)
        most = max(_MOST_MORE, round(self._count))
        if self.settled(Further(most)):
            return Verdict(outcome="more_fruit", more_fruit=self._least_fruit(most))
        of_doubted = unsure > 0 and not self._blind and all(map(_doubt_outweighs_bias, self._numbers))
        requests = [(min(unsure, FEWEST), True)] * of_doubted + [(values, False) for values in _LAB_VALUES]
        for values, doubted in requests:
            if self.settled(Further(most, values)):
                more = self._least_fruit(most, values)
                return Verdict(outcome="laboratory", lab_values=values, more_fruit=more, of_doubted=doubted)
        lasting = (r.lasting_reach() > 2 * r.seen_spread / math.sqrt(r.sample.size) for r in self._numbers)
        miscalled = (call.called != call.true for r, _ in self._tests for call in r.sample.calls)
        if self._blind or any(lasting) or any(miscalled):
            values, doubted = requests[0 if of_doubted else -1]
            return Verdict(outcome="laboratory", lab_values=values, of_doubted=doubted, close=True)
        return Verdict(outcome="more_fruit", more_fruit=most, close=True)

    def _least_fruit(self, most: int, lab_values: int = 0) -> int:
        """The fewest more fruit that would settle it."""
        return bisect_left(range(most), True, key=lambda n: bool(self.settled(Further(n, lab_values))))


def _doubt_outweighs_bias(numbers: Numbers) -> bool:
    return max(numbers.doubt_reach, numbers.tail_reach(1), numbers.tail_reach(-1)) > numbers.bias_reach()
