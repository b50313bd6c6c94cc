"""A station's lamp, spectrometer, references and check sample."""

import pytest

from ripelight.notices import Notice
from ripelight.scan.commands import Reference, Scan
from tests.support.station import LAMP, Station, codes, finish, running


def test_fruit_is_held_back_until_the_lamp_is_warm():
    station = Station(warm_up_s=40)
    station.run(39)
    assert station.status.prompt.code == "belt_warming"
    assert not station.on(station.settings.feed)
    assert not station.records
    station.run(6)
    assert station.records


def test_without_a_feed_output_early_fruit_is_refused():
    station = Station(belt={"count": 8}, feed=None)
    finish(station, 8)
    assert set(codes(station)) == {"belt_warming"}
    assert set(station.lanes_taken()) == {"recheck"}


@pytest.mark.parametrize("fault", ["hang", "unplug"])
def test_a_lost_spectrometer_makes_all_safe_and_grading_resumes(fault):
    station = running(30)
    station.rig.cause(fault)
    station.run(1.2)
    assert not station.on(station.settings.feed)
    station.run(7)
    outputs = [LAMP, station.settings.feed, *(gate.pin for gate in station.settings.gates)]
    assert not any(map(station.on, outputs))
    assert station.alarms()[0].startswith("spectrometer_")
    assert any(code.startswith("spectrometer_") for code in codes(station))
    station.rig.mend()
    finish(station, 30)
    assert station.alarms() == []
    assert set(station.lanes_taken()[-10:]) != {"recheck"}


def test_short_frames_cost_a_few_fruit_but_no_warm_up():
    station = running(20, warm_up_s=30)
    switched = []
    station.lines[LAMP.line].watchers.append(switched.append)
    for _ in range(4):
        station.rig.cause("short_frame")
        station.run(1.37)
    finish(station, 20)
    assert not switched
    assert 1 <= sum(record.readings[0].status == "refused" for record in station.records) <= 10
    assert all(len(scan.counts) == 2048 for record in station.records for scan in record.scans)


def test_a_dead_lamp_stops_the_feed_until_a_new_one_is_warm():
    station = running(30)
    station.rig.cause("lamp_dead")
    station.run(5)
    assert station.alarms() == ["lamp_dead"]
    assert not station.on(station.settings.feed)
    station.rig.mend()
    station.run(2)
    assert (station.status.prompt.code, station.alarms()) == ("belt_warming", [])
    finish(station, 30)


def test_references_are_renewed_in_a_gap_without_losing_a_fruit_and_show_a_fading_lamp():
    station = running(100, scan={"dark_minutes": 0.6, "white_minutes": 0.7})
    station.rig.cause("lamp_fading")
    finish(station, 100)
    assert all(record.scans for record in station.records)
    setups = [record.scans[0].setup for record in station.records]
    assert len({id(setup.dark) for setup in setups}) > 1
    assert max(setup.dark.max() for setup in setups) < 2600
    assert station.alarms() == ["lamp_fading"]


def test_only_what_comes_on_an_emptied_belt_is_the_check_sample():
    station, checks = running(12), []
    station.device.on_check = lambda scans, readings: checks.append(station.status.problem or readings)
    for _ in range(2):
        station.status.checking = True
        station.run_until(lambda: station.status.prompt.code == "belt_check_sample")
        station.status.problem = Notice("touching", "Of the fruit before, and no reason to drop the check.")
        station.belt.lay_check_sample()
        station.run_until(lambda: not station.status.checking)
        station.run(1)
    station.run_until(lambda: len(station.exited) == 14)
    assert [fruit.lane for fruit in station.exited if not fruit.truth] == [None, None]
    assert [fruit.lane or "recheck" for fruit in station.exited if fruit.truth] == station.lanes_recorded()
    assert [each.status for each in checks[0]] == ["ok", "ok"]
    assert checks[0][1].value == pytest.approx(checks[1][1].value, abs=0.3)


def test_a_weak_lamp_stops_grading():
    station = running()
    station.rig.scene.age_lamp(0.7)
    station.cycle.handle(Reference())
    station.run(10)
    assert station.status.problem.code == "lamp_weak"
    assert not station.on(station.settings.feed)


def test_without_a_shutter_the_dark_waits_for_a_stop():
    station = running(scan={"dark_minutes": 1}, shutter=None)
    station.run_until(lambda: station.status.prompt.code == "belt_dark_due")
    expires = station.status.references_expire
    station.run(1)
    assert station.on(LAMP)
    station.belt.run(False)
    station.run(3)
    assert station.status.references_expire > expires + 50
    assert station.status.prompt.code == "belt_warming"


def test_without_a_swinging_standard_the_operator_is_asked_for_the_white():
    station = Station(belt={"count": 5}, standard=None)
    station.run(8)
    assert station.status.prompt.code == "belt_white_due"
    station.cycle.handle(Scan())
    station.run(1)
    assert station.status.problem.code == "white_saturated"
    station.rig.scene.insert(station.rig.things["white"])
    station.cycle.handle(Scan())
    station.run(0.1)
    station.rig.scene.insert(None)
    finish(station, 5)
    assert all(record.scans for record in station.records)


def test_the_lamp_stays_off_after_its_longest_time_until_someone_presses():
    station = running(longest_on_s=15)
    station.run(15)
    assert (station.on(LAMP), station.on(station.settings.feed)) == (False, False)
    assert station.alarms() == ["lamp_rested"]
    station.cycle.handle(Scan())
    station.run(8)
    assert station.on(station.settings.feed)


def test_a_check_samples_result_stays_up_for_a_minute_of_fruit():
    station, passed = running(), Notice("check_passed", "")
    station.device.on_check = lambda scans, readings: setattr(station.status, "check", passed)
    station.status.checking = True
    station.run_until(lambda: station.status.prompt.code == "belt_check_sample")
    station.belt.lay_check_sample()
    station.run_until(lambda: station.status.check)
    station.run(55)
    assert (station.status.check, len(station.records) > 100) == (passed, True)
    station.run(10)
    assert station.status.check is None
