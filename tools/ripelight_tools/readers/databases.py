"""A device's or a collector's database as a data set. Emulated scans never mix with real ones."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.white import WHITE_COLUMN
from ripelight.store.database import reading
from ripelight.store.encoding import WAVELENGTHS, unpack
from ripelight.store.export import LOT_COLUMNS, SCAN_COLUMNS, Scans, white_cell
from ripelight.store.records import ScanRecord, Setup
from ripelight.store.sqlite import explained, open_file
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.fleet import database, lots
from ripelight_tools.fleet.schema import APPLICATION_ID
from ripelight_tools.readers.conditions import settle
from ripelight_tools.readers.merge import merge

# A belt stores more spectra than fit in memory, and only those with laboratory values can train.
MOST_UNLABELLED = 10_000


class _Scan(NamedTuple):
    cells: dict[str, Any]
    record: ScanRecord
    labelled: bool


def is_collector(location: str) -> bool:
    if database.is_url(location):
        return True
    if not (path := Path(location)).is_file():
        return False
    with explained(path), closing(open_file(path)) as db:
        return bool(db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)


def read_database(place: Path | str) -> Dataset:
    """Every fruit with laboratory values, and the newest of the others. A str may be a postgresql:// URL."""
    source, scans, warnings = (
        _from_collector(str(place)) if is_collector(str(place)) else _from_device(Path(place))
    )
    scans = [scan for scan in scans if np.isfinite(scan.record.spectrum).all()]  # type: ignore[arg-type]
    if not scans:
        raise InputError(f"{source}: no usable spectrum is stored there")
    quantity = max(reversed(scans), key=lambda scan: scan.labelled).record.setup.quantity
    axes: dict[bytes, list[_Scan]] = defaultdict(list)
    for scan in scans:
        if scan.record.setup.quantity == quantity:
            axes[scan.record.setup.wavelengths.tobytes()].append(scan)
    if other := len(scans) - sum(map(len, axes.values())):
        warnings.append(f"Left out {other} scans that are not {quantity}.")
    data = merge([_dataset(source, same) for same in axes.values()], source)
    labelled = len({scan.cells["fruit"] for same in axes.values() for scan in same if scan.labelled})
    data = replace(
        data, notes=[f"{labelled} fruit have laboratory values."], warnings=warnings + data.warnings
    )
    return settle(data, None, None, None)


def _dataset(source: str, scans: Sequence[_Scan]) -> Dataset:
    setups = [scan.record.setup for scan in scans]
    columns = {name: [scan.cells[name] for scan in scans] for name in scans[0].cells}
    for condition in ("instrument", "quantity", "integration_ms"):
        columns[condition] = [getattr(setup, condition) for setup in setups]
    if any(whites := [white_cell(setup) for setup in setups]):
        columns[WHITE_COLUMN] = whites
    colours = [scan.record.colour for scan in scans if scan.record.colour is not None]
    return Dataset(
        source=source,
        spectra=np.array([scan.record.spectrum for scan in scans], dtype=float),
        wavelengths=setups[0].wavelengths.copy(),
        columns={
            name: ["" if cell is None else str(cell) for cell in cells] for name, cells in columns.items()
        },
        places=[f"fruit {fruit_id}" for fruit_id in columns["fruit"]],
        id_column="fruit",
        colour=np.array(colours, dtype=float) if len(colours) == len(scans) else None,
    )


def _warnings(emulated: int, cut_short: bool) -> list[str]:
    said = {
        f"Left out {emulated} emulated scans, as there are real ones.": emulated,
        f"Of the fruit without laboratory values, only the newest {MOST_UNLABELLED} were read.": cut_short,
    }
    return [warning for warning, holds in said.items() if holds]


def _from_device(place: Path) -> tuple[str, list[_Scan], list[str]]:
    with reading(place) as db:
        before = db.execute("SELECT last_fruit - ? FROM store", [MOST_UNLABELLED]).fetchone()[0]
        wanted = "number IN (SELECT fruit FROM lab UNION SELECT number FROM fruit WHERE number > ?)"
        stored = Scans(db, f"NOT void AND {wanted}", [before])
        scans = [
            _Scan(dict(zip(stored.columns, cells, strict=True)), record, any(cells[len(stored.described) :]))
            for cells, record in stored
        ]
    return str(place), scans, _warnings(stored.emulated_left_out, before > 0)


def _from_collector(location: str) -> tuple[str, list[_Scan], list[str]]:
    with database.opened(location) as db:
        # Version 1 has neither lots nor voided fruit, and only a writer brings it up to date.
        counted, lot_id = ("NOT void", "lot_id") if db.version() > 1 else ("TRUE", "''")
        joined = f"FROM scans JOIN (SELECT * FROM readings WHERE {counted}) AS counted USING (device, id)"
        known_lots = lots.where(db) if db.version() > 1 else []
        values: dict[str, dict[str, str]] = defaultdict(dict)
        for fruit_id, target, value in db.rows("SELECT fruit_id, target, value FROM lab"):
            values[fruit_id][target] = value
        kinds = {bool(row[0]): row[1] for row in db.rows(f"SELECT emulated, count(*) {joined} GROUP BY 1")}
        emulated = False not in kinds
        newest = (
            f"SELECT fruit_id {joined} WHERE scan = 0 AND emulated = ? ORDER BY time DESC, seq DESC LIMIT ?"
        )
        rows = db.rows(
            f"SELECT fruit_id, fruit, lot, time, temperature_c, latitude, longitude, device, {lot_id}, "
            f"axis, instrument, quantity, integration_ms, spectrum, colour {joined} WHERE emulated = ? "
            f"AND fruit_id IN (SELECT fruit_id FROM lab UNION SELECT * FROM ({newest}) AS newest) "
            "ORDER BY device, stream, seq, scan",
            [emulated, emulated, MOST_UNLABELLED],
        )
        axes = {row[0]: unpack(row[1], WAVELENGTHS) for row in db.rows("SELECT axis, wavelengths FROM axes")}
    blank = dict.fromkeys(sorted({target for known in values.values() for target in known}))
    given = {name: {lot.id: getattr(lot, name) for lot in known_lots} for name in LOT_COLUMNS}
    of_lots = {name: by_lot for name, by_lot in given.items() if any(by_lot.values()) and name not in blank}
    scans = []
    for *described, device, lot, axis, instrument, quantity, integration_ms, spectrum, colour in rows:
        cells = dict(zip(SCAN_COLUMNS, [*described, str(emulated).lower()], strict=True))
        cells |= {name: by_lot.get(lot, "") for name, by_lot in of_lots.items()}
        known = values.get(cells["fruit"], {})
        setup = Setup(
            instrument=instrument, wavelengths=axes[axis], quantity=quantity, integration_ms=integration_ms
        )
        record = ScanRecord(setup=setup, spectrum=unpack(spectrum), colour=colour and unpack(colour))
        scans.append(_Scan({**cells, "device": device, **blank, **known}, record, bool(known)))
    return (
        db.name,
        scans,
        _warnings(0 if emulated else kinds.get(True, 0), len(rows) < kinds.get(emulated, 0)),
    )
