"""What is known of a fruit besides its spectra: name, temperature and place."""

from typing import Literal

from ripelight.clock import Clock
from ripelight.hardware.gps import Gps
from ripelight.hardware.serial_port import SerialSettings
from ripelight.hardware.thermometer import Thermometer

TYPED_TEMPERATURE_S = 3600.0


class BarcodeSettings(SerialSettings, frozen=True, forbid_unknown_fields=True):
    names: Literal["lot", "fruit"] = "lot"
    """What a code names. A fruit can be named only under `[points]`."""


class Labels:
    """Any thread may give labels; the scan loop takes them."""

    def __init__(self, clock: Clock, thermometer: Thermometer | None = None) -> None:
        self.gps = Gps(clock)
        self.name = ""  # of the fruit in hand, or else of the next; it stays until a fruit is read under it
        self._clock = clock
        self._thermometer = thermometer
        self._typed: tuple[float, float] | None = None

    def type_temperature(self, celsius: float | None) -> None:
        self._typed = None if celsius is None else (self._clock.monotonic() + TYPED_TEMPERATURE_S, celsius)

    def temperature(self) -> float | None:
        typed = self._typed
        if typed and self._clock.monotonic() < typed[0]:
            return typed[1]
        return self._thermometer.celsius() if self._thermometer else None
