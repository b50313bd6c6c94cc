"""Keeping a station fit to grade: its spectrometer open, its lamp warm, its references fresh."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

from ripelight.hardware.lamp import SPECTROMETER_AWAY_S, Lamp
from ripelight.hardware.pins import Output
from ripelight.notices import Code, Notice, notice
from ripelight.scan.belt.settings import BeltSettings
from ripelight.scan.belt.sorter import QUIET_S, Sorter
from ripelight.scan.device import Device
from ripelight.scan.refusals import Refused
from ripelight.scan.scanner import Scanner
from ripelight.spectra.arrays import Floats

_EARLY = 0.1  # of a reference's life: from then on a chance to renew it is taken
_RETRY_S = 2.0
_DEAD_S = 1.0


class Upkeep:
    def __init__(
        self, settings: BeltSettings, device: Device, scanner: Scanner, lamp: Lamp, sorter: Sorter
    ) -> None:
        self._device, self._clock, self._status = device, device.clock, device.status
        self._scanner, self._lamp, self._sorter = scanner, lamp, sorter
        self._shutter = device.pins.output(settings.shutter) if settings.shutter else None
        self._standard = device.pins.output(settings.standard) if settings.standard else None
        self._settle_s = settings.settle_ms / 1000
        self._asked: list[str] = []
        self._pressed = self._burning = self._dead = False
        self._streaming = False  # frames are being read, and would show a pulled cable
        self._retry_at = 0.0
        self._answered_at = self._clock.monotonic()
        self._unlit_since: float | None = None
        self.wants_gap = False  # fruit can still be graded, but no more should be fed
        self.reminder: Notice | None = None

    def press(self) -> None:
        """The standard is in place, or the lamp may burn again."""
        self._pressed = True

    def renew(self) -> None:
        self._asked = ["dark", "white"]

    def step(self) -> Notice | None:
        """Do what is due. Returns why fruit cannot be graded now."""
        self.wants_gap, self.reminder = False, None
        try:
            self._streaming = not (hindrance := self._tend())
            return hindrance
        except Refused as refused:
            self._status.instrument = None
            if self._clock.monotonic() - self._answered_at > SPECTROMETER_AWAY_S:
                self._switch_lamp(False)
            return refused.notice
        finally:
            self._pressed = False
            self._status.references_expire = self._scanner.expires

    def watch(self, frame: Floats) -> None:
        """Gaps flood the detector, so a stretch of belt without any light means that the lamp is out."""
        now = self._clock.monotonic()
        if self._scanner.shows_light(frame):
            if self._dead:  # another lamp, which needs its own warm-up and white
                self._dead = False
                self._device.alarms.clear(Code.lamp_dead)
                self._switch_lamp(False)
                self._scanner.forget()
            self._unlit_since = None
        elif self._unlit_since is None or (not self._sorter.speed() and self._sorter.clear_for() is None):
            self._unlit_since = now  # a fruit that stands in the beam proves nothing
        elif now - self._unlit_since > _DEAD_S:
            self._dead = True
            self._device.alarms.set(notice(Code.lamp_dead))

    def _tend(self) -> Notice | None:
        scanner, lamp = self._scanner, self._lamp
        self._status.instrument = scanner.stand_by(ping=not self._streaming).serial
        self._answered_at = self._clock.monotonic()
        if not self._device.grader.bound:
            self._device.grader.bind(scanner.source())
        if self._burning and not lamp.lit:
            if not self._pressed:
                self._device.alarms.set(rested := notice(Code.lamp_rested))
                return rested
            self._device.alarms.clear(Code.lamp_rested)
            self._pressed = False
        if self._due() == "dark":
            self._tend_dark()
        self._switch_lamp(bool(self._shutter) or scanner.needs() != "dark")
        if lamp.lit and (seconds := lamp.warm_in()):
            return notice(Code.belt_warming, seconds=ceil(seconds))
        if self._due() == "white":
            self._tend_white()
        if self._dead or (lamp.lit and scanner.needs()):  # no fruit is scanned, so nobody else looks
            self.watch(scanner.frame()[0])
        if self._dead:
            return notice(Code.lamp_dead)
        if missing := scanner.needs():
            return self.reminder or notice(Code[f"{missing}_expired"])
        return None

    def _due(self) -> str | None:
        scanner = self._scanner
        early_s = _EARLY * 60 * min(scanner.settings.dark_minutes, scanner.settings.white_minutes)
        return scanner.needs() or next(iter(self._asked), None) or scanner.needs(early_s)

    def _quiet(self) -> bool:
        return not self._sorter.speed() or (self._sorter.clear_for() or 0.0) >= QUIET_S

    def _tend_dark(self) -> None:
        # Without a shutter a dark costs a warm-up, so it waits for a stop for as long as it can.
        self.wants_gap = bool(self._shutter or self._asked)
        chance = self._quiet() if self.wants_gap else not self._sorter.speed()
        if not (chance or self._scanner.needs()):
            self.reminder = notice(Code.belt_references if self.wants_gap else Code.belt_dark_due)
        elif self._clock.monotonic() >= self._retry_at:
            if not self._shutter:
                self._burning = False
                self._lamp.darken()
            with self._attempt("dark", self._shutter):
                self._scanner.take_dark()

    def _tend_white(self) -> None:
        sorter, began = self._sorter, self._clock.monotonic()
        self.wants_gap = bool(self._standard or self._asked)
        self.reminder = notice(Code.belt_references if self._standard else Code.belt_white_due)
        if self._standard:
            chance = began >= self._retry_at and not self._dead and (self._quiet() or self._scanner.needs())
        else:
            chance = self._pressed
        if chance and sorter.clear_for() is not None:
            with self._attempt("white", self._standard):
                self._scanner.take_white(
                    lambda: (sorter.clear_for() or 0) >= self._clock.monotonic() - began - 0.01
                )

    @contextmanager
    def _attempt(self, which: str, mover: Output | None) -> Iterator[None]:
        """Take a reference behind the shutter or the standard, if there is one to move."""
        if mover:
            mover.set(True)
            self._clock.sleep(self._settle_s)
        try:
            yield
        except Refused as refused:
            self._status.problem = refused.notice
            self._retry_at = self._clock.monotonic() + _RETRY_S
        else:
            self._status.problem = None
            self._asked = [asked for asked in self._asked if asked != which]
        finally:
            if mover:
                mover.set(False)
                self._clock.sleep(self._settle_s)
        self._scanner.discard()

    def _switch_lamp(self, on: bool) -> None:
        self._burning = on
        (self._lamp.on if on else self._lamp.off)()
