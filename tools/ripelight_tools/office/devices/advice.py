"""What to do next about a model on a device, from its latest laboratory values."""

import math
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from scipy.special import bdtrc, chdtrc, stdtr

from ripelight_tools.office.devices.errors import Errors, Miss, Record
from ripelight_tools.training.significance import ALPHA

_FEWEST, _ENOUGH = 10, 20  # fruit: `adjust` needs the first, and `validate` the second
# Enough fruit make any fault significant, so it must also be large enough to matter.
_BIAS, _SCATTER = 0.75, 1.3  # in the errors that the model claims
_WRONG, _MISSED = 0.15, 0.01  # shares: of classes, and of the fruit that a screen lets pass


class Step(Enum):
    retrain = "Its errors are larger than a correction can mend. Train it again with these fruit."
    transfer = "It holds on other devices, or was made on another. Transfer it to this instrument."
    adjust = "It reads high or low, and is otherwise sound. Check the lamp and the white, then adjust it."
    measure = "More laboratory values are needed to tell, and ten at least."
    leave = "No error beyond its own claim shows."


class Advice(NamedTuple):
    record: Record
    latest: Errors  # that the step rests on
    step: Step


def advise(records: Sequence[Record]) -> list[Advice]:
    """The most pressing first."""
    latest = [_latest(record) for record in records]
    errors = [Errors.of(misses) for misses in latest]
    steps = [_step(own, _MISSED if r.screen else _WRONG) for r, own in zip(records, errors, strict=True)]
    by_bundle: dict[str, list[Step]] = defaultdict(list)
    for record, step in zip(records, steps, strict=True):
        by_bundle[record.bundle].append(step)
    found = []
    for record, misses, own, step in zip(records, latest, errors, steps, strict=True):
        others = by_bundle[record.bundle]
        holds_elsewhere = others.count(Step.leave) + others.count(Step.adjust) >= others.count(Step.retrain)
        foreign = 2 * sum(miss.foreign for miss in misses) > len(misses)
        if step is Step.retrain and (holds_elsewhere or foreign):
            step = Step.transfer
        found.append(Advice(record, own, step))
    return sorted(found, key=lambda each: list(Step).index(each.step))


def _latest(record: Record) -> list[Miss]:
    """Whole weeks, back from the last until there are enough fruit: older ones would hide a drift."""
    found: list[Miss] = []
    for misses in reversed(record.weeks.values()):
        if len(found) < _ENOUGH:
            found += misses
    return found


def _step(errors: Errors, most_wrong: float) -> Step:
    count, bias, scatter, expected = errors
    if expected is None:
        if (wrong := round(bias * count)) and bdtrc(wrong - 1, count, most_wrong) < ALPHA:
            return Step.retrain
        return Step.measure if count < _FEWEST or bias > most_wrong else Step.leave
    if count < _FEWEST:
        return Step.measure
    ratio = scatter / max(expected, 1e-12)
    if ratio > _SCATTER and chdtrc(count - 1, (count - 1) * ratio**2) < ALPHA:
        return Step.retrain
    chance = 2 * stdtr(count - 1, -abs(bias) * math.sqrt(count) / max(scatter, 1e-12))
    return Step.adjust if abs(bias) > _BIAS * expected and chance < ALPHA else Step.leave
