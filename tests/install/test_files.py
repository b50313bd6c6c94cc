import configparser
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from ripelight.clock import VirtualClock
from ripelight.daemon import running, supervisor
from ripelight.daemon.config import load_config
from ripelight.daemon.demo import SHIPPED
from ripelight.daemon.wiring import Daemon
from ripelight.emulator.camera import simulate_trays
from ripelight.emulator.settings import EmulatorSettings
from ripelight.hardware.pins import find_pins

SYSTEMD = Path(__file__).parents[2] / "systemd"
DOCS = SYSTEMD.with_name("docs")
UNIT = (SYSTEMD / "ripelight.service").read_text()


def install(root, *arguments):
    command = [SYSTEMD / "install.sh", *arguments, "--root", root, "--files-only"]
    return subprocess.run(command, capture_output=True, text=True)


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def test_installing_twice_keeps_the_configuration_and_adds_one_boot_line(tmp_path):
    root = tmp_path / "a root"
    (boot := root / "boot/firmware/config.txt").parent.mkdir(parents=True)
    boot.write_text("[cm4]\notg_mode=1")
    assert install(root, "probe").returncode == 0
    config = root / "etc/ripelight/config.toml"
    assert load_config(config).points
    config.write_text("mine")
    assert install(root, "station").returncode == 0
    assert config.read_text() == "mine"
    assert boot.read_text() == "[cm4]\notg_mode=1\n[all]\ndtparam=strict_gpiod\n"
    assert (root / "etc/systemd/system/ripelight.service").read_text() == UNIT
    assert (root / "etc/udev/rules.d/60-ripelight.rules").exists()
    refused = install(tmp_path / "other", "belt")
    assert (refused.returncode, refused.stderr[:6], (tmp_path / "other").exists()) == (2, "usage:", False)


@pytest.mark.parametrize(
    ("glibc", "said"), [("2.31", "JetPack 5"), ("2.9", "JetPack 5"), ("2.35", "Python 3.11")]
)
def test_an_old_system_is_named_before_anything_is_installed(tmp_path, glibc, said):
    (getconf := tmp_path / "getconf").write_text(
        f'#!/bin/sh\n[ "$1" = LONG_BIT ] && echo 64 || echo glibc {glibc}'
    )
    getconf.chmod(0o755)
    command = [SYSTEMD / "install.sh", "jetson", "--root", tmp_path / "root", "--python", "false"]
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    refused = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (refused.returncode, said in refused.stderr, (tmp_path / "root").exists()) == (2, True, False)


def test_the_jetsons_pinmux_and_its_page_have_the_examples_lines(tmp_path):
    assert install(tmp_path, "jetson").returncode == 0
    lines = {pin.line for _, pin in find_pins(load_config(tmp_path / "etc/ripelight/config.toml"))}
    for path in (tmp_path / "etc/systemd/system/ripelight-pinmux.service", DOCS / "install.md"):
        assert set(re.findall(r"\bP[A-Z]+\.0\d", path.read_text())) == lines


@pytest.mark.parametrize("profile", ["probe", "station"])
def test_the_manual_gives_the_pins_of_the_examples(profile):
    column = re.findall(r"^\|.*\| (\d+ \(.*?) \|", (DOCS / "install.md").read_text(), re.M)
    shown = {int(line) for line in re.findall(r"(\d+) \(", " ".join(column))}
    assert {pin.line for _, pin in find_pins(load_config(SYSTEMD / f"{profile}.toml"))} < shown


def test_the_service_user_gets_the_groups_that_the_unit_names(tmp_path):
    install(tmp_path, "probe")
    dry = subprocess.run(
        [tool("systemd-sysusers"), "--dry-run", "--root", tmp_path], capture_output=True, text=True
    )
    assert dry.returncode == 0
    assert "user 'ripelight'" in dry.stderr
    assert all(f"group '{group}'" in dry.stderr for group in settings()["SupplementaryGroups"].split())


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "ripelight.service"
    unit.write_text(UNIT.replace("/opt/ripelight/bin", str(Path(sys.executable).parent)))
    verified = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert (
        "ripelight" not in verified.stderr + verified.stdout
    )  # it only warns of a key that it does not know


def settings():
    parser = configparser.ConfigParser(strict=False, interpolation=None)
    parser.read_string(UNIT)
    return parser["Service"]


def test_the_unit_agrees_with_the_daemon_and_leaves_it_its_devices():
    service = settings()
    assert float(service["WatchdogSec"]) > supervisor.STALL_S
    assert service["RestartPreventExitStatus"] == str(running.POWER_OFF)
    assert not any(key in service for key in ("PrivateDevices", "ProtectClock", "PrivateNetwork"))
    assert {"AF_UNIX", "AF_NETLINK"} <= set(service["RestrictAddressFamilies"].split())


@pytest.mark.parametrize(("status", "said"), [("10", "--no-block poweroff\n"), ("1", ""), ("KILL", "")])
def test_only_a_long_press_or_a_low_battery_powers_off(status, said):
    hook = settings()["ExecStopPost"].removeprefix("+").replace("$$", "$").replace("systemctl", "echo")
    assert (
        subprocess.check_output(hook, shell=True, env={**os.environ, "EXIT_STATUS": status}, text=True)
        == said
    )


@pytest.mark.parametrize(
    ("profile", "fruit"), [("probe", "melon"), ("station", "pomelo"), ("jetson", "pomelo"), ("bench", None)]
)
def test_each_example_grades_fruit_on_emulated_hardware(tmp_path, profile, fruit):
    config = load_config(SYSTEMD / f"{profile}.toml")
    config = replace(config, data_dir=tmp_path, models=[SHIPPED / path.name for path in config.models])
    if fruit:
        lamp = replace(config.lamp, warm_up_s=1)
        config = replace(config, lamp=lamp, emulator=EmulatorSettings(fruit=fruit, every_s=1))
    else:
        simulate_trays(tmp_path / "cubes", 4, seed=1)
        config = replace(config, cubes=replace(config.cubes, folder=tmp_path / "cubes"))
    stored = []
    with Daemon(config, VirtualClock()) as daemon:
        daemon.store.listeners.append(stored.extend)
        daemon.loop.run_for(4)
    assert "ok" in {reading.status for reading in stored}
