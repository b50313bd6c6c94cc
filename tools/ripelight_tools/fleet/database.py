"""Opening the collector's database: a SQLite file, or PostgreSQL."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from ripelight.errors import InputError
from ripelight.store import sqlite
from ripelight_tools.fleet.schema import APPLICATION_ID, VERSION, statements
from ripelight_tools.fleet.tables import FleetDatabase, Row

_migrations = sqlite.Migrations("collector")


def _upgrade(db: sqlite.Database, version: int) -> None:
    for statement in statements(version, time="TEXT", binary="BLOB"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {version}")


@_migrations()
def version_1(db: sqlite.Database) -> None:
    _upgrade(db, 1)


@_migrations()
def version_2(db: sqlite.Database) -> None:
    _upgrade(db, 2)


class _Sqlite(FleetDatabase):
    refusals = (sqlite3.IntegrityError, sqlite3.DataError, OverflowError)

    def __init__(self, path: Path, *, write: bool) -> None:
        self.name = str(path)
        if not write:
            self._db = sqlite.connect(path, APPLICATION_ID, VERSION)
            return
        with sqlite.explained(path), self._write_lock():
            self._db = sqlite.connect(path, APPLICATION_ID, VERSION, _migrations)
        self._db.execute("PRAGMA cache_size = -32000")  # KB; many devices write to many places in an index

    def rows(self, sql: str, parameters: Row = ()) -> list[Row]:
        return self._db.execute(sql, parameters).fetchall()

    def stream(self, sql: str, parameters: Row = ()) -> Iterator[Row]:
        return iter(self._db.execute(sql, parameters))

    @contextmanager
    def one_moment(self) -> Iterator[None]:
        self._db.execute("BEGIN")
        try:
            yield
        finally:
            self._db.conn.rollback()

    def many(self, sql: str, rows: Iterable[Row]) -> None:
        self._db.conn.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._write_lock(), self._db.atomic():
            yield

    def hold_lots(self, *, alone: bool) -> None:
        """Every transaction runs alone."""

    def _write_lock(self) -> AbstractContextManager[None]:
        """Writers take turns, checkpoints included: SQLite before 3.51.3 can corrupt a WAL otherwise."""
        return sqlite.lock(Path(f"{self.name}-lock"), wait_s=60)

    def close(self) -> None:
        self._db.close()


def is_url(location: str) -> bool:
    """Any other kind of address is refused without being repeated, as it may hold a password."""
    if location.startswith(("postgresql://", "postgres://")):
        return True
    if re.match(r"[\w+]+://|(.* )?(host|dbname|password)=", location):
        raise InputError("a database is a file, or a URL that starts with postgresql://")
    return False


@contextmanager
def opened(location: str, *, write: bool = False, create: bool = False) -> Iterator[FleetDatabase]:
    """A SQLite file, or a postgresql:// URL. The database's failures become InputErrors."""
    if is_url(location):
        from ripelight_tools.fleet.postgres import connected

        with connected(location, write=write, create=create) as server:
            yield server
        return
    if not create and not Path(location).is_file():
        raise InputError(f"{location}: there is no such file; `ripelight collect` makes it")
    with closing(_Sqlite(Path(location), write=write or create)) as file, sqlite.explained(Path(location)):
        yield file
