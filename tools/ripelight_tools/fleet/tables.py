"""The collector's tables, as the same SQL reaches them on SQLite and on PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import msgspec

from ripelight.store.records import LabValue

Row = Sequence[Any]

_CHUNK = 5000


class FleetDatabase(ABC):
    name: str  # for messages; it holds no password
    refusals: tuple[type[Exception], ...]  # raised for a value that this database cannot hold

    @abstractmethod
    def rows(self, sql: str, parameters: Row = ()) -> list[Row]:
        """Run a statement whose parameters are marked with "?"."""

    @abstractmethod
    def stream(self, sql: str, parameters: Row = ()) -> Iterator[Row]:
        """Like `rows`, for more than fit in memory. Use it within `one_moment`."""

    @abstractmethod
    def one_moment(self) -> AbstractContextManager[None]:
        """Read without seeing what is written meanwhile, and without holding it up."""

    @abstractmethod
    def many(self, sql: str, rows: Iterable[Row]) -> None: ...

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def hold_lots(self, *, alone: bool) -> None:
        """Begin a transaction so. One that corrects lots runs `alone`, lest it miss another's readings."""

    def add(self, table: str, rows: Sequence[Row]) -> None:
        """Insert whole rows, passing over those that are there. Sorted, two collectors cannot deadlock."""
        if rows:
            self._insert(table, sorted(rows, key=lambda row: tuple(row[:2])))

    def _insert(self, table: str, rows: Sequence[Row]) -> None:
        self.many(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))}) ON CONFLICT DO NOTHING", rows
        )

    def put_lab(self, values: Sequence[LabValue]) -> None:
        """The last value counts. A target keeps the letter case in which it first came."""
        spelling = {row[0].lower(): row[0] for row in self.rows("SELECT DISTINCT target FROM lab")}
        last = {(v.fruit_id, spelling.setdefault(v.target.lower(), v.target)): v.value for v in values}
        self.many("DELETE FROM lab WHERE fruit_id = ? AND target = ?", sorted(last))
        self.add("lab", [(*key, value) for key, value in last.items() if value])
        of_lots = "SELECT lot_id FROM readings WHERE fruit_id IN ({})"
        in_chunks(
            self,
            f"UPDATE lots SET changed = changed + 1 WHERE id IN ({of_lots})",
            {fruit_id for fruit_id, _ in last},
        )

    def version(self) -> int:
        """Only a writer brings the tables up to date."""
        return int(self.rows("SELECT version FROM collector")[0][0])

    def identity(self) -> str:
        return str(self.rows("SELECT id FROM collector")[0][0])


def as_json(value: object) -> str:
    """For a column of text."""
    return msgspec.json.encode(value).decode()


def in_chunks(db: FleetDatabase, sql: str, values: Collection[str]) -> list[Row]:
    """Run a statement with a list of any length in place of its "{}"."""
    return [row for marks, some in chunks(sorted(values)) for row in db.rows(sql.format(marks), some)]


def chunks(values: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """As many at a time as a statement takes, with their marks."""
    for start in range(0, len(values), _CHUNK):
        yield ", ".join("?" * len(some := values[start : start + _CHUNK])), some
