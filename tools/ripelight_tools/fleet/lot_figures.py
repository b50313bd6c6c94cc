"""Each lot's figures, worked out by the device's own code and kept, so that thousands can be listed."""

import math
import time
from collections.abc import Iterable, Sequence

import msgspec

from ripelight.lots import lab_values
from ripelight.lots.calibration import Calibration
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary, summarise
from ripelight.lots.tally import Tally, fruit_of
from ripelight_tools.fleet import lots
from ripelight_tools.fleet.tables import FleetDatabase, Row, in_chunks

_ANSWER = (
    "emulated OR simulated, r.target, unit, model, bundle, instrument, "
    "status, r.value, low, high, plausible, class"
)
_COUNTS = "lot_id = ? AND NOT void AND cause = ''"
_QUICK = 5000  # fruit; a larger lot's figures wait for the collector's next round
_A_COMMIT = 100  # lots
_decode_summary = msgspec.json.Decoder(LotSummary).decode
_decode_calibration = msgspec.json.Decoder(Calibration).decode


def _with_classes(rows: Iterable[Row]) -> Iterable[Row]:
    """A device has one column for a number or a class."""
    return (row[:-1] if row[-1] is None else (*row[:-5], row[-1], *row[-4:-1]) for row in rows)


def calibrations(db: FleetDatabase) -> list[Calibration]:
    """Of release 0.1.0's models, only the readings tell: their target, and its unit."""
    known = [_decode_calibration(row[0]) for row in db.rows("SELECT calibration FROM models ORDER BY 1")]
    latest = summaries(
        db, lots.where(db, "NOT described AND merged_into = '' ORDER BY started DESC LIMIT 50")
    )
    read = sorted({(m.target, m.unit) for summary in latest.values() for m in summary.models if m.mean})
    told = {calibration.target for calibration in known}
    return known + [
        Calibration(bundle="", target=target, unit=unit) for target, unit in read if target not in told
    ]


def work_out(db: FleetDatabase, lot: Lot) -> LotSummary:
    query = f"SELECT fruit_id, lane, cause, void, {_ANSWER} FROM readings r WHERE lot_id = ?"
    rows = sorted(_with_classes(db.rows(query, [lot.id])), key=lambda row: row[0])
    tally = Tally().add(fruit_of(rows), lot.specification)
    bundles = {source.bundle for source in tally.readings}
    models = in_chunks(db, "SELECT * FROM models WHERE bundle IN ({})", bundles)
    pairs = db.rows(
        f"SELECT fruit_id, lab.target, lab.value, {_ANSWER} FROM readings r JOIN lab USING (fruit_id) "
        f"WHERE {_COUNTS}",
        [lot.id],
    )
    known = {(bundle, instrument): _decode_calibration(text) for bundle, instrument, text in models}
    return summarise(tally, lot.specification, known, lab_values.analysed(_with_classes(pairs)))


def summaries(db: FleetDatabase, wanted: Sequence[Lot]) -> dict[str, LotSummary]:
    """By id. It only reads."""
    kept = {
        id: _decode_summary(summary)
        for id, summary in in_chunks(
            db,
            "SELECT id, summary FROM lots JOIN lot_figures ON lot_id = id "
            f"WHERE (figured = lots.changed OR fruit > {_QUICK}) AND id IN ({{}})",
            [lot.id for lot in wanted],
        )
    }
    return {lot.id: kept.get(lot.id) or work_out(db, lot) for lot in wanted}


def refresh(db: FleetDatabase, seconds: float = math.inf) -> None:
    """Bring the kept figures up to date, for about so long at most."""
    deadline = time.monotonic() + seconds
    # The count is read first, so a lot that changes meanwhile stays due. None waits for ever behind others.
    due = db.rows("SELECT id, changed FROM lots WHERE figured != changed ORDER BY random()")
    done: list[Row] = []
    for id, changed in due:
        done.append(_row(db, lots.get(db, id), changed))
        if time.monotonic() > deadline:
            break
        if len(done) == _A_COMMIT:
            _keep(db, done)
            done = []
    if done:
        _keep(db, done)


def _row(db: FleetDatabase, lot: Lot, changed: int) -> Row:
    summary = work_out(db, lot)
    [times] = db.rows("SELECT min(time), max(time) FROM readings WHERE lot_id = ?", [lot.id])
    verdict = summary.verdict.outcome if summary.verdict else ""
    return (
        lot.id,
        changed,
        summary.fruit,
        verdict,
        summary.simulated,
        *times,
        msgspec.json.encode(summary).decode(),
    )


def _keep(db: FleetDatabase, done: list[Row]) -> None:
    """Another collector may have kept newer figures meanwhile."""
    newer = "UPDATE lots SET figured = ? WHERE id = ? AND figured < ? RETURNING 1"
    with db.transaction():
        db.hold_lots(alone=True)
        rows = [row for row in done if db.rows(newer, [row[1], *row[:2]])]
        db.many("DELETE FROM lot_figures WHERE lot_id = ?", [row[:1] for row in rows])
        db.add("lot_figures", rows)
