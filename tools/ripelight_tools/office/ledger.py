"""Every lot with its figures, kept in memory. Only those that changed are read again."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from operator import attrgetter

from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary
from ripelight.store.encoding import local_time
from ripelight_tools.fleet import lot_figures, lots
from ripelight_tools.fleet.tables import FleetDatabase, chunks, in_chunks
from ripelight_tools.office.names import spelling_key

_WORKING_S = 0.03  # on figures that the collector has yet to renew; the other lots keep theirs till next time


@dataclass(frozen=True, slots=True, eq=False)
class Delivery:
    """A lot, whether it was delivered or is still on the tree."""

    lot: Lot
    summary: LotSummary
    time: str  # of its first fruit
    days: tuple[date, date]  # of its first and its last
    has_fruit: bool  # even if none of them counts
    simulated: bool
    outcome: str  # of its verdict, or ""
    grower_key: str
    words: str  # that a search looks through


class Ledger:
    def __init__(self) -> None:
        self.kinds = frozenset[tuple[str, bool]]()  # devices, each with whether a lot was simulated
        self._revision = 0
        self._worked_out: dict[str, int] = {}  # lots that are due, each with its count of changes then
        self._by_id: dict[str, Delivery] = {}
        self._turn = threading.Lock()

    def read(self, db: FleetDatabase, *, patiently: bool = False) -> dict[str, Delivery]:
        """By id, the newest first. What it returns never changes."""
        with self._turn:
            due = db.rows("SELECT id, changed FROM lots WHERE figured != changed")
            kept = db.rows("SELECT lot_id, revision FROM lot_figures WHERE revision > ?", [self._revision])
            new = _deliveries(db, sorted({row[0] for row in kept} - {row[0] for row in due}))
            deadline = time.monotonic() + (math.inf if patiently else _WORKING_S)
            worked_out = {}
            for lot_id, changed in due:
                if self._worked_out.get(lot_id) != changed:
                    if lot_id in self._by_id and time.monotonic() > deadline:
                        continue
                    new |= _deliveries(db, [lot_id], figured=False, patiently=patiently)
                worked_out[lot_id] = changed
            self._revision = max([self._revision, *(row[1] for row in kept)])
            self._worked_out = worked_out
            if new:
                self._add(new)
            return self._by_id

    def _add(self, new: dict[str, Delivery]) -> None:
        old, found = self._by_id, self._by_id | new
        if any(key not in old or old[key].time != each.time for key, each in new.items()):
            newest = sorted(found.values(), key=attrgetter("time"), reverse=True)
            found = {each.lot.id: each for each in newest}
        self.kinds |= {(each.lot.device, each.simulated) for each in new.values() if each.has_fruit}
        self._by_id = found


def _deliveries(
    db: FleetDatabase, ids: Sequence[str], *, figured: bool = True, patiently: bool = False
) -> dict[str, Delivery]:
    own = [lot for marks, some in chunks(ids) for lot in lots.where(db, f"id IN ({marks})", some)]
    summaries = lot_figures.summaries(db, own, patiently=patiently)
    query = "SELECT lot_id, first_time, last_time FROM lot_figures WHERE lot_id IN ({})"
    if not figured:
        query = "SELECT lot_id, min(time), max(time) FROM readings WHERE lot_id IN ({}) GROUP BY 1"
    spans = {lot_id: (first, last) for lot_id, first, last in in_chunks(db, query, ids) if first}
    return {lot.id: _delivery(lot, summaries[lot.id], spans.get(lot.id)) for lot in own}


def _delivery(lot: Lot, summary: LotSummary, span: tuple[str, str] | None) -> Delivery:
    first, last = span or (lot.started, lot.started)
    told = lot.name, lot.grower, lot.block, lot.product, lot.operator, lot.note, lot.device
    return Delivery(
        lot=lot,
        summary=summary,
        time=first,
        days=(local_time(first).date(), local_time(last).date()),
        has_fruit=bool(span or summary.fruit),
        simulated=summary.simulated,
        outcome=summary.verdict.outcome if summary.verdict else "",
        grower_key=spelling_key(lot.grower),
        words=" ".join(map(spelling_key, told)),
    )
