"""Bringing the lots and charts of a version 1 database into the tables of version 2."""

import hashlib
from typing import Any, NamedTuple

import msgspec

from ripelight.lots.changes import Charted, LotHeld, LotStarted
from ripelight.lots.lot import Limits, Lot, Specification
from ripelight.lots.tally import Bin, FruitKind, Source, Tally
from ripelight.store import changes, figures, lots
from ripelight.store.sqlite import Database


class Old(NamedTuple):
    lots: list[Lot]
    tallies: dict[int, list[Any]]


def read(db: Database) -> Old:
    """The ids come out the same on every copy of a card, so that a collector has each lot once."""
    [(card,)] = db.execute("SELECT coalesce((SELECT token FROM runs ORDER BY run), stream) FROM store")
    old = Old([], {})
    for number, name, started, closed, fruit, limits in db.execute("SELECT * FROM lots ORDER BY lot"):
        lot = Lot(
            id=hashlib.sha256(f"{card} {number} {started}".encode()).hexdigest()[:16],
            number=number,
            name=name,
            started=started,
            closed=closed,
            fruit=fruit,
            specification=Specification(msgspec.json.decode(limits, type=dict[str, Limits])),
        )
        old.lots.append(lot)
        old.tallies[number] = db.execute(
            "SELECT simulated, target, unit, model, status, class, n, total, squares "
            "FROM tallies WHERE lot = ?",
            [number],
        ).fetchall()
    return old


def write(db: Database, old: Old) -> None:
    for lot in old.lots:
        lots.insert(db, lot)
        changes.record(db, LotStarted(lot), lot.started)
        figures.count_all(db, lot)
        figures.save(db, lot, _with_deleted(figures.load(db, lot), lot, old.tallies[lot.number]))
        figures.note_verdict(db, lot)
    spans = db.execute(  # of fruit that follow each other in one lot and one run
        "SELECT id, token, min(number), max(number), min(time) FROM ("
        "SELECT *, number - row_number() OVER (PARTITION BY lot ORDER BY number) AS span "
        "FROM (SELECT number, run, lot, time FROM fruit WHERE lot NOT NULL)"
        ") JOIN lots USING (lot) JOIN runs USING (run) GROUP BY lot, run, span ORDER BY 3"
    )
    for *held, time in spans.fetchall():
        changes.record(db, LotHeld(*held), time)
    for series, value, time, details in db.execute("SELECT series, value, time, details FROM checks"):
        changes.record(db, Charted(series, value, msgspec.json.decode(details)), time)


def _with_deleted(tally: Tally, lot: Lot, sums: list[Any]) -> Tally:
    """Of the fruit that retention had deleted, the sums are all that is left."""
    for simulated, target, unit, model, status, name, n, total, squares in sums:
        source = Source(bool(simulated), target, unit, model, "", "")
        counted = [bins for each, bins in tally.readings.items() if each[:4] == source[:4] and each.bundle]
        for place, kept in (item for bins in counted for item in bins.items()):
            if (place.status, place.at if isinstance(place.at, str) else "") == (status, name):
                n, total, squares = n - kept[0], total - kept[1], squares - kept[2]
        if n > 0:
            tally.add_sums(source, Bin(status, name or None, (), False), (n, total, squares))
    if lot.fruit > tally.counted:
        simulated = bool(sums) and all(row[0] for row in sums)
        tally.add_fruit(FruitKind(simulated, False, "", "", None, 0), lot.fruit - tally.counted)
    return tally
