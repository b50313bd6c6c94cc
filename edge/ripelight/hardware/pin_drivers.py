"""Choosing the GPIO driver. Only the chosen one's library is loaded."""

from ripelight.clock import Clock
from ripelight.hardware.pins import Pins, PinSettings


def open_pins(settings: PinSettings, clock: Clock) -> Pins:
    if settings.driver == "gpiod":
        from ripelight.hardware.pins_gpiod import GpiodPins

        return GpiodPins(settings.chip)
    from ripelight.hardware.pins_rpi import RpiPins

    return RpiPins(clock)
