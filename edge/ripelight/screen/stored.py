"""What the page shows of the database."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ripelight.store import lab, lots, queries
from ripelight.store.database import database_path, read_database
from ripelight.store.sqlite import Database, explained

HISTORY = 12  # fruit
_LOTS = 50


class Stored:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._db: Database | None = None
        self._lock = threading.Lock()
        self._kept: tuple[object, dict[str, Any]] = None, {}

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()

    def records(self, lot: str | None) -> dict[str, Any]:
        """One lot, or else the open one, and the latest fruit of all."""
        with self._snapshot() as db:
            asked = lot, db.execute("PRAGMA data_version").fetchone()  # it changes with each commit
            if asked != self._kept[0]:
                self._kept = asked, _records(db, lot)
            return self._kept[1]

    @contextmanager
    def _snapshot(self) -> Iterator[Database]:
        with self._lock, explained(database_path(self._folder)):
            if not self._db:
                self._db = read_database(self._folder)
                self._db.execute("PRAGMA cache_size = -256")  # kB
            self._db.conn.execute("BEGIN")
            try:
                yield self._db
            finally:
                self._db.conn.rollback()


def _records(db: Database, name: str | None) -> dict[str, Any]:
    recent, current = lots.search(db, limit=_LOTS), lots.current(db)
    lot = next((lot for lot in recent if lot.name == name), current)
    fruit = itertools.groupby(queries.history(db, HISTORY), lambda reading: reading.fruit_id)
    return {
        "lots": [each.name for each in recent],
        "open": current and current.name,
        "lot": lot,
        "summaries": lots.summary(db, lot).models if lot else [],
        "history": [{"readings": list(readings), "lab": lab.values_of(db, key)} for key, readings in fruit],
    }
