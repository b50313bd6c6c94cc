"""Keeping each lot's running sums, and what its figures need to know of models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from ripelight.lots import lab_values
from ripelight.lots.calibration import Calibration
from ripelight.lots.changes import ModelUsed
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary, summarise
from ripelight.lots.tally import Tally, fruit_of
from ripelight.store import changes
from ripelight.store.encoding import iso_time
from ripelight.store.sqlite import Database

_ANSWER = (
    "emulated OR simulated, r.target, unit, model, bundle, instrument, status, r.value, low, high, plausible"
)
_LATEST = 500  # readings
_decode_tally = msgspec.msgpack.Decoder(Tally).decode
_decode_calibration = msgspec.json.Decoder(Calibration).decode


def load(db: Database, lot: Lot) -> Tally:
    row = db.execute("SELECT tally FROM tallies WHERE lot = ?", [lot.number]).fetchone()
    return _decode_tally(row[0]) if row else Tally()


def save(db: Database, lot: Lot, tally: Tally) -> None:
    db.execute("INSERT OR REPLACE INTO tallies VALUES (?, ?)", [lot.number, msgspec.msgpack.encode(tally)])
    db.execute("UPDATE lots SET fruit = ? WHERE lot = ?", [tally.counted, lot.number])


def count(db: Database, lot: Lot, which: str, parameters: Sequence[object], times: int = 1) -> None:
    """Add the fruit that meet a condition to a lot's sums or, with `times` -1, take them out."""
    rows = db.execute(
        f"SELECT number, lane, cause, void, {_ANSWER} FROM fruit CROSS JOIN readings r ON r.fruit = number "
        f"WHERE {which} ORDER BY number",
        parameters,
    )
    save(db, lot, load(db, lot).add(fruit_of(rows), lot.specification, times))


def count_all(db: Database, lot: Lot) -> None:
    count(db, lot, "lot = ?", [lot.number])


def take_all_out(db: Database, lot: Lot) -> None:
    """What is left is of fruit that retention has deleted."""
    stored = db.execute("SELECT count(*) FROM fruit WHERE lot = ?", [lot.number]).fetchone()[0]
    if stored >= sum(load(db, lot).fruit.values()):
        save(db, lot, Tally())
    else:
        count(db, lot, "lot = ?", [lot.number], -1)


@contextmanager
def recounted(db: Database, number: int, old: Lot | None, new: Lot | None) -> Iterator[None]:
    """Around a change to one fruit, which may move it to another lot."""
    if old:
        count(db, old, "number = ?", [number], -1)
    yield
    if new:
        count(db, new, "number = ?", [number])
    for lot in filter(None, (old, new)):
        note_verdict(db, lot)


def note_model(db: Database, calibration: Calibration, now: float) -> None:
    row = calibration.bundle, calibration.instrument, msgspec.json.encode(calibration).decode()
    if db.execute("INSERT OR IGNORE INTO models VALUES (?, ?, ?)", row).rowcount:
        changes.record(db, ModelUsed(calibration), iso_time(now))


def calibrations(db: Database) -> list[Calibration]:
    """The newest first. Of release 0.1.0's models, only the readings tell: their target, and its unit."""
    known = [
        _decode_calibration(text)
        for (text,) in db.execute("SELECT calibration FROM models ORDER BY rowid DESC")
    ]
    numbers = db.execute(
        "SELECT DISTINCT target, unit FROM readings WHERE seq > (SELECT last_seq - ? FROM store) "
        "AND typeof(value) = 'real' "
        "AND target NOT IN (SELECT json_extract(calibration, '$.target') FROM models)",
        [_LATEST],
    )
    return known + [Calibration(bundle="", target=target, unit=unit) for target, unit in numbers]


def summary(db: Database, lot: Lot) -> LotSummary:
    """The cost does not grow with the lot."""
    tally = load(db, lot)
    models = {
        key: _decode_calibration(text)
        for key in {(source.bundle, source.instrument) for source in tally.readings}
        for (text,) in db.execute("SELECT calibration FROM models WHERE bundle = ? AND instrument = ?", key)
    }
    pairs = db.execute(
        f"SELECT number, lab.target, lab.value, {_ANSWER} "
        "FROM lab CROSS JOIN fruit ON number = lab.fruit CROSS JOIN readings r ON r.fruit = number "
        "WHERE lab.fruit BETWEEN (SELECT min(number) FROM fruit WHERE lot = ?1) "
        "AND (SELECT max(number) FROM fruit WHERE lot = ?1) AND lot = ?1 AND NOT void AND cause = ''",
        [lot.number],
    )
    return summarise(tally, lot.specification, models, lab_values.analysed(pairs))


def outcome(db: Database, lot: Lot) -> str:
    return verdict.outcome if (verdict := summary(db, lot).verdict) else ""


def note_verdict(db: Database, lot: Lot) -> None:
    db.execute("UPDATE lots SET verdict = ? WHERE lot = ?", [outcome(db, lot), lot.number])
