"""A collector's database, for `export`, `lots` and `backup`, which find this through the entry point."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ripelight.csv_output import Rows
from ripelight.lots.lot import Lot
from ripelight.lots.summary import LotSummary
from ripelight.store.archive import Form
from ripelight.store.export import Selection, spectrum_rows
from ripelight_tools.fleet import backup, export, lot_figures, lots
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.upgraded import up_to_date


class CollectorArchive:
    def __init__(self, location: str) -> None:
        self._location = location

    @contextmanager
    def export(self, form: Form, selection: Selection) -> Iterator[tuple[Rows, int]]:
        with up_to_date(self._location) as location, opened(location) as db, db.one_moment():
            if form == "spectra":
                scans = export.Scans(db, selection)
                yield spectrum_rows(scans, scans.columns), scans.emulated_left_out
            else:
                yield (export.fruit_rows if form == "fruit" else export.reading_rows)(db, selection), 0

    def lots(self, name: str | None) -> list[tuple[Lot, LotSummary]]:
        with up_to_date(self._location) as location, opened(location) as db, db.one_moment():
            chosen = lots.named(db, name) if name else lots.where(db)
            summaries = lot_figures.summaries(db, chosen)
        return [(lot, summaries[lot.id]) for lot in sorted(chosen, key=lambda lot: (lot.started, lot.id))]

    def back_up(self, out: Path) -> int:
        return backup.back_up(self._location, out)
