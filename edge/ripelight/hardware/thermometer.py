"""Fruit temperature from a file in which Linux gives thousandths of a degree (1-Wire, hwmon)."""

import threading
from pathlib import Path

import msgspec

from ripelight.alarms import Alarms
from ripelight.clock import Clock
from ripelight.notices import Code, notice

COLDEST, HOTTEST = -30.0, 70.0  # a DS18B20 that has just reset says 85
_PERIOD_S = 2.0
_FRESH_S = 10.0


class ThermometerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sensor: Path
    """A file in thousandths of a degree, such as `/sys/bus/w1/devices/28-…/temperature`."""


def read_celsius(sensor: Path) -> float:
    celsius = int(sensor.read_text()) / 1000
    if not COLDEST <= celsius <= HOTTEST:
        raise ValueError(f"{celsius:g} °C is no temperature of a fruit")
    if celsius == 0 and not _is_alive(sensor):
        raise ValueError("exactly 0 °C, which is what a sensor without power or its pull-up gives")
    return celsius


def _is_alive(sensor: Path) -> bool:
    """A DS18B20 whose line is stuck low sends nine zeros, and their checksum fits. Cold fruit sets others."""
    memory = sensor.with_name("w1_slave")
    return memory.exists() and any(bytes.fromhex(memory.read_text().partition(":")[0]))


class Thermometer:
    """Reads on a thread of its own, since a 1-Wire conversion takes most of a second."""

    def __init__(self, settings: ThermometerSettings, clock: Clock, alarms: Alarms) -> None:
        self._sensor = settings.sensor
        self._clock = clock
        self._alarms = alarms
        self._latest: tuple[float, float] | None = None
        self._closed = threading.Event()
        self.measure()
        threading.Thread(target=self._run, name="thermometer", daemon=True).start()

    def celsius(self) -> float | None:
        latest = self._latest
        return latest[1] if latest and self._clock.monotonic() - latest[0] < _FRESH_S else None

    def measure(self) -> None:
        try:
            self._latest = self._clock.monotonic(), read_celsius(self._sensor)
            self._alarms.clear(Code.thermometer_failed)
        except (OSError, ValueError) as error:
            self._latest = None
            self._alarms.set(notice(Code.thermometer_failed, sensor=str(self._sensor), cause=str(error)))

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while not self._closed.wait(_PERIOD_S):
            self.measure()
