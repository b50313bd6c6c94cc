"""What readings of a class say of the lot. They are counted as read, or as the laboratory found them."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from ripelight.lots.calibration import Calibration
from ripelight.lots.confidence import ONE_LOOK, OneLook
from ripelight.lots.estimate import NO_FURTHER, Estimate, Further, around
from ripelight.lots.lot import Limits
from ripelight.lots.sample import Sample
from ripelight.model.reading import SUSPECTED


def _calling_rates(model: Calibration, names: set[str]) -> tuple[float, float] | None:
    """How often validation called a fruit one of these classes: of the fruit that were not, and that were."""
    inside = [name in names for name in model.classes]
    called, fruit = [0, 0], [0, 0]
    for truly, row in zip(inside, model.confusion, strict=False):
        called[truly] += sum(compress(row, inside))
        fruit[truly] += sum(row)
    return (called[0] / fruit[0], called[1] / fruit[1]) if all(fruit) else None


class _Kind(NamedTuple):
    """Of fruit."""

    called: str | None  # the likeliest class; None if it could be any
    may_be: set[str]
    share: float


class Classes:
    def __init__(self, sample: Sample, models: Sequence[Calibration] = ()) -> None:
        self.sample, self._models = sample, models
        total = sum(point.weight for point in sample.points)
        miscalled = any(call.doubted and call.called != call.true for call in sample.calls)
        self._kinds = []
        for point in sample.points:
            called, share = str(point.value), point.weight / total
            if not point.doubted or called == SUSPECTED:  # doubt never hides a suspect
                self._kinds.append(_Kind(called, {called}, share))
            elif point.plausible and not miscalled:
                self._kinds.append(_Kind(called, set(point.plausible), share))
            else:
                self._kinds.append(_Kind(None, set(), share))

    @property
    def names(self) -> list[str]:
        met = {kind.called for kind in self._kinds if kind.called is not None}
        in_order = [*(name for model in self._models for name in model.classes), *sorted(met)]
        return [name for name in dict.fromkeys(in_order) if name in met]

    def _unconfused(self, names: set[str], share: float) -> Iterator[float]:
        """The true shares that would be read as this one, if each model erred as in its validation."""
        yield share
        for model in self._models:
            if rates := _calling_rates(model, names):
                wrongly, rightly = rates
                if rightly > wrongly:
                    yield min(max((share - wrongly) / (rightly - wrongly), 0), 1)
                else:  # it cannot tell these classes from the others
                    yield from (0, 1)

    def share(
        self, classes: Collection[str], looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER
    ) -> Estimate:
        """Of the fruit that are in these classes."""
        sample, names = self.sample, set(classes)

        def share_of(counts: Callable[[_Kind], object]) -> float:
            return min(math.fsum(kind.share for kind in self._kinds if counts(kind)), 1)

        called = share_of(lambda kind: kind.called in names)
        if sample.withheld:
            return Estimate(called)
        sure = share_of(lambda kind: kind.may_be and kind.may_be <= names)
        maybe = share_of(lambda kind: not kind.may_be or kind.may_be & names)
        if further.lab_values:
            called = sure = maybe = sure / (1 - maybe + sure)
        count = sample.size + further.fruit
        low = min(self._unconfused(names, looks.share(sure, count)[0]))
        high = max(self._unconfused(names, looks.share(maybe, count)[1]))
        if called > sure and self._models and all(_calling_rates(model, names) for model in self._models):
            # An ambiguous fruit is called rightly at least as often as not. So each that is called outside
            # these classes stands for one more that is not, and the count is bounded on half its scale.
            outside = 1 - called + share_of(lambda kind: kind.called not in names and kind.may_be & names)
            doubled = 2 * looks.share(1 - outside / 2, count)[0] - 1
            low = max(low, min(doubled, *self._unconfused(names, looks.share(called, count)[0])))
        # Where the laboratory contradicts a reading that was not in doubt, only its own count is safe.
        if calls := [(call.called in names, call.true in names) for call in sample.calls if not call.doubted]:
            analysed = len(calls) + further.lab_values
            missed, added = (calls.count(kind) / analysed for kind in ((True, False), (False, True)))
            found = min(max(called - missed + added, 0), 1)
            low = min(low, looks.share(found, analysed)[0]) if missed else low
            high = max(high, looks.share(found, analysed)[1]) if added else high
        refused = 0 if further.lab_values else sample.refused
        below, above = (refused * math.sqrt(end * (1 - end)) for end in (low, high))
        return around(called, [(called - low, high - called), (below, above)])

    def within(self, limits: Limits, looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER) -> Estimate:
        return self.share(limits.classes, looks, further)
