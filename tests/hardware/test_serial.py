import os
import queue
import select
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.alarms import Alarms
from ripelight.clock import VirtualClock
from ripelight.hardware.gps import Gps
from ripelight.hardware.plc import Verdict
from ripelight.hardware.serial_port import Framer, LineReader, LineWriter, SerialSettings
from tests.support.serial import SerialDevice, rmc
from tests.support.waiting import until


def fed(*chunks):
    framer = Framer()
    return [line for chunk in chunks for line in framer.feed(chunk)]


@given(st.lists(st.text("AZ09-西瓜", min_size=1)), st.sampled_from(["\r", "\n", "\r\n"]), st.integers(1, 9))
def test_lines_survive_any_ending_and_any_chunking(lines, ending, size):
    data = "".join(line + ending for line in lines).encode()
    assert fed(b"", *(data[at : at + size] for at in range(0, len(data), size))) == lines


def test_fragments_are_dropped():
    assert fed(b"tail\rWHOLE\r") == ["WHOLE"]  # opened in mid-line
    assert fed(b"", b"head", *[b""] * 4, b"WHOLE\r") == ["WHOLE"]  # abandoned
    assert fed(b"", b"SL", b"", b"OW\r") == ["SLOW"]
    assert fed(b"", b"x" * 5000, b"x\rWHOLE\r") == ["WHOLE"]


def test_a_reader_unplugged_in_mid_code_returns_under_a_new_name(tmp_path):
    device, alarms, lines, losses = SerialDevice(tmp_path / "reader"), Alarms(), queue.Queue(), queue.Queue()
    reader = LineReader("barcode", SerialSettings(str(device.link)), alarms, lines.put, lambda: losses.put(1))

    def heard(code):
        until(lambda: device.say(code + b"\r") or not lines.empty())
        return lines.get()

    assert heard(b"FIRST") == "FIRST"
    device.say(b"FRAG")
    device.unplug()
    until(lambda: [alarm.code for alarm in alarms.active()] == ["barcode_disconnected"])
    assert not losses.empty()
    lines.queue.clear()
    device.plug()
    assert heard(b"SECOND") == "SECOND"
    assert not alarms.active()
    reader.close()
    device.unplug()


def test_a_plc_never_gets_verdicts_from_while_it_was_away(tmp_path):
    device, alarms = SerialDevice(tmp_path / "plc"), Alarms()
    device.unplug()
    writer = LineWriter(SerialSettings(str(device.link)), alarms)
    until(alarms.active)
    writer.send(old := Verdict(1, "old", 0.25))
    time.sleep(0.3)
    device.plug()
    until(lambda: writer.send(Verdict(2, "new", 0.25)) or select.select([device.ours], [], [], 0.1)[0])
    assert os.read(device.ours, 7) == b"2,new\r\n"
    assert (old.settled.is_set(), old.told) == (True, False)
    device.unplug()
    until(alarms.active)
    writer.close()


class UnsetClock(VirtualClock):
    def _system_synchronised(self):
        return False


def test_a_fix_gives_place_and_time_and_then_grows_old():
    clock = UnsetClock()
    gps = Gps(clock)
    assert not clock.synchronised()
    gps.hear(rmc())
    assert gps.position() == pytest.approx((42.83, -93.51))
    clock.sleep(6)
    assert gps.position() is None
    assert clock.synchronised()
    assert clock.wall() == datetime(2027, 1, 2, 8, 15, 6, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("sentence", [rmc(status="V"), rmc(mode="E")])
def test_a_lost_fix_is_forgotten_at_once(sentence):
    gps = Gps(UnsetClock())
    gps.hear(rmc())
    gps.hear(sentence)
    assert gps.position() is None


def test_a_rolled_over_date_does_not_set_the_clock():
    clock = UnsetClock()
    Gps(clock).hear(rmc(date="190507"))
    assert not clock.synchronised()


@given(st.integers(7, len(rmc()) - 1), st.sampled_from(["", "7", ",", "x"]))
def test_a_damaged_sentence_gives_no_position(at, replacement):
    damaged = rmc()[:at] + replacement + rmc()[at + 1 :]
    gps = Gps(UnsetClock())
    gps.hear(damaged)
    assert (gps.position() is None) == (damaged != rmc())
