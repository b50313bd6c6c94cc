"""What is stored must be what the PLC was really told, by a serial line or by Modbus TCP."""

import csv
import os
import re
import socket
import termios
import time
from contextlib import closing

import msgspec
import pytest
import serial
from pymodbus.client import ModbusTcpClient

from ripelight.alarms import Alarms
from ripelight.clock import VirtualClock
from ripelight.daemon.demo import demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.emulator.belt import POMELO_BELT, POMELO_GRADING
from ripelight.errors import InputError
from ripelight.hardware.plc import Verdict
from ripelight.scan.belt.modbus import ModbusPlc, sequence
from ripelight.scan.belt.settings import BeltSettings, ModbusSettings, PlcSettings, ValueSettings, check_belt
from ripelight.telemetry.mosquitto import reserve_port
from tests.support.plc import PollingPlc
from tests.support.records import reading
from tests.support.station import Station
from tests.support.waiting import until

LANES = ["premium", "sound", "juice", "reject"]


@pytest.fixture
def modbus(request):
    usual = {"listen": "127.0.0.1", "port": reserve_port(request.node), "at_mm": 500, "lanes": LANES}
    return lambda **changes: ModbusSettings(**usual | changes)


def codes(alarms):
    return [alarm.code for alarm in alarms.active()]


@pytest.mark.parametrize("fault", ["backed up", "write fails"])
def test_a_line_that_was_not_sent_is_stored_as_fail_safe(monkeypatch, fault):
    ours, port = os.openpty()
    station = Station(belt={"count": 12}, gates=[], plc=PlcSettings(os.ttyname(port), at_mm=500))
    until(lambda: not termios.tcgetattr(port)[3] & termios.ICANON)
    station.run_until(lambda: len(station.records) >= 4)
    with monkeypatch.context() as patch:
        if fault == "backed up":
            patch.setattr("ripelight.scan.belt.sorter._PATIENT_S", 0.02)
            patch.setattr(serial.Serial, "out_waiting", 10)
        else:
            patch.setattr(serial.Serial, "write", lambda *_: os.write(-1, b""))
        for _ in range(40):
            station.run(0.05)
    station.run(3)
    station.cycle.close()
    told = dict(line.split(",") for line in os.read(ours, 9999).decode().split())
    assert station.lanes_recorded() == [told.get(str(n + 1), "recheck") for n in range(len(station.records))]
    missed = [record for record in station.records if record.cause in ("plc_late", "plc_away")]
    assert missed
    assert sum(station.status.fail_safe.get(cause, 0) for cause in ("plc_late", "plc_away")) == len(missed)
    os.close(ours)
    os.close(port)


def test_a_station_stores_what_a_stalling_modbus_plc_took(modbus):
    settings = modbus(values=[ValueSettings("Brix")], timeout_s=1.5)
    station = Station(belt={"count": 16}, gates=[], modbus=settings)
    station.run(10)
    assert not station.on(station.settings.feed)
    with PollingPlc(settings.port) as plc:
        until(lambda: not station.cycle._plc.away)
        station.run_until(lambda: len(station.records) >= 5)
        plc.stalled = True
        until(lambda: station.run(0.05) or "plc_silent" in station.alarms())
        station.run(3)
        assert not station.on(station.settings.feed)
        plc.stalled = False
        until(lambda: "plc_silent" not in station.alarms())
        until(lambda: station.run(0.5) or len(station.records) == 16)
        station.cycle.close()
    taken = [plc.taken.get(n, [0, 0]) for n in range(1, 17)]
    assert station.lanes_recorded() == [["recheck", *LANES][block[1]] for block in taken]
    assert {record.cause for record in station.records} & {"plc_late", "plc_away"}
    graded = [(block, record) for block, record in zip(taken, station.records, strict=True) if block[1]]
    assert len(graded) >= 6
    assert all(block[8] == round(100 * record.readings[1].value) for block, record in graded)


def test_twenty_fruit_a_second_with_a_plc_that_stalls(modbus):
    settings, verdicts = modbus(timeout_s=5), []
    with PollingPlc(settings.port) as plc, closing(ModbusPlc(settings, Alarms())) as link:
        until(lambda: not link.away)
        for number in range(65500, 65570):  # past the sequence's wrap
            plc.stalled = 65520 <= number < 65535
            verdicts.append(Verdict(number, LANES[number % 4], 0.2))
            link.send(verdicts[-1])
            time.sleep(0.05)
    told = {sequence(v.number): v.number % 4 + 1 for v in verdicts if v.told}
    assert all(verdict.settled.is_set() for verdict in verdicts)
    assert told == {number: block[1] for number, block in plc.taken.items()}
    assert not any(verdict.told for verdict in verdicts[22:28])
    assert any(verdict.told for verdict in verdicts[40:])
    assert max(block[6] for block in plc.taken.values()) >= 6


def test_the_registers(modbus):
    classes = ValueSettings("granulation", classes=["none", "mild"])
    settings = modbus(values=[ValueSettings("t"), classes, ValueSettings("big"), ValueSettings("brix")])
    readings = [
        reading(-1.5, target="t"),
        reading("mild", target="granulation"),
        reading(400.0, target="big"),
        reading(status="uncertain"),
    ]
    client = ModbusTcpClient("127.0.0.1", port=settings.port, timeout=30)
    with closing(ModbusPlc(settings, Alarms())) as link, closing(client):
        until(client.connect)
        link.send(verdict := Verdict(7, "recheck", 10, readings))
        client.write_register(16, 7)  # left over from before a restart
        assert not verdict.settled.is_set()
        block = client.read_input_registers(0, count=16).registers
        assert (block[:3], block[7:12]) == ([7, 0, 2], [1, 65536 - 150, 2, 0x8000, 0x8000])
        assert client.write_register(1, 3).isError()
        assert client.write_coil(16, True).isError()
        client.write_register(16, 7)
        assert verdict.told
        assert client.read_holding_registers(0, count=3).registers == [0, 0, 0]
        assert link.away  # it has no heartbeat


def test_a_verdict_that_is_read_but_never_acknowledged_was_not_told(modbus):
    settings = modbus(timeout_s=0.1)
    client = ModbusTcpClient("127.0.0.1", port=settings.port, timeout=30)
    with closing(ModbusPlc(settings, Alarms())) as link, closing(client):
        until(client.connect)
        link.send(verdict := Verdict(1, "sound", 0.3))
        until(lambda: client.read_holding_registers(0, count=16).registers[0] == 0)
        assert verdict.settled.wait(30)
        client.write_register(16, 1)
        assert not verdict.told


def test_it_listens_only_where_it_is_told_and_waits_for_its_address(modbus):
    settings, alarms = modbus(timeout_s=0.1), Alarms()
    taken = socket.create_server(("127.0.0.1", settings.port))
    with closing(ModbusPlc(settings, alarms)):
        until(lambda: codes(alarms) == ["plc_no_address"])
        taken.close()
        until(lambda: codes(alarms) == ["plc_silent"])
        socket.create_server(("127.0.0.2", settings.port)).close()  # would fail had it taken every address


@pytest.mark.parametrize(
    ("change", "message"),
    [({"listen": ""}, "IPv4 address"), ({"lanes": ["a", "a"]}, "twice"), ({"at_mm": 100}, "must be over")],
)
def test_impossible_settings(modbus, change, message):
    given = msgspec.to_builtins(POMELO_BELT) | {"modbus": msgspec.to_builtins(modbus()) | change}
    with pytest.raises(msgspec.ValidationError, match=re.escape(message)):
        msgspec.convert(given, BeltSettings)


@pytest.mark.parametrize(("lanes", "message"), [(LANES[1:], "no number"), ([*LANES, "recheck"], "always 0")])
def test_every_lane_has_one_number(modbus, lanes, message):
    with pytest.raises(InputError, match=message):
        check_belt(msgspec.structs.replace(POMELO_BELT, modbus=modbus(lanes=lanes)), POMELO_GRADING, 10)


def test_the_export_holds_what_the_plc_took(modbus, tmp_path, cli):
    config, settings = demo_config("station", tmp_path, None, hands_free=True), modbus(timeout_s=1.5)
    config = msgspec.structs.replace(
        config, belt=msgspec.structs.replace(config.belt, gates=[], modbus=settings)
    )
    with Daemon(config, VirtualClock()) as daemon, PollingPlc(settings.port) as plc:
        status = daemon.device.status
        until(lambda: not daemon.cycle._plc.away)
        daemon.loop.run(lambda: status.fruit >= 1)
        plc.stalled = True
        daemon.loop.run(lambda: daemon.cycle._plc.away)
    readings = list(csv.DictReader(cli("export", "--data-dir", tmp_path).stdout.splitlines()))
    doubted = {row["fruit"] for row in readings if row["status"] != "ok"}  # fail-safe in their own right
    rows = [row for row in readings if row["target"] == "brix"]
    taken = [["recheck", *LANES][plc.taken.get(n + 1, [0, 0])[1]] for n in range(len(rows))]
    assert [row["lane"] for row in rows] == taken
    assert all(row["cause"] for row in rows[len(plc.taken) + 1 :] if row["fruit"] not in doubted)
    assert plc.taken
    assert {row["cause"] for row in rows} & {"plc_late", "plc_away"}
