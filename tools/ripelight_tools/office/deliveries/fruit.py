"""A lot's fruit, and one fruit with all that is known of it."""

from collections.abc import Sequence
from typing import NamedTuple

from ripelight_tools.fleet.tables import FleetDatabase, in_chunks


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


def with_ids(db: FleetDatabase, ids: Sequence[str]) -> list[Fruit]:
    """In their order."""
    found = {fruit_id: Fruit([], {}) for fruit_id in ids}
    for row in in_chunks(
        db, f"SELECT {_SELECT} FROM readings WHERE fruit_id IN ({{}}) ORDER BY device, seq", ids
    ):
        found[row[0]].readings.append(Reading._make(row))
    for fruit_id, target, value in in_chunks(db, "SELECT * FROM lab WHERE fruit_id IN ({})", ids):
        found[fruit_id].lab[target] = value
    return [each for each in found.values() if each.readings]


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
