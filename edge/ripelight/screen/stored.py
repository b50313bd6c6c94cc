"""The screen's own connection to the database, for reading."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary
from ripelight.store import lots
from ripelight.store.database import database_path, read_database
from ripelight.store.sqlite import Database, explained

_MOST_KEPT = 8  # summaries


class Stored:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._db: Database | None = None
        self._lock = threading.Lock()
        self._version: object = None
        self._summaries: dict[str, LotSummary] = {}

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """As it is at one moment."""
        with self._lock, explained(database_path(self._folder)):
            if not self._db:
                self._db = read_database(self._folder)
                self._db.execute("PRAGMA cache_size = -256")  # kB
            self._db.conn.execute("BEGIN")
            try:
                yield self._db
            finally:
                self._db.conn.rollback()

    def summary(self, db: Database, lot: Lot) -> LotSummary:
        """Pages ask each second, so it is kept until the next commit."""
        version = db.execute("PRAGMA data_version").fetchone()
        if version != self._version or len(self._summaries) > _MOST_KEPT:
            self._version, self._summaries = version, {}
        if lot.id not in self._summaries:
            self._summaries[lot.id] = lots.summary(db, lot)
        return self._summaries[lot.id]
