"""The parts of a daemon, working together."""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import SHIPPED, demo_config
from ripelight.daemon.running import serve
from ripelight.daemon.wiring import Daemon
from ripelight.daemon.world import World
from ripelight.errors import InputError
from ripelight.hardware.panel import PanelSettings
from ripelight.hardware.pins import InputPin, OutputPin
from ripelight.hardware.serial_port import SerialSettings
from ripelight.hardware.thermometer import ThermometerSettings
from ripelight.model.runtime import Model
from ripelight.scan.commands import Stop
from ripelight.scan.labels import BarcodeSettings
from tests.support.daemon import Probe, successor
from tests.support.serial import SerialDevice, rmc
from tests.support.waiting import until

BUTTON, BATTERY, RED = 27, 4, 22
PANEL = PanelSettings(button=InputPin(BUTTON), low_battery=InputPin(BATTERY), red=OutputPin(RED))


class PiClock(VirtualClock):
    """Without a battery: wrong until the network comes."""

    error, networked = 0.0, False

    def wall(self):
        return super().wall() + self.error

    def _system_synchronised(self):
        return self.networked


def test_one_button_and_a_red_light_are_enough(tmp_path):
    with Probe(tmp_path, panel=PANEL) as probe:
        probe.take_references()
        probe.rig.present("imidacloprid")
        for _ in range(4):
            probe.lines[BUTTON].set(True)
            probe.wait(0.1)
            probe.lines[BUTTON].set(False)
            probe.do()
        assert len(probe.stored()) == 1
        until(probe.lines[RED].active)
    assert not probe.lines[RED].active()


def test_a_low_battery_stops_the_device_and_keeps_the_fruit_in_hand(tmp_path):
    with Probe(tmp_path, panel=PANEL) as probe:
        probe.take_references()
        probe.press("none")
        probe.lines[BATTERY].set(True)
        assert probe.wait(10) == Stop("low_battery")
    with Probe(tmp_path) as probe:
        assert len(probe.stored()) == 1


def test_serial_devices_and_a_sensor_label_a_fruit_but_not_after_they_are_gone(tmp_path):
    reader, gps, sensor = SerialDevice(tmp_path / "reader"), SerialDevice(tmp_path / "gps"), tmp_path / "temp"
    sensor.write_text("18250")
    with Probe(
        tmp_path,
        barcode=BarcodeSettings(str(reader.link), names="fruit"),
        gps=SerialSettings(str(gps.link)),
        thermometer=ThermometerSettings(sensor),
    ) as probe:
        labels = probe.device.labels

        def show(code):
            until(
                lambda: (
                    reader.say(code.encode() + b"\r") or time.sleep(0.1) or probe.do() or labels.name == code
                )
            )

        probe.take_references()
        show("M-001")
        probe.press("none", times=3)
        until(lambda: gps.say(rmc().encode() + b"\r\n") or labels.gps.position())
        until(labels.temperature)
        probe.clock.sleep = lambda seconds: None  # or the last point would outlast the fix
        probe.press()
        del probe.clock.sleep

        show("M-002")
        reader.say(b"M-0")
        reader.unplug()
        gps.unplug()
        until(lambda: len(probe.alarms.active()) == 2)
        probe.press("none", times=4)
        first, second = probe.stored()
    assert (first.fruit, first.latitude, first.temperature_c) == ("M-001", pytest.approx(42.83), 18.25)
    assert first.clock_ok
    assert (second.fruit, second.latitude) == ("F2", None)


def test_a_clock_that_is_behind_and_then_jumps_confuses_nothing(tmp_path):
    for error in (0, -3600):
        clock = PiClock()
        clock.error, clock.networked = error, not error
        with Probe(tmp_path, clock) as probe:
            probe.take_references()
            probe.press("none", times=4)
            if error:
                clock.error, clock.networked = 86400, True
                probe.press("none", times=4)  # the references are still fresh
            stored = probe.stored()
    assert [(each.seq, each.clock_ok) for each in stored] == [(1, True), (2, False), (3, True)]
    assert stored[1].time < stored[0].time < stored[2].time
    assert len({each.id for each in stored}) == 3


def test_a_new_model_waits_for_the_fruit_in_hand_and_an_unfit_one_never_runs(tmp_path):
    path = Path(shutil.copy(SHIPPED / "melon.rlm", tmp_path))
    with Probe(tmp_path, models=[path]) as probe:
        old = probe.updater.models[""][0].digest
        probe.take_references()
        probe.press("none")
        new = successor("melon", path)
        until(lambda: probe.updater._staged)
        probe.press(times=7)
        successor("melon", path, quantity="counts", integration_ms=10.0)
        (alarm,) = until(lambda: probe.do() or probe.alarms.active())
        assert (alarm.code, "scan.integration_ms" in alarm.text) == ("model_refused", True)
        probe.press(times=4)
        assert [each.bundle for each in probe.stored()] == [old, new, new]


@pytest.mark.parametrize(("needs", "word"), [("spectrum+colour", "needs colour"), ("images", "needs images")])
def test_a_model_that_needs_a_cube_never_runs_on_a_probe(tmp_path, needs, word):
    path = Path(shutil.copy(SHIPPED / "melon.rlm", tmp_path))
    with Probe(tmp_path, models=[path]) as probe:
        old = Model.load(path).digest
        probe.take_references()
        successor("melon", path, input=needs)
        (alarm,) = until(lambda: probe.do() or probe.alarms.active())
        assert (alarm.code, word in alarm.text) == ("model_refused", True)
        probe.press("none", times=4)
        assert [each.bundle for each in probe.stored()] == [old]
    with pytest.raises(InputError, match=word):
        Probe(tmp_path, models=[path])


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_accident_in_a_change_of_model_holds_up_no_shutdown(tmp_path, error):
    def swap(models):
        raise error

    path = Path(shutil.copy(SHIPPED / "melon.rlm", tmp_path))
    probe = Probe(tmp_path, models=[path])
    probe.device.grader.swap = swap
    successor("melon", path)
    with suppress(KeyboardInterrupt):
        assert until(lambda: probe.do() or probe.alarms.active())[0].code == "model_refused"
    (ending := threading.Thread(target=probe.__exit__, daemon=True)).start()
    ending.join(20)
    assert not ending.is_alive()


def test_a_thread_that_dies_ends_the_daemon(tmp_path):
    def crash():
        (thread := threading.Thread(target=lambda: 1 / 0)).start()
        thread.join()
        return 1000

    with Probe(tmp_path) as probe:
        probe.clock.repeat(crash, "crash")
        assert serve(probe) == 1


def test_a_new_model_in_mid_shift_drops_no_fruit(tmp_path):
    path = Path(shutil.copy(SHIPPED / "pomelo.rlm", tmp_path))
    config, clock = demo_config("station", tmp_path, None, hands_free=True), VirtualClock()
    config = replace(config, models=[path, config.models[1]])
    with Daemon(config, clock, World(config, clock, count=20)) as daemon:
        stored = []
        daemon.store.listeners.append(stored.extend)
        daemon.loop.run_for(5)
        new = successor("pomelo", path)
        until(lambda: daemon.updater._staged)
        daemon.loop.run_for(20)
    assert len(stored) == 40
    assert stored[0].bundle != stored[-2].bundle == new
    assert not {"late", "too_few_frames", "station_stopped"} & set(daemon.device.status.fail_safe)


@pytest.mark.parametrize(
    ("names", "message"), [(["melon", "melon"], "two are named"), (["pomelo"], "scan.quantity: for pomelo, ")]
)
def test_models_that_cannot_work_are_refused_at_the_start(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        Probe(tmp_path, models=[SHIPPED / f"{name}.rlm" for name in names])
    with Probe(tmp_path) as probe:  # and nothing stays locked
        assert probe.prompt == "take_dark"


def test_virtual_time_runs_background_work_in_order():
    clock, calls = VirtualClock(), []
    start = clock.monotonic()
    end = clock.repeat(lambda: calls.append(("slow", clock.monotonic() - start)) or 3, "slow")
    clock.repeat(lambda: calls.append(("quick", clock.monotonic() - start)) or 2, "quick")
    clock.sleep(3.5)
    end()
    clock.sleep(3)
    assert calls == [("slow", 0), ("quick", 0), ("quick", 2), ("slow", 3), ("quick", 4), ("quick", 6)]
