"""The belt station against the emulated belt, which sees where each fruit really goes."""

import contextlib
import os
import re
import termios
from collections import Counter

import msgspec
import pytest

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.emulator.belt import POMELO_BELT
from ripelight.errors import InputError
from ripelight.hardware.pins import InputPin
from ripelight.notices import Notice
from ripelight.products.lanes import GradingSettings, LaneRule
from ripelight.scan.belt.settings import BeltSettings, PlcSettings, SetSpeedSettings
from ripelight.scan.commands import Reference, Scan, StartLot
from ripelight.store.database import reading
from ripelight.store.queries import results
from tests.support.station import LAMP, Station
from tests.support.waiting import until

SET_SPEED = {"encoder": None, "set_speed": SetSpeedSettings(500, InputPin(4), run_up_s=1)}
SOUND = ("premium", "sound")


def running(count=None, belt=None, **options):
    """A station with fruit between the sensor and the gates."""
    station = Station(belt={"count": count, **(belt or {})}, **options)
    station.run_until(lambda: len(station.records) >= 3)
    return station


def finish(station, count):
    """Every fruit went where its record says, and that is where its own readings send it."""
    station.run_until(lambda: len(station.exited) == count)
    station.run(0.5)
    assert station.lanes_taken() == station.lanes_recorded()
    for fruit, record in zip(station.exited, station.records, strict=True):
        if fruit.lane:
            assert fruit.lane == station.grading.lane(record.readings)
            assert record.readings[1].value == pytest.approx(fruit.truth["brix"], abs=2)
    assert "gate_overran" not in station.alarms()
    assert Counter(station.status.lanes) == Counter(station.lanes_taken())
    assert sum(station.status.fail_safe.values()) == station.status.lanes["recheck"]


def codes(station):
    return [record.readings[0].code for record in station.records]


@pytest.mark.parametrize("motion", [{}, SET_SPEED], ids=["encoder", "set speed"])
def test_pomelos_are_graded_and_gates_fire_at_their_middles(motion):
    station = running(80, **motion)
    station.run(20)
    assert station.status.fruit_per_minute == pytest.approx(120, rel=0.1)
    assert station.status.belt_mm_per_s == pytest.approx(500)
    finish(station, 80)
    sorted_ = [fruit for fruit in station.exited if fruit.lane]
    right = {"none": SOUND, "mild": ("juice",), "moderate": ("reject",), "severe": ("reject",)}
    assert len(sorted_) > 50
    assert sum(fruit.lane in right[fruit.truth["granulation"]] for fruit in sorted_) > 0.85 * len(sorted_)
    assert max(abs(fruit.gate_error_s) for fruit in sorted_) < 0.001
    assert station.alarms() == []


def test_a_slow_gate_is_fired_early():
    gates = [msgspec.structs.replace(gate, lead_ms=120) for gate in POMELO_BELT.gates]
    station = running(12, gates=gates)
    finish(station, 12)
    assert max(abs(fruit.gate_error_s) for fruit in station.exited if fruit.lane) < 0.001


def test_a_long_pulse_ends_before_the_next_fruit():
    finish(
        running(30, gates=[msgspec.structs.replace(gate, pulse_ms=2000) for gate in POMELO_BELT.gates]), 30
    )


def test_severe_fruit_is_never_graded_sound():
    station = Station(belt={"count": 100})
    station.belt.kind = "severe"
    finish(station, 100)
    assert set(station.lanes_taken()) <= {"reject", "recheck"}
    assert all(record.readings[0].value != "none" for record in station.records)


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


def test_a_bouncing_sensor_counts_each_fruit_once():
    station = Station(belt={"count": 20})
    station.belt.bounces = True
    finish(station, 20)
    assert not {"touching", "too_short", "position_lost"} & set(station.status.fail_safe)


def test_touching_fruit_go_to_the_fail_safe_lane_together():
    station = running(20)
    station.belt.crowd()
    station.run_until(lambda: len(station.exited) == 20)
    pair = codes(station).index("touching")
    lanes = station.lanes_recorded()
    assert station.lanes_taken() == [*lanes[:pair], "recheck", "recheck", *lanes[pair + 1 :]]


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


def test_a_new_lot_begins_at_the_sensor(tmp_path):
    with Daemon(demo_config("station", tmp_path, None, hands_free=True), VirtualClock()) as daemon:
        status, sensor = daemon.device.status, daemon.world.pins.lines[POMELO_BELT.sensor.line]
        passed = []
        sensor.watchers.append(lambda edge: edge.active or passed.append(edge))
        daemon.device.send(StartLot("old"))
        daemon.loop.run(lambda: len(passed) == 10 and sensor.active())
        assert status.fruit < 10
        daemon.device.send(StartLot("new"))
        daemon.loop.run(lambda: status.prompt.code == "belt_lot_waits")
        daemon.loop.run_for(15)
        assert status.prompt.code == "belt_grading"
    with reading(tmp_path) as db:
        assert [each.lot for each in results(db, "1 ORDER BY seq")][:30:2] == ["old"] * 10 + ["new"] * 5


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


def test_a_station_that_cannot_store_stops_grading():
    station = running()
    station.device.store.problem = Notice("disk_full", "The disk is full.")
    station.run(6)
    assert station.status.prompt.code == "disk_full"
    assert station.status.fail_safe["disk_full"] >= 1
    assert not station.on(station.settings.feed)
    assert sum(bool(fruit.lane) for fruit in station.exited) == sum(
        lane != "recheck" for lane in station.lanes_recorded()
    )


def test_closing_switches_everything_off_and_records_the_fruit_in_flight():
    station = running()
    station.run_until(lambda: any(station.on(gate.pin) for gate in station.settings.gates))
    station.cycle.close()
    outputs = [LAMP, station.settings.feed, *(gate.pin for gate in station.settings.gates)]
    assert not any(map(station.on, outputs))
    assert codes(station)[-1] == "station_stopped"


def test_a_plc_gets_one_line_for_each_fruit():
    plc, port = os.openpty()
    os.set_blocking(plc, False)
    station = Station(belt={"count": 10}, gates=[], plc=PlcSettings(os.ttyname(port), at_mm=500))
    until(lambda: termios_is_raw(port))
    received = bytearray()

    def caught_up():
        with contextlib.suppress(BlockingIOError):
            received.extend(os.read(plc, 999))
        return received.count(b"\n") >= len(station.records)

    for count in range(1, 11):
        station.run_until(lambda count=count: len(station.records) >= count)
        until(caught_up)
    station.cycle.close()
    assert received.decode().split() == [f"{n},{lane}" for n, lane in enumerate(station.lanes_recorded(), 1)]
    assert len(set(station.lanes_recorded())) > 1
    os.close(plc)
    os.close(port)


def termios_is_raw(port):
    return not termios.tcgetattr(port)[3] & termios.ICANON


def test_fruit_is_held_while_the_plc_is_away(tmp_path):
    station = Station(gates=[], plc=PlcSettings(str(tmp_path / "absent"), at_mm=500))
    until(station.alarms)
    station.run(10)
    assert not station.on(station.settings.feed)
    station.cycle.close()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoder": None}, "either `encoder` or `set_speed`"),
        ({"longest_mm": 220}, "two touching fruit"),
        ({"beam_mm": 500}, "must be over 605"),
        ({"gates": [{"lane": "a", "pin": {"line": n}, "at_mm": 900} for n in (1, 2)]}, "same lane"),
        ({"gates": [{"lane": "a,b", "pin": {"line": 1}, "at_mm": 900}]}, "gates[0].lane"),
        ({"plc": {"port": "p", "at_mm": 900, "speed": 1}}, "unknown field `speed`"),
    ],
)
def test_impossible_belts_are_refused(change, message):
    with pytest.raises(msgspec.ValidationError, match=re.escape(message)):
        msgspec.convert(msgspec.to_builtins(POMELO_BELT) | change, BeltSettings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grading": GradingSettings([LaneRule("export")])}, "'export' has no gate"),
        ({"grading": GradingSettings(fail_safe="reject")}, "every gate off"),
        ({"scan": {"integration_ms": None}}, "fixed exposure"),
    ],
)
def test_a_station_that_cannot_work_says_why(options, message):
    with pytest.raises(InputError, match=message):
        Station(**options)
