"""The belt station: frames are read without pause, and each fruit is graded from those that crossed it."""

import gc
import sys
from collections import deque
from math import inf
from typing import NamedTuple

import numpy as np

from ripelight.alarms import Alarms
from ripelight.hardware.lamp import Lamp
from ripelight.hardware.plc import Plc
from ripelight.hardware.serial_port import LineWriter
from ripelight.notices import Code, Notice, notice
from ripelight.products.lanes import GradingSettings
from ripelight.scan.belt.settings import BeltSettings
from ripelight.scan.belt.slip import SlipGauge
from ripelight.scan.belt.sorter import QUIET_S, Sorter
from ripelight.scan.belt.tracker import Passing
from ripelight.scan.belt.upkeep import Upkeep
from ripelight.scan.commands import Reference, Scan
from ripelight.scan.cycle import Change, CycleCommand
from ripelight.scan.device import Device
from ripelight.scan.refusals import Refused
from ripelight.scan.scanner import Scanner
from ripelight.spectra.arrays import Floats
from ripelight.spectra.frames import fruit_frames, saturated
from ripelight.status import Spectrum
from ripelight.store.records import ScanRecord

_STEP_S = 0.05
_MOST_FRAMES = 64  # across the longest fruit; a slow or standing belt gives no more
_RIM = 0.1  # of a fruit's length at each end, where the beam is not wholly covered
_WIDEST_HOLE = 0.5  # of its length, without a frame
_OVERRUN_ALARM_S = 600
_RATE_S = 30.0
_RUN_OUT_S = 30.0  # fruit that still comes after this is not the feeder's
_HALT_S = 1.0  # a belt that has stood this long has stopped
_CHECK_SHOWN_S = 60.0  # the operator first fetches the sample from the end of the belt
_SWITCH_S = 0.0005  # Python lets a busy thread keep the interpreter for 5 ms, which is all that a gate has


class _Frame(NamedTuple):
    raw: Floats
    first: float  # the stretch of belt that was in the beam, by its position at the sensor
    last: float


def _open_plc(settings: BeltSettings, alarms: Alarms) -> Plc | None:
    if settings.modbus:
        from ripelight.scan.belt.modbus import ModbusPlc

        return ModbusPlc(settings.modbus, alarms)
    return LineWriter(settings.plc, alarms) if settings.plc else None


class BeltCycle:
    busy = False  # a fruit is graded in one go, so models may change between any two steps

    def __init__(
        self, settings: BeltSettings, grading: GradingSettings, device: Device, scanner: Scanner, lamp: Lamp
    ) -> None:
        self._settings, self.grading = settings, grading
        self._device, self._status, self._scanner, self._lamp = device, device.status, scanner, lamp
        self._feed = device.pins.output(settings.feed) if settings.feed else None
        self._plc = _open_plc(settings, device.alarms)
        self._sorter = Sorter(settings, grading.fail_safe, device.pins, device.clock, self._plc)
        self._upkeep = Upkeep(settings, device, scanner, lamp, self._sorter)
        self._gauge = SlipGauge(settings)
        self._frames: deque[_Frame] = deque(maxlen=2 * _MOST_FRAMES)
        self._unplaced: deque[tuple[Floats, float, float, bool]] = deque()  # as read, and whether flooded
        self._sorted_at: deque[float] = deque()
        self._hindrance: Notice | None = None
        self._awaits_check = False  # the belt has run empty, so the next thing on it is the check sample
        self._sample: Passing | None = None
        self._checked_at = -inf
        self._changes: list[Change] = []  # waiting for the fed fruit to run out
        self._lot_waits_for: Passing | None = None
        self._held_at: float | None = None
        self._moved_at: float | None = None
        self._flooded = False
        self._unannounced = 0  # shadows in a row that the sensor had not seen coming
        self._status.lanes = dict.fromkeys(grading.lanes, 0)
        self._switch_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_S)
        gc.freeze()  # a full collection of the libraries' objects would stop every thread for several frames

    def handle(self, command: CycleCommand) -> None:
        if isinstance(command, Scan):
            self._upkeep.press()
        elif isinstance(command, Reference):
            self._upkeep.renew()

    def in_turn(self, change: Change) -> None:
        self._checked_at = -inf  # the operator has been at the screen, and wants to see fruit again
        self._changes.append(change)
        self._place_changes()

    def step(self) -> float:
        if self._sorter.failure:
            raise self._sorter.failure
        self._hindrance = self._upkeep.step() or self._device.obstacle()
        checking = self._status.checking
        self._awaits_check = checking and (self._awaits_check or self._sorter.empty())
        self._set_feed(
            not (self._hindrance or self._upkeep.wants_gap or self._plc_away() or checking or self._changes)
        )
        if not self._hindrance:
            try:
                self._scan()
            except Refused as refused:
                self._hindrance = refused.notice
                self._set_feed(False)
        if self._hindrance:
            self._frames.clear()
            self._unplaced.clear()
            self._grade_up_to(self._sorter.position())
        for fruit in self._sorter.finished():
            self._record(fruit)
        if self._halted():
            self._give_up(self._sorter.stranded(), Code.position_lost)
        self._place_changes()
        self._show()
        return _STEP_S if self._hindrance else 0.0

    def close(self) -> None:
        self._set_feed(False)
        self._lamp.off()
        on_belt = self._sorter.close()
        if self._plc:
            self._plc.close()  # which settles every verdict
        self._give_up(on_belt, Code.station_stopped)
        for change in self._changes:
            change.make()
        self._scanner.close()
        sys.setswitchinterval(self._switch_s)
        gc.unfreeze()

    def _halted(self) -> bool:
        now = self._device.clock.monotonic()
        if self._sorter.speed():
            self._moved_at = now
        return self._moved_at is not None and now - self._moved_at > _HALT_S

    def _place_changes(self) -> None:
        """A lot begins at the photo-sensor, although fruit is stored only after its gate.

        Another product first lets the fed fruit run out, where the feed can be held: it may need references.
        """
        sorter, changes = self._sorter, self._changes
        if not changes:
            return
        if self._feed and any(change.after_grading for change in changes):
            if self._held_at is None:
                self._held_at = self._device.clock.monotonic()
            held_s = self._device.clock.monotonic() - self._held_at
            if sorter.speed() and held_s < _RUN_OUT_S and not (held_s >= QUIET_S and sorter.empty()):
                return
        last, self._changes, self._held_at = sorter.newest(), [], None
        for change in changes:
            if not last or last.recorded:
                change.make()
                continue
            last.afterwards.append(change)
            self._lot_waits_for = last
            if last.lane and change.after_grading:
                change.after_grading()

    def _give_up(self, on_belt: list[Passing], why: Code) -> None:
        """Record fruit that will not reach its gate, so that its lot need not wait for it."""
        for fruit in on_belt:
            if fruit.verdict and not fruit.verdict.settled.is_set():
                return  # the PLC may yet answer, and fruit is stored in order
            if fruit.lane is None:
                self._refuse(fruit, notice(why))
                self._decide(fruit, self.grading.fail_safe)
            elif not fruit.sorted and fruit.lane != self.grading.fail_safe:
                fruit.problem, fruit.lane = fruit.problem or why, self.grading.fail_safe
            self._record(fruit)

    def _decide(self, fruit: Passing, lane: str) -> None:
        fruit.calibrations = self._device.grader.calibrations
        if self._awaits_check and not self._sample:
            self._sample = fruit
        self._sorter.decide(fruit, self.grading.fail_safe if fruit is self._sample else lane)
        for change in fruit.afterwards:
            if change.after_grading:
                change.after_grading()

    def _scan(self) -> None:
        if not (self._frames or self._unplaced):
            self._scanner.discard()
            self._gauge.interrupt()
        ended = self._device.clock.monotonic()
        until = ended + _STEP_S
        while ended < until:
            raw, began, ended = self._scanner.frame()
            self._upkeep.watch(raw)
            self._count_shadows(raw)
            self._unplaced.append((raw, began, ended, self._flooded))
            self._place_frames()

    def _place_frames(self) -> None:
        """A busy computer hears the encoder late, and a place guessed meanwhile would look like slip."""
        beam, spacing = self._settings.beam_mm, self._settings.longest_mm / _MOST_FRAMES
        while self._unplaced:
            raw, began, ended, flooded = self._unplaced[0]
            if not (stretch := self._sorter.travel(began, ended)):
                return
            self._unplaced.popleft()
            frame = _Frame(raw, stretch[0] - beam, stretch[1] - beam)
            if not self._frames or frame.last - self._frames[-1].last >= spacing:
                self._frames.append(frame)
            self._gauge.see(frame.first, frame.last, flooded)
            self._sorter.note_slip(self._gauge.slip)
            self._grade_up_to(stretch[1])

    def _count_shadows(self, raw: Floats) -> None:
        """The beam sees fruit too, and so can tell that the photo-sensor has gone blind."""
        was_flooded, self._flooded = self._flooded, saturated(raw, self._scanner.connect().full_scale)
        if was_flooded and not self._flooded:
            self._unannounced = 0 if self._sorter.clear_for() is None else self._unannounced + 1

    def _grade_up_to(self, position: float) -> None:
        while fruit := self._sorter.to_grade(position):
            lane = self.grading.fail_safe
            if fruit.problem != Code.position_lost:  # slip also makes fruit seem too short or too long
                self._gauge.expect(fruit)
            if fruit.problem and fruit.problem != Code.late:
                self._refuse(fruit, notice(fruit.problem))
            elif self._hindrance:
                self._refuse(fruit, self._hindrance)
            else:
                lane = self._grade(fruit)
            self._decide(fruit, lane)

    def _grade(self, fruit: Passing) -> str:
        try:
            scan = self._scan_of(fruit)
        except Refused as refused:
            fruit.scans = [refused.scan] if refused.scan else []
            self._refuse(fruit, refused.notice)
            return self.grading.fail_safe
        if not scan or scan.spectrum is None:
            self._refuse(fruit, notice(Code.too_few_frames))
            return self.grading.fail_safe
        fruit.scans, fruit.readings = [scan], self._device.grader.read(scan.spectrum[None])
        self._status.spectrum = Spectrum(scan.setup.wavelengths, scan.spectrum, scan.setup.quantity)
        lane = self.grading.lane(fruit.readings)
        if self._plc_away() and not self._has_gate(lane):
            fruit.problem = Code.plc_away
        return lane

    def _scan_of(self, fruit: Passing) -> ScanRecord | None:
        front, back = fruit.front + _RIM * fruit.length, fruit.back - _RIM * fruit.length
        across = [frame for frame in self._frames if front <= frame.first and frame.last <= back]
        places = [front, *((frame.first + frame.last) / 2 for frame in across), back]
        if len(across) < 2 or np.diff(places).max() > _WIDEST_HOLE * fruit.length:
            return None
        raw = np.array([frame.raw for frame in across])
        kept = fruit_frames(raw, self._scanner.connect().full_scale)
        if kept.sum() < 2:
            return None
        return self._scanner.combine(raw[kept])

    def _refuse(self, fruit: Passing, why: Notice) -> None:
        fruit.readings = self._device.grader.refuse(why.code, why.text)
        fruit.refusal = why

    def _record(self, fruit: Passing) -> None:
        assert fruit.lane
        if fruit.recorded:
            return
        fruit.recorded, device = True, self._device
        if self._plc_missed(fruit):
            fruit.problem = Code.plc_away if self._plc_away() else Code.plc_late
            fruit.lane = self.grading.fail_safe
        why = self._status.problem = fruit.refusal or (notice(fruit.problem) if fruit.problem else None)
        if fruit is not self._sample:
            self._count(fruit, fruit.lane)
            if device.clock.monotonic() - self._checked_at > _CHECK_SHOWN_S:
                self._status.check = None
            # A fruit that was scanned and refused counts in its lot, since it may be an extreme one.
            # Refusals must not pile up behind a store that takes nothing.
            if fruit.scans or not device.obstacle():
                device.record(
                    fruit.scans,
                    fruit.readings,
                    fruit.lane,
                    cause=why.code if why and (fruit.problem or not fruit.scans) else "",
                    calibrations=fruit.calibrations,
                )
        else:
            self._awaits_check, self._sample = False, None
            if self._status.checking:  # else it was called off meanwhile
                device.record_check(fruit.scans, fruit.readings)
                self._checked_at = device.clock.monotonic()
        for change in fruit.afterwards:
            change.after_recording()
        if fruit is self._lot_waits_for:
            self._lot_waits_for = None

    def _count(self, fruit: Passing, lane: str) -> None:
        status, why = self._status, self._status.problem
        if lane == self.grading.fail_safe:
            cause = why.code if why else next((r.code for r in fruit.readings if r.code), "no_rule")
            status.fail_safe = {**status.fail_safe, cause: status.fail_safe.get(cause, 0) + 1}
        status.lanes = {**status.lanes, lane: status.lanes.get(lane, 0) + 1}
        self._sorted_at.append(self._device.clock.monotonic())

    def _show(self) -> None:
        status, sorter, now = self._status, self._sorter, self._device.clock.monotonic()
        times = self._sorted_at
        while times and times[0] < now - _RATE_S:
            times.popleft()
        status.fruit_per_minute = 60 * (len(times) - 1) / max(now - times[0], 1.0) if times else 0.0
        status.belt_mm_per_s = speed = sorter.speed()
        usual = Code.belt_grading if speed else Code.belt_stopped
        status.lot_waits = bool(self._lot_waits_for or self._changes)
        if status.lot_waits:
            usual = Code.belt_lot_waits
        elif status.checking:
            usual = Code.belt_check_sample if self._awaits_check else Code.belt_check_clear
        status.prompt = self._hindrance or self._upkeep.reminder or notice(usual)
        self._alarm(Code.sensor_blocked, sorter.blocked_for() > 10 * self._settings.longest_mm)
        self._alarm(Code.gate_overran, now - sorter.overran_at < _OVERRUN_ALARM_S)
        self._alarm(Code.sensor_silent, self._unannounced >= 5)
        self._alarm(Code.motion_silent, silent := sorter.unexplained_edges() >= 10 and not speed)
        meant = sorter.empty() or status.prompt.code in ("belt_dark_due", "belt_white_due")
        self._alarm(Code.belt_halted, self._halted() and not (silent or meant))
        measured, expected = round(self._gauge.beam_mm), self._settings.beam_mm
        self._alarm(Code.belt_slipping, sorter.slipping, measured=measured, expected=expected)

    def _alarm(self, code: Code, stands: bool, **values: float) -> None:
        if stands:
            self._device.alarms.set(notice(code, **values))
        else:
            self._device.alarms.clear(code)

    def _set_feed(self, on: bool) -> None:
        if self._feed:
            self._feed.set(on)

    def _has_gate(self, lane: str | None) -> bool:
        return any(gate.lane == lane for gate in self._settings.gates)

    def _plc_missed(self, fruit: Passing) -> bool:
        """Whether only the PLC could have sent it to its lane, and was not told to."""
        if fruit.lane == self.grading.fail_safe or self._has_gate(fruit.lane):
            return False
        return not (fruit.verdict and fruit.verdict.told and fruit.verdict.lane == fruit.lane)

    def _plc_away(self) -> bool:
        return bool(self._plc and self._plc.away)
