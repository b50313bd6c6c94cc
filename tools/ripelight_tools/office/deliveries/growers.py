"""Growers side by side. The lot is the unit, as one lot's fruit are alike."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from ripelight.csv_output import rounded
from ripelight.lots.confidence import student_t
from ripelight.lots.estimate import Estimate
from ripelight.lots.verdict import Outcome
from ripelight_tools.office.ledger import Delivery

Measured = tuple[str, str]  # a target and its unit


@dataclass(frozen=True)
class Grower:
    name: str  # "" for the lots that have none
    lots: int
    fruit: int
    lanes: dict[str, int]
    outcomes: Counter[str]
    within: Estimate | None  # these two are means over lots, with 95% limits from how the lots differ
    means: dict[Measured, Estimate]


def growers(deliveries: Iterable[Delivery]) -> list[Grower]:
    """The best first: by the share within specification, or else by size."""
    by_key: dict[str, list[Delivery]] = defaultdict(list)
    for delivery in deliveries:
        if delivery.summary.fruit:
            by_key[delivery.grower_key].append(delivery)
    found = map(_grower, by_key.values())
    return sorted(found, key=lambda g: (not g.name, -g.within.value if g.within else 1, -g.fruit, g.name))


def _grower(own: list[Delivery]) -> Grower:
    lanes: dict[str, int] = defaultdict(int)
    means: dict[Measured, list[float]] = defaultdict(list)
    for summary in (summaries := [delivery.summary for delivery in own]):
        for lane, count in summary.lanes.items():
            lanes[lane] += count
        for model in summary.models:
            if model.mean and not model.withheld and model.simulated == summary.simulated:
                means[model.target, model.unit].append(model.mean.value)
    within = [each.within.value for each in summaries if each.within and each.within.low is not None]
    return Grower(
        name=own[0].lot.grower,
        lots=len(own),
        fruit=sum(summary.fruit for summary in summaries),
        lanes=lanes,
        outcomes=Counter(delivery.outcome for delivery in own),
        within=_over_lots(within, 0, 1) if within else None,
        means={measured: _over_lots(values) for measured, values in means.items()},
    )


def _over_lots(values: list[float], least: float = -math.inf, most: float = math.inf) -> Estimate:
    mean, count = fmean(values), len(values)
    if count < 3 or min(values) == max(values):  # lots that all pass in full show no spread
        return Estimate(mean)
    variance = sum((value - mean) ** 2 for value in values) / (count - 1)
    reach = student_t(count - 1) * math.sqrt(variance / count)
    return Estimate(mean, max(mean - reach, least), min(mean + reach, most))


def grower_rows(found: Sequence[Grower]) -> Iterator[Sequence[object]]:
    lanes = sorted({lane for grower in found for lane in grower.lanes})
    targets = sorted({measured for grower in found for measured in grower.means})
    yield (
        *("grower", "lots", "fruit", *get_args(Outcome), *(f"lane: {lane}" for lane in lanes)),
        *("within", "within_low", "within_high"),
        *(f"{target} {part}" for target, _ in targets for part in ("mean", "low", "high")),
    )
    for grower in found:
        figures = [grower.within, *map(grower.means.get, targets)]
        yield (
            *(grower.name, grower.lots, grower.fruit, *(grower.outcomes[name] for name in get_args(Outcome))),
            *(grower.lanes.get(lane, 0) for lane in lanes),
            *(rounded(getattr(e, part, None)) for e in figures for part in ("value", "low", "high")),
        )
