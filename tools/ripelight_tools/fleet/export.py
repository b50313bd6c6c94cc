"""A collector's readings and spectra, in the columns of a device's export and with the device's name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import msgspec

from ripelight.store import queries
from ripelight.store.encoding import WAVELENGTHS, unpack
from ripelight.store.export import FRUIT_COLUMNS, LOT_COLUMNS, SCAN_COLUMNS, Selection, by_fruit
from ripelight.store.records import ScanRecord, Setup
from ripelight_tools.fleet import lots
from ripelight_tools.fleet.tables import FleetDatabase, Row

_FLAGS = ("clock_ok", "emulated", "simulated", "void")
_SQL = {
    **{flag: f"CASE WHEN {flag} THEN 'true' ELSE 'false' END" for flag in _FLAGS},
    **{name: f"coalesce({name}, '')" for name in (*LOT_COLUMNS, "operator")},
    **{name: f"r.{name}" for name in ("id", "device")},
}
_FROM = "FROM readings r LEFT JOIN lots l ON l.id = lot_id"
_ORDER = "ORDER BY r.device, seq"


def _cells(columns: Sequence[str]) -> str:
    return ", ".join(_SQL.get(name, name) for name in columns)


def _condition(db: FleetDatabase, selection: Selection) -> tuple[str, list[object]]:
    where, parameters = selection.without_lot()
    if selection.lot:
        ids = [lot.id for lot in lots.named(db, selection.lot)]
        return f"{where} AND lot_id IN ({', '.join('?' * len(ids))})", [*parameters, *ids]
    return where, parameters


class _Lab:
    def __init__(self, db: FleetDatabase) -> None:
        values: dict[str, dict[str, str]] = defaultdict(dict)
        for fruit_id, target, value in db.rows("SELECT fruit_id, target, value FROM lab"):
            values[fruit_id][target] = value
        self.targets = sorted({target for own in values.values() for target in own})
        self._cells = {fruit_id: [*map(own.get, self.targets)] for fruit_id, own in values.items()}
        self._blank = [None] * len(self.targets)

    def of(self, fruit_id: str) -> Sequence[object]:
        return self._cells.get(fruit_id, self._blank)

    def beside(self, columns: Sequence[str]) -> list[str]:
        """Without those that a laboratory's column would repeat."""
        return [name for name in columns if name not in map(str.lower, self.targets)]


def reading_rows(db: FleetDatabase, selection: Selection) -> Iterator[Sequence[object]]:
    """A header, then one row a reading: device by device, in the order of scanning."""
    where, parameters = _condition(db, selection)
    columns, lab = (*queries.FIELDS, "device"), _Lab(db)
    value, plausible, fruit_id = map(columns.index, ("value", "plausible", "fruit_id"))
    classes = cache(lambda text: "|".join(msgspec.json.decode(text)))
    yield *columns, *lab.targets
    for *row, label in db.stream(
        f"SELECT {_cells(columns)}, class {_FROM} WHERE {where} {_ORDER}", parameters
    ):
        row[value], row[plausible] = row[value] if label is None else label, classes(row[plausible])
        yield *row, *lab.of(row[fruit_id])


def fruit_rows(db: FleetDatabase, selection: Selection) -> Iterator[Sequence[object]]:
    where, parameters = _condition(db, selection)
    return _fruit_rows(db, where if selection.everything else f"{where} AND cause = ''", parameters)


def rows_of_fruit(db: FleetDatabase, ids: Sequence[str]) -> Iterator[Sequence[object]]:
    return _fruit_rows(db, f"fruit_id IN (NULL{', ?' * len(ids)})", ids)


def _fruit_rows(db: FleetDatabase, where: str, parameters: Row) -> Iterator[Sequence[object]]:
    targets = f"SELECT DISTINCT target FROM readings WHERE {where} AND target != '' ORDER BY 1"
    read, lab = [row[0] for row in db.rows(targets, parameters)], _Lab(db)
    columns = lab.beside([*FRUIT_COLUMNS, "device"])
    # A card that was put back uses its `seq` again, but a fruit's readings share their time.
    rows = db.stream(
        f"SELECT fruit_id, target, value, class, status, low, high, {_cells(columns)} {_FROM} "
        f"WHERE {where} ORDER BY r.device, time, seq",
        parameters,
    )
    answers = (
        (fruit_id, target, value if label is None else label, *rest, *lab.of(fruit_id))
        for fruit_id, target, value, label, *rest in rows
    )
    return by_fruit(answers, columns, read, lab.targets)


class Scans:
    """Where there are real and emulated ones, only the real are taken."""

    def __init__(self, db: FleetDatabase, selection: Selection) -> None:
        where, self._parameters = _condition(db, selection)
        self._db, self._lab = db, _Lab(db)
        self._from = f"{_FROM} JOIN scans s ON s.device = r.device AND s.id = r.id WHERE {where}"
        kinds = {
            row[0]: row[1]
            for row in db.rows(f"SELECT emulated, count(*) {self._from} GROUP BY 1", self._parameters)
        }
        self.emulated_left_out: int = kinds[True] if len(kinds) > 1 else 0
        self._from += " AND NOT emulated" * bool(self.emulated_left_out)
        self._more = self._lab.beside([*LOT_COLUMNS, "device"])
        self.columns = (*SCAN_COLUMNS, *self._more, *self._lab.targets)

    def __iter__(self) -> Iterator[tuple[Sequence[object], ScanRecord]]:
        axes = {
            axis: unpack(nm, WAVELENGTHS) for axis, nm in self._db.rows("SELECT axis, wavelengths FROM axes")
        }
        setup = cache(
            lambda axis, serial, quantity, ms: Setup(
                instrument=serial, wavelengths=axes[axis], quantity=quantity, integration_ms=ms
            )
        )
        described = _cells(["fruit_id", "fruit", *SCAN_COLUMNS[2:-1], "emulated", *self._more])
        query = f"SELECT axis, instrument, quantity, integration_ms, spectrum, {described} "
        query += f"{self._from} {_ORDER}, scan"
        for row in self._db.stream(query, self._parameters):
            yield (
                (*row[5:], *self._lab.of(row[5])),
                ScanRecord(setup=setup(*row[:4]), spectrum=unpack(row[4])),
            )
