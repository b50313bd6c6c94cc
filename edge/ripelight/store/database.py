"""Finding and opening a device's database."""

import logging
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME, LOCK_NAME
from ripelight.store import schema, sqlite, wal
from ripelight.store.salvage import salvage
from ripelight.store.sqlite import Database, connect, explained


class InUseError(InputError):
    """Another process writes to this data folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the right to write to a data folder, or to replace its database."""
    with ExitStack() as held:
        with explained(folder / LOCK_NAME):
            try:
                held.enter_context(sqlite.lock(folder / LOCK_NAME, wait_s=0.1))
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                raise InUseError(
                    f"{folder}: another Ripelight is using this data folder; stop it first"
                ) from None
        yield


def database_path(place: Path) -> Path:
    """The database in a data folder, or `place` itself if that is a file, such as a backup."""
    path = place / DATABASE_NAME if place.is_dir() else place
    if not path.is_file() and not wal.is_orphan(path):
        raise InputError(f"{place}: there is no database here; give the device's data folder")
    return path


def read_database(place: Path) -> Database:
    """A read-only connection for one thread at a time. It never holds up the daemon."""
    path = database_path(place)
    with ExitStack() as opened, explained(path):
        db = opened.enter_context(closing(connect(path, schema.APPLICATION_ID, schema.VERSION)))
        schema.show_as_newest(db)
        opened.pop_all()
    return db


def _has_damaged_log(path: Path) -> bool:
    """A running daemon's log is not judged: it was checked at the start, and may be half written now."""
    return not sqlite.is_locked(path.resolve().with_name(LOCK_NAME)) and wal.is_damaged(path)


@contextmanager
def reading(place: Path) -> Iterator[Database]:
    """A read-only view of one moment, in which damage becomes an InputError."""
    path = source = database_path(place)
    with ExitStack() as held, explained(path):
        if _has_damaged_log(path):
            source = Path(held.enter_context(tempfile.TemporaryDirectory())) / DATABASE_NAME
            salvage(path, source)
            logging.getLogger("ripelight").warning(
                "%s is damaged. This is what could be saved, and readings may be missing.", path
            )
        db = held.enter_context(closing(read_database(source)))
        db.execute("BEGIN")
        yield db


def write_database(folder: Path) -> Database:
    """The one writing connection. Only a Store, which holds the folder's lock, may call this."""
    db = connect(folder / DATABASE_NAME, schema.APPLICATION_ID, schema.VERSION, schema.migrations)
    db.execute("UPDATE store SET stream = lower(hex(randomblob(8))) WHERE stream = ''")
    return db
