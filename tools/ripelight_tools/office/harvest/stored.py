"""Visits from stored lots, by the device's own lot statistics."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import islice

from ripelight.lots.confidence import ONE_LOOK, student_t
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary
from ripelight.store.encoding import local_time
from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet.tables import FleetDatabase, in_chunks
from ripelight_tools.office.harvest.blocks import Block, Measure, Sample, blocks
from ripelight_tools.office.harvest.outlines import Outlines
from ripelight_tools.office.harvest.visit import Visit
from ripelight_tools.office.ledger import Delivery

NO_LOT = Lot(id="", name="", started="")
_MOST_NAMED = 500  # lots whose names stand for blocks
_LARGE = 2000  # fruit
_CLOCK_UNSET = (
    "SELECT id FROM lots WHERE id IN ({}) "
    "AND NOT (SELECT clock_ok FROM readings WHERE lot_id = lots.id ORDER BY seq LIMIT 1)"
)


def by_lot_names(deliveries: Mapping[str, Delivery], outlines: Outlines) -> bool:
    """Whether lots' names must stand for blocks, as nothing else tells them. Release 0.1.0 had only names."""
    return not outlines.all and not any(delivery.lot.block for delivery in deliveries.values())


class Samples:
    """A lot's are worked out again only when the lot or the outlines change."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[object, list[Sample]]] = {}
        self._blocks: dict[Measure, dict[str, Block]] = {}
        self._rules: object = None
        self._turn = threading.Lock()

    def read(self, db: FleetDatabase, deliveries: Mapping[str, Delivery], outlines: Outlines) -> list[Sample]:
        named = by_lot_names(deliveries, outlines)
        wanted = islice(deliveries.values(), _MOST_NAMED if named else None)
        states = {d.lot.id: _state(d) for d in wanted if named or outlines.all or d.lot.block}
        if outlines.all:
            placed_in_no_lot = "lot_id = '' AND latitude IS NOT NULL AND NOT void"
            states[""] = db.rows(f"SELECT count(*) FROM readings WHERE {placed_in_no_lot}")
        with self._turn:
            if self._rules != (named, outlines):
                self._known, self._rules = {}, (named, outlines)
            known = self._known
            stale = [key for key, state in states.items() if key not in known or known[key][0] != state]
            placed = _with_positions(db, stale) if outlines.all else set()
            unset = {row[0] for row in in_chunks(db, _CLOCK_UNSET, stale)}
            for key in stale:
                lot = deliveries[key].lot if key else NO_LOT
                block = lot.name if named else lot.block
                if block and (days := deliveries[key].days)[0] == days[1]:
                    found = _samples(lot, (block, lot.grower), days[0], deliveries[key].summary)
                else:
                    found = _divided(db, lot, block, outlines) if block or key in placed else iter(())
                if key in unset:
                    found = (each._replace(visit=each.visit._replace(clock_ok=False)) for each in found)
                known[key] = states[key], list(found)
            return [sample for key in states for sample in known[key][1]]

    def blocks(self, measure: Measure, samples: Sequence[Sample]) -> dict[str, Block]:
        self._blocks[measure] = found = blocks(samples, self._blocks.get(measure))
        return found


def _state(delivery: Delivery) -> object:
    """A large open lot changes with every fruit, and its visits hardly do."""
    lot, fruit = delivery.lot, delivery.summary.fruit
    if fruit > _LARGE and not lot.closed:
        return lot.name, lot.block, lot.grower, delivery.days, round(20 * math.log(fruit))
    return delivery


def _with_positions(db: FleetDatabase, ids: Sequence[str]) -> set[str]:
    query = "SELECT DISTINCT lot_id FROM readings WHERE latitude IS NOT NULL AND lot_id IN ({})"
    return {row[0] for row in in_chunks(db, query, ids)}


def _divided(db: FleetDatabase, lot: Lot, block: str, outlines: Outlines) -> Iterator[Sample]:
    """Of a lot that spans days, or whose fruit get their blocks from where they were scanned."""
    rows = db.rows(
        "SELECT DISTINCT fruit_id, time, longitude, latitude FROM readings WHERE lot_id = ?"
        + " AND latitude IS NOT NULL AND longitude IS NOT NULL" * (not block),
        [lot.id],
    )
    places = [None] * len(rows) if block else outlines.around([r[2] for r in rows], [r[3] for r in rows])
    parts: dict[str, tuple[str, str, date]] = {}
    for (fruit_id, time, *_), place in zip(rows, places, strict=True):
        if block or place:
            whose = (place.block, lot.grower or place.grower) if place else (block, lot.grower)
            parts[fruit_id] = *whose, local_time(time).date()
    for (name, grower, day), summary in lot_figures.work_out_parts(db, lot, parts.get).items():
        yield from _samples(lot, (name, grower), day, summary)


def _samples(lot: Lot, block: tuple[str, str], day: date, summary: LotSummary) -> Iterator[Sample]:
    seen = set()
    for model in summary.models:
        measure = Measure(model.simulated, lot.product, model.target, model.unit)
        if model.mean and measure not in seen:  # a second model of one target read the same fruit
            seen.add(measure)
            fruit, day_error = model.ok + model.uncertain, 0.0
            spread = model.spread.value if model.spread else None
            if model.mean.high is not None and spread is not None and fruit > 1:
                error = (model.mean.high - model.mean.value) / student_t(fruit - 1)
                day_error = math.sqrt(max(error**2 - spread**2 / fruit, 0))
            visit = Visit(day, max(fruit, 1), model.mean.value, spread, day_error, model.withheld)
            if model.spread and model.spread.high is not None:
                sampled = model.spread.value * (math.sqrt(ONE_LOOK.variance(fruit)[1]) - 1)
                lasting = math.sqrt(max((model.spread.high - model.spread.value) ** 2 - sampled**2, 0))
                visit = visit._replace(spread_error=lasting / ONE_LOOK.lasting())
            yield Sample(measure, (*block, lot.product), lot.id, visit)
