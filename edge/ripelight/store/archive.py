"""What `export`, `lots` and `backup` ask of a database. The workstation answers for a collector's."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Literal, Protocol

from msgspec.structs import replace

from ripelight.csv_output import Rows
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary
from ripelight.store import backup, lots
from ripelight.store.database import reading
from ripelight.store.export import Scans, Selection, fruit_rows, reading_rows, spectrum_rows

Form = Literal["readings", "fruit", "spectra"]


class Archive(Protocol):
    def export(self, form: Form, selection: Selection) -> AbstractContextManager[tuple[Rows, int]]:
        """The table, and how many emulated scans were left out of it."""

    def lots(self, name: str | None) -> list[tuple[Lot, LotSummary]]:
        """Those of this name or id, or else all. The oldest comes first."""

    def back_up(self, out: Path) -> int:
        """Returns the number of readings in the copy."""


class DeviceArchive:
    def __init__(self, place: Path) -> None:
        self._place = place

    @contextmanager
    def export(self, form: Form, selection: Selection) -> Iterator[tuple[Rows, int]]:
        with reading(self._place) as db:
            if form == "spectra":
                scans = Scans(db, *selection.condition(db))
                yield spectrum_rows(scans, scans.columns), scans.emulated_left_out
            else:
                yield (fruit_rows if form == "fruit" else reading_rows)(db, selection), 0

    def lots(self, name: str | None) -> list[tuple[Lot, LotSummary]]:
        with reading(self._place) as db:
            device = db.execute("SELECT device FROM store").fetchone()[0]
            chosen = lots.named(db, name) if name else lots.where(db)
            return [(replace(lot, device=device), lots.summary(db, lot)) for lot in reversed(chosen)]

    def back_up(self, out: Path) -> int:
        return backup.back_up(self._place, out)
