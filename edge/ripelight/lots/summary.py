"""What a lot's readings say about the lot, if its fruit were picked at random."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from ripelight.lots import confidence
from ripelight.lots.lot import Limits, Lot
from ripelight.lots.tally import Tally
from ripelight.model.reading import SUSPECTED

MEAN_PRECISION = 0.05  # of the mean, unless the lot's specification says otherwise
SHARE_PRECISION = 0.1
_FEWEST = 10  # a spread from fewer fruit can be small by chance


class Estimate(msgspec.Struct, frozen=True):
    """With 95% confidence limits; a single fruit gives none."""

    value: float
    low: float | None = None
    high: float | None = None


class ModelSummary(msgspec.Struct, frozen=True, kw_only=True):
    model: str
    target: str
    unit: str
    simulated: bool  # an emulated instrument or a simulated model; never added to real readings
    ok: int
    uncertain: int
    refused: int
    mean: Estimate | None = None  # of the ok readings
    spread: Estimate | None = None  # their standard deviation
    # These two are out of all graded fruit. An uncertain one is in no class and outside the specification.
    shares: dict[str, Estimate] = {}
    within: Estimate | None = None
    precision: float | None = None  # wanted of the mean, or of each share
    more_fruit: int | None = None  # to scan for that precision


def summarise(tallies: Iterable[Tally], specification: Mapping[str, Limits]) -> list[ModelSummary]:
    """One summary for each model."""
    models: dict[tuple[object, ...], list[Tally]] = defaultdict(list)
    for tally in tallies:
        models[tally.model, tally.target, tally.unit, tally.simulated].append(tally)
    return [_summary(own, specification.get(own[0].target, Limits())) for own in models.values()]


def _summary(tallies: list[Tally], limits: Limits) -> ModelSummary:
    counts = {
        status: sum(t.n for t in tallies if t.status == status) for status in ("ok", "uncertain", "refused")
    }
    graded = counts["ok"] + counts["uncertain"]
    good = [t for t in tallies if t.status == "ok"]
    numbers = next((t for t in good if not t.name), None)
    classes: Counter[str] = Counter()
    for t in tallies:
        if t.name and (t.status == "ok" or t.name == SUSPECTED):  # doubt never hides a suspect
            classes[t.name] += t.n

    mean = spread = within = needed = None
    precision = limits.precision
    if numbers:
        mean, spread = _mean_and_spread(numbers)
        precision = precision or MEAN_PRECISION * abs(mean.value) or None
        if precision:
            needed = confidence.count_for_mean(spread.value, precision) if spread else _FEWEST
            needed = max(needed, _FEWEST) - counts["ok"]
    elif classes:
        precision = precision or SHARE_PRECISION
        needed = max(confidence.count_for_share(n / graded, precision) for n in classes.values())
        needed = max(needed, _FEWEST) - graded
    if limits.restrict and (judged := sum(t.judged for t in tallies if t.status != "refused")):
        within = _share(sum(t.within for t in good), judged)
    return ModelSummary(
        model=tallies[0].model,
        target=tallies[0].target,
        unit=tallies[0].unit,
        simulated=bool(tallies[0].simulated),
        ok=counts["ok"],
        uncertain=counts["uncertain"],
        refused=counts["refused"],
        mean=mean,
        spread=spread,
        shares={name: _share(n, graded) for name, n in classes.items()},
        within=within,
        precision=precision,
        more_fruit=None if needed is None else max(needed, 0),
    )


def _mean_and_spread(numbers: Tally) -> tuple[Estimate, Estimate | None]:
    count, mean = numbers.n, numbers.total / numbers.n
    if count == 1:
        return Estimate(mean), None
    spread = math.sqrt(max(numbers.squares - count * mean**2, 0) / (count - 1))
    return (
        Estimate(mean, *confidence.mean_limits(mean, spread, count)),
        Estimate(spread, *confidence.spread_limits(spread, count)),
    )


def _share(part: int, whole: int) -> Estimate:
    return Estimate(part / whole, *confidence.share_limits(part / whole, whole))


def summary_rows(lots: Iterable[tuple[Lot, list[ModelSummary]]]) -> Iterator[Sequence[object]]:
    """A header, then one row for each figure of each lot."""
    yield "lot", "started", "closed", "model", "unit", "simulated", "figure", "value", "low", "high"
    for lot, summaries in lots:
        yield lot.name, lot.started, lot.closed, "", "", "", "fruit", lot.fruit, None, None
        for s in summaries:
            start = lot.name, lot.started, lot.closed, s.model, s.unit, s.simulated
            for figure in ("ok", "uncertain", "refused", "more_fruit"):
                yield *start, figure, getattr(s, figure), None, None
            shares = {f"share: {name}": share for name, share in s.shares.items()}
            estimates = {"mean": s.mean, "spread": s.spread, **shares, "within": s.within}
            for figure, estimate in estimates.items():
                if estimate:
                    numbers = msgspec.structs.astuple(estimate)
                    yield *start, figure, *(n and float(f"{n:.5g}") for n in numbers)
