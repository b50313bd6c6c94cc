"""Lots' figures as the rows of a table."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ripelight.lots.estimate import Estimate
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary

_Figure = tuple[str, object]
_OF_THE_LOT = ("product", "grower", "block", "operator", "note", "device")


def summary_rows(lots: Iterable[tuple[Lot, LotSummary]]) -> Iterator[Sequence[object]]:
    """A header, then one row for each figure of each lot."""
    yield "lot", "started", "closed", "model", "unit", "simulated", "figure", "value", "low", "high"
    for lot, summary in lots:
        start = lot.name, lot.started, lot.closed
        for figure, value in _of_the_lot(lot, summary):
            yield *start, "", "", "", figure, *_cells(value)
        for s in summary.models:
            counts = {name: getattr(s, name) for name in ("ok", "uncertain", "refused", "more_fruit")}
            shares = {f"share: {name}": share for name, share in s.shares.items()}
            others = {
                "mean": s.mean,
                "spread": s.spread,
                **shares,
                "within": s.within,
                "lab_values": s.lab_values,
            }
            for figure, value in [*counts.items(), *filter(lambda item: item[1], others.items())]:
                yield *start, s.model, s.unit, s.simulated, figure, *_cells(value)
            if s.mean:
                yield *start, s.model, s.unit, s.simulated, "bias", *_cells(s.bias)


def _of_the_lot(lot: Lot, summary: LotSummary) -> Iterator[_Figure]:
    yield "fruit", summary.fruit
    figures: list[_Figure] = [("id", lot.id), *((name, getattr(lot, name)) for name in _OF_THE_LOT)]
    figures += [("voided", summary.voided), ("diverted", sum(summary.diverted.values()))]
    figures += [(f"lane: {lane}", count) for lane, count in summary.lanes.items()]
    figures.append(("within_all", summary.within))
    if verdict := summary.verdict:
        figures += [("verdict", verdict.outcome), ("verdict_assumes_no_bias", verdict.assumes_no_bias)]
        figures += [("settle_fruit", verdict.more_fruit), ("settle_lab_values", verdict.lab_values)]
    yield from (figure for figure in figures if figure[1])


def _cells(value: object) -> Sequence[object]:
    if isinstance(value, Estimate):
        return [number and float(f"{number:.5g}") for number in msgspec.structs.astuple(value)]
    return value, None, None
