"""Copying a database while the daemon writes, and putting a copy or a repair in a database's place."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import LOCK_NAME, in_service, is_sqlite, replacing, sync
from ripelight.store import disk, wal
from ripelight.store.database import FILE_NAME, database_path, locked, reading
from ripelight.store.salvage import salvage
from ripelight.store.settings import StoreSettings
from ripelight.store.sqlite import DamagedError, Database, explained

_DAMAGED = "damaged"  # begins the name of a folder of damaged files


def back_up(place: Path, out: Path) -> int:
    """Copy, check the copy, and return the number of readings in it."""
    source = database_path(place)
    with reading(source) as db, replacing(out, older_backup=_is_older_backup(out, source, db)) as scratch:
        beside = out.parent.stat().st_dev == source.parent.stat().st_dev
        _check_room(db, out, StoreSettings().reserve_mb * beside)  # or else the backup would stop the grading
        return _copy(db, source, scratch, out)


def restore(backup: Path, folder: Path) -> tuple[int, Path | None]:
    """Returns the number of readings put in place, and the folder that keeps what they replace."""
    source = database_path(backup)
    if source.resolve() == (folder / FILE_NAME).resolve():
        raise InputError(f"{backup}: that is the folder's own database; give a backup")
    with reading(source) as db:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), _scratch(folder) as scratch:
            _check_room(db, folder / FILE_NAME)
            count = _copy(db, source, scratch, folder / FILE_NAME)
            return count, _put_in_place(scratch, folder, "replaced")


def repair(folder: Path) -> Path | None:
    """Save what can be saved of a damaged database. Returns the folder that keeps the damaged files."""
    path = database_path(folder)
    with locked(folder):
        return None if _is_sound(path) else replace_damaged(folder)


def replace_damaged(folder: Path) -> Path | None:
    """For a caller that holds the folder's lock."""
    path = folder / FILE_NAME
    needed = 2 * (wal.size(path) + wal.size(wal.beside(path))) / 1e6
    if (free := disk.free_mb(folder)) < needed:
        raise InputError(
            f"{path}: the database is damaged, and was left as it is. "
            f"Repairing it needs {needed:.0f} MB, and {free:.0f} MB are free there"
        )
    with _scratch(folder) as scratch, explained(path):
        salvage(path, scratch)
        with closing(sqlite3.connect(scratch)) as saved:
            _end_stream(saved)
        return _put_in_place(scratch, folder, _DAMAGED)


def kept_damaged(folder: Path) -> Path | None:
    """The newest folder of damaged files that nobody has taken away yet."""
    return max(folder.glob(f"{_DAMAGED}-*/"), default=None)


def _is_sound(path: Path) -> bool:
    if not wal.size(path) or wal.is_damaged(path):
        return False
    try:
        with reading(path) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except DamagedError:
        return False


def _is_older_backup(out: Path, source: Path, db: Database) -> bool:
    """Whether `out` is an earlier copy of this very database, which no daemon has opened."""
    if (
        not is_sqlite(out)
        or in_service(out)
        or in_service(out.resolve())
        or out.resolve() == source.resolve()
    ):
        return False
    with out.open("rb") as file:
        if file.read(19)[18:] != b"\1":  # a device and a collector switch to a write-ahead log for good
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


def _check_room(db: Database, out: Path, spare_mb: float = 0) -> None:
    size = db.execute("SELECT page_count * page_size / 1e6 FROM pragma_page_count, pragma_page_size")
    if (free := disk.free_mb(out.parent)) < (needed := size.fetchone()[0] + spare_mb):
        raise InputError(f"{out}: the copy needs {needed:.1f} MB, and {free:.1f} MB are free there")


def _copy(db: Database, source: Path, scratch: Path, out: Path) -> int:
    with explained(out, damaged=source), closing(sqlite3.connect(scratch)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")  # a failed copy is thrown away, and leaves no journal
        db.conn.backup(copy)
        copy.execute("PRAGMA journal_mode = MEMORY")  # one file, which opens on a read-only medium
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise DamagedError(source, verdict)
        _end_stream(copy)
        return int(copy.execute("SELECT count(*) FROM readings").fetchone()[0])


def _end_stream(copy: sqlite3.Connection) -> None:
    """A copy uses sequence numbers again, so it needs a new stream, or gaps would be overlooked."""
    with copy:
        copy.execute("UPDATE store SET stream = '', first_seq = last_seq + 1")


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """A path for a new database, under the folder's lock. What is new in the folder goes to its owner."""
    work = folder / ".new"
    shutil.rmtree(work, ignore_errors=True)  # a power cut may have left it
    try:
        work.mkdir()
        yield work / FILE_NAME
    finally:
        shutil.rmtree(work, ignore_errors=True)
        _hand_over(folder, folder / LOCK_NAME)


def _put_in_place(new: Path, folder: Path, why: str) -> Path | None:
    sync(new)
    kept = None
    old = [folder / f"{FILE_NAME}{ending}" for ending in ("-wal", "-shm", "-journal", "")]
    if old := list(filter(Path.exists, old)):
        kept = Path(tempfile.mkdtemp(prefix=f"{why}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", dir=folder))
        _hand_over(folder, kept, *(file.rename(kept / file.name) for file in old))
    _hand_over(folder, new)
    new.replace(folder / FILE_NAME)
    return kept


def _hand_over(folder: Path, *paths: Path) -> None:
    """The daemon cannot write to a file that root has put there."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = folder.stat()
        for path in paths:
            with suppress(PermissionError):  # a FAT card has no owners
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
