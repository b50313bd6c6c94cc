"""The spectrometer, through the unmodified seabreeze driver on emulated USB."""

import gc
import subprocess
import sys

import pytest

from ripelight.clock import VirtualClock
from ripelight.emulator.rig import melon_rig, pomelo_rig
from ripelight.emulator.usb import EmulatedUsb
from ripelight.hardware.spectrometer import Spectrometer, SpectrometerError, SpectrometerSettings
from ripelight.hardware.spectrometer_driver import attached


@pytest.fixture
def clock():
    return VirtualClock()


def lit(rig):
    rig.present("white")
    rig.scene.switch_lamp(True)
    return rig


@pytest.fixture(params=[pomelo_rig, melon_rig], ids=["Flame-S", "QE Pro"])
def rig(request, clock):
    return lit(request.param(clock))


def signal(frame):
    return frame.max() - frame[:4].mean()


def test_both_models_describe_themselves(clock):
    flame, qe_pro = pomelo_rig(clock).spectrometer.open(), melon_rig(clock).spectrometer.open()
    assert (flame.model, flame.full_scale, flame.nonlinearity) == ("FLAMES", 65535, (1.0, -6e-7))
    assert flame.wavelengths[[0, -1]] == pytest.approx([562.03, 1110.16], abs=0.02)
    assert flame.dark_pixels == tuple(range(6, 21))
    assert (qe_pro.model, qe_pro.full_scale, qe_pro.nonlinearity) == ("QEPRO", 200_000, ())
    assert qe_pro.wavelengths[[0, -1]] == pytest.approx([347.65, 1142.05], abs=0.02)
    assert flame.emulated


def test_no_socket_is_opened():
    program = """
import sys
def refuse(event, arguments):
    if event.startswith("socket."):
        print(event)
        raise PermissionError(event)
sys.addaudithook(refuse)
from ripelight.clock import VirtualClock
from ripelight.emulator.rig import melon_rig, pomelo_rig
for rig in pomelo_rig(VirtualClock()), melon_rig(VirtualClock()):
    rig.spectrometer.open()
    print(len(rig.spectrometer.read()))
    rig.spectrometer.close()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2048", "1044"]


def test_the_emulator_serves_an_old_frame_after_a_change(rig):
    rig.spectrometer.open()
    rig.scene.switch_lamp(False)
    assert signal(rig.spectrometer.read()) > 30_000


def test_no_old_frame_survives_a_change_of_lamp_or_exposure(rig, clock):
    spectrometer = rig.spectrometer
    spectrometer.open()
    before = signal(spectrometer.read())
    clock.sleep(30)  # a QE Pro queues thousands of frames meanwhile
    spectrometer.expose(8)
    assert signal(spectrometer.read()) == pytest.approx(0.8 * before, rel=0.02)
    clock.sleep(30)
    rig.scene.switch_lamp(False)
    spectrometer.discard()
    assert signal(spectrometer.read()) < 300


def test_a_timed_frame_after_a_pause_may_date_from_before_it(clock):
    spectrometer = pomelo_rig(clock).spectrometer
    spectrometer.open()
    *_, before = spectrometer.read_timed()
    clock.sleep(0.3)
    assert spectrometer.read_timed()[1] == before


def test_a_timed_frame_is_never_from_the_queue(clock):
    rig = lit(melon_rig(clock))
    rig.spectrometer.open()
    clock.sleep(5)
    rig.present("cap")
    frame, began, ended = rig.spectrometer.read_timed()
    assert signal(frame) < 300
    assert ended - began == pytest.approx(0.02)


def test_exposure_stays_within_what_the_driver_accepts(rig):
    instrument = rig.spectrometer.open()
    assert rig.spectrometer.expose(0.001) == instrument.shortest_ms == rig.unit.milliseconds
    assert rig.spectrometer.expose(1e9) == instrument.longest_ms == rig.unit.milliseconds


def test_a_rejected_exposure_is_an_error(clock):
    rig = melon_rig(clock)
    rig.spectrometer.open()
    rig.unit.faults.rejects_exposure = True
    with pytest.raises(SpectrometerError, match="rejected"):
        rig.spectrometer.expose(50)


@pytest.mark.parametrize("slots", [{14: ""}, {7: ""}, {14: "0"}, {6: "0", 7: "0"}])
def test_unprogrammed_nonlinearity_is_left_out(clock, slots):
    rig = pomelo_rig(clock)
    rig.unit.eeprom |= slots
    assert rig.spectrometer.open().nonlinearity == ()
    assert len(rig.spectrometer.read()) == 2048


@pytest.mark.parametrize("fault", ["hang", "unplug", "short_frame"])
def test_a_fault_closes_it_within_seconds_and_it_reopens_with_its_exposure(rig, clock, fault):
    spectrometer = rig.spectrometer
    spectrometer.open()
    spectrometer.expose(9)
    rig.cause(fault)
    began = clock.monotonic()
    with pytest.raises(SpectrometerError):
        spectrometer.read()
    assert clock.monotonic() - began < 1.1
    assert not spectrometer.is_open
    rig.mend()
    rig.unit.milliseconds = 100  # as after a power cycle
    spectrometer.open()
    assert rig.unit.milliseconds == 9


def test_replies_left_by_a_killed_run_are_thrown_away(rig, clock):
    (driver,) = attached(rig.usb)
    (device := driver.device).open()
    protocol = device.f.spectrometer.protocol
    for _ in range(3):
        if device.model == "QEPRO":
            protocol.send(0x00100928, request_ack=False)
        else:
            protocol.send(0x09)
            protocol.send(0x05, 1)
    driver.close(reset=False)  # as the kernel does for a killed process
    rig.scene.switch_lamp(False)
    assert rig.spectrometer.open().serial == rig.unit.serial
    rig.spectrometer.discard()
    assert signal(rig.spectrometer.read()) < 300


def test_two_bad_first_reads_are_retried_but_not_more(clock):
    rig = pomelo_rig(clock)
    rig.unit.faults.errors = rig.unit.faults.short_frames = 1
    rig.spectrometer.open()
    assert (rig.unit.faults.errors, rig.unit.faults.short_frames) == (0, 0)
    assert len(rig.spectrometer.read()) == 2048
    rig.spectrometer.close()
    rig.unit.faults.short_frames = 10
    with pytest.raises(SpectrometerError):
        rig.spectrometer.open()
    assert rig.unit.faults.short_frames == 7


def test_a_device_left_waiting_for_an_external_trigger_is_freed(rig):
    rig.unit.trigger_mode = 3
    rig.spectrometer.open()
    assert signal(rig.spectrometer.read()) > 30_000


def test_a_device_that_is_silent_from_the_start_times_out_in_seconds(rig, clock):
    rig.cause("hang")
    began = clock.monotonic()
    with pytest.raises(SpectrometerError):
        rig.spectrometer.open()
    assert clock.monotonic() - began < 4


def test_a_serial_number_chooses_without_resetting_anything(clock):
    other, wanted = pomelo_rig(clock).unit, melon_rig(clock).unit
    usb = EmulatedUsb(other, wanted)
    spectrometer = Spectrometer(SpectrometerSettings(serial="EMU-QEPRO"), clock, usb)
    assert spectrometer.open().model == "QEPRO"
    gc.collect()
    assert (other.resets, wanted.resets) == (0, 0)
    spectrometer.close()
    with pytest.raises(SpectrometerError) as raised:
        Spectrometer(SpectrometerSettings(serial="X"), clock, usb).open()
    assert raised.value.code == "spectrometer_missing"


def test_a_device_in_use_is_left_undisturbed(rig, clock):
    rig.spectrometer.open()
    with pytest.raises(SpectrometerError, match="another thread/process"):
        Spectrometer(SpectrometerSettings(), clock, rig.usb).open()
    gc.collect()
    assert rig.unit.resets == 0
    assert signal(rig.spectrometer.read()) > 30_000


def test_another_instrument_does_not_take_the_place_of_a_lost_one(rig):
    rig.spectrometer.open()
    rig.spectrometer.close()
    rig.unit.serial = "OTHER"
    getattr(rig.unit, "eeprom", {})[0] = "OTHER"
    with pytest.raises(SpectrometerError):
        rig.spectrometer.open()


def test_a_missing_driver_is_named(rig, monkeypatch):
    monkeypatch.setitem(sys.modules, "seabreeze.pyseabreeze.devices", None)
    with pytest.raises(SpectrometerError) as raised:
        rig.spectrometer.open()
    assert raised.value.code == "spectrometer_driver"


@pytest.mark.parametrize("fault", ["unplug", None])
def test_a_ping_notices_an_unplugging_without_a_frame(rig, fault):
    rig.spectrometer.open()
    rig.cause("hang")  # no frame would come
    if fault:
        rig.cause(fault)
        with pytest.raises(SpectrometerError):
            rig.spectrometer.ping()
    else:
        rig.spectrometer.ping()
    assert rig.spectrometer.is_open != bool(fault)
