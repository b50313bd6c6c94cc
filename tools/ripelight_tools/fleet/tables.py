"""The collector's tables, as the same SQL reaches them on SQLite and on PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from ripelight.store.records import LabValue

Row = Sequence[Any]


class FleetDatabase(ABC):
    name: str  # for messages; it holds no password
    refusals: tuple[type[Exception], ...]  # raised for a value that this database cannot hold

    @abstractmethod
    def rows(self, sql: str, parameters: Row = ()) -> list[Row]:
        """Run a statement whose parameters are marked with "?"."""

    @abstractmethod
    def many(self, sql: str, rows: Iterable[Row]) -> None: ...

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def close(self) -> None: ...

    def add(self, table: str, rows: Sequence[Row]) -> None:
        """Insert whole rows, passing over those that are there. Sorted, two collectors cannot deadlock."""
        if rows:
            sql = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))}) ON CONFLICT DO NOTHING"
            self.many(sql, sorted(rows, key=lambda row: tuple(row[:2])))

    def put_lab(self, values: Sequence[LabValue]) -> None:
        """The last value counts. A target keeps the letter case in which it first came."""
        spelling = {row[0].lower(): row[0] for row in self.rows("SELECT DISTINCT target FROM lab")}
        last = {(v.fruit_id, spelling.setdefault(v.target.lower(), v.target)): v.value for v in values}
        self.many("DELETE FROM lab WHERE fruit_id = ? AND target = ?", sorted(last))
        self.add("lab", [(*key, value) for key, value in last.items() if value])

    def version(self) -> int:
        """Only a writer brings the tables up to date."""
        return int(self.rows("SELECT version FROM collector")[0][0])

    def identity(self) -> str:
        return str(self.rows("SELECT id FROM collector")[0][0])
