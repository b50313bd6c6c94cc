"""Choosing lots by grower, product, verdict, period or any word."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ripelight.csv_output import rounded
from ripelight.store.moments import read_moment
from ripelight_tools.office.ledger import Delivery
from ripelight_tools.office.names import spelling_key

_LOT_COLUMNS = ("name", "grower", "block", "product", "device", "operator", "note", "started", "closed", "id")


@dataclass(frozen=True, kw_only=True)
class Choice:
    """As people type or pick them. An empty one chooses all."""

    search: str = ""
    grower: str = ""
    product: str = ""
    verdict: str = ""
    since: str = ""
    until: str = ""

    def of(self, deliveries: Iterable[Delivery]) -> list[Delivery]:
        found = list(deliveries)
        if grower := spelling_key(self.grower):
            found = [each for each in found if each.grower_key == grower]
        if self.product:
            found = [each for each in found if each.lot.product == self.product]
        if self.verdict:
            found = [each for each in found if each.outcome == self.verdict]
        if since := self.since and read_moment(self.since, end=False):
            found = [each for each in found if each.time >= since]
        if until := self.until and read_moment(self.until, end=True):
            found = [each for each in found if each.time < until]
        for word in map(spelling_key, self.search.split()):
            found = [each for each in found if word in each.words]
        return found


def lot_rows(deliveries: Sequence[Delivery]) -> Iterator[Sequence[object]]:
    """A header, then one row a lot."""
    lanes = sorted({lane for each in deliveries for lane in each.summary.lanes})
    targets = sorted({model.target for each in deliveries for model in each.summary.models if model.mean})
    yield (
        *("date", "lot", *_LOT_COLUMNS[1:]),
        *("simulated", "fruit", "verdict", "within", "within_low", "within_high"),
        *(f"lane: {lane}" for lane in lanes),
        *(f"{target} {part}" for target in targets for part in ("mean", "low", "high")),
    )
    for each in deliveries:
        summary = each.summary
        means = {m.target: m.mean for m in summary.models if m.simulated == summary.simulated}
        within, *figures = (
            [rounded(e.value), rounded(e.low), rounded(e.high)] if e else [None] * 3
            for e in (summary.within, *map(means.get, targets))
        )
        yield (
            each.days[0],
            *(getattr(each.lot, column) for column in _LOT_COLUMNS),
            *(summary.simulated, summary.fruit, each.outcome, *within),
            *(summary.lanes.get(lane, 0) for lane in lanes),
            *(cell for figure in figures for cell in figure),
        )
