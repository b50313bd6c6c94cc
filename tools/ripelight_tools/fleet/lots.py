"""The collector's lots. Each correction is applied to the readings, so a query needs no other table."""

import hashlib
from collections.abc import Collection, Iterable

import msgspec

from ripelight.errors import InputError
from ripelight.lots.changes import Change, LotEdited, subject_of
from ripelight.lots.lot import LONGEST_TEXT, Lot, Specification
from ripelight.store.lots import with_name
from ripelight_tools.fleet.tables import FleetDatabase, Row, as_json, in_chunks

OFFICE = "_office"  # in place of a device's name, which cannot start so
_FIELDS = [field for field in Lot.__struct_fields__ if field not in ("fruit", "number")]
_decode_specification = msgspec.json.Decoder(Specification).decode


def by_name(device: str, name: str) -> str:
    """The id of a lot of release 0.1.0, which sends only its name."""
    return name and f"{device}:{name}"


def where(db: FleetDatabase, condition: str = "merged_into = ''", parameters: Row = ()) -> list[Lot]:
    """The condition may go on with ORDER BY and LIMIT."""
    found = []
    for fruit, *row in db.rows(
        f"SELECT coalesce(fruit, 0), {', '.join(_FIELDS)} FROM lots LEFT JOIN lot_figures ON lot_id = id "
        f"WHERE {condition}",
        parameters,
    ):
        fields = dict(zip(_FIELDS, row, strict=True))
        fields["specification"] = _decode_specification(fields["specification"])
        found.append(Lot(**fields, fruit=fruit))
    return found


def get(db: FleetDatabase, id: str) -> Lot:
    if not (found := where(db, "id = ?", [id])):
        raise InputError(f"{db.name}: there is no lot with the id {id!r}")
    return found[0]


def named(db: FleetDatabase, name: str) -> list[Lot]:
    """For a command: by id or name, on any device."""
    if where(db, "id = ?", [name]):
        return [get(db, holder(db, name)[0])]
    return with_name(where(db), name)


def holder(db: FleetDatabase, id: str) -> tuple[str, str]:
    """The id and the name of this lot, or of the one that it was merged into."""
    for name, merged_into in db.rows("SELECT name, merged_into FROM lots WHERE id = ?", [id]):
        return holder(db, merged_into) if merged_into else (id, name)
    return id, ""


def meet(db: FleetDatabase, lots: Iterable[Row]) -> None:
    """Note the lots of new readings: each one's id, device, name and first time. Their details may follow."""
    db.many(
        "INSERT INTO lots (id, device, name, started) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
        "changed = lots.changed + 1, started = CASE WHEN lots.described OR lots.started < excluded.started "
        "THEN lots.started ELSE excluded.started END",
        sorted(map(tuple, lots)),
    )


def touch(db: FleetDatabase, ids: Iterable[str]) -> None:
    """Their figures must be worked out again."""
    db.many("UPDATE lots SET changed = changed + 1 WHERE id = ?", [(id,) for id in sorted(set(ids))])


def edit(db: FleetDatabase, change: LotEdited) -> None:
    given = {field: value for field, value in msgspec.structs.asdict(change).items() if value is not None}
    if change.specification is not None:
        given["specification"] = as_json(change.specification)
    settings = ", ".join(f"{field} = ?" for field in given)
    db.rows(f"UPDATE lots SET {settings}, changed = changed + 1 WHERE id = ?", [*given.values(), change.id])
    if change.name is not None:
        db.rows("UPDATE readings SET lot = ? WHERE lot_id = ?", [change.name, change.id])


def merge(db: FleetDatabase, id: str, into: str) -> None:
    """Copies of one card may merge the same lots in other ways. Their fruit then all come together."""
    (id, _), (into, name) = holder(db, id), holder(db, into)
    if id != into:
        db.rows("UPDATE lots SET merged_into = ? WHERE id = ?", [into, id])
        db.rows("UPDATE readings SET lot_id = ?, lot = ? WHERE lot_id = ?", [into, name, id])
        touch(db, [id, into])


def lots_of(db: FleetDatabase, fruit: Collection[str]) -> set[str]:
    return {
        row[0] for row in in_chunks(db, "SELECT DISTINCT lot_id FROM readings WHERE fruit_id IN ({})", fruit)
    }


def apply_corrections(db: FleetDatabase, fruit: Collection[str]) -> None:
    """A correction may come before its fruit's readings, or after."""
    for id, name, lot, void in in_chunks(db, "SELECT * FROM corrections WHERE fruit_id IN ({})", fruit):
        lot, lot_name = holder(db, lot)
        touch(db, [lot, *lots_of(db, [id])])
        db.rows(
            "UPDATE readings SET fruit = ?, lot_id = ?, lot = ?, void = ? WHERE fruit_id = ?",
            [name or id.rpartition("-")[2], lot, lot_name, bool(void), id],
        )


def record(db: FleetDatabase, digest: str, device: str, time: str, change: Change) -> bool:
    """False if it has been recorded before."""
    row = digest, device, time, subject_of(change), as_json(change)
    return bool(db.rows("INSERT INTO changes VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1", row))


def correct(db: FleetDatabase, id: str, now: str, **fields: str) -> None:
    """The office's own correction, as of grower or block. It stands until the device changes that field."""
    with db.transaction():
        db.hold_lots(alone=True)
        lot = get(db, id)
        new = {
            field: value.strip() for field, value in fields.items() if value.strip() != getattr(lot, field)
        }
        try:
            change = msgspec.convert({"id": id, **new}, LotEdited)
        except msgspec.ValidationError:
            raise InputError(f"a lot's grower or block may have {LONGEST_TEXT} characters") from None
        if new:
            digest = hashlib.sha256(now.encode() + msgspec.json.encode(change)).hexdigest()[:24]
            record(db, digest, OFFICE, now, change)
            edit(db, change)
