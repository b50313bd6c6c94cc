"""Turning fruit records into rows."""

import math
import secrets
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ripelight.lots.lot import Lot
from ripelight.model.reading import Reading
from ripelight.notices import Code
from ripelight.store import changes, figures, lots, runs
from ripelight.store.encoding import WAVELENGTHS, iso_time, pack
from ripelight.store.records import FruitRecord, Setup, StoredReading
from ripelight.store.sqlite import Database, insert

Row = Sequence[object]

NO_MODEL = Reading(
    model="", bundle="", target="", status="refused", code="no_model", reason=Code.no_model.value
)
_SCANS_AT_ONCE = 32  # SQLite copies their arrays
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def _number(value: float | None) -> float | None:
    """A plain float: SQLite would store a NumPy scalar as bytes, and JSON has no NaN."""
    return None if value is None or not math.isfinite(value) else float(value)


class Appender:
    """Appends fruit inside the caller's transaction. After a rollback, call `forget`."""

    def __init__(self, db: Database, device: str) -> None:
        self._db, self._device = db, device
        runs.name_unnamed(db, device)
        changes.name_device(db, device)
        self._token = "".join(secrets.choice(runs.TOKEN_LETTERS) for _ in range(runs.TOKEN_LENGTH))
        self.forget()

    def forget(self) -> None:
        self._run: int | None = None
        self._setup: tuple[Setup, int] | None = None
        self._models: set[tuple[str, str]] = set()

    def append(self, records: Sequence[FruitRecord]) -> list[StoredReading]:
        db, run = self._db, self._run_number()
        number, seq = db.execute("SELECT last_fruit, last_seq FROM store").fetchone()
        lot = lots.current(db)
        fruit: list[Row] = []
        scans: list[Row] = []
        readings: list[Row] = []
        stored: list[StoredReading] = []
        for record in records:
            number += 1
            for reading in record.readings or [NO_MODEL]:
                seq += 1
                r = self._stored(record, reading, number, seq, lot)
                stored.append(r)
                plausible = msgspec.json.encode(r.plausible).decode()
                answer = (r.status, r.value, r.low, r.high, plausible, r.code, r.reason, r.simulated)
                readings.append((seq, number, r.model, r.bundle, r.target, r.unit, *answer))
            when = (r.time, r.clock_ok, float(record.monotonic))
            where = (r.lane, r.temperature_c, r.latitude, r.longitude, r.instrument, r.emulated)
            standing = (record.source, record.cause, False)
            fruit.append((number, run, *when, lot and lot.number, record.name, *where, *standing))
            if record.source:
                db.execute("INSERT OR IGNORE INTO sources VALUES (?)", [record.source])
            self._note_models(record, r.instrument)
            scans += [
                (None, number, self._setup_number(s.setup), pack(s.colour), pack(s.spectrum), pack(s.counts))
                for s in record.scans
            ]
        insert(db, "fruit", fruit)
        insert(db, "scans", scans, _SCANS_AT_ONCE)
        insert(db, "readings", readings)
        db.execute("INSERT INTO outbox SELECT seq FROM readings WHERE seq >= ?", [stored[0].seq])
        db.execute(
            "UPDATE store SET last_fruit = ?, last_seq = ?, backlog = backlog + ?", [number, seq, len(stored)]
        )
        if lot:
            figures.count(db, lot, "number > ?", [number - len(records)])
        return stored

    def _note_models(self, record: FruitRecord, instrument: str) -> None:
        for calibration in record.calibrations:
            if (key := (calibration.bundle, instrument)) not in self._models:
                figures.note_model(
                    self._db, msgspec.structs.replace(calibration, instrument=instrument), record.time
                )
                self._models.add(key)

    def _stored(
        self, record: FruitRecord, reading: Reading, number: int, seq: int, lot: Lot | None
    ) -> StoredReading:
        return StoredReading(
            id=f"{self._token}-{seq}",
            time=iso_time(record.time),
            lot=lot.name if lot else "",
            fruit=record.name or f"F{number}",
            model=reading.model,
            status=reading.status,
            value=str(reading.value) if isinstance(reading.value, str) else _number(reading.value),
            low=_number(reading.low),
            high=_number(reading.high),
            reason=reading.reason,
            code=reading.code,
            target=reading.target,
            unit=reading.unit,
            plausible=[str(name) for name in reading.plausible],
            lane=record.lane,
            temperature_c=_number(record.temperature_c),
            latitude=_number(record.latitude),
            longitude=_number(record.longitude),
            fruit_id=f"{self._token}-F{number}",
            seq=seq,
            bundle=reading.bundle,
            instrument=record.scans[0].setup.instrument if record.scans else "",
            clock_ok=bool(record.clock_ok),
            emulated=bool(record.emulated),
            simulated=bool(reading.simulated),
            lot_id=lot.id if lot else "",
            cause=record.cause,
        )

    def _run_number(self) -> int:
        if self._run is None:
            boot = _BOOT_ID.read_text("ascii").strip() if _BOOT_ID.exists() else ""
            self._db.execute(
                "INSERT OR IGNORE INTO runs (token, boot, device, first_seq) "
                "SELECT ?, ?, ?, last_seq + 1 FROM store",
                [self._token, boot, self._device],
            )
            self._run = self._db.execute("SELECT run FROM runs WHERE token = ?", [self._token]).fetchone()[0]
        return self._run

    def _setup_number(self, setup: Setup) -> int:
        if self._setup is None or self._setup[0] is not setup:
            details = msgspec.json.encode(setup.details, enc_hook=lambda array: array.tolist()).decode()
            arrays = pack(setup.wavelengths, WAVELENGTHS), pack(setup.dark), pack(setup.white)
            row = (setup.instrument, setup.quantity, _number(setup.integration_ms), details, *arrays)
            added = self._db.execute("INSERT INTO setups VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            self._setup = setup, added.lastrowid or 0
        return self._setup[1]
