"""A lot's fruit, and one fruit with all that is known of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ripelight_tools.fleet.tables import FleetDatabase, Row, chunks, in_chunks


class Reading(NamedTuple):
    """A row of the collector's `readings`."""

    fruit_id: str
    fruit: str
    lot_id: str
    device: str
    time: str
    lane: str
    void: bool
    cause: str
    temperature_c: float | None
    latitude: float | None
    longitude: float | None
    instrument: str
    simulated: bool
    target: str
    unit: str
    model: str
    bundle: str
    status: str
    value: float | None
    label: str | None  # a class
    low: float | None
    high: float | None
    code: str
    reason: str


class Fruit(NamedTuple):
    readings: list[Reading]  # each holds the facts of the fruit too
    lab: dict[str, str]


_LATEST = 2000  # readings
_SQL = {"simulated": "emulated OR simulated", "label": "class"}
_SELECT = ", ".join(_SQL.get(field, field) for field in Reading._fields)
_FACTS = Reading._fields[: Reading._fields.index("target")]


def _fruit(db: FleetDatabase, where: str, parameters: Row) -> list[Fruit]:
    readings: dict[str, list[Reading]] = defaultdict(list)
    for row in db.rows(f"SELECT {_SELECT} FROM readings WHERE {where} ORDER BY device, seq", parameters):
        readings[row[0]].append(Reading._make(row))
    lab: dict[str, dict[str, str]] = defaultdict(dict)
    for fruit_id, target, value in in_chunks(db, "SELECT * FROM lab WHERE fruit_id IN ({})", readings):
        lab[fruit_id][target] = value
    return [Fruit(own, lab[fruit_id]) for fruit_id, own in readings.items()]


def one(db: FleetDatabase, fruit_id: str) -> Fruit | None:
    return next(iter(_fruit(db, "fruit_id = ?", [fruit_id])), None)


def of_lot(db: FleetDatabase, lot_id: str) -> list[Fruit]:
    return _fruit(db, "lot_id = ?", [lot_id])


def ids_in_lot(db: FleetDatabase, lot_id: str, search: str = "") -> list[str]:
    """In the order of scanning; with `search`, those whose name holds it."""
    rows = db.rows("SELECT fruit_id, fruit FROM readings WHERE lot_id = ? ORDER BY seq", [lot_id])
    wanted = search.strip().casefold()
    return [fruit_id for fruit_id, name in dict(map(tuple, rows)).items() if wanted in name.casefold()]


def ids_in_no_lot(db: FleetDatabase, simulated: bool) -> list[str]:
    """Among the latest readings of that sort, the newest first."""
    query = "SELECT time, fruit_id, emulated OR simulated FROM readings WHERE lot_id = ''"
    rows = sorted(map(tuple, db.rows(f"{query} ORDER BY seq DESC LIMIT ?", [_LATEST])), reverse=True)
    return list(dict.fromkeys(fruit_id for _, fruit_id, kind in rows if kind == simulated))


def with_ids(db: FleetDatabase, ids: Sequence[str]) -> list[Fruit]:
    """In their order."""
    found = (each for marks, some in chunks(ids) for each in _fruit(db, f"fruit_id IN ({marks})", some))
    by_id = {each.readings[0].fruit_id: each for each in found}
    return [by_id[fruit_id] for fruit_id in ids if fruit_id in by_id]


def fruit_rows(fruit: Sequence[Fruit]) -> Iterator[Sequence[object]]:
    """A header, then one row a fruit."""
    targets = sorted({reading.target for each in fruit for reading in each.readings} - {""})
    analysed = sorted({target for each in fruit for target in each.lab})
    parts = ("", " status", " low", " high")
    yield *_FACTS, *(target + part for target in targets for part in parts), *(f"lab {t}" for t in analysed)
    for readings, lab in fruit:
        first = readings[0]._replace(
            void=bool(readings[0].void), simulated=any(r.simulated for r in readings)
        )
        cells = {r.target: (r.label or r.value, r.status, r.low, r.high) for r in readings}
        yield (
            *first[: len(_FACTS)],
            *(cell for target in targets for cell in cells.get(target, [None] * len(parts))),
            *map(lab.get, analysed),
        )
