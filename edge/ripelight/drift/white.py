"""What each white is held against: the calibration's, and the brightest so far, kept across restarts."""

from ripelight.clock import Clock
from ripelight.products.grader import Grader
from ripelight.scan.standards import WhiteJudge
from ripelight.spectra.white import White
from ripelight.store import checks
from ripelight.store.database import reading
from ripelight.store.records import Check
from ripelight.store.writer import Store

_SERIES = "best_white"


def watch_whites(judge: WhiteJudge, grader: Grader, store: Store, clock: Clock) -> None:
    def keep() -> None:
        check = Check(series=_SERIES, value=0, time=clock.wall(), details=judge.best)
        store.submit(lambda db: checks.add(db, check))

    def calibrated(serial: str) -> White | None:
        known = (model.bundle.conditions.whites.get(serial) for model in grader.models)
        return next(filter(None, known), None)

    with reading(store.folder) as db:
        judge.best = next((last.details for last in checks.history(db, _SERIES, 1)), {})
    judge.on_change, judge.calibrated = keep, calibrated
    grader.shade = lambda: judge.shade
