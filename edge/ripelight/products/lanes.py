"""The [grading] section: rules that map a fruit's readings to a lane."""

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING, Annotated

import msgspec

from ripelight.errors import InputError, unknown_name
from ripelight.model.reading import NOT_DETECTED, SUSPECTED, Reading

if TYPE_CHECKING:
    from ripelight.model.runtime import Model

LaneName = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^\w([\w \-]*\w)?\Z",
        max_length=40,
        description="use letters, digits, spaces and _- (40 at most), since a lane goes into the PLC's lines",
    ),
]


class Range(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    min: float = -inf
    """The lowest value that fits."""
    below: float = inf
    """Values under this fit."""

    def __post_init__(self) -> None:
        if not self.min < self.below:
            raise ValueError("`min` must be less than `below`")

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int | float) and self.min <= value < self.below


class LaneRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lane: LaneName
    """The lane to take."""
    when: dict[str, list[str] | Range] = {}
    """For each target, a list of classes or a range."""


class GradingSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rules: list[LaneRule] = []
    """The first rule that fits decides."""
    fail_safe: LaneName = "recheck"
    """The path with every gate off. On a belt, all products share it."""

    @property
    def lanes(self) -> list[str]:
        return list(dict.fromkeys([*(rule.lane for rule in self.rules), self.fail_safe]))

    def lane(self, readings: Sequence[Reading]) -> str:
        """Only a fruit of which every model is sure can leave the fail-safe lane."""
        if readings and all(reading.status == "ok" for reading in readings):
            values = {reading.target: reading.value for reading in readings}
            for rule in self.rules:
                if all(values.get(target) in fitting for target, fitting in rule.when.items()):
                    return rule.lane
        return self.fail_safe

    def check(self, models: Sequence["Model"]) -> None:
        """Raise InputError for a condition that these models could never meet."""
        targets = [model.bundle.target for model in models]
        for number, rule in enumerate(self.rules):
            for target, fitting in rule.when.items():
                if problem := _problem(target, fitting, targets, models):
                    raise InputError(f"grading.rules[{number}].when: {problem}")


def classes_given(model: "Model") -> Sequence[str]:
    """What its readings can say; nothing for a number."""
    return (SUSPECTED, NOT_DETECTED) if model.bundle.screen else model.bundle.classes


def _problem(target: str, fitting: list[str] | Range, targets: list[str], models: Sequence["Model"]) -> str:
    if target not in targets:
        return unknown_name("model with the target", target, targets)
    if targets.count(target) > 1:
        return f"more than one model has the target {target!r}"
    classes = classes_given(models[targets.index(target)])
    if isinstance(fitting, Range):
        return f"{target} is a class; list those that fit, as in [{classes[0]!r}]" if classes else ""
    if not classes:
        return f"{target} is a number; give a range, as in {{ min = 10, below = 12 }}"
    return next((unknown_name("class", name, classes) for name in fitting if name not in classes), "")
