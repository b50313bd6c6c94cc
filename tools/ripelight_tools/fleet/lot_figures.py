"""Each lot's figures, worked out by the device's own code and kept, so that thousands can be listed."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import TypeVar

import msgspec

from ripelight.lots import lab_values
from ripelight.lots.calibration import Calibration
from ripelight.lots.estimate import Estimate
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary, summarise
from ripelight.lots.tally import Tally, fruit_of
from ripelight_tools.fleet import lots
from ripelight_tools.fleet.tables import FleetDatabase, Row, as_json, in_chunks

K = TypeVar("K")

_ANSWER = (
    "emulated OR simulated, r.target, unit, model, bundle, instrument, "
    "status, r.value, low, high, plausible, class"
)
_COUNTS = "lot_id = ? AND NOT void AND cause = ''"
_QUICK = 5000  # fruit
_A_COMMIT = 100  # lots
_decode_summary = msgspec.json.Decoder(LotSummary).decode
_decode_calibration = msgspec.json.Decoder(Calibration).decode


def _with_classes(rows: Iterable[Row]) -> Iterable[Row]:
    """A device has one column for a number or a class."""
    return (row[:-1] if row[-1] is None else (*row[:-5], row[-1], *row[-4:-1]) for row in rows)


def recorded_calibrations(db: FleetDatabase) -> list[Calibration]:
    return [_decode_calibration(row[0]) for row in db.rows("SELECT calibration FROM models ORDER BY 1")]


def calibrations(db: FleetDatabase) -> list[Calibration]:
    """Of release 0.1.0's models, only the readings tell: their target, and its unit."""
    known = recorded_calibrations(db)
    unknown = lots.where(db, "NOT described AND merged_into = '' ORDER BY started DESC LIMIT 50")
    latest = summaries(db, unknown, patiently=False)
    read = sorted({(m.target, m.unit) for summary in latest.values() for m in summary.models if m.mean})
    told = {calibration.target for calibration in known}
    return known + [
        Calibration(bundle="", target=target, unit=unit) for target, unit in read if target not in told
    ]


def work_out(db: FleetDatabase, lot: Lot) -> LotSummary:
    return work_out_parts(db, lot, lambda _: True).get(True) or summarise(Tally(), lot.specification)


def work_out_parts(db: FleetDatabase, lot: Lot, part_of: Callable[[str], K | None]) -> dict[K, LotSummary]:
    """The figures of each part, as if it were a lot. `part_of` takes a fruit's id; None leaves it out."""

    def parted(rows: Iterable[Row]) -> dict[K, list[Row]]:
        parts: dict[K, list[Row]] = defaultdict(list)
        for row in sorted(_with_classes(rows), key=itemgetter(0)):
            if (part := part_of(row[0])) is not None:
                parts[part].append(row)
        return parts

    query = f"SELECT fruit_id, lane, cause, void, {_ANSWER} FROM readings r WHERE lot_id = ?"
    tallies = {
        part: Tally().add(fruit_of(rows), lot.specification)
        for part, rows in parted(db.rows(query, [lot.id])).items()
    }
    bundles = {source.bundle for tally in tallies.values() for source in tally.readings}
    models = in_chunks(db, "SELECT * FROM models WHERE bundle IN ({})", bundles)
    query = f"SELECT fruit_id, lab.target, lab.value, {_ANSWER} FROM readings r JOIN lab USING (fruit_id)"
    pairs = parted(db.rows(f"{query} WHERE {_COUNTS}", [lot.id]))
    known = {(bundle, instrument): _decode_calibration(text) for bundle, instrument, text in models}
    return {
        part: summarise(tally, lot.specification, known, lab_values.analysed(pairs[part]))
        for part, tally in tallies.items()
    }


def summaries(db: FleetDatabase, wanted: Sequence[Lot], *, patiently: bool = True) -> dict[str, LotSummary]:
    """By id. It only reads. Unless `patiently`, a large lot's figures wait for the collector."""
    large = "" if patiently else f" OR fruit > {_QUICK}"
    kept = {
        id: _decode_summary(summary)
        for id, summary in in_chunks(
            db,
            "SELECT id, summary FROM lots JOIN lot_figures ON lot_id = id "
            f"WHERE (figured = lots.changed{large}) AND id IN ({{}})",
            [lot.id for lot in wanted],
        )
    }
    return {lot.id: kept.get(lot.id) or work_out(db, lot) for lot in wanted}


def refresh(
    db: FleetDatabase,
    seconds: float = math.inf,
    summary_of: Callable[[FleetDatabase, Lot], LotSummary] = work_out,
) -> None:
    """Bring the kept figures up to date, for about so long at most."""
    deadline = time.monotonic() + seconds
    # The count is read first, so a lot that changes meanwhile stays due. None waits for ever behind others.
    due = db.rows("SELECT id, changed FROM lots WHERE figured != changed ORDER BY random()")
    done: list[tuple[str, int, LotSummary]] = []
    for id, changed in due:
        done.append((id, changed, summary_of(db, lots.get(db, id))))
        if time.monotonic() > deadline:
            break
        if len(done) == _A_COMMIT:
            _keep(db, done)
            done = []
    if done:
        _keep(db, done)


def _row(db: FleetDatabase, id: str, changed: int, summary: LotSummary) -> Row:
    [times] = db.rows("SELECT min(time), max(time) FROM readings WHERE lot_id = ?", [id])
    verdict = summary.verdict.outcome if summary.verdict else ""
    return id, changed, summary.fruit, verdict, summary.simulated, *times, as_json(summary)


def _values(id: str, summary: LotSummary) -> list[Row]:
    """For the SQL views, as other tools cannot be asked to read JSON."""
    figures = [("", "", f"lane: {lane}", Estimate(count)) for lane, count in summary.lanes.items()]
    for m in summary.models:
        shares = {f"share: {name}": share for name, share in m.shares.items()}
        own = {"mean": m.mean, "spread": m.spread, "within": m.within, **shares}.items()
        figures += [(m.target, m.unit, name, e) for name, e in own if e and m.simulated == summary.simulated]
    figures += [("", "", "within_all", summary.within)] if summary.within else []
    return [(id, at, *each[:3], *msgspec.structs.astuple(each[3])) for at, each in enumerate(figures)]


def _keep(db: FleetDatabase, done: list[tuple[str, int, LotSummary]]) -> None:
    """Another collector may have kept newer figures meanwhile."""
    newer = "UPDATE lots SET figured = ? WHERE id = ? AND figured < ? RETURNING 1"
    rows = [(_row(db, id, changed, summary), _values(id, summary)) for id, changed, summary in done]
    with db.transaction():
        db.hold_lots(alone=True)
        rows = [(row, values) for row, values in rows if db.rows(newer, [row[1], *row[:2]])]
        [(revision,)] = db.rows("SELECT coalesce(max(revision), 0) + 1 FROM lot_figures")
        for table in ("lot_figures", "lot_values"):
            db.many(f"DELETE FROM {table} WHERE lot_id = ?", [row[:1] for row, _ in rows])
        db.add("lot_figures", [(*row, revision) for row, _ in rows])
        db.add("lot_values", [value for _, values in rows for value in values])
