"""The button, the lights, the lamp and the thermometer."""

import pytest

from ripelight import systemd
from ripelight.alarms import Alarms
from ripelight.clock import VirtualClock
from ripelight.emulator.pins import EmulatedPins
from ripelight.hardware.lamp import Lamp, LampSettings
from ripelight.hardware.panel import Panel, PanelSettings
from ripelight.hardware.pins import InputPin, OutputPin
from ripelight.hardware.thermometer import Thermometer, ThermometerSettings, read_celsius
from ripelight.scan.labels import Labels
from tests.support.waiting import until

BUTTON, BATTERY, GREEN, RED, BUZZER = range(5)


class Bench:
    def __init__(self):
        self.clock, self.events = VirtualClock(), []
        self.pins = EmulatedPins(self.clock)
        settings = PanelSettings(InputPin(BUTTON), InputPin(BATTERY), *map(OutputPin, (GREEN, RED, BUZZER)))
        self.panel = Panel(settings, self.pins, self.clock, self.events.append)

    def hold(self, line, *durations):
        for seconds in durations:
            self.pins.lines[line].set(True)
            self.panel.poll()
            self.clock.sleep(seconds)
            self.panel.poll()
            self.pins.lines[line].set(False)
            self.clock.sleep(0.001)
            self.panel.poll()
        return self.events


def test_a_bouncing_press_counts_once():
    assert Bench().hold(BUTTON, 0.001, 0.002, 0.15, 0.001) == ["press"]


def test_a_long_press_is_no_press():
    assert Bench().hold(BUTTON, 3.5) == ["long_press"]


def test_the_battery_must_stay_low():
    assert Bench().hold(BATTERY, 3, 3) == []
    assert Bench().hold(BATTERY, 6) == ["low_battery"]


def test_a_result_stays_lit_until_the_next_signal():
    bench = Bench()

    def lit():
        return [line for line in (GREEN, RED, BUZZER) if bench.pins.lines[line].active()]

    bench.panel.show("bad")
    until(lambda: RED in lit())
    bench.panel.show("good")
    until(lambda: lit() == [GREEN])
    bench.panel.close()
    bench.panel.show("bad")
    assert lit() == []


def test_the_lamp_warms_up_and_cannot_be_left_on():
    clock = VirtualClock()
    pins = EmulatedPins(clock)
    lamp = Lamp(LampSettings(OutputPin(17), warm_up_s=2, longest_on_s=30), pins, clock)
    lamp.on()
    clock.sleep(0.5)
    lamp.on()
    assert lamp.warm_in() == 1.5
    clock.sleep(29)
    lamp.guard()
    assert (pins.lines[17].active(), lamp.warm_in()) == (True, 0)
    clock.sleep(1)
    lamp.guard()
    assert (pins.lines[17].active(), lamp.warm_in()) == (False, 2)


@pytest.mark.parametrize("failure", ["85000\n", "", None])
def test_temperature_comes_from_the_sensor_unless_typed_and_is_never_stale(tmp_path, failure):
    sensor, clock, alarms = tmp_path / "temperature", VirtualClock(), Alarms()
    sensor.write_text("21437\n")
    thermometer = Thermometer(ThermometerSettings(sensor), clock, alarms)
    thermometer.close()
    labels = Labels(clock, thermometer)
    assert labels.temperature() == 21.437
    labels.type_temperature(4)
    assert labels.temperature() == 4
    clock.sleep(3601)
    assert labels.temperature() is None
    sensor.unlink() if failure is None else sensor.write_text(failure)
    thermometer.measure()
    assert labels.temperature() is None
    assert [alarm.code for alarm in alarms.active()] == ["thermometer_failed"]


def test_zero_degrees_counts_only_from_a_sensor_that_shows_life(tmp_path):
    (sensor := tmp_path / "temperature").write_text("0\n")
    for memory in (None, "00 00 00 00 00 00 00 00 00"):
        if memory:
            (tmp_path / "w1_slave").write_text(f"{memory} : crc=00 YES\n{memory} t=0\n")
        with pytest.raises(ValueError, match="pull-up"):
            read_celsius(sensor)
    (tmp_path / "w1_slave").write_text("00 00 4b 46 7f ff 0c 10 c8 : crc=c8 YES\n")
    assert read_celsius(sensor) == 0


@pytest.mark.parametrize(("limit", "told"), [(30, [32, 12, 100]), (110, [92, 100]), (50_000, [])])
def test_the_watchdog_is_brought_forward_to_the_lamps_limit(monkeypatch, limit, told):
    monkeypatch.setenv("WATCHDOG_USEC", "100000000")
    monkeypatch.setattr(systemd, "notify", (messages := []).append)
    clock = VirtualClock()
    lamp = Lamp(LampSettings(OutputPin(17), 1, limit), EmulatedPins(clock), clock)
    lamp.on()
    clock.sleep(20)
    lamp.guard()
    lamp.off()
    lamp.guard()
    assert messages == [f"WATCHDOG_USEC={seconds}000000" for seconds in told]
