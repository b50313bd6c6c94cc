"""One target's visits, block by block."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from ripelight_tools.office.harvest.visit import Visit, combined
from ripelight_tools.office.names import block_names


class Measure(NamedTuple):
    """What can be followed over time."""

    simulated: bool
    product: str
    target: str
    unit: str


class Sample(NamedTuple):
    """The fruit that one lot has of one block and day."""

    measure: Measure
    block: tuple[str, str, str]  # its name, its grower and the product
    lot_id: str
    visit: Visit


@dataclass(frozen=True, eq=False)
class Block:
    name: str
    samples: list[Sample]

    @property
    def grower(self) -> str:
        return next((sample.block[1] for sample in self.samples if sample.block[1]), "")

    @cached_property
    def by_day(self) -> dict[date, list[Sample]]:
        days: dict[date, list[Sample]] = defaultdict(list)
        for sample in self.samples:
            days[sample.visit.day].append(sample)
        return dict(days)

    @cached_property
    def visits(self) -> list[Visit]:
        return [combined([sample.visit for sample in alike]) for alike in self.by_day.values()]

    @property
    def last(self) -> list[Sample]:
        return self.by_day[max(self.by_day)]


def blocks(samples: Iterable[Sample], before: Mapping[str, Block] | None = None) -> dict[str, Block]:
    """One that is as it was `before` is used again, with all that was worked out from it."""
    spellings: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for sample in samples:
        spellings[sample.block].append(sample)
    named: dict[str, list[Sample]] = defaultdict(list)
    for given, name in block_names(spellings).items():
        named[name] += spellings[given]
    return {
        name: before[name] if before and name in before and before[name].samples == own else Block(name, own)
        for name, own in named.items()
    }
