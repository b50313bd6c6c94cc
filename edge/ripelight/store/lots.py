"""Stored lots. A name identifies a lot; at most one is open, and new fruit join it."""

from collections.abc import Sequence

import msgspec

from ripelight.errors import InputError, unknown_name
from ripelight.lots.lot import Limits, Lot
from ripelight.lots.summary import ModelSummary, summarise
from ripelight.lots.tally import Tally, tally
from ripelight.store.encoding import iso_time
from ripelight.store.records import StoredReading
from ripelight.store.sqlite import Database, insert

_KIND = "model, target, unit, simulated, status, class"
_SUMS = ("n", "total", "squares", "judged", "within")


def _lots(db: Database, where: str, *parameters: object) -> list[Lot]:
    rows = db.query(f"SELECT lot AS number, * FROM lots {where}", parameters)
    return [
        msgspec.convert({**r, "specification": msgspec.json.decode(r["specification"])}, Lot) for r in rows
    ]


def recent(db: Database, limit: int = -1) -> list[Lot]:
    """The newest first."""
    return _lots(db, "ORDER BY lot DESC LIMIT ?", limit)


def current(db: Database) -> Lot | None:
    return next(iter(_lots(db, "WHERE lot = (SELECT lot FROM store)")), None)


def named(db: Database, name: str) -> Lot:
    """Letter case matters only where it tells two lots apart."""
    for where in ("WHERE name = ?", "WHERE name = ? COLLATE NOCASE"):
        if len(found := _lots(db, where, name.strip())) == 1:
            return found[0]
    raise InputError(unknown_name("lot", name, (lot.name for lot in recent(db))))


def start(db: Database, name: str, now: float) -> Lot:
    """Close the open lot and open this one. A known name continues its lot; a blank one is made up.

    A new lot takes over the specification of the one before it.
    """
    close(db, now)
    last = next(iter(recent(db, 1)), None)
    name = name.strip() or _free_name(db, last.number + 1 if last else 1)
    db.execute(
        "INSERT INTO lots (name, started, specification) VALUES (?, ?, ?) "
        "ON CONFLICT (name) DO UPDATE SET closed = NULL",
        [name, iso_time(now), msgspec.json.encode(last.specification if last else {}).decode()],
    )
    lot = named(db, name)
    db.execute("UPDATE store SET lot = ?", [lot.number])
    return lot


def _free_name(db: Database, number: int) -> str:
    while _lots(db, "WHERE name = ?", f"Lot {number}"):
        number += 1
    return f"Lot {number}"


def close(db: Database, now: float) -> None:
    db.execute("UPDATE lots SET closed = ? WHERE lot = (SELECT lot FROM store)", [iso_time(now)])
    db.execute("UPDATE store SET lot = NULL")


def rename(db: Database, name: str, new_name: str) -> None:
    lot, new_name = named(db, name), new_name.strip()
    if not new_name:
        raise InputError("a lot needs a name")
    if _lots(db, "WHERE name = ? AND lot != ?", new_name, lot.number):
        raise InputError(f"there is already a lot {new_name!r}")
    db.execute("UPDATE lots SET name = ? WHERE lot = ?", [new_name, lot.number])


def specify(db: Database, name: str, target: str, limits: Limits) -> None:
    """Set what is within specification for one target. Empty limits withdraw it."""
    lot = named(db, name)
    kept = {key: value for key, value in {**lot.specification, target: limits}.items() if value != Limits()}
    db.execute(
        "UPDATE lots SET specification = ? WHERE lot = ?", [msgspec.json.encode(kept).decode(), lot.number]
    )
    _judge_again(db, lot, target, limits)


def _judge_again(db: Database, lot: Lot, target: str, limits: Limits) -> None:
    readings = db.execute(
        "SELECT model, target, unit, emulated OR simulated, status, value FROM results "
        "WHERE lot_number = ? AND target = ?",
        [lot.number, target],
    )
    rows = [(t.judged, t.within, lot.number, *t[:6]) for t in tally(readings, {target: limits})]
    db.execute("UPDATE tallies SET judged = 0, within = 0 WHERE lot = ? AND target = ?", [lot.number, target])
    db.conn.executemany(
        f"UPDATE tallies SET judged = ?, within = ? WHERE (lot, {_KIND}) = (?, ?, ?, ?, ?, ?, ?)", rows
    )


def count_in(db: Database, lot: Lot, fruit: int, readings: Sequence[StoredReading]) -> None:
    """Add newly stored fruit to their lot's running sums."""
    db.execute("UPDATE lots SET fruit = fruit + ? WHERE lot = ?", [fruit, lot.number])
    counted = ((r.model, r.target, r.unit, r.emulated or r.simulated, r.status, r.value) for r in readings)
    rows = [(lot.number, *each) for each in tally(counted, lot.specification) if each.model]
    added = ", ".join(f"{column} = {column} + excluded.{column}" for column in _SUMS)
    insert(db, "tallies", rows, f"ON CONFLICT DO UPDATE SET {added}")


def summaries(db: Database, lot: Lot) -> list[ModelSummary]:
    """The cost does not grow with the lot."""
    rows = db.execute(f"SELECT {_KIND}, {', '.join(_SUMS)} FROM tallies WHERE lot = ?", [lot.number])
    return summarise(map(Tally._make, rows), lot.specification)
