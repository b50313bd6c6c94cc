"""The history behind control charts."""

from datetime import datetime

import msgspec

from ripelight.lots.changes import Charted
from ripelight.store import changes
from ripelight.store.encoding import iso_time
from ripelight.store.records import Check
from ripelight.store.sqlite import Database


def add(db: Database, check: Check) -> None:
    value, time = float(check.value), iso_time(check.time)
    row = check.series, value, time, msgspec.json.encode(check.details).decode()
    db.execute("INSERT INTO checks (series, value, time, details) VALUES (?, ?, ?, ?)", row)
    changes.record(db, Charted(check.series, value, check.details), time)


def history(db: Database, series: str, limit: int, *, earliest: bool = False) -> list[Check]:
    """The latest points of a series, or the earliest, in the order in which they were taken."""
    order = "ASC" if earliest else "DESC"
    rows = db.execute(
        f"SELECT number, value, time, details FROM checks WHERE series = ? ORDER BY number {order} LIMIT ?",
        [series, limit],
    )
    return [
        Check(
            series=series,
            value=value,
            time=datetime.fromisoformat(time).timestamp(),
            details=msgspec.json.decode(details),
        )
        for _, value, time, details in sorted(rows)
    ]
