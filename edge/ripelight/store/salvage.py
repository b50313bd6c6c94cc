"""Making a sound database from what can still be read of a damaged one, which is only read."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ripelight.files import SQLITE_MARK
from ripelight.store import figures, lots, schema, wal
from ripelight.store.sqlite import Database, is_damage

# Stands for a page that is lost. SQLite takes it for no table, and as a spectrum it is not a number.
_LOST_PAGE = b"\xff" * wal.PAGE

# What survives must not be hidden by a lost parent, nor be adopted by a new row that takes its number.
_MEND = """
INSERT OR IGNORE INTO runs (run, token, boot, first_seq)
    SELECT run, 'lost' || lower(hex(randomblob(3))), '', min(seq) FROM fruit JOIN readings ON fruit = number
    WHERE run NOT IN (SELECT run FROM runs) GROUP BY run;
INSERT OR IGNORE INTO lots (lot, name, started, fruit, id)
    SELECT lot, 'Lot ' || lot || ' (name lost)', min(time), count(*), lower(hex(randomblob(8)))
    FROM fruit WHERE lot NOT NULL GROUP BY lot;
UPDATE store SET lot = (SELECT lot FROM lots WHERE lots.lot = store.lot),
    last_fruit = max(last_fruit, (SELECT coalesce(max(number), 0) FROM fruit)),
    last_seq = max(last_seq, (SELECT coalesce(max(seq), 0) FROM readings));
DELETE FROM tallies WHERE lot NOT IN (SELECT lot FROM lots);
DELETE FROM lab WHERE fruit NOT IN (SELECT number FROM fruit);
DELETE FROM scans WHERE fruit NOT IN (SELECT number FROM fruit) OR setup NOT IN (SELECT setup FROM setups);
DELETE FROM readings WHERE fruit NOT IN (SELECT number FROM fruit);
DELETE FROM outbox WHERE seq NOT IN (SELECT seq FROM readings);
UPDATE store SET backlog = (SELECT count(*) FROM outbox);
"""


def salvage(damaged: Path, out: Path) -> None:
    """Write `out`. It needs the database's size in free space, and twice that if pages are lost."""
    image = out.with_name(f"{out.name}.image")
    try:
        if _replay(damaged, image, skip_damage=True) and _is_sound(image):
            image.replace(out)
            return
        with closing(_open(out)) as saved:
            _copy_tables(image, saved)
            if wal.is_damaged(damaged):  # a page that is lost from the log may have an older self
                _replay(damaged, image, skip_damage=False)
                _copy_tables(image, saved)
            _mend(Database(saved, execute_plugins=False))
    finally:
        image.unlink(missing_ok=True)


def _mend(db: Database) -> None:
    db.execute("INSERT INTO store (stream) SELECT '' WHERE NOT EXISTS (SELECT 1 FROM store)")
    schema.migrations.apply(db)
    db.executescript(_MEND)
    with db.atomic():
        for lot in lots.where(db, "lot NOT IN (SELECT lot FROM tallies)"):
            figures.count_all(db, lot)


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.execute("PRAGMA writable_schema = ON")  # or else a file that is cut short does not open at all
    return db


def _blank() -> bytes:
    """A new database, whose tables start on the same pages as in every other."""
    with closing(Database(memory=True, execute_plugins=False)) as db:
        schema.migrations.apply(db)
        return bytes(db.conn.serialize())


def _replay(damaged: Path, image: Path, *, skip_damage: bool) -> bool:
    """Copy the database with its log written into it. False if a page is known to be lost."""
    log = wal.beside(damaged)
    frames = wal.committed(log)[1] if wal.size(log) else []
    bad = [n for n, frame in enumerate(frames) if not frame.sound]
    ends = [0, *(n + 1 for n, frame in enumerate(frames) if frame.commit and frame.sound)]
    # Damage in the last transaction alone is what a power cut leaves, of one that was never confirmed.
    torn = bad and not any(bad[0] < end < len(frames) for end in ends)
    if torn or (bad and not skip_damage):
        frames = frames[: max(end for end in ends if end <= bad[0])]
    if whole := wal.size(damaged) > 0:
        shutil.copyfile(damaged, image)
    else:
        image.write_bytes(_blank())
    pages = max([wal.size(image) // wal.PAGE, *(frame.commit for frame in frames if frame.sound)])
    with image.open("r+b") as file:
        if part := wal.size(image) % wal.PAGE:
            # SQLite would fill up a page that is cut short with zeros, and read them as values.
            whole = False
            file.seek(wal.size(image) - part)
            file.write(_LOST_PAGE)
        for frame in {frame.page: frame for frame in frames if 0 < frame.page <= pages}.values():
            whole &= frame.sound
            file.seek((frame.page - 1) * wal.PAGE)
            file.write(_page(log, frame) if frame.sound else _LOST_PAGE)
        file.seek(0)
        if file.read(18) != SQLITE_MARK + wal.PAGE.to_bytes(2):
            whole = False
            file.seek(0)
            file.write(_blank()[: wal.PAGE])
        for offset, field in ((18, b"\1\1"), (28, bytes(4))):  # it has no log, and is as long as the file
            file.seek(offset)
            file.write(field)
    return whole


def _page(log: Path, frame: wal.Frame) -> bytes:
    with log.open("rb") as file:
        file.seek(frame.offset)
        return file.read(wal.PAGE)


def _is_sound(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as db, suppress(sqlite3.DatabaseError):
        return (
            db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
            and not db.execute("PRAGMA foreign_key_check").fetchone()
            and db.execute("SELECT count(*) FROM store").fetchone() == (1,)
        )
    return False


def _copy_tables(image: Path, saved: sqlite3.Connection) -> None:
    """Rows that `saved` has already are kept."""
    with closing(_open(image)) as source:
        if not saved.execute("SELECT 1 FROM sqlite_master").fetchone():
            newer = "version_2" if source.execute("PRAGMA user_version").fetchone()[0] == 1 else None
            schema.migrations.apply(Database(saved, execute_plugins=False), stop_before=newer)
            saved.execute("DELETE FROM store")
        tables = "SELECT name, sql LIKE '%WITHOUT ROWID' FROM sqlite_master WHERE type = 'table'"
        for table, without_rowid in saved.execute(f"{tables} AND name NOT GLOB '_*'").fetchall():
            names = []
            with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
                names = [row[1] for row in source.execute(f"PRAGMA table_info({table})")]
            if names:
                columns = ", ".join(names if without_rowid else ["rowid", *names])
                marks = ", ".join("?" * (columns.count(",") + 1))
                rows = _rows(source, f"SELECT {columns} FROM {table}", numbered=not without_rowid)
                saved.executemany(f"INSERT OR IGNORE INTO {table} ({columns}) VALUES ({marks})", rows)
        saved.commit()


def _rows(db: sqlite3.Connection, select: str, *, numbered: bool) -> Iterator[Any]:
    """Past a bad page, the next row that can be read is sought in growing steps."""
    last, limit, misses = 0, 1, 0
    while last < 2**40:
        query = f"{select} WHERE rowid > {last} ORDER BY rowid LIMIT {limit}" if numbered else select
        try:
            rows = db.execute(query).fetchall() if numbered else db.execute(query)
            yield from rows
        except sqlite3.DatabaseError as error:
            if not is_damage(error) and "decode" not in str(error):
                raise
            if not numbered:
                return
            if limit == 1:
                last, misses = last + 1 + misses // 50, misses + 1 + misses // 50
            limit = 1
        else:
            if not isinstance(rows, list) or not rows:
                return
            last, limit, misses = max(rows[-1][0], last + 1), min(2 * limit, 256), 0
