"""Charts the check sample and the white reference, follows the models' doubt, and raises the alarms.

All of it runs on the store's thread, so nothing needs a lock. The scan loop waits only for the verdict on a
check sample, when no fruit is under way.
"""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from ripelight.drift.chart import EARLIEST, FEWEST, WIDEST, agreeing, has_drifted, set_limits, usual_tolerance
from ripelight.drift.doubt import WINDOW, Doubt
from ripelight.errors import InputError
from ripelight.model.reading import Reading
from ripelight.notices import Code, Notice, notice
from ripelight.scan.device import Device
from ripelight.scan.scanner import Scanner
from ripelight.store import checks, queries
from ripelight.store.records import Check, ScanRecord, StoredReading
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store

Subject = Literal["sample", "white"]

_SHOWN = 60
# The smallest changes worth an alarm.
_LEVEL_TOLERANCE, _WHITE_TOLERANCE, _CENTROID_TOLERANCE_NM = 0.03, 0.05, 0.5


class Chart(msgspec.Struct, frozen=True, kw_only=True):
    subject: Subject
    name: str
    unit: str
    times: list[float]
    values: list[float]
    limits: tuple[float, float] | None  # the centre, and the reach to either side
    drifted: bool
    agreeing: list[float]  # the points so far that could set limits, while there are none


class DriftWatch:
    def __init__(self, device: Device, store: Store, scanner: Scanner | None) -> None:
        self.charts: list[Chart] = []
        self.doubts: dict[str, Doubt] = {}  # by bundle
        self._device, self._store, self._scanner = device, store, scanner
        self._instrument = self._product = ""
        self._names: dict[str, str] = {}  # of the running models, by bundle
        self._seen: object = None
        self._white: float | None = None
        device.on_check = self._take_sample
        store.listeners.append(self._count)
        self.close = device.clock.repeat(self._look, "drift")

    def restart(self, subject: Subject) -> None:
        """Begin anew, as after changing the check sample or the lamp. The old points stay stored."""

        def job(db: Database) -> None:
            checks.add(
                db, Check(series=subject, value=_restarts(db, subject) + 1, time=self._device.clock.wall())
            )
            self._draw(db)

        if subject == "white" and self._scanner:
            self._scanner.trust_next_white()
        self._store.call(job)
        if subject == "sample":
            self._device.status.check = None

    def _look(self) -> float:
        """Notice another instrument, another model or a new white."""
        status, models = self._device.status, self._device.grader.models
        instrument, product = status.instrument, status.product
        if instrument is None:
            return 1.0
        if self._seen != (seen := (instrument, product, [model.digest for model in models])):
            self._seen = seen
            self._store.submit(lambda db: self._begin(db, instrument, product))
        if self._scanner and (white := self._scanner.whites.counts_per_ms) and white != self._white:
            self._white = white
            point = ("white", "white level", "counts/ms", white, _WHITE_TOLERANCE * white)
            self._store.submit(lambda db: self._chart(db, "white", [point]))
        return 0.5

    def _take_sample(self, scans: Sequence[ScanRecord], readings: list[Reading]) -> bool:
        status = self._device.status
        status.check = result = self._judge_sample(scans, readings)
        return result.code not in ("check_passed", "check_baseline")

    def _judge_sample(self, scans: Sequence[ScanRecord], readings: list[Reading]) -> Notice:
        """The spectrum itself is charted too, since a model may refuse the sample, or give only a class."""
        spectra = [scan.spectrum for scan in scans if scan.spectrum is not None]
        if self._device.status.problem or not spectra:
            return notice(Code.check_refused)
        setup, spectrum = scans[0].setup, np.abs(np.mean(spectra, axis=0))
        middle = slice(len(spectrum) // 8, -len(spectrum) // 8)  # the ends are mostly noise
        level = float(spectrum[middle].mean())
        centroid = float(np.average(setup.wavelengths[middle], weights=spectrum[middle]))
        points = [
            ("level", "mean level", setup.quantity, level, _LEVEL_TOLERANCE * level),
            ("centroid", "centre of the spectrum", "nm", centroid, _CENTROID_TOLERANCE_NM),
        ]
        points += [
            (reading.bundle, reading.target, reading.unit, reading.value, (reading.high - reading.value) / 2)
            for reading in readings
            if isinstance(reading.value, float) and reading.high is not None
        ]
        self._look()  # in case the product has only just changed
        try:
            return _result(self._store.call(lambda db: self._chart(db, "sample", points)))
        except InputError:  # the store has raised an alarm
            return notice(Code.check_refused)

    def _chart(
        self, db: Database, subject: Subject, points: list[tuple[str, str, str, float, float]]
    ) -> list[Chart]:
        """Add a point to each of some charts, and return those."""
        now, series = self._device.clock.wall(), [self._series(db, subject, key) for key, *_ in points]
        for one, (_, name, unit, value, tolerance) in zip(series, points, strict=True):
            details = {"name": name, "unit": unit, "tolerance": tolerance}
            checks.add(db, Check(series=one, value=value, time=now, details=details))
        self._draw(db)
        return [chart for one in series if (chart := _load(db, subject, one))]

    def _series(self, db: Database, subject: Subject, key: str) -> str:
        """Each product has its own charts, since its scan settings may differ."""
        key = f"{self._product}:{key}" if self._product else key
        return f"{subject}/{_restarts(db, subject)}/{self._instrument}/{key}"

    def _begin(self, db: Database, instrument: str, product: str) -> None:
        models = self._device.grader.models
        self._instrument, self._product = instrument, product
        self._names = {model.digest: model.bundle.name for model in models}
        self.doubts = {m.digest: Doubt(m.bundle.validation.figures.get("uncertain", 0.0)) for m in models}
        self._count(queries.history(db, WINDOW)[::-1])  # a probe is switched off between a few fruit
        self._draw(db)

    def _count(self, stored: list[StoredReading]) -> None:
        for reading in stored:
            if reading.status != "refused" and (doubt := self.doubts.get(reading.bundle)):
                doubt.add(reading.status == "uncertain")
        for bundle, doubt in self.doubts.items():
            if doubt.too_much and doubt.share:
                percent, model = round(100 * doubt.share), self._names[bundle]
                self._device.alarms.set(notice(Code.doubt_drift, percent=percent, model=model))
                return
        self._device.alarms.clear(Code.doubt_drift)

    def _draw(self, db: Database) -> None:
        wanted: list[tuple[Subject, str]] = [("sample", key) for key in (*self._names, "level", "centroid")]
        found = [_load(db, of, self._series(db, of, key)) for of, key in [*wanted, ("white", "white")]]
        self.charts = [chart for chart in found if chart]
        for subject in ("sample", "white"):
            chart = next((c for c in self.charts if c.subject == subject and c.drifted), None)
            if not (chart and chart.limits):
                self._device.alarms.clear(Code[f"{subject}_drift"])
            elif subject == "sample":
                self._device.alarms.set(notice(Code.sample_drift, name=chart.name))
            else:
                percent = round(100 * (chart.values[-1] / chart.limits[0] - 1))
                self._device.alarms.set(notice(Code.white_drift, percent=percent))


def _result(charts: list[Chart]) -> Notice:
    """What the check sample's newest points say."""
    if drifted := next((chart for chart in charts if chart.drifted), None):
        return notice(Code.check_failed, name=drifted.name)
    if not (unset := [chart for chart in charts if not chart.limits]):
        return notice(Code.check_passed)
    if any(chart.values[-1] not in chart.agreeing or len(chart.agreeing) >= FEWEST for chart in unset):
        return notice(Code.check_disagrees)
    return notice(Code.check_baseline, have=min(len(chart.agreeing) for chart in unset), need=FEWEST)


def _restarts(db: Database, subject: Subject) -> int:
    """How often the subject's charts have been started anew."""
    return next((int(check.value) for check in checks.history(db, subject, 1)), 0)


def _load(db: Database, subject: Subject, series: str) -> Chart | None:
    latest = checks.history(db, series, _SHOWN)
    if not latest:
        return None
    earliest = checks.history(db, series, EARLIEST, earliest=True)
    details, values = earliest[0].details, [check.value for check in latest]
    tolerance = usual_tolerance([check.details["tolerance"] for check in earliest])
    widest = WIDEST * tolerance
    limits = set_limits([check.value for check in earliest], tolerance, widest)
    return Chart(
        subject=subject,
        name=details["name"],
        unit=details["unit"],
        times=[check.time for check in latest],
        values=values,
        limits=limits,
        drifted=limits is not None and has_drifted(values, limits),
        agreeing=[] if limits else agreeing(values, widest),
    )
