"""Putting a backup or a repair in the place of a database, whose files are kept."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME, LOCK_NAME, sync
from ripelight.store import disk, wal
from ripelight.store.backup import check_room, checked_copy, end_stream
from ripelight.store.database import database_path, locked, reading
from ripelight.store.salvage import salvage
from ripelight.store.sqlite import DamagedError, explained

_DAMAGED = "damaged"  # begins the name of a folder of damaged files


def restore(backup: Path, folder: Path) -> tuple[int, Path | None]:
    """Returns the number of readings put in place, and the folder that keeps what they replace."""
    source = database_path(backup)
    if source.resolve() == (folder / DATABASE_NAME).resolve():
        raise InputError(f"{backup}: that is the folder's own database; give a backup")
    with reading(source) as db:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), _scratch(folder) as scratch:
            check_room(db, folder / DATABASE_NAME)
            count = checked_copy(db, source, scratch, folder / DATABASE_NAME)
            return count, _put_in_place(scratch, folder, "replaced")


def repair(folder: Path) -> Path | None:
    """Save what can be saved of a damaged database. Returns the folder that keeps the damaged files."""
    path = database_path(folder)
    with locked(folder):
        return replace_damaged(folder) if needs_repair(folder) or not _is_sound(path) else None


def needs_repair(folder: Path) -> bool:
    """Whether opening the database would lose readings, or start afresh, without a word."""
    path = folder / DATABASE_NAME
    return wal.is_damaged(path) or (path.exists() and not wal.size(path))


def replace_damaged(folder: Path) -> Path | None:
    """For a caller that holds the folder's lock."""
    path = folder / DATABASE_NAME
    needed = (wal.size(path) + wal.size(wal.beside(path))) / 1e6
    if (free := disk.free_mb(folder)) < needed:
        raise InputError(
            f"{path}: the database is damaged, and was left as it is. "
            f"Repairing it needs {needed:.0f} MB, and {free:.0f} MB are free there"
        )
    with _scratch(folder) as scratch, explained(path):
        salvage(path, scratch)
        with closing(sqlite3.connect(scratch)) as saved:
            end_stream(saved)
        return _put_in_place(scratch, folder, _DAMAGED)


def kept_damaged(folder: Path) -> Path | None:
    """The newest folder of damaged files that nobody has taken away yet."""
    return max(folder.glob(f"{_DAMAGED}-*/"), default=None)


def _is_sound(path: Path) -> bool:
    try:
        with reading(path) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except DamagedError:
        return False


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """A path for a new database, under the folder's lock. What is new in the folder goes to its owner."""
    work = folder / ".new"
    shutil.rmtree(work, ignore_errors=True)  # a power cut may have left it
    try:
        work.mkdir()
        yield work / DATABASE_NAME
    finally:
        shutil.rmtree(work, ignore_errors=True)
        _hand_over(folder, folder / LOCK_NAME)


def _put_in_place(new: Path, folder: Path, why: str) -> Path | None:
    sync(new)
    kept = None
    old = [folder / f"{DATABASE_NAME}{ending}" for ending in ("-wal", "-shm", "-journal", "")]
    if old := list(filter(Path.exists, old)):
        kept = Path(tempfile.mkdtemp(prefix=f"{why}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", dir=folder))
        _hand_over(folder, kept, *(file.rename(kept / file.name) for file in old))
    _hand_over(folder, new)
    new.replace(folder / DATABASE_NAME)
    return kept


def _hand_over(folder: Path, *paths: Path) -> None:
    """The daemon cannot write to a file that root has put there."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = folder.stat()
        for path in paths:
            with suppress(PermissionError):  # a FAT card has no owners
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
