"""Automatic exposure: the white standard fills most of the detector's range."""

from ripelight.hardware.spectrometer import Spectrometer
from ripelight.spectra.frames import peak, saturated

_TARGET = 0.8
_NEAR_ENOUGH = 0.1
_ATTEMPTS = 10


def expose_for_white(spectrometer: Spectrometer, offset: float, longest_ms: float) -> None:
    """Leave the spectrometer at the exposure found. `offset` is the counts that darkness gives."""
    assert spectrometer.instrument
    full_scale = spectrometer.instrument.full_scale
    spectrometer.discard()
    for _ in range(_ATTEMPTS):
        frame, before = spectrometer.read(), spectrometer.integration_ms
        if saturated(frame, full_scale):
            wanted = before / 4
        elif abs(peak(frame) / full_scale - _TARGET) <= _NEAR_ENOUGH:
            return
        else:
            wanted = before * (_TARGET * full_scale - offset) / max(peak(frame) - offset, 1.0)
        # Whole milliseconds, since some models silently truncate to them.
        wanted = min(wanted, longest_ms)
        if spectrometer.expose(float(int(wanted)) or wanted) == before:
            return
