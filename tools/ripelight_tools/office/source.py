"""What the office shows: a collector's database, or one device's folder or backup."""

import hashlib
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec

from ripelight.errors import InputError
from ripelight.files import is_sqlite, replacing
from ripelight.lots.changes import LotEdited
from ripelight.spectra.arrays import Floats
from ripelight.store import database, queries
from ripelight.store.encoding import WAVELENGTHS, iso_time, unpack
from ripelight.telemetry.messages import Health
from ripelight_tools import laboratory
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.errors import Translatable
from ripelight_tools.fleet import lot_figures, lots, overview
from ripelight_tools.fleet.database import is_url, opened
from ripelight_tools.fleet.posting import deliver
from ripelight_tools.fleet.tables import FleetDatabase
from ripelight_tools.fleet.upgraded import up_to_date
from ripelight_tools.laboratory import Joined, Scope
from ripelight_tools.office.deliveries.fruit import ids_in_lot
from ripelight_tools.office.findings import Laboratory
from ripelight_tools.office.harvest.outlines import Outlines, read_outlines
from ripelight_tools.office.harvest.stored import Samples
from ripelight_tools.office.ledger import Ledger
from ripelight_tools.office.mirror import Mirror
from ripelight_tools.readers.databases import is_collector


class Source:
    """A collector's database. `outlines` is the file of the blocks' outlines, which need not exist."""

    def __init__(self, location: str, name: str, outlines: Path, *, is_copy: bool = False) -> None:
        self.name = name
        self._forget()
        self._location, self._is_copy = location, is_copy
        self._outlines_file = outlines
        self._outlines: tuple[object, Outlines] = None, Outlines()

    def _forget(self) -> None:
        self.ledger, self.samples, self.laboratory = Ledger(), Samples(), Laboratory()

    def reading(self) -> AbstractContextManager[FleetDatabase]:
        return opened(self._location)

    def healths(self, db: FleetDatabase) -> dict[str, Health | None]:
        rows = db.rows("SELECT device, health FROM devices ORDER BY 1")
        return {device: text and msgspec.json.decode(text, type=Health) for device, text in rows}

    def reports(self, db: FleetDatabase) -> list[overview.DeviceRow]:
        """With what is missing of each device, which takes longer."""
        return overview.from_database(db, time.time())

    def spectra(self, db: FleetDatabase, fruit_id: str) -> list[tuple[Floats, Floats]]:
        """Each scan's wavelengths and values, if its device sends them."""
        rows = db.rows(
            "SELECT wavelengths, spectrum FROM readings JOIN scans USING (device, id) JOIN axes USING (axis) "
            "WHERE fruit_id = ? ORDER BY scan",
            [fruit_id],
        )
        return [(unpack(axis, WAVELENGTHS), unpack(values)) for axis, values in rows]

    def correct(self, lot_id: str, fields: Mapping[str, str]) -> None:
        with opened(self._writable(), write=True) as db:
            lots.correct(db, lot_id, iso_time(time.time()), **fields)
            lot_figures.refresh(db, 1)

    def add_laboratory(self, sheet: Sheet, lot_id: str) -> Joined:
        """With a lot's id, names are looked for in that lot."""
        if not lot_id:
            return self._join(sheet, Scope())
        with self.reading() as db:
            lot, members = lots.get(db, lot_id), set(ids_in_lot(db, lot_id))
        return self._join(sheet, Scope(lot.name, members=members))

    def _join(self, sheet: Sheet, scope: Scope) -> Joined:
        return laboratory.into_collector(sheet, self._writable(), scope)

    def _writable(self) -> str:
        if self._is_copy:
            raise Translatable(
                "{file} is of an older release; start `ripelight collect` on it first", file=self.name
            )
        return self._location

    def outlines(self) -> Outlines:
        file = self._outlines_file
        if (state := file.is_file() and (file.stat().st_mtime_ns, file.stat().st_size)) != self._outlines[0]:
            self._outlines = state, read_outlines(file.read_bytes(), str(file)) if state else Outlines()
        return self._outlines[1]

    def set_outlines(self, content: bytes, name: str) -> Outlines:
        """They replace those before, which are kept beside them."""
        found, file = read_outlines(content, name), self._outlines_file
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.is_file() and (old := file.read_bytes()) != content:
            file.with_stem(f"{file.stem}-{hashlib.sha256(old).hexdigest()[:8]}").write_bytes(old)
        with replacing(file) as scratch:
            scratch.write_bytes(content)
        return found


class _DeviceSource(Source):
    """It reads a copy in a collector's form, and writes to the device's own database."""

    def __init__(self, place: Path, scratch: Path, outlines: Path) -> None:
        super().__init__("", place.resolve().name, outlines)
        self._place, self._scratch = place, scratch
        self._mirror: Mirror | None = None
        self._turn = threading.Lock()

    def reading(self) -> AbstractContextManager[FleetDatabase]:
        with self._turn, database.reading(self._place) as own:
            if new := not (self._mirror and self._mirror.follows(own)):
                self._mirror = Mirror(own.execute("SELECT device FROM store").fetchone()[0] or self.name)
                self._location = str(self._scratch / f"{time.time_ns()}.db")
                self._forget()
            assert self._mirror
            if new or self._mirror.is_behind(own):
                with opened(self._location, create=True) as copy:
                    copy.rows("PRAGMA synchronous = OFF")
                    self._mirror.catch_up(own, copy, iso_time(time.time()))
        return super().reading()

    def healths(self, db: FleetDatabase) -> dict[str, Health | None]:
        assert self._mirror
        return {self._mirror.device: None}

    def reports(self, db: FleetDatabase) -> list[overview.DeviceRow]:
        assert self._mirror
        last = db.rows(
            "SELECT time FROM readings WHERE device = ? ORDER BY seq DESC LIMIT 1", [self._mirror.device]
        )
        return [overview.DeviceRow(self._mirror.device, "stored", last[0][0] if last else "", None)]

    def spectra(self, db: FleetDatabase, fruit_id: str) -> list[tuple[Floats, Floats]]:
        with database.reading(self._place) as own:
            scans = queries.scans(own, fruit_id)
        return [(scan.setup.wavelengths, scan.spectrum) for scan in scans if scan.spectrum is not None]

    def correct(self, lot_id: str, fields: Mapping[str, str]) -> None:
        with self.reading() as db:
            lots.get(db, lot_id)
        if fields:
            deliver(self._place, msgspec.convert({"id": lot_id, **fields}, LotEdited))

    def _join(self, sheet: Sheet, scope: Scope) -> Joined:
        return laboratory.into_device(sheet, self._place, scope)


@contextmanager
def open_source(location: str, home: Path, outlines: Path | None = None) -> Iterator[Source]:
    """Outlines lie beside the data unless another file is named; PostgreSQL's lie in `home`."""
    path = Path(location)
    if not is_url(location):
        if path.is_file() and path.suffix != ".db" and not is_sqlite(path):
            raise InputError(f"{path}: this is no database. For a sheet of visits, use `ripelight harvest`")
        outlines = outlines or (path / "blocks.geojson" if path.is_dir() else path.with_suffix(".geojson"))
    if outlines and not is_collector(location):
        with tempfile.TemporaryDirectory(prefix="ripelight-office-") as scratch:
            yield _DeviceSource(path, Path(scratch), outlines)
        return
    with opened(location) as db:
        name, outlines = db.name, outlines or home / f"{db.identity()}.geojson"
    with up_to_date(location) as current:
        yield Source(current, name if is_url(location) else path.name, outlines, is_copy=current != location)
