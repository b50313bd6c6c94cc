"""A whole belt station on the emulated belt, in virtual time."""

from collections import Counter
from functools import cache
from pathlib import Path

import msgspec
import pytest

import ripelight
from ripelight.clock import VirtualClock
from ripelight.emulator.belt import POMELO_BELT, POMELO_GRADING, EmulatedBelt
from ripelight.emulator.rig import pomelo_rig
from ripelight.hardware.lamp import Lamp, LampSettings
from ripelight.hardware.pins import InputPin, OutputPin
from ripelight.model.runtime import Model
from ripelight.scan.belt.cycle import BeltCycle
from ripelight.scan.belt.settings import SetSpeedSettings
from ripelight.scan.scanner import Scanner
from tests.support.device import make_device

LAMP = OutputPin(17)
SET_SPEED = {"encoder": None, "set_speed": SetSpeedSettings(500, InputPin(4), run_up_s=1)}


@cache
def pomelo_models():
    shipped = Path(ripelight.__file__).parent / "shipped"
    return [Model.load(shipped / f"{name}.rlm") for name in ("pomelo", "pomelo_brix")]


class Station:
    def __init__(
        self, scan=None, warm_up_s=5, longest_on_s=86400, grading=POMELO_GRADING, belt=None, **changes
    ):
        self.settings = settings = msgspec.structs.replace(POMELO_BELT, **changes)
        self.grading = grading
        self.clock = clock = VirtualClock()
        self.device = device = make_device(clock, pomelo_models(), cycle="belt")
        self.status, self.records, self.lines = device.status, device.store.records, device.pins.lines
        self.rig = rig = pomelo_rig(clock, seed=77)
        rig.scene.warm_up_s = warm_up_s
        self.lines[LAMP.line].watchers.append(lambda edge: rig.scene.switch_lamp(edge.active))
        self.belt = EmulatedBelt(rig, device.pins, clock, settings, **belt or {})
        self.exited = []
        self.belt.on_exit = self.exited.append
        scan_settings = msgspec.structs.replace(rig.scan_settings, **scan or {})
        self.scanner = Scanner(rig.spectrometer, scan_settings, clock, device.alarms)
        self.lamp = Lamp(LampSettings(LAMP, warm_up_s, longest_on_s), device.pins, clock)
        self.cycle = BeltCycle(settings, grading, device, self.scanner, self.lamp)

    def run(self, seconds):
        end = self.clock.monotonic() + seconds
        while self.clock.monotonic() < end:
            self.clock.sleep(self.cycle.step())

    def run_until(self, condition, seconds=120):
        end = self.clock.monotonic() + seconds
        while not condition():
            assert self.clock.monotonic() < end, self.status
            self.clock.sleep(self.cycle.step())

    def on(self, pin):
        return self.lines[pin.line].active()

    def alarms(self):
        return [alarm.code for alarm in self.device.alarms.active()]

    def lanes_taken(self):
        """Where the belt saw each fruit go."""
        return [fruit.lane or self.grading.fail_safe for fruit in self.exited]

    def lanes_recorded(self):
        return [record.lane for record in self.records]


def running(count=None, belt=None, **options):
    """A station with fruit between the sensor and the gates."""
    station = Station(belt={"count": count, **(belt or {})}, **options)
    station.run_until(lambda: len(station.records) >= 3)
    return station


def finish(station, count):
    """Every fruit went where its record says, and that is where its own readings send it."""
    station.run_until(lambda: len(station.exited) == count)
    station.run(0.5)
    assert station.lanes_taken() == station.lanes_recorded()
    for fruit, record in zip(station.exited, station.records, strict=True):
        if fruit.lane:
            assert fruit.lane == station.grading.lane(record.readings)
            assert record.readings[1].value == pytest.approx(fruit.truth["brix"], abs=2)
    assert "gate_overran" not in station.alarms()
    assert Counter(station.status.lanes) == Counter(station.lanes_taken())
    assert sum(station.status.fail_safe.values()) == station.status.lanes["recheck"]


def codes(station):
    return [record.readings[0].code for record in station.records]
