"""A belt that stops or slips, sensors that fail, and a computer that stalls: no fruit goes astray."""

import random

import pytest

from tests.support.station import SET_SPEED, Station, finish, running


@pytest.mark.parametrize("motion", [{}, SET_SPEED], ids=["encoder", "set speed"])
def test_no_verdict_moves_to_another_fruit_when_the_belt_stops(motion):
    station = running(50, **motion)
    for pause in (0.05, 0.3, 3, 0.7, 10, 1, 0.15):
        station.belt.run(False)
        station.run(pause)
        station.belt.run(True)
        station.run(2.13)
    finish(station, 50)
    assert 7 <= station.status.fail_safe["position_lost"] <= 35
    assert station.alarms() == []


def test_an_encoder_that_fails_for_a_while_sends_no_fruit_astray():
    station = running(30)
    station.belt.encoder_works = False
    station.run(4)
    assert station.alarms() == ["motion_silent"]
    station.belt.encoder_works = True
    station.run_until(lambda: len(station.exited) == 30)
    sorted_ = [
        (record.lane, record.readings[1].value) for record in station.records if record.lane != "recheck"
    ]
    taken = [
        (fruit.lane, pytest.approx(fruit.truth["brix"], abs=2)) for fruit in station.exited if fruit.lane
    ]
    assert sorted_ == taken
    assert station.alarms() == []


def test_an_encoder_that_drops_out_behind_the_last_fruit_sends_none_astray():
    station, edges = Station(belt={"count": 12}), []
    station.lines[station.settings.sensor.line].watchers.append(edges.append)
    station.run_until(lambda: len(edges) == 24)
    station.run(0.1)
    station.belt.encoder_works = False
    station.run(0.5)  # from one fruit to the next
    station.belt.encoder_works = True
    station.run(5)
    finish(station, 12)
    assert station.status.fail_safe["position_lost"] >= 2


@pytest.mark.parametrize("slip", [0.07, -0.1, 0.2])
@pytest.mark.parametrize("after", [0, 6], ids=["from the start", "in mid-shift"])
def test_an_encoder_that_slips_sends_no_fruit_astray(slip, after):
    station = Station(belt={"count": 50})
    station.run_until(lambda: len(station.records) >= after)
    station.belt.slip = slip
    station.run_until(lambda: len(station.records) >= 18)
    assert station.alarms() == ["belt_slipping"]
    assert station.device.alarms.active()[0].values["measured"] == pytest.approx(150 * (1 - slip), abs=3)
    station.belt.slip = 0
    finish(station, 50)
    assert station.alarms() == []
    assert set(station.lanes_taken()[-8:]) != {"recheck"}


def test_a_belt_slower_than_its_set_speed_sends_no_fruit_astray():
    station = Station(belt={"count": 15, "mm_per_s": 440}, **SET_SPEED)
    finish(station, 15)
    assert station.alarms() == ["belt_slipping"]


def test_slip_too_small_to_matter_costs_no_fruit():
    station = Station(belt={"count": 30})
    station.belt.slip = 0.015
    finish(station, 30)
    assert "position_lost" not in station.status.fail_safe
    assert station.alarms() == []


def test_a_covered_sensor_is_an_alarm():
    station = Station(belt={"count": 0})
    station.run(1)
    station.lines[station.settings.sensor.line].set(True)
    station.run(5)
    assert station.alarms() == ["sensor_blocked"]


def test_a_blind_sensor_is_an_alarm():
    station = running()
    watchers = station.lines[station.settings.sensor.line].watchers
    station.run_until(lambda: not station.on(station.settings.sensor))
    tell = watchers.pop()
    station.run(5)
    assert station.alarms() == ["sensor_silent"]
    watchers.append(tell)
    station.run(2)
    assert station.alarms() == []


def test_a_late_verdict_fires_no_gate(monkeypatch):
    station = running(20)
    read, delays = station.device.grader.read, [2.5]
    monkeypatch.setattr(
        station.device.grader,
        "read",
        lambda spectra: station.clock.sleep(delays.pop() if delays else 0) or read(spectra),
    )
    finish(station, 20)
    assert station.status.fail_safe["late"] == 1


def test_a_stall_with_a_gate_open_raises_an_alarm():
    station = running(20)
    station.run_until(lambda: any(station.on(gate.pin) for gate in station.settings.gates))
    assert station.alarms() == []
    station.clock._now += 0.6  # nothing runs meanwhile
    station.run(0.5)
    assert "gate_overran" in station.alarms()


def test_pulses_that_a_busy_computer_hears_late_are_not_slip():
    station, chance = running(60), random.Random(1)

    def hold_back():
        station.clock._due[station.belt._tick] = station.clock.monotonic() + chance.uniform(0.01, 0.12)
        return chance.expovariate(2)

    station.clock.repeat(hold_back, "busy")
    finish(station, 60)
    assert not {"position_lost", "too_few_frames"} & set(station.status.fail_safe)


@pytest.mark.parametrize(("fed", "alarms"), [(None, ["belt_halted"]), (4, [])], ids=["loaded", "run empty"])
def test_a_stop_is_an_alarm_unless_the_belt_has_run_empty(fed, alarms):
    station = running(fed)
    station.run(5)
    station.belt.run(False)
    station.run(60)
    assert (station.alarms(), station.status.prompt.code) == (alarms, "belt_stopped")
