"""Laboratory values of stored fruit."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from ripelight.errors import InputError
from ripelight.lots import lab_values
from ripelight.lots.rejected import Rejected
from ripelight.notices import Code
from ripelight.store import figures, lots, queries
from ripelight.store.records import LabValue
from ripelight.store.sqlite import Database

SOUND_TRY = "(status != 'refused' OR code = 'no_model')"  # SQL over a reading
# The columns of `export`, which a laboratory's column must not hide.
_RESERVED = {*queries.FIELDS, "name", "device", "quantity", "integration_ms"} - {"lot_id", "cause", "void"}
_RESERVED_SINCE = re.compile(r"lot_id|cause|void|.+_(reading|status|low|high)")  # release 0.1.0 allows them
_WAVELENGTH = re.compile(r"[\d.,]+ ?(nm)?")
_LONGEST = 200  # characters, so that any value fits a message
_NUMBERED = re.compile(r"(\w+-)?F(\d{1,15})", re.IGNORECASE | re.ASCII)


class Candidate(NamedTuple):
    fruit_id: str
    lot: str
    time: str
    failed: bool  # it was voided or diverted; or no model read it, and it left no spectrum
    device: str = ""  # known to a collector only


def is_target(name: str, *, stored: bool = False) -> bool:
    """Whether a column can name what was measured. A sheet may be an export with columns added."""
    name = name.lower()
    taken = (
        name in _RESERVED or _WAVELENGTH.fullmatch(name) or (_RESERVED_SINCE.fullmatch(name) and not stored)
    )
    return 0 < len(name) <= _LONGEST and not taken


def check_length(value: str) -> None:
    if len(value) > _LONGEST:
        raise InputError(f"a laboratory value may have {_LONGEST} characters; this has {len(value)}")


def names(db: Database) -> list[str]:
    """Every name that a fruit was given."""
    return [name for (name,) in db.execute("SELECT DISTINCT name FROM fruit WHERE name != ''")]


def candidates(db: Database, name: str, *, any_number: bool = True) -> list[Candidate]:
    """The fruit with this name or id; or else the one with this F number, although it has a name."""
    numbered = _NUMBERED.fullmatch(name := name.strip())
    rows = db.execute(
        "SELECT ?1 COLLATE NOCASE IN (fruit, fruit_id), fruit_id, lot, time, void OR cause != '' OR "
        "NOT EXISTS (SELECT 1 FROM scans s WHERE s.fruit = number AND spectrum NOT NULL) "
        f"AND NOT EXISTS (SELECT 1 FROM readings r WHERE r.fruit = number AND {SOUND_TRY}) "
        "FROM named_fruit "
        "WHERE number IN (SELECT number FROM fruit WHERE name = ?1 AND name != '' UNION SELECT ?2) "
        "AND ?1 COLLATE NOCASE IN (fruit, fruit_id, 'F' || number)",
        [name, numbered and int(numbered[2])],
    ).fetchall()
    return [Candidate(*row[1:]) for row in [row for row in rows if row[0]] or rows * any_number]


def likeliest(found: Sequence[Candidate], lot: str | None = None) -> Sequence[Candidate]:
    """Those that can be meant. A refused try does not compete with its retake."""
    if lot:
        found = [c for c in found if c.lot == lot] or [c for c in found if c.lot.casefold() == lot.casefold()]
    if len({(candidate.lot, candidate.device) for candidate in found}) == 1:
        return [candidate for candidate in found if not candidate.failed] or found
    return found


def enter(db: Database, name: str, target: str, value: str, lot: str | None = None) -> str:
    """Check and store one typed value, and return its fruit's id."""
    target, value = target.strip(), value.strip()
    check_length(value)
    if not is_target(target):
        raise Rejected(Code.not_a_target, target=target)
    if not value:
        raise Rejected(Code.no_lab_value)
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", value):
        raise Rejected(Code.two_readings, value=value)
    target, value = lab_values.checked(target, value, figures.calibrations(db), targets(db))
    if not (found := candidates(db, name)):
        raise Rejected(Code.no_such_fruit, name=name)
    if len(meant := likeliest(found, lot)) != 1:
        raise Rejected(Code.several_fruit, name=name, count=len(found))
    put(db, [LabValue(fruit_id := meant[0].fruit_id, target, value)])
    return fruit_id


def withdraw(db: Database, fruit_id: str, target: str) -> None:
    put(db, [LabValue(fruit_id, target, "")])


def put(db: Database, values: Iterable[LabValue]) -> None:
    touched = set()
    for entry in values:
        number = queries.fruit_number(entry.fruit_id)
        old = db.execute(
            "SELECT coalesce((SELECT value FROM lab WHERE lab.fruit = number AND target = ?), ''), lot_id "
            "FROM named_fruit WHERE number = ? AND fruit_id = ?",
            [entry.target, number, entry.fruit_id],
        ).fetchone()
        if old is None or old[0] == entry.value:
            continue
        db.execute("DELETE FROM lab WHERE fruit = ? AND target = ?", [number, entry.target])
        if entry.value:
            db.execute("INSERT INTO lab VALUES (?, ?, ?)", [number, entry.target, entry.value])
        db.execute("INSERT INTO lab_changes VALUES (NULL, ?, ?, ?)", msgspec.structs.astuple(entry))
        touched.add(old[1])
    for lot_id in touched - {""}:
        figures.note_verdict(db, lots.get(db, lot_id))


def changes(db: Database, after: int, limit: int) -> list[LabValue]:
    """In the order of entry. Changes are numbered from 1, without gaps."""
    query = "SELECT fruit_id, target, value FROM lab_changes WHERE change > ? ORDER BY change LIMIT ?"
    return [LabValue(*row) for row in db.execute(query, [after, limit])]


def values_of(db: Database, fruit_id: str) -> dict[str, str]:
    return dict(db.execute("SELECT target, value FROM lab WHERE fruit = ?", [queries.fruit_number(fruit_id)]))


def targets(db: Database) -> list[str]:
    return [target for (target,) in db.execute("SELECT DISTINCT target FROM lab ORDER BY target")]
