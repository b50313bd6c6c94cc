"""Every model, emulated below the unmodified driver."""

import re
import zipfile

import numpy as np
import pytest
from seabreeze.pyseabreeze.transport import USBTransport

from ripelight.alarms import Alarms
from ripelight.clock import VirtualClock
from ripelight.emulator.detector import Detector
from ripelight.emulator.rig import melon_rig
from ripelight.emulator.simulate import take_references
from ripelight.hardware.ocean_models import MODELS, find_model
from ripelight.hardware.spectrometer import Spectrometer, SpectrometerError, SpectrometerSettings
from ripelight.scan.scanner import Scanner
from ripelight.scan.standards import check_dark
from ripelight.spectra.frames import peak


def make(model):
    return melon_rig(VirtualClock(), model=model)


def grey_reflectance(rig, spectrometer=None):
    scanner = Scanner(spectrometer or rig.spectrometer, rig.scan_settings, VirtualClock(), Alarms())
    take_references(rig, scanner)
    rig.scene.place(0.4)
    scan = scanner.scan()
    return float(np.median(scan.spectrum[scan.setup.white > 0.7 * scan.setup.white.max()]))


def test_the_table_has_every_usb_model_of_the_driver():
    assert set(MODELS) == {*USBTransport.vendor_product_ids.values(), "FLAMES"}


@pytest.mark.parametrize("model", MODELS)
def test_each_model_takes_references_and_measures_true(model):
    rig = make(model)
    assert grey_reflectance(rig) == pytest.approx(0.4, abs=0.002)
    found = rig.spectrometer.instrument
    assert found.model == model
    assert found.wavelengths[[0, -1]] == pytest.approx(
        MODELS[model].infrared_nm or (347.65, 1142.05), abs=0.05
    )
    assert rig.spectrometer.expose(30.5) == rig.unit.milliseconds
    rig.cause("short_frame")
    with pytest.raises(SpectrometerError):
        rig.spectrometer.read()
    assert len(rig.spectrometer.open().wavelengths) == len(rig.spectrometer.read())


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("Flame-T", 3648),
        ("usb 4000", 3648),
        ("HR4000", 3648),
        ("QE65000", 1044),
        ("Maya2000 Pro", 2068),
        ("MayaLSL", 2068),
        ("Apex", 2068),
        ("Maya2000", 2080),
        ("USB2000+", 2048),
        ("Ocean HDX", 2068),
    ],
)
def test_filler_is_not_taken_for_pixels(name, pixels):
    spectrometer = make(name).spectrometer
    assert len(spectrometer.open().wavelengths) == len(spectrometer.read()) == pixels


def test_an_unknown_model_is_answered_with_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'NIRQuest512'"):
        find_model("NIRQuest513")


def test_the_junk_pixels_of_a_real_usb4000_hide_no_light(shared, monkeypatch):
    with zipfile.ZipFile(shared / "files/ocean/usb4000.ProcSpec") as file:
        text = file.read(next(name for name in file.namelist() if name.startswith("ps_"))).decode("latin-1")
    frames = re.findall(r"<pixelValues.*?</pixelValues>", text, re.S)
    dark = min((np.array(re.findall(r"<double>(.*?)<", frame), float) for frame in frames), key=np.sum)
    assert np.flatnonzero(dark > 10_000).tolist() == [0, 1, 2]
    monkeypatch.setattr(Detector, "counts", lambda *_: dark.copy())
    spectrometer = make("USB4000").spectrometer
    spectrometer.open()
    frame = spectrometer.read()
    assert peak(frame) == int(dark[3:].max()) == frame.max()
    check_dark(frame, 65535)


@pytest.mark.parametrize("model", ["SR4", "HR2", "QE65000", "STS"])
def test_the_correction_of_nonlinearity_can_be_left_out(model):
    rig = make(model)
    raw = Spectrometer(SpectrometerSettings(linearise=False), VirtualClock(), rig.usb)
    assert grey_reflectance(rig, raw) > 0.405


def test_a_firmware_without_the_optional_commands_still_measures():
    rig = make("Ventana")
    rig.unit.faults.lacks = (0x00181100, 0x00420004)
    found = rig.spectrometer.open()
    assert (found.nonlinearity, found.cooler) == ((), None)
    assert grey_reflectance(rig) == pytest.approx(0.4, abs=0.01)


def test_a_passing_fault_does_not_cost_the_correction(monkeypatch):
    rig, lost = make("SR4"), []
    receive = rig.unit.receive

    def lose_once(message):
        if message[8:12] == b"\0\x12\0\0" and not lost:
            lost.append(message)
        else:
            receive(message)

    monkeypatch.setattr(rig.unit, "receive", lose_once)
    assert rig.spectrometer.open().nonlinearity
    assert lost


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.cooled])
def test_a_cooler_is_started_and_read(model):
    assert make(model).spectrometer.open().cooler == pytest.approx((-9.9, -10))


@pytest.mark.parametrize("summed", [2, 3, 10, 20])
def test_an_st_that_was_left_averaging_gives_the_same_counts(summed):
    plain, averaging = make("ST"), make("ST")
    averaging.unit.summed = summed
    assert grey_reflectance(averaging) == pytest.approx(grey_reflectance(plain), abs=0.002)
    assert averaging.spectrometer.instrument.summed == summed
    assert averaging.spectrometer.read().mean() == pytest.approx(plain.spectrometer.read().mean(), rel=0.01)


def test_averaging_that_cannot_be_counted_is_named():
    rig = make("ST")
    rig.unit.summed, rig.unit.waits = 5, False
    with pytest.raises(SpectrometerError, match="scans to average"):
        rig.spectrometer.open()


def test_a_stray_byte_is_not_spread_over_a_frame():
    rig = make("Flame-S")
    rig.spectrometer.open()
    rig.cause("hang")
    rig.unit.replies[rig.unit.frame_endpoint] += b"\x69"
    with pytest.raises(SpectrometerError, match="1 bytes"):
        rig.spectrometer.read()
