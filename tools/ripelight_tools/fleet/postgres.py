"""The collector's tables in PostgreSQL, in a schema named ripelight."""

import secrets
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ripelight.errors import InputError
from ripelight.store.encoding import iso_time
from ripelight_tools.fleet.schema import APPLICATION_ID, VERSION, statements
from ripelight_tools.fleet.tables import FleetDatabase, Row

_TIME = psycopg.postgres.types["timestamptz"].oid
_WORTH_COPYING = 20  # rows


def _name(url: str) -> str:
    """The URL without its login. libpq's own complaints about a URL would repeat parts of the password."""
    try:
        given, parts = conninfo_to_dict(url), urlsplit(url)
    except (psycopg.Error, ValueError):
        given = None
    if given is None or url.count("@") > min(parts.netloc.count("@"), 1):
        raise InputError("the database's URL is malformed; percent-encode any @ / # ? % within its parts")
    if "password" in given and any(url in argument for argument in sys.argv):
        raise InputError(
            "other users can read a command line, so the database's URL must hold no password; "
            "put it in ~/.pgpass, or in the environment as PGPASSWORD"
        )
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@contextmanager
def connected(url: str, *, write: bool, create: bool) -> Iterator[FleetDatabase]:
    name = _name(url)
    try:
        connection = psycopg.connect(url, autocommit=True, connect_timeout=10, client_encoding="utf8")
        with closing(_Postgres(connection, name)) as db:
            db.prepare(write=write or create, create=create)
            yield db
    except psycopg.Error as error:
        raise InputError(f"{name}: {error}") from None


def _numbered(sql: str) -> str:
    """With the server's own marks: psycopg takes longer to translate a long list than the query takes."""
    first, *rest = sql.split("?")
    return first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))


def _with_text_times(cursor: psycopg.Cursor[Any], rows: list[Row]) -> Iterable[Row]:
    """As SQLite holds them."""
    times = [at for at, column in enumerate(cursor.description or ()) if column.type_code == _TIME]

    def converted(row: Row) -> Row:
        cells = list(row)
        for at in times:
            cells[at] = cells[at] and iso_time(cells[at].timestamp())
        return tuple(cells)

    return map(converted, rows) if times else rows


class _Postgres(FleetDatabase):
    refusals = (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded)

    def __init__(self, connection: psycopg.Connection[Any], name: str) -> None:
        self._connection, self.name = connection, name
        connection.cursor_factory = psycopg.RawCursor
        connection.server_cursor_factory = psycopg.RawServerCursor

    def prepare(self, *, write: bool, create: bool) -> None:
        self.rows("SET search_path = ripelight")
        self.rows("SET jit = off")  # compiling takes longer than any of our queries
        with self.transaction():
            self.rows("SELECT pg_advisory_xact_lock(?)", [APPLICATION_ID])  # collectors may start together
            if self.rows("SELECT to_regclass('collector')")[0][0]:
                found = self.rows("SELECT version FROM collector")[0][0]
            elif create:
                found = 0
                self.rows("CREATE SCHEMA IF NOT EXISTS ripelight")
            else:
                raise InputError(f"{self.name}: it has no Ripelight tables; `ripelight collect` makes them")
            if found > VERSION:
                raise InputError(
                    f"{self.name}: a newer Ripelight wrote it (version {found}). Upgrade Ripelight"
                )
            for version in range(found + 1, VERSION + 1) if write else ():
                for statement in statements(version, time="TIMESTAMPTZ", binary="BYTEA"):
                    self.rows(statement)

    def rows(self, sql: str, parameters: Row = ()) -> list[Row]:
        cursor = self._connection.execute(_numbered(sql), parameters)
        return list(_with_text_times(cursor, cursor.fetchall())) if cursor.description else []

    def stream(self, sql: str, parameters: Row = ()) -> Iterator[Row]:
        cursor = self._connection.cursor(f"c{secrets.token_hex(4)}")
        cursor.execute(_numbered(sql), parameters)
        with cursor:
            while some := cursor.fetchmany(5000):
                yield from _with_text_times(cursor, some)

    @contextmanager
    def one_moment(self) -> Iterator[None]:
        with self.transaction():
            self.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield

    def many(self, sql: str, rows: Iterable[Row]) -> None:
        self._connection.cursor().executemany(_numbered(sql), rows)

    def _insert(self, table: str, rows: Sequence[Row]) -> None:
        """COPY is several times as fast, but cannot pass over a repeat. Those are rare, and undo it."""
        if len(rows) >= _WORTH_COPYING:
            with suppress(psycopg.errors.UniqueViolation), self.transaction():
                with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                return
        super()._insert(table, rows)

    def transaction(self) -> AbstractContextManager[Any]:
        return self._connection.transaction()

    def hold_lots(self, *, alone: bool) -> None:
        self.rows(f"SELECT pg_advisory_xact_lock{'' if alone else '_shared'}(?)", [APPLICATION_ID + 1])

    def close(self) -> None:
        self._connection.close()
