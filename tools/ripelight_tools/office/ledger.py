"""Every lot with its figures, kept in memory. Only those that changed are read again."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary
from ripelight_tools.fleet import lot_figures, lots
from ripelight_tools.fleet.tables import FleetDatabase, chunks, in_chunks
from ripelight_tools.office.names import name_key

_WORKING_S = 0.03  # on figures that the collector has yet to renew; the other lots keep theirs till next time


def local_day(moment: str) -> date:
    return datetime.fromisoformat(moment).astimezone().date()


@dataclass(frozen=True, slots=True, eq=False)
class Delivery:
    """A lot, whether it was delivered or is still on the tree."""

    lot: Lot
    summary: LotSummary
    time: str  # of its first fruit
    days: tuple[date, date]  # of its first and its last
    has_fruit: bool  # even if none of them counts
    outcome: str  # of its verdict, or ""
    grower_key: str
    words: str  # that a search looks through


class Ledger:
    def __init__(self) -> None:
        self._marks: dict[str, int] = {}
        self._by_id: dict[str, Delivery] = {}
        self._turn = threading.Lock()

    def read(self, db: FleetDatabase, *, patiently: bool = False) -> dict[str, Delivery]:
        """By id, the newest first. What it returns never changes."""
        with self._turn:
            rows = db.rows("SELECT id, changed + figured, changed = figured FROM lots")
            stale = [row for row in rows if self._marks.get(row[0]) != row[1]]
            new = _deliveries(db, [lot_id for lot_id, _, figured in stale if figured])
            deadline = time.monotonic() + (math.inf if patiently else _WORKING_S)
            for lot_id, _, figured in stale:
                if not figured and (lot_id not in self._by_id or time.monotonic() < deadline):
                    new |= _deliveries(db, [lot_id], figured=False)
            self._marks |= {lot_id: mark for lot_id, mark, _ in stale if lot_id in new}
            moved = any(key not in self._by_id or self._by_id[key].time != new[key].time for key in new)
            found = self._by_id | new if new else self._by_id
            if moved:
                found = dict(sorted(found.items(), key=lambda item: item[1].time, reverse=True))
            self._by_id = found
            return found


def _deliveries(db: FleetDatabase, ids: Sequence[str], *, figured: bool = True) -> dict[str, Delivery]:
    own = [lot for marks, some in chunks(ids) for lot in lots.where(db, f"id IN ({marks})", some)]
    summaries = lot_figures.summaries(db, own)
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
        days=(local_day(first), local_day(last)),
        has_fruit=bool(span or summary.fruit),
        outcome=summary.verdict.outcome if summary.verdict else "",
        grower_key=name_key(lot.grower),
        words=" ".join(map(name_key, told)),
    )
