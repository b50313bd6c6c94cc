"""sqlite-utils, and the habits that the device's and the collector's databases share."""

import logging
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME
from ripelight.store import wal

# sqlite-utils loads pandas wherever it is installed, which would double the daemon's memory.
_hidden = sys.modules.setdefault("pandas", None) is None  # type: ignore[arg-type]
try:
    from sqlite_utils import Database, Migrations
finally:
    if _hidden:
        del sys.modules["pandas"]

__all__ = ["Database", "Migrations"]

_NO_INDEX = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)


class DamagedError(InputError):
    def __init__(self, path: Path, cause: object) -> None:
        remedy = "Run `ripelight repair` or `ripelight restore` on its folder"
        if path.name != DATABASE_NAME:
            remedy = f"Move {path.name}* to another folder, then start afresh or put a backup in its place"
        cause = " ".join(str(cause).split())
        super().__init__(f"{path}: the database is damaged ({cause}). It was left as it is. {remedy}")


def connect(path: Path, application_id: int, version: int, migrations: Migrations | None = None) -> Database:
    """Open a database of ours: with `migrations` to write and bring it up to date, or else to read."""
    new = not path.exists()
    if migrations and not wal.is_orphan(path) and wal.is_damaged(path):  # a device has repaired its own
        kept = shutil.copyfile(wal.beside(path), f"{path}.damaged-{time.time_ns()}.wal")
        logging.getLogger("ripelight").warning("%s: the newest rows are damaged, and kept in %s.", path, kept)
    with explained(path):
        db = Database(open_file(path, write=migrations is not None), execute_plugins=False)
        try:
            db.execute("PRAGMA cache_size = -500")  # KB; the system's cache serves as well, and is not ours
            if migrations is None or db.table_names() not in ([], [Migrations.migrations_table]):
                _guard(db, path, application_id, version)
            if migrations is not None:
                db.enable_wal()
                # With less than FULL, a power cut can undo what was already shown and published.
                db.execute("PRAGMA synchronous = FULL")
                db.execute("PRAGMA secure_delete = OFF")
                db.execute("PRAGMA journal_size_limit = 16000000")
                migrations.apply(db)
        except BaseException:
            db.close()
            for ending in ("-wal", "-shm", "") if new else ():
                Path(f"{path}{ending}").unlink(missing_ok=True)
            raise
    return db


def open_file(path: Path, *, write: bool = False) -> sqlite3.Connection:
    """To read, it also opens on a card that is read-only or full."""
    if wal.is_orphan(path):
        raise DamagedError(path, "it is empty or missing, but its log is not")
    db = _open(path, "mode=rwc" if write else "mode=ro")
    try:
        db.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        db.close()
        if write or error.sqlite_errorcode & 0xFF not in _NO_INDEX:
            raise
        # The log's index cannot be made, so nobody is writing. Without locks, SQLite keeps it in memory.
        if not wal.size(wal.beside(path)):
            return _open(path, "mode=ro&immutable=1")
        db = _open(path, f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none")
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


def _open(path: Path, options: str, wait_s: float = 30) -> sqlite3.Connection:
    address = path.resolve().as_uri()
    if not address.startswith("file:///"):  # a Windows share: SQLite takes its server as part of the path
        address = address.replace("file://", "file:////")
    return sqlite3.connect(f"{address}?{options}", wait_s, uri=True, check_same_thread=False)


@contextmanager
def lock(path: Path, wait_s: float) -> Iterator[None]:
    """SQLite's own lock, on an empty file. It works on every system, and ends with its process."""
    if path.exists() and not os.access(path, os.W_OK):  # SQLite would take a shared lock, and say nothing
        raise InputError(f"{path}: the disk is read-only, or this file is another user's")
    with closing(_open(path, "mode=rwc", wait_s)) as held:
        held.execute("PRAGMA journal_mode = OFF")
        held.execute("BEGIN EXCLUSIVE")
        yield


def is_locked(path: Path) -> bool:
    try:
        with closing(_open(path, "mode=ro", 0)) as probe:
            probe.execute("PRAGMA user_version")
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _guard(db: Database, path: Path, application_id: int, version: int) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != application_id:
        raise InputError(f"{path}: this is not the kind of Ripelight database that is needed here")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) > version:
        raise InputError(
            f"{path}: a newer Ripelight wrote this database (version {found}; this one knows {version}). "
            "Upgrade Ripelight"
        )


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def explained(path: Path, damaged: Path | None = None) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the file and the remedy."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise DamagedError(damaged or path, error) from error
        if isinstance(error, sqlite3.OperationalError):
            full = path.parent.is_dir() and shutil.disk_usage(path.parent).free < 100_000
            raise InputError(f"{path}: {'the disk is full' if full else error}") from error
        raise


def insert(db: Database, table: str, rows: Sequence[Sequence[object]], at_once: int = 256) -> None:
    """Insert whole rows in few statements, since each waits several turns for the interpreter lock.

    They are padded to a power of two, as a cached statement of each size keeps a copy of its last values.
    """
    for start in range(0, len(rows), at_once):
        some, width = rows[start : start + at_once], len(rows[0])
        size = 1 << (len(some) - 1).bit_length()
        marks = ",".join([f"({','.join('?' * width)})"] * size)
        cells = [*chain.from_iterable(some), *[0] * (width * (size - len(some))), len(some)]
        db.execute(f"INSERT INTO {table} SELECT * FROM (VALUES {marks}) LIMIT ?", cells)
