"""A consistent copy of the database, taken while the daemon writes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import in_service, is_sqlite, replacing
from ripelight.store import disk
from ripelight.store.database import database_path, reading
from ripelight.store.settings import StoreSettings
from ripelight.store.sqlite import DamagedError, Database, explained


def back_up(place: Path, out: Path) -> int:
    """Copy, check the copy, and return the number of readings in it."""
    source = database_path(place)
    with reading(source) as db, replacing(out, older_backup=_is_older_backup(out, source, db)) as scratch:
        beside = out.parent.stat().st_dev == source.parent.stat().st_dev
        check_room(db, out, StoreSettings().reserve_mb * beside)  # or else the backup would stop the grading
        return checked_copy(db, source, scratch, out)


def is_backup(path: Path) -> bool:
    """Whether it is a SQLite file that no daemon or collector has opened."""
    if not is_sqlite(path) or in_service(path) or in_service(path.resolve()):
        return False
    with path.open("rb") as file:
        return file.read(19)[18:] == b"\1"  # a device and a collector switch to a write-ahead log for good


def _is_older_backup(out: Path, source: Path, db: Database) -> bool:
    """Whether `out` is an earlier copy of this very database."""
    if not is_backup(out) or out.resolve() == source.resolve():
        return False
    with reading(out) as old:
        (runs, last), (old_runs, old_last) = map(_history, (db, old))
    if not (old_runs <= runs and old_last <= last):
        raise InputError(
            f"{out}: this backup holds readings that {source} does not, so it was kept; choose another name"
        )
    return True


def _history(db: Database) -> tuple[set[tuple[str]], int]:
    return set(db.execute("SELECT token FROM runs")), db.execute("SELECT last_seq FROM store").fetchone()[0]


def check_room(db: Database, out: Path, spare_mb: float = 0) -> None:
    size = db.execute("SELECT page_count * page_size / 1e6 FROM pragma_page_count, pragma_page_size")
    if (free := disk.free_mb(out.parent)) < (needed := size.fetchone()[0] + spare_mb):
        raise InputError(f"{out}: the copy needs {needed:.1f} MB, and {free:.1f} MB are free there")


def checked_copy(db: Database, source: Path, scratch: Path, out: Path, *, of_device: bool = True) -> int:
    with explained(out, damaged=source), closing(sqlite3.connect(scratch)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")  # a failed copy is thrown away, and leaves no journal
        db.conn.backup(copy)
        copy.execute("PRAGMA journal_mode = MEMORY")  # one file, which opens on a read-only medium
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise DamagedError(source, verdict)
        if of_device:
            end_stream(copy)
        return int(copy.execute("SELECT count(*) FROM readings").fetchone()[0])


def end_stream(copy: sqlite3.Connection) -> None:
    """A copy uses sequence numbers again, so it needs a new stream, or gaps would be overlooked."""
    with copy:
        copy.execute("UPDATE store SET stream = '', first_seq = last_seq + 1")
