"""The daemon as a process: killed, stopped, doubled and watched."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from ripelight.daemon.demo import SHIPPED
from tests.support.waiting import until

# An RPi.GPIO whose lines are files, and so keep their levels after any exit, as a Pi's do.
BOARD = """
from pathlib import Path
BCM = OUT = IN = BOTH = PUD_UP = PUD_DOWN = PUD_OFF = 0
setwarnings = setmode = cleanup = lambda _: None
def add_event_detect(*_, **__): raise RuntimeError("Failed to add edge detection")
def output(line, level):
    Path("level").with_suffix(f".{line}").write_text(str(level))
    Path("level").with_suffix(f".{line}").replace(f"line{line}")
def input(line): return Path(f"line{line}").exists()
def setup(line, direction, initial=None, **_): initial is None or output(line, initial)
"""
# The spectrometer is absent though the lamp burns, and the lock is this test's own.
LAUNCH = """
import os, ripelight.cli, ripelight.hardware.lock as lock, ripelight.hardware.spectrometer as spectrometer
import ripelight.hardware.lamp as lamp; lamp.SPECTROMETER_AWAY_S = 3600
lock.NAME = "\\0ripelight-test-" + str(os.stat(".").st_ino)
spectrometer.attached = lambda usb_backend: iter(())
{}
ripelight.cli.main()
"""
CONFIG = """
name = "bench"
data_dir = "data"
models = []
pins = { driver = "rpi-gpio" }
points = { kind = "press-bench" }
lamp = { pin = { line = 17 }, warm_up_s = 600, longest_on_s = 3600 }
panel = { button = { line = 27 }, long_press_s = 1 }
"""


class Machine:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        (folder / "RPi").mkdir()
        (folder / "RPi" / "GPIO.py").write_text(BOARD)
        self.configure(CONFIG)
        self.systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.name = f"ripelight-notify-{os.getpid()}-{folder.name}"
        self.systemd.bind(f"\0{self.name}")
        self.systemd.settimeout(60)

    def configure(self, text):
        (self.folder / "config.toml").write_text(text)

    def start(self, command="run", prelude=""):
        process = subprocess.Popen(
            [sys.executable, "-c", LAUNCH.format(prelude), command, "config.toml"],
            cwd=self.folder,
            env={**os.environ, "NOTIFY_SOCKET": f"@{self.name}"},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process

    def ready(self):
        process = self.start()
        while self.systemd.recv(100) != b"READY=1":
            pass
        assert self.lamp
        return process

    @property
    def lamp(self):
        return (self.folder / "line17").read_text() == "1"


def ending(process):
    message = process.communicate(timeout=60)[1]
    return process.returncode, message


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.systemd.close()
    for process in machine.processes:
        process.kill()
        process.wait()
        process.stderr.close()


def test_after_a_kill_the_stop_hook_and_the_next_start_each_switch_the_lamp_off(machine):
    daemon = machine.ready()
    daemon.kill()
    daemon.wait()
    assert machine.lamp
    assert ending(machine.start("outputs-off"))[0] == 0
    assert not machine.lamp

    (machine.folder / "line17").write_text("1")
    machine.configure(CONFIG.replace("[]", '["missing.rlm"]'))  # even a start that fails
    status, message = ending(machine.start())
    assert (status, "missing.rlm" in message, machine.lamp) == (2, True, False)


def test_a_running_daemon_feeds_the_watchdog_keeps_others_out_and_stops_cleanly(machine):
    daemon = machine.ready()
    assert [machine.systemd.recv(100), machine.systemd.recv(100)] == [b"WATCHDOG=1"] * 2
    machine.configure(CONFIG.replace('"data"', '"elsewhere"'))
    for command in ("run", "outputs-off"):
        status, message = ending(machine.start(command))
        assert (status, "another Ripelight" in message, machine.lamp) == (2, True, True)
    machine.configure(CONFIG + 'emulator = { fruit = "pomelo" }')
    status, message = ending(machine.start())
    assert (status, "another Ripelight is using this data folder" in message) == (2, True)

    daemon.send_signal(signal.SIGTERM)
    status, message = ending(daemon)
    assert (status, "No spectrometer was found" in message, machine.lamp) == (0, True, False)


def test_a_long_press_ends_with_the_status_that_powers_off(machine):
    daemon = machine.ready()
    (machine.folder / "line27").touch()
    assert (ending(daemon)[0], machine.lamp) == (10, False)


def test_a_hung_loop_starves_the_watchdog_and_ends_with_the_lamp_off(machine):
    daemon = machine.start(
        prelude="import ripelight.daemon.supervisor as s, ripelight.daemon.wiring as d, time\n"
        "s.STALL_S, d.ProductSwitch.tend = 2.5, lambda self: time.sleep(600)"
    )
    status, message = ending(daemon)
    assert (status, "Scanning has hung" in message, machine.lamp) == (1, True, False)
    machine.systemd.setblocking(False)
    assert [machine.systemd.recv(100) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]  # before it hung
    with pytest.raises(BlockingIOError):
        machine.systemd.recv(100)


def test_a_crash_leaves_the_lamp_off(machine):
    daemon = machine.start(
        prelude="import ripelight.daemon.wiring as d; d.ProductSwitch.tend = lambda self: 1 / 0"
    )
    until(lambda: daemon.poll() is not None)
    assert (daemon.returncode, machine.lamp) == (1, False)


def test_a_broken_runtime_is_reported_at_the_start(machine):
    machine.configure(CONFIG.replace("[]", f"['{SHIPPED / 'pomelo.rlm'}']"))
    status, message = ending(machine.start(prelude="import sys; sys.modules['ai_edge_litert'] = None"))
    assert (status, "LiteRT does not load" in message) == (2, True)
