"""One target's visits, block by block."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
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


class Block(NamedTuple):
    name: str
    grower: str
    visits: list[Visit]
    lots: dict[date, list[str]]  # the ids of each visit's


def blocks(samples: Iterable[Sample]) -> dict[str, Block]:
    spellings: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for sample in samples:
        spellings[sample.block].append(sample)
    days: dict[str, dict[date, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    growers: dict[str, str] = {}
    for given, name in block_names(spellings).items():
        growers[name] = growers.get(name) or given[1]
        for sample in spellings[given]:
            days[name][sample.visit.day].append(sample)
    return {
        name: Block(
            name,
            growers[name],
            [combined([sample.visit for sample in alike]) for alike in own.values()],
            {day: [sample.lot_id for sample in alike] for day, alike in own.items()},
        )
        for name, own in days.items()
    }
