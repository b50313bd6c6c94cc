"""Following each device's record of lots, corrections, models and chart points, in its order.

As with laboratory values, a change is known by a digest of itself and all before it. So each is applied
once, whichever copy of a card sends it, and a card that was put back is noticed whatever it counts.
"""

from collections.abc import Sequence

from ripelight.lots.changes import (
    Charted,
    Entry,
    FruitEdited,
    LotClosed,
    LotEdited,
    LotHeld,
    LotMerged,
    LotStarted,
    ModelUsed,
)
from ripelight.lots.lot import Lot
from ripelight.telemetry.messages import Health, LabMessage
from ripelight_tools.fleet import lots
from ripelight_tools.fleet.lab_sync import STREAM, Patience
from ripelight_tools.fleet.tables import FleetDatabase, as_json

_STEP = 500  # fruit in one statement


def _is_taken(db: FleetDatabase, digest: str) -> bool:
    return not digest or bool(db.rows("SELECT 1 FROM changes WHERE digest = ?", [digest]))


def take_entries(db: FleetDatabase, message: LabMessage) -> None:
    """If they follow a change that was never taken, the card is another, and is read from its start."""
    follows = _is_taken(db, message.changes_follow)
    if follows:
        apply(db, message.changes, message.device)
    taken = message.changes[-1].number if follows else 0
    db.rows(f"UPDATE streams SET changes = ? WHERE {STREAM}", [taken, message.device, message.stream])


def apply(db: FleetDatabase, entries: Sequence[Entry], sender: str) -> None:
    for entry in entries:
        device = entry.device or sender
        if not lots.record(db, entry.digest, device, entry.time, entry.change):
            continue
        match change := entry.change:
            case LotStarted(lot):
                _start(db, lot, device)
            case LotEdited():
                lots.edit(db, change)
            case LotClosed(id, closed):
                db.rows("UPDATE lots SET closed = ?, changed = changed + 1 WHERE id = ?", [closed, id])
            case LotMerged(id, into):
                lots.merge(db, id, into)
            case LotHeld():
                _adopt(db, change, device)
            case FruitEdited(id, name, lot_id, void):
                db.rows("DELETE FROM corrections WHERE fruit_id = ?", [id])
                db.add("corrections", [(id, name, lot_id, void)])
                lots.apply_corrections(db, [id])
            case ModelUsed(model):
                db.add("models", [(model.bundle, model.instrument, as_json(model))])
                read = db.rows("SELECT DISTINCT lot_id FROM readings WHERE bundle = ?", [model.bundle])
                lots.touch(db, [row[0] for row in read])
            case Charted(series, float(value), details) if "/" in series:  # the others count restarts
                name, unit = (str(details.get(key, "")) for key in ("name", "unit"))
                named = series.partition("/")[0], series, name, unit
                db.add("checks", [(entry.digest, device, *named, entry.time, value, as_json(details))])


def _start(db: FleetDatabase, lot: Lot, device: str) -> None:
    """Its readings may have come first, and the office may have given it a grower since."""
    lots.meet(db, [(lot.id, device, lot.name, lot.started)])
    if db.rows(
        "UPDATE lots SET described = TRUE, device = ?, started = ?, closed = ?, product = ?, "
        "grower = coalesce(nullif(grower, ''), ?), block = coalesce(nullif(block, ''), ?) "
        "WHERE id = ? AND NOT described RETURNING 1",
        [device, lot.started, lot.closed, lot.product, lot.grower, lot.block, lot.id],
    ):
        change = LotEdited(
            lot.id, lot.name, operator=lot.operator, note=lot.note, specification=lot.specification
        )
        lots.edit(db, change)


def _adopt(db: FleetDatabase, held: LotHeld, device: str) -> None:
    """An upgraded device's lot takes over from the one that was known by its name alone."""
    id, name = lots.holder(db, held.id)
    former = {lots.by_name(device, name)}
    for first in range(held.first, held.last + 1, _STEP):
        fruit = [f"{held.token}-F{number}" for number in range(first, min(first + _STEP, held.last + 1))]
        former |= lots.lots_of(db, fruit)
        marks = ", ".join("?" * len(fruit))
        db.rows(f"UPDATE readings SET lot_id = ?, lot = ? WHERE fruit_id IN ({marks})", [id, name, *fruit])
        lots.apply_corrections(db, fruit)
    lots.touch(db, [id, *former])
    for other in sorted(former):
        for old in lots.where(db, "id = ? AND NOT described AND merged_into = ''", [other]):
            if old.name == name or not db.rows("SELECT 1 FROM readings WHERE lot_id = ? LIMIT 1", [other]):
                lots.merge(db, other, id)
                lots.edit(db, LotEdited(id, grower=old.grower or None, block=old.block or None))


class ChangeRequests:
    def __init__(self, db: FleetDatabase) -> None:
        self._db = db
        self._complete: dict[str, str] = {}  # by device: the last digest that it reported, once taken
        self._patience = Patience()

    def review(self, device: str, health: Health, *, online: bool) -> int | None:
        """One round for one device: how many changes are stored, if it is time to ask for the next."""
        if not online:
            self._patience.forget(device)
            return None
        if self._complete.get(device) == health.changes_digest or _is_taken(self._db, health.changes_digest):
            self._complete[device] = health.changes_digest
            return None
        for (taken,) in self._db.rows(f"SELECT changes FROM streams WHERE {STREAM}", [device, health.stream]):
            if self._patience.may_ask(device, (health.changes_digest, taken)):
                # If as many were taken as the device has, they were other ones, so start again.
                return int(taken) if taken < health.changes else 0
        return None
