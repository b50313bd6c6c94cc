"""Whether a reading depends on a white that is not as expected.

A changed lamp cancels out of a ratio, but a soiled standard does not, and the two look the same. So the fruit
is read again as if the standard were to blame, and is doubted if that changes the answer.
"""

import numpy as np

from ripelight.model.bundle import Bundle
from ripelight.model.reading import SUSPECTED, Reading
from ripelight.model.runtime import Reader, Source
from ripelight.spectra.arrays import Floats
from ripelight.spectra.white import Shade, White

_HARMLESS = 0.25  # of the interval's width: a bias this large leaves it covering about 80%


def calibration_shade(bundle: Bundle, instrument: str | None, white: White | None) -> Shade | None:
    """A white against the calibration's. A spectrometer's level is its device's to judge, as lamps age."""
    whites = bundle.conditions.whites
    expected = whites.get(instrument or "") or whites.get("")
    return white.shade(expected, level=bundle.conditions.cube is not None) if white and expected else None


def check_white(
    reading: Reading,
    shade: Shade | None,
    reader: Reader,
    source: Source,
    scans: Floats,
    colour: Floats | None,
) -> Reading:
    """One fruit's reading, in doubt if the shade on its white matters."""
    if not shade or reading.status != "ok":
        return reading
    if source.wavelengths is None or source.quantity == "counts":  # counts are not divided by the white
        return reading
    # The scans and colour moments that a clean standard would have given.
    share = shade.at(source.wavelengths).reshape(-1, *[1] * (scans.ndim - 2))
    scans = scans - np.log10(share) if source.quantity == "absorbance" else scans * share
    if colour is not None and (cube := reader.model.bundle.conditions.cube):
        colour = colour * shade.at(np.repeat(cube.colour_nm, 3))
    if _alike(reading, reader.read(scans, None, colour)):
        return reading
    return reader.model.doubted(reading, "white_changed")


def _alike(reading: Reading, again: Reading) -> bool:
    if again.status == "refused":  # no fruit looks like that, so the lamp is what changed
        return True
    if isinstance(again.value, float) and reading.low is not None and reading.high is not None:
        assert isinstance(reading.value, float)
        return abs(again.value - reading.value) <= _HARMLESS * (reading.high - reading.low)
    if reading.value == SUSPECTED:  # whichever residue it is
        return bool(again.plausible)
    return again.plausible == reading.plausible
