import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ripelight.clock import VirtualClock
from ripelight.emulator.rig import pomelo_rig
from ripelight.hardware.spectrometer_driver import attached
from ripelight.spectra.referencing import Correction, Referencing, boxcar, linearise

counts = arrays(np.float64, st.integers(1, 60), elements=st.floats(0, 65535))


def test_corrections_equal_the_drivers_own(monkeypatch):
    from seabreeze import pyseabreeze, spectrometers

    rig = pomelo_rig(VirtualClock())
    rig.unit.eeprom |= {6: "0.91", 7: "9e-6", 8: "-4e-10", 9: "3e-15", 14: "3"}
    instrument = rig.spectrometer.open()
    rig.spectrometer.close()
    raw = np.linspace(2000, 60_000, 2048)
    monkeypatch.setattr(spectrometers.Spectrometer.__dict__["_backend"], "_backend", pyseabreeze)
    theirs = spectrometers.Spectrometer(next(attached(rig.usb)).device)
    theirs.f.spectrometer.get_intensities = raw.copy
    ours = Correction(
        quantity="counts", dark_pixels=instrument.dark_pixels, nonlinearity=instrument.nonlinearity
    )
    assert linearise(raw, ours) == pytest.approx(theirs.intensities(True, True))


@given(counts, st.integers(0, 70))
def test_boxcar_is_the_mean_of_the_neighbours(values, width):
    plain = [values[max(pixel - width, 0) : pixel + width + 1].mean() for pixel in range(len(values))]
    assert boxcar(values, width) == pytest.approx(plain, abs=1e-6)


@given(st.floats(0.01, 1), st.floats(-200, 200), st.floats(0.01, 1))
def test_a_grey_sample_reads_its_share_whatever_the_offset_does(share, drift, white_level):
    light = np.r_[0, 0, np.linspace(5000, 50_000, 30)]
    dark = np.full(32, 2000.0)
    raw = dark + drift + share * light
    before = raw.copy()
    for quantity, expected in (
        ("reflectance", share * white_level),
        ("absorbance", -np.log10(share * white_level)),
    ):
        correction = Correction(quantity=quantity, dark_pixels=(0, 1), white_level=white_level)
        assert Referencing(correction, dark, dark + light)(raw)[2:] == pytest.approx(expected, abs=1e-9)
    assert (raw == before).all()


def test_pixels_that_the_lamp_does_not_reach_stay_finite():
    dark = np.full(3, 100.0)
    spectrum = Referencing(Correction(quantity="reflectance"), dark, np.array([100.0, 95, 40_000]))(dark + 3)
    assert np.abs(spectrum).max() < 0.1
