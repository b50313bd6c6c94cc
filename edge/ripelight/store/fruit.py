"""Finding stored fruit, and correcting them. Each correction is recorded, and a repeat changes nothing."""

import re
from itertools import groupby

import msgspec

from ripelight.lots.changes import FruitEdited
from ripelight.lots.rejected import Rejected
from ripelight.model.reading import SUSPECTED
from ripelight.notices import Code
from ripelight.store import changes, figures, lab, lots, queries
from ripelight.store.encoding import iso_time
from ripelight.store.records import StoredReading
from ripelight.store.sqlite import Database

_NUMBER = re.compile(r"(?:\w+-F|F|)(\d{1,15})", re.IGNORECASE | re.ASCII)
_HAS = "EXISTS (SELECT 1 FROM readings r WHERE r.fruit = number AND {})"
_IN_DOUBT = "number IN (SELECT fruit FROM readings WHERE status != 'ok' AND status = :verdict)"
_SET_APART = "(void OR cause != '')"
_VERDICTS = {
    "ok": f"NOT {_SET_APART} AND NOT " + _HAS.format("status != 'ok'"),
    "uncertain": _IN_DOUBT,
    "refused": _IN_DOUBT,
    "suspected": f"number IN (SELECT fruit FROM readings WHERE value = '{SUSPECTED}')",
    "void": f"{_SET_APART} AND void",
    "diverted": f"{_SET_APART} AND cause != ''",
}


class StoredFruit(msgspec.Struct, frozen=True, kw_only=True):
    """Its time, lane and place are those of any of its readings."""

    id: str
    number: int
    name: str  # "" if it has none
    lot_id: str
    cause: str
    void: bool
    readings: list[StoredReading]
    lab: dict[str, str]


def _where(db: Database, numbers: list[int]) -> list[StoredFruit]:
    listed = f"number IN ({', '.join('?' * len(numbers))})"
    names = dict(db.execute(f"SELECT number, name FROM fruit WHERE {listed}", numbers))
    found = []
    for id, own in groupby(
        queries.results(db, f"{listed} ORDER BY number DESC, seq", numbers), lambda r: r.fruit_id
    ):
        readings, number = list(own), queries.fruit_number(id)
        found.append(
            StoredFruit(
                id=id,
                number=number,
                name=names[number],
                lot_id=readings[0].lot_id,
                cause=readings[0].cause,
                void=readings[0].void,
                readings=readings,
                lab=lab.values_of(db, id),
            )
        )
    return found


def get(db: Database, id: str) -> StoredFruit:
    """By its id, or its F number."""
    for fruit in _where(db, [int(number[1])] if (number := _NUMBER.fullmatch(id)) else []):
        if "-" not in id or fruit.id == id:
            return fruit
    raise Rejected(Code.no_such_fruit, name=id)


def search(
    db: Database,
    text: str = "",
    *,
    lot: str = "",
    verdict: str = "",
    before: int | None = None,
    limit: int = 20,
) -> list[StoredFruit]:
    """A page of fruit, the newest first. For the next page, `before` is the number of this one's last.

    `text` is a part of a name, or an F number. `verdict` is a status, a lane, a class, `suspected`, `void`
    or `diverted`.
    """
    text = text.strip()
    number = _NUMBER.fullmatch(text)
    named = (
        "SELECT number FROM fruit WHERE name != '' AND instr(lower(name), lower(:text)) UNION SELECT :number"
    )
    terms = {
        "number < :before": before,
        "lot = (SELECT lot FROM lots WHERE id = :lot)": lot,
        f"number IN ({named})": text,
        _VERDICTS.get(verdict, f"(lane = :verdict OR {_HAS.format('value = :verdict')})"): verdict,
    }
    condition = " AND ".join(sql for sql, given in terms.items() if given) or "1"
    values = {"before": before, "lot": lot, "text": text, "number": number and int(number[1]), "limit": limit}
    rows = db.execute(
        f"SELECT number FROM fruit WHERE {condition} ORDER BY number DESC LIMIT :limit",
        values | {"verdict": verdict},
    )
    return _where(db, [number for (number,) in rows])


def rename(db: Database, id: str, name: str, now: float) -> None:
    """With a blank name, it goes by its F number again."""
    fruit = get(db, id)
    _edit(db, fruit, FruitEdited(fruit.id, name.strip(), fruit.lot_id, fruit.void), now)


def move(db: Database, id: str, lot: str, now: float) -> None:
    """To the lot with this id, or with "" out of any."""
    fruit = get(db, id)
    if lot and fruit.lot_id:
        lots.check_same_product(lots.get(db, fruit.lot_id), lots.holder(db, lot))
    _edit(db, fruit, FruitEdited(fruit.id, fruit.name, lot and lots.holder(db, lot).id, fruit.void), now)


def void(db: Database, id: str, void: bool, now: float) -> None:
    """A voided fruit stays stored, but is in no figure and no calibration. False restores it."""
    fruit = get(db, id)
    _edit(db, fruit, FruitEdited(fruit.id, fruit.name, fruit.lot_id, void), now)


def _edit(db: Database, fruit: StoredFruit, new: FruitEdited, now: float) -> None:
    old = FruitEdited(fruit.id, fruit.name, fruit.lot_id, fruit.void)
    if new == old:
        return
    if not changes.about(db, fruit.id):  # so that the record also holds what it was at first
        changes.record(db, old, fruit.readings[0].time)
    changes.record(db, new, iso_time(now))
    before, after = (lots.get(db, lot) if lot else None for lot in (old.lot, new.lot))
    with figures.recounted(db, fruit.number, before, after):
        db.execute(
            "UPDATE fruit SET name = ?, lot = ?, void = ? WHERE number = ?",
            [new.name, after and after.number, new.void, fruit.number],
        )
