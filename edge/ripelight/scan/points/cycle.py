"""The cycle of the probe and the press-bench: one press for each reference and each point of a fruit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np

from ripelight.hardware.lamp import SPECTROMETER_AWAY_S, Lamp
from ripelight.hardware.panel import Signal
from ripelight.model.reading import Reading
from ripelight.notices import Code, Notice, notice
from ripelight.products.lanes import GradingSettings
from ripelight.scan.commands import Discard, Reference, Scan
from ripelight.scan.cycle import Change, CycleCommand
from ripelight.scan.device import Device
from ripelight.scan.points.fruit import Finished, InHand, shows_residue
from ripelight.scan.points.settings import PointSettings
from ripelight.scan.refusals import Refused
from ripelight.scan.scanner import Scanner
from ripelight.status import Spectrum
from ripelight.store.records import ScanRecord

Next = Literal["light", "warm", "dark", "white", "answer", "point"]

# These say nothing of the fruit, which is scanned again, so it does not count in its lot.
_HANDLING = ("incomplete", "daylight", "no_fruit", "lamp_cut", "brighter_than_white")
_AWAY_S = 1.0  # a spectrometer that is back sooner only stumbled, and the operator must still be told


class PointCycle:
    def __init__(
        self,
        settings: PointSettings,
        device: Device,
        scanner: Scanner,
        lamp: Lamp,
        grading: GradingSettings,
        signal: Callable[[Signal | None], None],
    ) -> None:
        self._settings = settings
        self._device = device
        self._status = device.status
        self._scanner = scanner
        self._lamp = lamp
        self.grading = grading
        self.last_grading = grading  # by which the last fruit got its lane
        self._signal = signal
        self._probe = settings.kind == "probe"
        self._next: Next | None = None  # what the prompt asks for, and so what a press does
        self._fruit = InHand()
        self._pressed_at = self._answered_at = self._told_at = device.clock.monotonic()
        self._changes: list[Change] = []  # waiting for the fruit in hand
        self._paused = False  # the lamp is off until the spectrometer is back
        self._status.points = settings.count
        if not self._probe:
            lamp.on()

    @property
    def busy(self) -> bool:
        return self._fruit.begun

    def step(self) -> float:
        status = self._status
        if self.busy and self._device.clock.monotonic() - self._pressed_at > self._settings.give_up_s:
            self.handle(Discard())
        self._make_changes()
        connected = self._connect()
        if not self._probe:
            self._tend_lamp(connected)
        if connected:
            self._answered_at = self._device.clock.monotonic()
        before, self._next = self._next, self._what_next()
        if self._next != before and self._next in ("dark", "white"):
            self._signal(self._next)
        elif self._next != before and "answer" in (before, self._next) and self.busy:
            self._signal("other_code" if self._next == "answer" else "next")
        status.prompt = self._prompt() if connected else notice(Code.wait_spectrometer)
        status.references_expire = self._scanner.expires
        if not connected:
            return 0.25
        return min(self._lamp.warm_in(), 1.0) if self._next == "warm" else 1.0

    def handle(self, command: CycleCommand) -> None:
        match command:
            case Scan():
                self._press()
            case Reference():
                self._scanner.forget()
            case Discard() if self.busy:
                self._give_up()

    def in_turn(self, change: Change) -> None:
        self._changes.append(change)
        self._make_changes()

    def close(self) -> None:
        self._lamp.off()
        self.handle(Discard())
        self._make_changes()
        self._scanner.close()

    def _make_changes(self) -> None:
        while self._changes and not self.busy:
            self._changes.pop(0).make()
        self._status.lot_waits = bool(self._changes)

    def _connect(self) -> bool:
        status = self._status
        try:
            status.instrument = self._scanner.stand_by().serial
        except Refused:  # the scanner has raised an alarm, which says it all
            status.instrument = None
            away = self._device.clock.monotonic() - max(self._answered_at, self._told_at) > _AWAY_S
            if away and status.problem and status.problem.code.startswith("spectrometer_"):
                status.problem = None
            return False
        if not self._device.grader.bound:
            self._device.grader.bind(self._scanner.source())
        return True

    def _tend_lamp(self, connected: bool) -> None:
        """A press-bench's lamp does not burn on for a spectrometer that has gone."""
        now = self._device.clock.monotonic()
        if connected:
            if self._paused:
                self._relight()
        elif self._lamp.lit and now - self._answered_at > SPECTROMETER_AWAY_S:
            self._lamp.off()
            self._paused = True

    def _relight(self) -> None:
        self._lamp.on()
        self._paused = False
        self._scanner.forget()  # the lamp will settle at another level

    def _what_next(self) -> Next:
        if not self._probe:
            if not self._lamp.lit:
                return "light"
            if self._lamp.warm_in():
                return "warm"
        return "answer" if self.busy and self._status.other_code else self._scanner.needs() or "point"

    def _prompt(self) -> Notice:
        match self._next:
            case "light":
                return notice(Code.light_lamp)
            case "warm":
                return notice(Code.wait_lamp, seconds=round(self._lamp.warm_in()))
            case "answer":
                return notice(Code.other_code, name=self._status.other_code)
            case "dark" | "white":
                return notice(Code[f"take_{self._next}"])
        if obstacle := self._device.obstacle():
            return obstacle
        kind, points = "probe" if self._probe else "bench", self._status.points
        if not self.busy:
            return notice(Code.check_sample if self._status.checking else Code[f"{kind}_first"])
        code = Code.retake if self._fruit.refusals else Code[f"{kind}_next"]
        if self._changes:
            code = Code.finish_fruit
        return notice(code, point=len(self._fruit.points) + 1, points=points, degrees=360 / points)

    def _press(self) -> None:
        self._pressed_at = self._device.clock.monotonic()
        self._signal(None)
        if self._status.instrument is None:
            self._signal("refused")
        elif self._next == "point":
            self._take_point()
        elif self._next == "light":
            self._relight()
        elif self._next == "warm":
            self._signal("refused")
        elif self._next == "answer":
            self._signal("other_code")
        else:
            self._take_reference()

    @contextmanager
    def _light(self) -> Iterator[None]:
        lamp = self._lamp
        try:
            if self._probe:
                lamp.on()
                self._device.clock.sleep(lamp.warm_in())
            yield
        finally:
            if self._probe:
                lamp.off()

    def _check_lamp(self) -> None:
        if not self._lamp.lit:
            self._scanner.forget()
            raise Refused(Code.lamp_cut)

    def _white_holds(self) -> bool:
        """A probe takes a dark where it stands: that fits the white's exposure, and shows up daylight."""
        self._check_lamp()
        if self._probe:
            self._lamp.darken()
            try:
                self._scanner.take_dark()
            except Refused as refusal:
                raise (Refused(Code.daylight) if refusal.code is Code.not_dark else refusal) from None
        return True

    def _take_reference(self) -> None:
        try:
            if self._next == "white":
                with self._light():
                    self._scanner.take_white(self._white_holds)
            else:
                self._scanner.take_dark()
        except Refused as refusal:
            self._tell(refusal.notice)
        else:
            self._tell(None)

    def _take_point(self) -> None:
        device = self._device
        if obstacle := device.obstacle():
            self._tell(obstacle)
            return
        try:
            scan = self._scan()
        except Refused as refusal:
            self._refuse(refusal.notice, refusal.scan)
            return
        assert scan.spectrum is not None
        self._status.spectrum = Spectrum(scan.setup.wavelengths, scan.spectrum, scan.setup.quantity)
        readings = device.grader.read(scan.spectrum[None])
        refused = next((reading for reading in readings if reading.status == "refused"), None)
        fruit, residue = self._fruit, shows_residue(readings)
        last = len(fruit.points) + 1 == self._status.points
        # A check sample need not look like fruit. A retake must not wipe out a point where another model
        # saw a residue. At the last point, one model's refusal need not cost the others their readings.
        keep = self._status.checking or residue or (last and not self._may_retake())
        if refused and not keep:
            self._refuse(Notice(refused.code, refused.reason), scan)
            return
        self._note_press(residue)
        fruit.points, fruit.refusals = [*fruit.points, scan], []
        if not last:
            self._status.point = len(fruit.points)
            self._tell(None)
        elif fruit.drop_stray_point():
            self._tell(notice(Code.extra_press))
        else:
            self._status.problem = None
            self._finish(readings if len(fruit.points) == 1 else device.grader.read(fruit.spectra))

    def _scan(self) -> ScanRecord:
        scanner = self._scanner
        if self._probe:
            scanner.check_daylight()
        with self._light():
            scans = [scanner.scan() for _ in range(self._settings.scans)]
            self._check_lamp()
        if len(scans) == 1:
            return scans[0]
        return scanner.combine(np.array([scan.counts for scan in scans]))

    def _may_retake(self) -> bool:
        return len(self._fruit.refusals) < self._settings.retakes

    def _note_press(self, residue: bool = False) -> None:
        status = self._status
        announced = bool(self._device.labels.name) or status.checking
        self._fruit.note_press(
            self._pressed_at, self._device.clock.monotonic(), announced=announced, residue=residue
        )
        status.stray, status.check = self._fruit.stray, None

    def _refuse(self, why: Notice, scan: ScanRecord | None) -> None:
        not_the_fruit = why.code in ("dark_expired", "white_expired") or why.code.startswith("spectrometer_")
        if not_the_fruit or (why.code == "no_fruit" and not self.busy):
            self._tell(why)
            return
        self._note_press()
        if self._may_retake():
            self._fruit.refusals.append(why)
            self._tell(why)
        else:
            self._status.problem = why
            self._finish(self._fruit.refused(self._device.grader, why), scan)

    def _give_up(self) -> None:
        """Half a check sample, or one stray press, is no fruit."""
        status, fruit = self._status, self._fruit
        if status.checking or (fruit.stray and not self._device.labels.name):
            status.problem = None
            self._put_down(fruit.before)
            return
        status.problem = why = fruit.refusals[-1] if fruit.refusals else notice(Code.incomplete)
        self._finish(fruit.refused(self._device.grader, why))

    def _put_down(self, last: Finished | None) -> None:
        self._fruit, self._status.point, self._status.stray = InHand(last), 0, False

    def _finish(self, readings: list[Reading], refused_scan: ScanRecord | None = None) -> None:
        device, status, fruit = self._device, self._status, self._fruit
        scans = [*fruit.points, refused_scan] if refused_scan else fruit.points
        residue, why = shows_residue(readings), status.problem
        unread = why or (readings and all(each.status == "refused" for each in readings))
        self._put_down(None if unread else fruit.finished(device.clock.monotonic(), residue))
        if status.checking:  # a fruit's result is signalled by the store, once it is committed
            device.record_check(scans, readings)
            self._signal("refused" if status.checking else "stored")
            return
        self.last_grading = grading = self.grading
        lane = grading.lane(readings) if grading.rules else ""
        cause = why.code if why and why.code in _HANDLING and not residue else ""
        device.record(scans, readings, lane, device.labels.name, cause=cause)
        if not unread:  # else it is scanned again, under the same name
            device.labels.name = ""

    def _tell(self, problem: Notice | None) -> None:
        self._status.problem = problem
        self._told_at = self._device.clock.monotonic()
        self._signal("refused" if problem else "next")
