"""A consistent copy of a collector's database as one SQLite file, taken while the collector writes."""

import tempfile
from contextlib import closing
from pathlib import Path

from ripelight.errors import InputError
from ripelight.files import replacing
from ripelight.store import sqlite
from ripelight.store.backup import check_room, checked_copy, is_backup
from ripelight_tools.fleet.database import is_url, opened
from ripelight_tools.fleet.schema import APPLICATION_ID
from ripelight_tools.fleet.tables import FleetDatabase
from ripelight_tools.fleet.upgraded import up_to_date

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND substr(name, 1, 1) != '_'"


def back_up(location: str, out: Path) -> int:
    """Copy, check the copy, and return the number of readings in it."""
    with opened(location) as db, replacing(out, older_backup=_is_older_backup(out, db)) as scratch:
        if not is_url(location):
            return _checked_copy(Path(location), scratch, out)
        with up_to_date(location), tempfile.TemporaryDirectory(dir=out.parent) as folder:
            _download(db, fresh := Path(folder) / "copy.db")
            return _checked_copy(fresh, scratch, out)


def _is_older_backup(out: Path, db: FleetDatabase) -> bool:
    if not is_backup(out) or out.resolve() == Path(db.name).resolve():
        return False
    with sqlite.explained(out), closing(sqlite.open_file(out)) as file:
        if file.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            return False
    counts = "SELECT device, count(*) FROM readings GROUP BY 1"
    with opened(str(out)) as old:
        now = {row[0]: row[1] for row in db.rows(counts)}
        if old.identity() == db.identity() and all(n <= now.get(device, 0) for device, n in old.rows(counts)):
            return True
    raise InputError(
        f"{out}: this backup holds readings that {db.name} does not, so it was kept; choose another name"
    )


def _download(db: FleetDatabase, path: Path) -> None:
    with opened(str(path), create=True) as copy, db.one_moment(), copy.transaction():
        copy.rows("DELETE FROM collector")
        for (table,) in copy.rows(_TABLES):
            columns = [row[0] for row in copy.rows("SELECT name FROM pragma_table_info(?)", [table])]
            rows = db.stream(f"SELECT {', '.join(columns)} FROM {table}")
            copy.many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)


def _checked_copy(source: Path, scratch: Path, out: Path) -> int:
    with closing(sqlite.Database(sqlite.open_file(source), execute_plugins=False)) as db:
        check_room(db, out)
        return checked_copy(db, source, scratch, out, of_device=False)
