"""The record of what was done to lots and fruit, and of models and chart points. Nothing leaves it."""

import msgspec

from ripelight.errors import InputError
from ripelight.lots.changes import Change, Entry, digest, subject_of
from ripelight.lots.lot import LONGEST_TEXT
from ripelight.store.sqlite import Database

_decode = msgspec.json.Decoder(Change).decode


def last(db: Database, up_to: int = 2**53) -> tuple[int, str]:
    """The last change's number, and its digest."""
    query = "SELECT change, digest FROM changes WHERE change <= ? ORDER BY change DESC LIMIT 1"
    return db.execute(query, [up_to]).fetchone() or (0, "")


def record(db: Database, change: Change, time: str) -> None:
    entry = msgspec.json.encode(change)
    try:
        _decode(entry)  # what cannot be read back would hold up all that follows it
    except msgspec.ValidationError as error:
        raise InputError(
            f"this cannot be stored, as with text of over {LONGEST_TEXT} characters: {error}"
        ) from None
    db.execute(
        "INSERT INTO changes SELECT NULL, ?, device, ?, ?, ? FROM store",
        [time, subject_of(change), entry.decode(), digest(last(db)[1], time, entry)],
    )


def name_device(db: Database, device: str) -> None:
    """Changes that were made under no name belong to whichever device opens the database next."""
    if device:
        db.execute("UPDATE changes SET device = ? WHERE (SELECT device FROM store) = ''", [device])
        db.execute("UPDATE store SET device = ?", [device])


def after(db: Database, number: int, limit: int) -> list[Entry]:
    """The next changes, in order."""
    return _entries(db, "change > ? ORDER BY change LIMIT ?", number, limit)


def about(db: Database, subject: str) -> list[Entry]:
    """What was done to the lot or the fruit with this id, oldest first."""
    return _entries(db, "subject = ? AND subject != '' ORDER BY change", subject)


def _entries(db: Database, condition: str, *parameters: object) -> list[Entry]:
    rows = db.execute(
        f"SELECT time, device, entry, change, digest FROM changes WHERE {condition}", parameters
    )
    return [Entry(time, device, _decode(entry), *name) for time, device, entry, *name in rows]
