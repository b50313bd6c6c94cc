"""Stored readings and spectra as table rows, streamed so that memory stays flat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import msgspec

from ripelight.csv_output import rounded
from ripelight.errors import InputError
from ripelight.spectra.frames import bands
from ripelight.spectra.referencing import Correction, Referencing
from ripelight.spectra.white import WHITE_COLUMN, White
from ripelight.store import lab, lots, queries
from ripelight.store.encoding import unpack
from ripelight.store.moments import read_moment
from ripelight.store.records import ScanRecord, Setup
from ripelight.store.sqlite import Database

# What describes a scan, under the names that `train` knows. `fruit` is unique over lots and devices.
SCAN_COLUMNS = ("fruit", "name", "lot", "time", "temperature_c", "latitude", "longitude", "simulated")
LOT_COLUMNS = ("product", "grower", "block")  # these follow, where any lot has them
_SCAN_SQL = "fruit_id, f.fruit, lot, time, temperature_c, latitude, longitude, {}"
FRUIT_COLUMNS = (
    *("fruit_id", "fruit", "time", "lot", *LOT_COLUMNS, "operator", "lane", "temperature_c", "latitude"),
    *("longitude", "instrument", "clock_ok", "emulated", "simulated", "lot_id", "cause", "void"),
)
_ANSWER_COLUMNS = ("reading", "status", "low", "high")
_AS_WORD = "iif({}, 'true', 'false')"
_SPECIAL = {
    **{flag: _AS_WORD.format(flag) for flag in ("clock_ok", "emulated", "simulated", "void")},
    "plausible": "iif(plausible = '[]', '', (SELECT group_concat(c.value, '|') FROM json_each(plausible) c))",
}


@dataclass(frozen=True, kw_only=True)
class Selection:
    lot: str | None = None
    since: str | None = None  # a date or a time, as a person types it; local unless it has a zone
    until: str | None = None  # a date includes its whole day or month
    everything: bool = False  # voided fruit too

    def without_lot(self) -> tuple[str, list[object]]:
        """The rest of it, as SQL that a collector's database takes too."""
        since = self.since and read_moment(self.since, end=False)
        until = self.until and read_moment(self.until, end=True)
        if since and until and since >= until:
            raise InputError(f"the period ends ({self.until}) before it starts ({self.since})")
        given = {sql: value for sql, value in {"time >= ?": since, "time < ?": until}.items() if value}
        return " AND ".join([*given, "TRUE" if self.everything else "NOT void"]), list(given.values())

    def condition(self, db: Database) -> tuple[str, list[object]]:
        """As SQL over the views `results` and `named_fruit`."""
        where, parameters = self.without_lot()
        if self.lot:
            where += f" AND lot_number IN ({', '.join(str(lot.number) for lot in lots.named(db, self.lot))})"
        return where, parameters


def _lab_cells(targets: Sequence[str]) -> list[str]:
    return ["(SELECT lab.value FROM lab WHERE lab.fruit = number AND lab.target = ?)"] * len(targets)


def reading_rows(db: Database, selection: Selection) -> Iterator[Sequence[object]]:
    """A header, then one row a reading in the order of scanning. Laboratory values come last."""
    where, parameters = selection.condition(db)
    targets = lab.targets(db)
    cells = [_SPECIAL.get(field, field) for field in queries.FIELDS] + _lab_cells(targets)
    order = "number, seq" if selection.lot else "seq"  # the same order; each follows an index
    rows = db.execute(
        f"SELECT {', '.join(cells)} FROM results WHERE {where} ORDER BY {order}", targets + parameters
    )
    return chain([(*queries.FIELDS, *targets)], rows)


def fruit_rows(db: Database, selection: Selection) -> Iterator[Sequence[object]]:
    """A header, then one row for each fruit that counts, with four columns for each target."""
    where, parameters = selection.condition(db)
    where += "" if selection.everything else " AND cause = ''"
    targets = f"SELECT DISTINCT target FROM results WHERE {where} AND target != ''"
    read = [target for (target,) in db.execute(targets, parameters)]
    measured = lab.targets(db)
    columns = [name for name in FRUIT_COLUMNS if name not in map(str.lower, measured)]
    cells = ", ".join([*(_SPECIAL.get(name, name) for name in columns), *_lab_cells(measured)])
    rows = db.execute(
        f"SELECT number, target, value, status, low, high, {cells} FROM results "
        f"WHERE {where} ORDER BY number, seq",
        measured + parameters,
    )
    return by_fruit(rows, columns, read, measured)


def by_fruit(
    rows: Iterable[Sequence[Any]], columns: Sequence[str], read: Sequence[str], measured: Sequence[str]
) -> Iterator[Sequence[object]]:
    """Each row holds a fruit's key, a target and its answer, then the cells of `columns` and `measured`."""
    yield *columns, *(f"{target}_{part}" for target in read for part in _ANSWER_COLUMNS), *measured
    blank = (None,) * len(_ANSWER_COLUMNS)
    for _, own in groupby(rows, itemgetter(0)):
        readings = list(own)
        answers = {row[1]: row[2:6] for row in reversed(readings)}
        # A fruit is simulated if any of its models is.
        described = max((row[6:] for row in readings), key=lambda row: row.count("true"))
        values = (cell for target in read for cell in answers.get(target, blank))
        yield (
            *(round(cell, 7) if isinstance(cell, float) else cell for cell in described[: len(columns)]),
            *(rounded(cell) if isinstance(cell, float) else cell for cell in values),
            *described[len(columns) :],
        )


class Scans:
    """The usable scans that meet a condition. Where real and emulated ones do, only the real are taken."""

    def __init__(self, db: Database, where: str, parameters: Sequence[object] = ()) -> None:
        self._db, self._parameters = db, list(parameters)
        self._from = (
            "FROM named_fruit f CROSS JOIN scans s ON s.fruit = number "
            f"WHERE typeof(spectrum) = 'blob' AND ({where})"
        )
        kinds = dict(db.execute(f"SELECT emulated, count(*) {self._from} GROUP BY 1", self._parameters))
        self.emulated_left_out: int = kinds[1] if len(kinds) > 1 else 0
        self._from += " AND NOT emulated" * bool(self.emulated_left_out)
        self._targets = lab.targets(db)
        self._of_lots = [
            name
            for name in LOT_COLUMNS
            if name not in map(str.lower, self._targets)
            and db.execute(f"SELECT 1 FROM lots WHERE {name} != ''").fetchone()
        ]
        self.described = (*SCAN_COLUMNS, *self._of_lots)
        self.columns = (*self.described, *self._targets)

    def __iter__(self) -> Iterator[tuple[Sequence[object], ScanRecord]]:
        """Each scan's cells for `columns`, and the scan without its raw counts."""
        setup = lru_cache(8)(partial(queries.setup, self._db))
        cells = ", ".join(
            [_SCAN_SQL.format(_AS_WORD.format("emulated")), *self._of_lots, *_lab_cells(self._targets)]
        )
        query = f"SELECT setup, spectrum, colour, {cells} {self._from} ORDER BY number, scan"
        for number, spectrum, colour, *described in self._db.execute(query, self._targets + self._parameters):
            yield (
                described,
                ScanRecord(setup=setup(number), spectrum=unpack(spectrum), colour=colour and unpack(colour)),
            )


@lru_cache(8)
def white_cell(setup: Setup) -> str:
    """The light of a spectrometer's white, which a model keeps to hold later ones against."""
    if setup.white is None or setup.dark is None or "quantity" not in setup.details:
        return ""
    correction = msgspec.convert(setup.details, Correction)
    light = Referencing(correction, setup.dark, setup.white).light(setup.white)
    return str(White.of(bands(setup.wavelengths), bands(light), setup.integration_ms))


def spectrum_rows(
    scans: Iterable[tuple[Sequence[object], ScanRecord]], columns: Sequence[str]
) -> Iterator[Sequence[object]]:
    """A wide table for `train`: one row a scan, one column a wavelength. It reads the scans twice."""
    first = None
    for cells, scan in scans:  # a table that stopped half way could be taken for the whole
        first = first or scan.setup
        if (
            scan.setup.quantity != first.quantity
            or scan.setup.wavelengths.tobytes() != first.wavelengths.tobytes()
        ):
            raise InputError(
                f"from {cells[SCAN_COLUMNS.index('time')]} the spectra have other wavelengths "
                "or another quantity, so they do not fit one table; choose a lot or a period"
            )
    if first is None:
        raise InputError("no usable spectrum is stored for that choice")
    yield (
        *columns,
        "instrument",
        "quantity",
        "integration_ms",
        WHITE_COLUMN,
        *(f"{nm:.4f}" for nm in first.wavelengths),
    )
    for cells, scan in scans:
        assert scan.spectrum is not None
        conditions = scan.setup.instrument, scan.setup.quantity, scan.setup.integration_ms
        yield (*cells, *conditions, white_cell(scan.setup), scan.spectrum)
