"""What readings of a class say of the lot. They are counted as read, or as the laboratory found them."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import compress

from ripelight.lots.calibration import Calibration
from ripelight.lots.confidence import ONE_LOOK, OneLook
from ripelight.lots.estimate import NO_FURTHER, Estimate, Further, around
from ripelight.lots.lot import Limits
from ripelight.lots.sample import Point, Sample
from ripelight.model.reading import SUSPECTED


def _may_be(point: Point) -> set[str] | None:
    """None if it could be anything. Doubt never hides a suspect."""
    if not point.doubted or point.value == SUSPECTED:
        return {str(point.value)}
    return set(point.plausible) or None


class Classes:
    def __init__(self, sample: Sample, models: Sequence[Calibration] = ()) -> None:
        self.sample, self._models = sample, models
        self._fruit = [(_may_be(point), point.weight) for point in sample.points]

    @property
    def names(self) -> list[str]:
        met = {min(names) for names, _ in self._fruit if names and len(names) == 1}
        in_order = [*(name for model in self._models for name in model.classes), *sorted(met)]
        return [name for name in dict.fromkeys(in_order) if name in met]

    def _unconfused(self, names: Collection[str], share: float) -> Iterator[float]:
        """The true shares that would be read as this one, if each model erred as in its validation."""
        yield share
        for model in self._models:
            inside = [name in names for name in model.classes]
            read, all_read = [0, 0], [0, 0]  # of the fruit that were outside these classes, and inside
            for truly, row in zip(inside, model.confusion, strict=False):
                read[truly] += sum(compress(row, inside))
                all_read[truly] += sum(row)
            if all(all_read) and (skill := read[1] / all_read[1] - read[0] / all_read[0]) > 0:
                yield min(max((share - read[0] / all_read[0]) / skill, 0), 1)

    def share(
        self, names: Collection[str], looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER
    ) -> Estimate:
        """Of the fruit that are surely in these classes. Its high limit takes in those that may be."""
        sample, total = self.sample, sum(weight for _, weight in self._fruit)
        sure = sum(weight for own, weight in self._fruit if own and own <= set(names)) / total
        maybe = sum(weight for own, weight in self._fruit if not own or own & set(names)) / total
        if sample.withheld:
            return Estimate(sure)
        if further.lab_values:
            sure = maybe = sure / (1 - maybe + sure)
        count = sample.size + further.fruit
        low, high = looks.share(sure, count)[0], looks.share(maybe, count)[1]
        low, high = min(self._unconfused(names, low)), max(self._unconfused(names, high))
        refused = [
            0 if further.lab_values else sample.refused * math.sqrt(end * (1 - end)) for end in (low, high)
        ]
        return around(sure, [(sure - low, high - sure), (refused[0], refused[1])])

    def within(self, limits: Limits, looks: OneLook = ONE_LOOK, further: Further = NO_FURTHER) -> Estimate:
        return self.share(limits.classes, looks, further)
