"""Stored lots. At most one is open, and new fruit join it. To repeat an action changes nothing."""

import secrets
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime
from itertools import islice
from typing import Any, Literal, get_args

import msgspec

from ripelight.errors import InputError, unknown_name
from ripelight.lots.changes import LotClosed, LotEdited, LotMerged, LotStarted
from ripelight.lots.lot import Details, Limits, Lot, Specification
from ripelight.lots.rejected import Rejected
from ripelight.lots.summary import LotSummary
from ripelight.notices import Code
from ripelight.store import changes, figures
from ripelight.store.encoding import iso_time
from ripelight.store.sqlite import Database

Picked = Literal["grower", "block", "operator", "note"]

_NO_DETAILS, _NO_SPECIFICATION = Details(), Specification()
_FIELDS = [field for field in Lot.__struct_fields__ if field != "device"]
_COLUMNS = ", ".join("lot" if field == "number" else field for field in _FIELDS)
_MOST_USED = 200
_decode_specification = msgspec.json.Decoder(Specification).decode


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _json(specification: Specification) -> str:
    return msgspec.json.encode(specification).decode()


def _lot(row: Sequence[Any]) -> Lot:
    fields = dict(zip(_FIELDS, row, strict=True))
    fields["specification"] = _decode_specification(fields["specification"])
    return Lot(**fields)


def where(db: Database, condition: str = "merged_into = ''", *parameters: object) -> list[Lot]:
    """The newest first."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM lots WHERE {condition} ORDER BY lot DESC", parameters)
    return [_lot(row) for row in rows]


def current(db: Database) -> Lot | None:
    return next(iter(where(db, "lot = (SELECT lot FROM store)")), None)


def get(db: Database, id: str) -> Lot:
    if not (found := where(db, "id = ?", id)):
        raise Rejected(Code.no_such_lot)
    return found[0]


def summary(db: Database, lot: Lot) -> LotSummary:
    return figures.summary(db, lot)


def holder(db: Database, id: str) -> Lot:
    """This lot, or the one that it was merged into."""
    lot = get(db, id)
    return holder(db, lot.merged_into) if lot.merged_into else lot


def called(db: Database, name: str) -> list[Lot]:
    """The lots with this name, in any letter case. The newest comes first."""
    wanted = _fold(name)
    rows = db.execute("SELECT id, name FROM lots WHERE merged_into = '' ORDER BY lot DESC").fetchall()
    return [get(db, id) for id, own in rows if _fold(own) == wanted]


def named(db: Database, name: str) -> list[Lot]:
    """For a command: by id or name. Letter case matters only where it tells two names apart."""
    if where(db, "id = ?", name):
        return [holder(db, name)]
    return with_name(where(db), name)


def with_name(lots: list[Lot], name: str) -> list[Lot]:
    found = [lot for lot in lots if _fold(lot.name) == _fold(name)]
    found = [lot for lot in found if lot.name == name.strip()] or found
    if len({lot.name for lot in found}) != 1:
        raise InputError(unknown_name("lot", name, (lot.name for lot in lots)))
    return found


def search(
    db: Database,
    text: str = "",
    *,
    verdict: str = "",
    product: str = "",
    before: int | None = None,
    limit: int = 20,
) -> list[Lot]:
    """A page of lots, the newest first. For the next page, `before` is the number of this one's last."""
    exact = {"lot < ?": before, "product = ?": product}
    given: dict[str, object] = {"merged_into = ?": ""} | {sql: value for sql, value in exact.items() if value}
    if verdict:
        live = figures.outcome(db, lot) if (lot := current(db)) else ""  # one of a few fixed words
        given[f"iif(lot = (SELECT lot FROM store), '{live}', verdict) = ?"] = verdict
    words = _fold(text).split()
    texts = " || ' ' || ".join(["name", *Details.__struct_fields__])
    query = f"SELECT id, {texts} FROM lots WHERE {' AND '.join(given)} ORDER BY lot DESC"
    rows = db.execute(query, list(given.values()))
    fitting = (id for id, own in rows if all(map(_fold(own).__contains__, words)))
    ids = list(islice(fitting, limit))
    rows.close()
    return [get(db, id) for id in ids]


def used(db: Database, field: Picked) -> list[str]:
    """The values that lots have had, the latest first."""
    assert field in get_args(Picked)
    query = f"SELECT {field} FROM lots WHERE {field} != '' GROUP BY 1 ORDER BY max(lot) DESC LIMIT ?"
    return [value for (value,) in db.execute(query, [_MOST_USED])]


def insert(db: Database, lot: Lot) -> None:
    fields = msgspec.structs.asdict(lot) | {"specification": _json(lot.specification)}
    marks = ", ".join("?" * len(_FIELDS))
    db.execute(f"INSERT INTO lots ({_COLUMNS}) VALUES ({marks})", [fields[field] for field in _FIELDS])


def start(
    db: Database,
    name: str,
    now: float,
    details: Details = _NO_DETAILS,
    specification: Specification = _NO_SPECIFICATION,
    *,
    id: str = "",
    anew: bool = False,
) -> Lot:
    """Close the open lot, and open a new one. A blank name is made up.

    A repeat changes nothing: an `id` that is known, or a blank name while the open lot is empty. Nor does
    the open lot's own name, unless it is to be started `anew`.
    """
    if id and (known := where(db, "id = ?", id)):
        return known[0]
    name, details = name.strip(), _as_before(db, details)
    if (lot := current(db)) and _is_repeat(db, lot, name, details, anew):
        return lot
    close(db, now)
    number = db.execute("SELECT coalesce(max(lot), 0) + 1 FROM lots").fetchone()[0]
    lot = Lot(
        **msgspec.structs.asdict(details),
        id=id or secrets.token_hex(8),
        number=number,
        name=name or _free_name(db, number),
        started=iso_time(now),
        specification=specification,
    )
    insert(db, lot)
    db.execute("UPDATE store SET lot = ?", [number])
    changes.record(db, LotStarted(lot), lot.started)
    return lot


def _is_repeat(db: Database, lot: Lot, name: str, details: Details, anew: bool) -> bool:
    if any(
        value and value != getattr(lot, field) for field, value in msgspec.structs.asdict(details).items()
    ):
        return False
    same, empty = _fold(name) == _fold(lot.name), not figures.load(db, lot).fruit
    return (same and not anew) or (empty and (same or not name))


def _as_before(db: Database, details: Details) -> Details:
    """In the spelling that was used before, so that one grower does not become two."""
    fields = {field: value.strip() for field, value in msgspec.structs.asdict(details).items()}
    for field in get_args(Picked):
        if wanted := _fold(fields[field]):
            fields[field] = next((old for old in used(db, field) if _fold(old) == wanted), fields[field])
    return Details(**fields)


def _free_name(db: Database, number: int) -> str:
    while where(db, "name = ? COLLATE NOCASE", f"Lot {number}"):
        number += 1
    return f"Lot {number}"


def started_today(db: Database, name: str, now: float) -> Lot | None:
    """The latest lot of this name that began on this local day."""
    today = date.fromtimestamp(now)
    return next(
        (lot for lot in called(db, name) if datetime.fromisoformat(lot.started).astimezone().date() == today),
        None,
    )


def start_scanned(
    db: Database,
    name: str,
    now: float,
    details: Details = _NO_DETAILS,
    specification: Specification = _NO_SPECIFICATION,
) -> Lot:
    """A barcode cannot be asked whether it means the same delivery, so it continues only that day's lot."""
    if (lot := started_today(db, name, now)) and lot.product == details.product:
        return resume(db, lot.id, now)
    close(db, now)
    return start(db, name, now, details, specification)


def resume(db: Database, id: str, now: float) -> Lot:
    """Close the open lot, and continue this one."""
    lot = holder(db, id)
    if lot != current(db):
        close(db, now)
        db.execute("UPDATE lots SET closed = NULL WHERE lot = ?", [lot.number])
        db.execute("UPDATE store SET lot = ?", [lot.number])
        changes.record(db, LotClosed(lot.id, None), iso_time(now))
    return get(db, lot.id)


def close(db: Database, now: float, id: str = "") -> None:
    """Close the open lot; with an id, only if it is that one."""
    if (lot := current(db)) and id in ("", lot.id):
        db.execute("UPDATE lots SET closed = ? WHERE lot = ?", [iso_time(now), lot.number])
        db.execute("UPDATE store SET lot = NULL")
        changes.record(db, LotClosed(lot.id, iso_time(now)), iso_time(now))
        figures.note_verdict(db, lot)


def describe(db: Database, id: str, now: float, **fields: str) -> None:
    """Correct any of name, grower, block, operator and note."""
    lot = get(db, id)
    new = {field: value.strip() for field, value in fields.items() if value.strip() != getattr(lot, field)}
    if new.get("name") == "":
        raise Rejected(Code.lot_needs_name)
    if new:
        changes.record(db, msgspec.structs.replace(LotEdited(id), **new), iso_time(now))
        assert set(new) <= {"name", *get_args(Picked)}
        db.execute(
            f"UPDATE lots SET {', '.join(f'{field} = ?' for field in new)} WHERE id = ?", [*new.values(), id]
        )


def specify(db: Database, id: str, specification: Specification, now: float) -> None:
    """It applies to the whole lot. Empty limits withdraw a target's."""
    lot = holder(db, id)
    kept = {target: limits for target, limits in specification.limits.items() if limits != Limits()}
    specification = msgspec.structs.replace(specification, limits=kept)
    if specification == lot.specification:
        return
    db.execute("UPDATE lots SET specification = ? WHERE lot = ?", [_json(specification), lot.number])
    changes.record(db, LotEdited(lot.id, specification=specification), iso_time(now))
    if specification.restricted != lot.specification.restricted:
        figures.take_all_out(db, lot)
        figures.count_all(db, get(db, lot.id))
    figures.note_verdict(db, get(db, lot.id))


def check_same_product(lot: Lot, other: Lot) -> None:
    if lot.product and other.product and lot.product != other.product:
        raise Rejected(Code.other_product, product=lot.product, other=other.product)


def merge(db: Database, id: str, into: str, now: float) -> Lot:
    """The fruit go to the other lot, under its specification. It is open if this one was."""
    lot, other = get(db, id), holder(db, into)
    if lot.merged_into or lot == other:
        return holder(db, id)
    check_same_product(lot, other)
    if lot == current(db):
        resume(db, other.id, now)
    figures.take_all_out(db, lot)
    figures.count(db, other, "lot = ?", [lot.number])
    db.execute("UPDATE fruit SET lot = ? WHERE lot = ?", [other.number, lot.number])
    tally = figures.load(db, other)
    tally.absorb(figures.load(db, lot))
    figures.save(db, other, tally)
    db.execute("DELETE FROM tallies WHERE lot = ?", [lot.number])
    db.execute(
        "UPDATE lots SET merged_into = ?, fruit = 0, verdict = '' WHERE lot = ?", [other.id, lot.number]
    )
    changes.record(db, LotMerged(lot.id, other.id), iso_time(now))
    figures.note_verdict(db, other)
    return get(db, other.id)
