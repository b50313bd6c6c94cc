"""The belt station against the emulated belt, which sees where each fruit really goes."""

import contextlib
import os
import termios

import msgspec
import pytest

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.emulator.belt import POMELO_BELT
from ripelight.notices import Notice
from ripelight.scan.belt.settings import PlcSettings
from ripelight.scan.commands import StartLot
from ripelight.store.database import reading
from ripelight.store.queries import results
from tests.support.station import LAMP, SET_SPEED, Station, codes, finish, running
from tests.support.waiting import until

SOUND = ("premium", "sound")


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
