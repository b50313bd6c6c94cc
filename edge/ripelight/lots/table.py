"""Lots' figures as the rows of a table."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ripelight.csv_output import rounded
from ripelight.lots.estimate import Estimate
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary

_Figure = tuple[str, float | Estimate | None]
_OF_THE_LOT = ("id", "product", "grower", "block", "operator", "note", "device")


def summary_rows(lots: Iterable[tuple[Lot, LotSummary]]) -> Iterator[Sequence[object]]:
    """A header, then one row for each figure of each lot. Words go into a figure's name, with the value 1."""
    yield "lot", "started", "closed", "model", "unit", "simulated", "figure", "value", "low", "high"
    for lot, summary in lots:
        start = lot.name, lot.started, lot.closed
        yield *start, "", "", "", "fruit", summary.fruit, None, None
        for figure, value in _of_the_lot(lot, summary):
            yield *start, "", "", summary.simulated, figure, *_cells(value)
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
                yield *start, s.model, s.unit, s.simulated, f"bias: {s.bias}", 1, None, None


def _of_the_lot(lot: Lot, summary: LotSummary) -> Iterator[_Figure]:
    figures: list[_Figure] = [(f"{name}: {text}", 1) for name in _OF_THE_LOT if (text := getattr(lot, name))]
    figures += [("voided", summary.voided), ("diverted", sum(summary.diverted.values()))]
    figures += [(f"lane: {lane}", count) for lane, count in summary.lanes.items()]
    figures.append(("within_all", summary.within))
    if verdict := summary.verdict:
        figures += [
            (f"verdict: {verdict.outcome}", 1),
            ("verdict_assumes_no_bias", int(verdict.assumes_no_bias)),
        ]
        figures += [("settle_fruit", verdict.more_fruit), ("settle_lab_values", verdict.lab_values)]
    yield from (figure for figure in figures if figure[1])


def _cells(value: object) -> Sequence[object]:
    if isinstance(value, Estimate):
        return [*map(rounded, msgspec.structs.astuple(value))]
    return value, None, None
