"""What each view of the page shows of the database and its spectra."""

from collections.abc import Mapping, Sequence
from typing import TypeVar, get_args

import msgspec
import numpy as np

from ripelight.lots import wording
from ripelight.lots.changes import FruitEdited, LotEdited, LotMerged
from ripelight.lots.lot import Lot
from ripelight.lots.rejected import Rejected
from ripelight.lots.summary import LotSummary
from ripelight.lots.wording import Language
from ripelight.notices import Code
from ripelight.snapshot import Snapshot
from ripelight.status import Spectrum
from ripelight.store import changes, figures, fruit, lots, queries
from ripelight.store.sqlite import Database

Json = dict[str, object]
Row = TypeVar("Row", Lot, fruit.StoredFruit)

PAGE = 20  # rows
_MOST_CHANGES = 100
_SPECTRUM_POINTS = 256


def numbered_lot(db: Database, number: int) -> Lot:
    if not (found := lots.where(db, "lot = ?", number)):
        raise Rejected(Code.no_such_lot)
    return found[0]


def _paged(found: Sequence[Row]) -> tuple[Sequence[Row], int | None]:
    """A page, out of one row more, and where the next page begins."""
    return found[:PAGE], found[PAGE - 1].number if len(found) > PAGE else None


def lot_list(db: Database, text: str, verdict: str, product: str, before: int | None) -> Json:
    page, older = _paged(
        lots.search(db, text, verdict=verdict, product=product, before=before, limit=PAGE + 1)
    )
    return {"rows": [_lot_row(db, lot) for lot in page], "older": older}


def _lot_row(db: Database, lot: Lot) -> Json:
    noted = db.execute("SELECT verdict FROM lots WHERE lot = ?", [lot.number]).fetchone()[0]
    kinds = figures.load(db, lot).fruit
    return {
        "lot": lot,
        "outcome": noted if lot.closed else figures.outcome(db, lot),
        "simulated": bool(kinds) and all(kind.simulated for kind in kinds),
    }


def lot_choices(db: Database, snapshot: Snapshot, language: Language) -> Json:
    """What the form for a lot offers."""
    return {
        "used": {field: lots.used(db, field) for field in get_args(lots.Picked)},
        "specifications": {
            product.name: wording.specification_words(
                product.specification, {model.target: model.unit for model in product.models}, language
            )
            for product in snapshot.products
        },
    }


def lot_report(db: Database, lot: Lot, summary: LotSummary, snapshot: Snapshot, language: Language) -> Json:
    headline, sentences = wording.verdict_text(lot, summary, language)
    units = {model.target: model.unit for model in summary.models}
    return {
        "lot": lot,
        "summary": summary,
        "headline": headline,
        "sentences": sentences,
        "notes": [wording.limits_note(model, language) for model in summary.models],
        "targets": _targets(lot, summary, snapshot),
        "changes": _record(db, lot.id, units, language),
        "into": lots.holder(db, lot.id) if lot.merged_into else None,
        "open": lots.current(db),
    }


def _targets(lot: Lot, summary: LotSummary, snapshot: Snapshot) -> list[Json]:
    """What a specification can limit: all that the lot's product reads, and all that its fruit have."""
    known: dict[str, Json] = {
        model.target: msgspec.structs.asdict(model)
        for product in snapshot.products
        if product.name == lot.product
        for model in product.models
    }
    for model in summary.models:
        if model.mean or model.shares:
            own = {"unit": model.unit, "classes": list(model.shares), "screen": model.screen}
            known.setdefault(model.target, own)
    return [
        {**own, "target": target, "limits": lot.specification.of(target)} for target, own in known.items()
    ]


def _record(db: Database, id: str, units: Mapping[str, str], language: Language) -> list[Json]:
    """The latest first. Each has in words what its change holds only as data."""

    def words(change: object) -> str:
        match change:
            case LotMerged(into=lot) | FruitEdited(lot=lot) if lot:
                return lots.get(db, lot).name
            case LotEdited(specification=specification) if specification:
                return wording.specification_words(specification, units, language)
        return ""

    entries = changes.about(db, id)[::-1][:_MOST_CHANGES]
    return [{"time": entry.time, "change": entry.change, "words": words(entry.change)} for entry in entries]


def fruit_list(db: Database, text: str, verdict: str, lot_number: int | None, before: int | None) -> Json:
    lot = lots.holder(db, numbered_lot(db, lot_number).id) if lot_number else None
    page, older = _paged(
        fruit.search(db, text, lot=lot.id if lot else "", verdict=verdict, before=before, limit=PAGE + 1)
    )
    return {"rows": page, "older": older, "lot": lot}


def fruit_page(db: Database, number: int) -> Json:
    found = fruit.get(db, f"F{number}")
    spectra = (
        None
        if scan.spectrum is None
        else Spectrum(scan.setup.wavelengths, scan.spectrum, scan.setup.quantity)
        for scan in queries.scans(db, found.id)
    )
    return {
        **msgspec.structs.asdict(found),
        "lot": lots.get(db, found.lot_id) if found.lot_id else None,
        "points": [spectrum and thin(spectrum) for spectrum in spectra],
        "changes": _record(db, found.id, {}, "en"),
    }


def thin(spectrum: Spectrum) -> Json:
    """Means of neighbouring points: as many as a chart can show."""
    starts = np.arange(0, len(spectrum.values), -(-len(spectrum.values) // _SPECTRUM_POINTS))
    counts = np.diff(starts, append=len(spectrum.values))
    nm, values = (
        np.add.reduceat(a, starts, dtype=float) / counts for a in (spectrum.wavelengths, spectrum.values)
    )
    return {"nm": nm.round(1).tolist(), "values": values.round(6).tolist(), "quantity": spectrum.quantity}


def has_spectra(db: Database, lot: Lot | None) -> bool:
    query = (
        "SELECT 1 FROM fruit CROSS JOIN scans s ON s.fruit = number WHERE spectrum NOT NULL AND NOT void "
        f"{'AND lot = ?' if lot else ''} ORDER BY number DESC LIMIT 1"
    )
    return bool(db.execute(query, [lot.number] if lot else []).fetchone())
