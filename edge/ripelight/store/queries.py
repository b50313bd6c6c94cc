"""Reading stored results. Each query costs the same however much is stored."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ripelight.store.encoding import WAVELENGTHS, unpack
from ripelight.store.records import ScanRecord, Setup, StoredReading
from ripelight.store.sqlite import Database

FIELDS = StoredReading.__struct_fields__
_classes = msgspec.json.Decoder(list[str])


def stored_reading(row: Sequence[Any]) -> StoredReading:
    """From a row that holds FIELDS, in order."""
    fields = dict(zip(FIELDS, row, strict=True))
    fields["plausible"] = _classes.decode(fields["plausible"])
    for flag in ("clock_ok", "emulated", "simulated", "void"):
        fields[flag] = bool(fields[flag])
    return StoredReading(**fields)


def results(db: Database, where: str, parameters: Sequence[object] = ()) -> Iterator[StoredReading]:
    return map(
        stored_reading, db.execute(f"SELECT {', '.join(FIELDS)} FROM results WHERE {where}", parameters)
    )


def fruit_number(fruit_id: str) -> int:
    return int(fruit_id.rpartition("F")[2])


def history(db: Database, limit: int = 50) -> list[StoredReading]:
    """The readings of the last `limit` fruit. The newest fruit comes first."""
    newest = "number IN (SELECT number FROM fruit ORDER BY number DESC LIMIT ?)"
    return list(results(db, f"{newest} ORDER BY number DESC, seq", [limit]))


def has_source(db: Database, source: str) -> bool:
    """Whether a fruit from this file was ever stored."""
    return bool(db.execute("SELECT 1 FROM sources WHERE source = ?", [source]).fetchone())


def is_first_reading(db: Database, reading: StoredReading) -> bool:
    first = db.execute("SELECT min(seq) FROM readings WHERE fruit = ?", [fruit_number(reading.fruit_id)])
    return bool(first.fetchone()[0] == reading.seq)


def setup(db: Database, number: int) -> Setup:
    row = db.table("setups").get(number)
    return Setup(
        instrument=row["instrument"],
        wavelengths=unpack(row["wavelengths"], WAVELENGTHS),
        quantity=row["quantity"],
        integration_ms=row["integration_ms"],
        dark=row["dark"] and unpack(row["dark"]),
        white=row["white"] and unpack(row["white"]),
        details=msgspec.json.decode(row["details"]),
    )


def scans(db: Database, fruit_id: str) -> list[ScanRecord]:
    """A fruit's scans, with their raw counts and references."""
    rows = db.execute(
        "SELECT setup, counts, spectrum, colour FROM scans WHERE fruit = ? ORDER BY scan",
        [fruit_number(fruit_id)],
    ).fetchall()
    setups = {number: setup(db, number) for number in {row[0] for row in rows}}
    return [
        ScanRecord(
            setup=setups[number],
            counts=counts and unpack(counts),
            spectrum=spectrum and unpack(spectrum),
            colour=colour and unpack(colour),
        )
        for number, counts, spectrum, colour in rows
    ]
