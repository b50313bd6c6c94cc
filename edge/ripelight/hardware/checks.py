"""What `doctor` finds in the wiring and in the spectrometer's detector."""

from collections.abc import Iterable, Iterator
from typing import Literal

from ripelight.errors import InputError
from ripelight.hardware.ocean_models import MODELS
from ripelight.hardware.pins import InputPin, OutputPin, Pins
from ripelight.hardware.spectrometer import Instrument

Verdict = tuple[Literal["ok", "warn", "FAIL"], str]


def check_resistors(pins: Pins, wired: Iterable[tuple[str, InputPin | OutputPin]]) -> Iterator[Verdict]:
    """Nothing drives an output while the board boots, or after a stop or a crash."""
    for key, pin in wired:
        try:
            yield from _check_resistor(pins, key, pin)
        except (OSError, InputError) as error:
            yield "warn", f"{key}: its resistor could not be tested ({error})"


def _check_resistor(pins: Pins, key: str, pin: InputPin | OutputPin) -> Iterator[Verdict]:
    if isinstance(pin, InputPin):
        if pin.pull != "none" and not pins.sets_pulls:
            yield "warn", f"{key}: this board ignores `pull`. Fit a resistor, and leave `pull` out"
    elif pin.active_low:
        remedy = "Fit 4.7 kΩ from its pin to 3.3 V, and no pull-down"
        if (held := pins.held_off(pin)) is None:
            yield "warn", f"{key} is active_low, and its pull-up cannot be tested here. {remedy}"
        elif not held:
            yield (
                "FAIL",
                f"{key} is active_low, and will be on whenever Ripelight is not running. {remedy}",
            )
    elif not key.startswith("panel.") and pins.held_off(pin) is False:  # a light does no harm
        yield "warn", f"{key}: nothing holds it off while the board boots. Fit 4.7 kΩ from its pin to GND"


def check_detector(instrument: Instrument, linearise: bool) -> Verdict:
    """Which corrections it gets, and what nobody can correct or check."""
    good, doubts = [f"{len(instrument.wavelengths)} pixels"], []
    if instrument.nonlinearity:
        good.append("non-linearity is corrected")
    elif linearise:
        doubts.append("non-linearity is not corrected, as its memory gives no usable polynomial")
    else:
        doubts.append("non-linearity is not corrected, as spectrometer.linearise is false")
    if cooler := instrument.cooler:
        if not cooler.warm:
            good.append(f"cooled to {cooler.celsius:.1f} °C")
        else:
            doubts.append(
                f"its cooler is at {cooler.celsius:.1f} °C, not {cooler.aim:.0f}, so the dark will drift: "
                "try again in some minutes, then check its own power supply and its fan"
            )
    elif MODELS[instrument.model].cooled:
        doubts.append("its cooler cannot be read, so it is not checked")
    if instrument.summed > 1:
        doubts.append(
            f"other software has left it averaging {instrument.summed} frames, which makes it that much "
            "slower: set its scans to average to 1 there"
        )
    return "warn" if doubts else "ok", "; ".join(good + doubts)
