"""The first day of docs/install.md, for a probe and then a station, on the virtual board: `make test-board`.

The tests are one story, and run in order. Fruit and spectrometer are simulated.
"""

import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ripelight.daemon.config import load_config
from ripelight.hardware.pins import OutputPin, find_pins
from tests.board.machine import Board

ROOT = Path(__file__).parents[2]
PROBE, STATION = (load_config(ROOT / f"systemd/{name}.toml") for name in ("probe", "station"))
LAMP, BUTTON, BUZZER = PROBE.lamp.pin.line, PROBE.panel.button.line, PROBE.panel.buzzer.line
GREEN, FEED = PROBE.panel.green.line, STATION.belt.feed.line
CONFIG, DATA = "/etc/ripelight/config.toml", "/var/lib/ripelight"
RIPELIGHT = "runuser -u ripelight -- ripelight"


@pytest.fixture(scope="module")
def board():
    board = Board(ROOT / "build/board")
    try:
        board.boot()
        yield board
    finally:
        board.cut_power()


def doctor(board, status=0):
    lines = board.run(f"{RIPELIGHT} doctor {CONFIG}", status).splitlines()
    findings = {}
    for result, part, text in (line.split(maxsplit=2) for line in lines):
        findings[part] = f"{findings.get(part, '')}{result} {text}\n"
    return findings


def history(board):
    """Each fruit's first reading, oldest first."""
    fruit = {}
    for row in csv.DictReader(
        io.StringIO(board.run(f"{RIPELIGHT} export --data-dir {DATA}").lstrip("\ufeff"))
    ):
        fruit.setdefault(row["fruit_id"], row)
    return list(fruit.values())


def screen(board, path="", action=None):
    token = board.run(f"cat {DATA}/screen.token").strip()
    return board.browse(f"/{path}?token={token}", action)


def outputs(config):
    return [pin.line for _, pin in find_pins(config) if isinstance(pin, OutputPin)]


def edit(board, script):
    board.run(f"sed -i {shlex.quote(script)} {CONFIG}; sync")


def beeps(board, act):
    """Do something, and wait for the probe to answer it."""
    before = board.rises(BUZZER)
    act()
    board.until(lambda: board.rises(BUZZER) > before)
    board.sleep(1.5)  # for the signal to end


def press(board, thing=None):
    if thing:
        board.present(thing)
    beeps(board, lambda: board.press(BUTTON, 0.2))


def take_references(board):
    press(board, "cap")
    press(board, "white")


def scan_melon(board, kind="none"):
    board.present(kind)
    for _ in range(PROBE.points.count):
        press(board)
        board.turn()


def light_lamp(board):
    board.present("none")
    board.press(BUTTON, 0.2)
    board.until(lambda: board.high(LAMP))


def replug(board):
    board.unplug()
    board.sleep(3)
    board.plug()
    board.until(lambda: board.answered() > 15)
    board.sleep(2)


def restarts(board):
    return int(board.run("systemctl show --value --property NRestarts ripelight"))


def grade_pomelos(board, count):
    """Returns each one's truth and the lane that took it, and what the history says of it."""
    board.run_belt(250, 0.8, count)
    board.until(lambda: len(board.landed()) == count, 60 + 2 * count)
    board.stop_belt()
    landed, stored = board.landed(), history(board)[-count:]
    assert [fruit["lane"] or STATION.grading.fail_safe for fruit in landed] == [row["lane"] for row in stored]
    assert sum(row["status"] != "refused" for row in stored) >= 0.6 * count, stored
    return landed, stored


def test_the_install_needs_no_compiler_and_starts_nothing(board):
    assert board.run("command -v cc c++ || find /opt/ripelight -path '*/seabreeze/*.so'") == ""
    assert board.run("systemctl is-enabled ripelight", 1) == "disabled\n"
    assert not any(map(board.rises, outputs(PROBE)))


def test_doctor_refuses_a_simulated_bundle_and_an_active_low_output_that_is_pulled_down(board):
    board.run("cp /src/models/melon.rlm /src/models/pomelo*.rlm /etc/ripelight")
    edit(board, f"s/^green = .*/green = {{ line = {GREEN}, active_low = true }}/")
    found = doctor(board, 1)
    assert "simulated" in found["calibration"]
    assert re.match("FAIL panel.green .* 3.3 V", found["wiring"])


def test_doctor_passes_once_both_are_put_right(board):
    board.pass_off_as_real()
    board.pull(GREEN, True)
    board.present("white")
    board.pull(BUTTON, False)
    found = doctor(board)
    board.pull(BUTTON, True)
    assert "panel.button is active" in found["pins"]
    assert found["spectrometer"].startswith("ok QE Pro")
    assert found["lamp"].startswith("ok")
    assert "wiring" not in found
    assert board.high(GREEN)


@pytest.mark.parametrize("model", ["Flame-T", "SR4"])
def test_doctor_opens_other_models_as_the_services_user(board, model):
    """A frame that comes on two endpoints, and the maker's other vendor number in the udev rule."""
    board.fit(model)
    board.present("white")
    found = doctor(board)
    board.fit(None)
    assert model in found["spectrometer"]
    assert found["lamp"].startswith("ok")


def test_the_probe_grades_a_fruit(board):
    edit(board, "s/^longest_on_s = .*/longest_on_s = 8/")
    beeps(board, lambda: board.run("systemctl enable --now ripelight"))
    assert "<html" in screen(board)
    take_references(board)
    scan_melon(board)
    assert [(row["status"], row["emulated"]) for row in history(board)] == [("ok", "false")]


def test_the_probe_scans_again_after_unplugging(board):
    light_lamp(board)
    replug(board)
    assert not board.high(LAMP)
    scan_melon(board)
    assert [row["status"] for row in history(board)] == ["ok", "ok"]
    assert restarts(board) == 0


def test_a_silent_spectrometer_does_not_keep_the_lamp_lit(board):
    light_lamp(board)
    board.mute()
    board.until(lambda: not board.high(LAMP), 5)
    assert "<html" in screen(board)
    replug(board)


@pytest.mark.parametrize(("signal", "seconds"), [("KILL", 5), ("STOP", 8 + 2 + 5)])
def test_the_lamp_goes_out_when_the_daemon_is_killed_or_frozen(board, signal, seconds):
    """This chip keeps a dead process's outputs on, so it takes the stop hook, and then the watchdog too."""
    take_references(board)
    light_lamp(board)

    def end():
        board.run(f"systemctl kill --signal {signal} ripelight")
        board.until(lambda: not board.high(LAMP), seconds)
        assert board.high(GREEN)  # which is off

    beeps(board, end)
    assert "<html" in screen(board)


def test_the_probe_scans_again_after_a_power_cut(board):
    before = history(board)
    take_references(board)
    light_lamp(board)
    board.cut_power()
    board.boot()
    assert not board.rises(LAMP)
    take_references(board)
    scan_melon(board)
    *kept, new = history(board)
    assert (kept, new["status"]) == (before, "ok")


def test_the_check_sample_is_scanned_five_times(board):
    for _ in range(5):
        screen(board, "api/do", {"do": "check"})
        scan_melon(board, "check_sample")
    charts = json.loads(screen(board, "api/charts"))
    assert {len(chart["values"]) for chart in charts if chart["subject"] == "sample"} == {5}


def test_a_backup_that_root_copies_back_is_written_to(board):
    before = history(board)
    board.run(f"ripelight backup --data-dir {DATA} --out /root/monday.db; systemctl stop ripelight")
    board.run(f"rm {DATA}/ripelight.db*; install -m 400 /root/monday.db {DATA}/ripelight.db")
    beeps(board, lambda: board.run("systemctl start ripelight"))
    take_references(board)
    scan_melon(board)
    assert history(board)[:-1] == before


def test_doctor_passes_on_the_station(board):
    board.run(
        f"systemctl stop ripelight; rm -r {DATA}/* {CONFIG}; /src/systemd/install.sh station --files-only"
    )
    edit(board, 's/^warm_up_s = .*/warm_up_s = 2/; $a [mqtt]\\nbroker = "mqtt://127.0.0.1:1883"')
    board.wire()
    board.present("white")
    board.pull(STATION.belt.sensor.line, False)
    found = doctor(board)
    board.pull(STATION.belt.sensor.line, True)
    assert "belt.sensor is active" in found["pins"]
    assert found["spectrometer"].startswith("ok Flame-S")
    assert found["broker"].startswith("ok")


def test_twenty_fruit_land_as_stored_reach_the_broker_and_can_be_validated(board, tmp_path):
    listen = "mosquitto_sub -h 127.0.0.1 -t 'ripelight/#' -q 1 -c -i test"
    board.run(f"{listen} -E; systemctl start --no-block ripelight")
    landed, stored = grade_pomelos(board, 20)
    assert len({fruit["lane"] for fruit in landed}) > 2
    heard = board.shell(f"{listen} -W 3")[1]
    assert all(json.dumps(row["id"]) in heard for row in stored)

    rows = "".join(f"{row['fruit_id']},{fruit['brix']}\n" for row, fruit in zip(stored, landed, strict=True))
    (tmp_path / "lab.csv").write_text(f"fruit_id,brix\n{rows}")
    (tmp_path / "spectra.csv").write_text(board.run(f"{RIPELIGHT} export --spectra --data-dir {DATA}"))
    shutil.copy(ROOT / "models/pomelo_brix.rlm", tmp_path)
    validate = [
        sys.executable,
        "-m",
        "ripelight",
        "validate",
        "pomelo_brix.rlm",
        "spectra.csv",
        "--lab",
        "lab.csv",
    ]
    done = subprocess.run(validate, cwd=tmp_path, capture_output=True, text=True)
    error = re.search(r"RMSE ([\d.]+)", done.stdout)  # so few fruit need not confirm the bundle
    assert error, done.stderr
    assert float(error[1]) < 0.6


def test_the_station_grades_again_after_a_kill_and_unplugging(board):
    assert all(map(board.high, (LAMP, FEED)))
    board.run("systemctl kill --signal KILL ripelight")
    board.until(lambda: not any(map(board.high, outputs(STATION))), 5)
    grade_pomelos(board, 3)
    board.unplug()
    board.until(lambda: not (board.high(LAMP) or board.high(FEED)), 15)
    board.plug()
    grade_pomelos(board, 3)


def test_the_station_grades_again_after_a_power_cut(board):
    before = history(board)
    board.cut_power()
    board.boot()
    assert not any(board.rises(gate.pin.line) for gate in STATION.belt.gates)
    grade_pomelos(board, 3)
    assert history(board)[:-3] == before
