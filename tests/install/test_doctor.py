import logging
import re
import socket

import pytest
from msgspec.structs import replace

from ripelight.clock import VirtualClock
from ripelight.daemon import doctor
from ripelight.daemon.demo import SHIPPED, demo_config
from ripelight.daemon.doctor import Doctor
from ripelight.hardware import lock
from ripelight.hardware.ocean_models import MODELS
from ripelight.hardware.pins import OutputPin
from ripelight.hardware.serial_port import SerialSettings
from ripelight.hardware.thermometer import ThermometerSettings
from ripelight.scan.belt.settings import ModbusSettings, ValueSettings
from ripelight.screen.settings import ScreenSettings
from ripelight.telemetry.mosquitto import reserve_port
from ripelight.telemetry.publisher import connect_device
from ripelight.telemetry.settings import MqttSettings
from tests.support.broker import (
    Subscriber,
    idle_broker,  # noqa: F401
)
from tests.support.certificates import Authority, secure
from tests.support.daemon import successor
from tests.support.plc import PollingPlc
from tests.support.records import fill, fruit, open_store


@pytest.fixture
def config(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        screen = ScreenSettings(port=free.getsockname()[1])
    return replace(demo_config("probe", tmp_path / "data", None, hands_free=False), screen=screen)


def examine(config, prepare=lambda world: None):
    examiner = Doctor(config, VirtualClock())
    prepare(examiner._world)
    return {finding.part: f"{finding.result} {finding.text}" for finding in examiner.examine()}


def failing(findings):
    return {part for part, text in findings.items() if text.startswith("FAIL")}


def test_a_sound_device_passes_and_is_left_as_it_was(cli, tmp_path, config):
    path = tmp_path / "config.toml"
    path.write_text(
        f'name="p"\ndata_dir="data"\nmodels=["{SHIPPED}/melon.rlm"]\nscreen.port={config.screen.port}\n'
        '[points]\n[lamp]\npin.line=17\nwarm_up_s=0\nlongest_on_s=9\n[emulator]\nfruit="melon"'
    )
    level = logging.getLogger("ripelight").level
    lines = [line.split()[:2] for line in cli("doctor", path).stdout.splitlines()]
    assert logging.getLogger("ripelight").level == level
    assert all(["ok", part] in lines for part in ("models", "pins", "spectrometer", "lamp", "calibration"))
    assert not config.data_dir.exists()
    path.write_text(path.read_text().replace("melon.rlm", "gone.rlm"))
    assert "FAIL  models" in cli("doctor", path, status=1).stdout


def test_every_fault_is_named_at_once(config, tmp_path):
    fill(config.data_dir, [fruit() for _ in range(50)])
    with (config.data_dir / "ripelight.db").open("r+b") as database:
        database.seek(8192)
        database.write(b"\xff" * 20_000)
    config = replace(
        config, gps=SerialSettings(str(tmp_path / "gps")), thermometer=ThermometerSettings(tmp_path / "w1")
    )
    with socket.create_server(("127.0.0.1", config.screen.port)):
        found = examine(config, lambda world: world.rig.cause("unplug"))
    assert failing(found) == {"storage", "spectrometer", "gps", "thermometer", "screen"}
    assert "damaged" in found["storage"]
    assert "USB cable" in found["spectrometer"]


def test_a_dead_lamp_and_one_wired_the_wrong_way_round(config):
    def invert(world):
        world.rig.scene.switch_lamp(True)
        world.pins.lines[17].watchers[:] = [lambda edge: world.rig.scene.switch_lamp(not edge.active)]

    assert "no difference" in examine(config, lambda world: world.rig.cause("lamp_dead"))["lamp"]
    assert "active_low" in examine(config, invert)["lamp"]


@pytest.mark.parametrize("name", [model.names[0] for model in MODELS.values()])
def test_each_emulated_spectrometer_passes_and_is_named(config, name):
    found = examine(replace(config, models=[], emulator=replace(config.emulator, spectrometer=name)))
    assert not failing(found)
    assert name in found["spectrometer"].partition(", serial")[0]
    assert found["lamp"].startswith("ok")


@pytest.mark.parametrize(
    ("name", "faults", "said"),
    [
        ("NIRQuest512", {}, "ok 512 pixels; non-linearity is corrected; cooled to -9.9 °C"),
        ("QE65000", {"warm": True}, "warn .* cooler is at 24.0 °C, not -10"),
        ("Ventana", {"lacks": (0x00420004,)}, "warn .* cooler cannot be read"),
        ("SR6", {"lacks": (0x00001200,)}, "warn .* non-linearity is not corrected"),
    ],
)
def test_what_cannot_be_corrected_or_checked_is_named(config, name, faults, said):
    config = replace(config, emulator=replace(config.emulator, spectrometer=name))
    assert re.match(
        said, examine(config, lambda world: vars(world.rig.unit.faults).update(faults))["detector"]
    )


@pytest.mark.parametrize(
    ("active_low", "held", "said"),
    [(True, False, "FAIL .* to 3.3 V"), (True, None, "warn .* to 3.3 V"), (False, False, "warn .* to GND")],
)
def test_an_output_that_nothing_holds_off_is_named(config, active_low, held, said):
    def wire(world):
        world.pins.held_off = lambda pin: held if pin.line == 17 else True

    config = replace(config, lamp=replace(config.lamp, pin=OutputPin(17, active_low)))
    assert re.match(said, examine(config, wire)["wiring"])


def test_a_model_for_another_instrument_fails(config):
    assert failing(examine(replace(config, models=[SHIPPED / "pomelo.rlm"]))) == {"calibration"}


def test_a_model_that_needs_a_cube_fails_on_a_probe(config, tmp_path):
    successor("melon", path := tmp_path / "colour.rlm", input="spectrum+colour")
    found = examine(replace(config, models=[path]))
    assert failing(found) == {"models"}
    assert "needs colour" in found["models"]
    assert "calibration" not in found


def test_a_kernel_that_keeps_outputs_on_is_pointed_out(config, tmp_path, monkeypatch):
    (parameters := tmp_path / "pinctrl_rp1" / "parameters").mkdir(parents=True)
    (parameters / "persist_gpio_outputs").write_text("Y\n")
    monkeypatch.setattr(doctor, "KERNEL_MODULES", tmp_path)
    assert "strict_gpiod" in examine(config)["pins"]


def test_a_running_daemon_is_not_disturbed(config, tmp_path, monkeypatch):
    with open_store(config.data_dir):
        by_store = examine(config)
    monkeypatch.setattr(lock, "NAME", f"\0ripelight-test-{tmp_path.stat().st_ino}")
    with lock.hardware_lock():
        by_hardware = examine(replace(config, emulator=None))
    for found in (by_store, by_hardware):
        assert set(found) == {"daemon", "models", "storage", "clock"}
        assert "systemctl stop" in found["daemon"]


@pytest.mark.parametrize(
    ("certificate", "changes", "said"),
    [
        ({}, {}, "ok "),
        ({"days": -1}, {}, "has expired"),
        ({"address": "127.0.0.2"}, {}, "for another name"),
        ({}, {"ca_file": "other/ca.crt"}, "not trusted"),
        ({}, {"cert_file": None, "key_file": None}, "client certificate"),
    ],
)
def test_the_cause_of_a_tls_failure_is_named(config, idle_broker, tmp_path, certificate, changes, said):  # noqa: F811
    Authority(tmp_path / "other")
    files = {key: name and tmp_path / name for key, name in changes.items()}
    mqtt = secure(idle_broker, **certificate)("probe-1", **files)
    assert said in examine(replace(config, mqtt=mqtt))["broker"]


def test_the_broker_is_tried_as_the_daemon_connects(config, idle_broker):  # noqa: F811
    idle_broker.configuration += "\nretain_available false"
    idle_broker.start()
    config = replace(config, mqtt=(mqtt := MqttSettings(broker=idle_broker.url)))
    assert "retain = false" in examine(replace(config, mqtt=replace(mqtt, protocol="3.1.1")))["broker"]
    with Subscriber(idle_broker) as heard:
        assert re.match("ok .*retains nothing", examine(config)["broker"])
        assert f"as ripelight-{config.name} " in (idle_broker.folder / "mosquitto.log").read_text()
        with open_store(config.data_dir), connect_device(mqtt, config.name) as daemon:
            assert examine(config)["broker"].startswith("ok")
            assert daemon.deliver("still/there", b"") is None
        assert not heard.messages


def test_a_modbus_plc_is_listened_for(tmp_path, monkeypatch, request):
    station = demo_config("station", tmp_path / "data", None, hands_free=False)
    port = reserve_port(request.node)
    usual = ModbusSettings(listen="127.0.0.1", port=port, at_mm=500, lanes=station.grading.lanes[:-1])

    def found(**changes):
        return examine(replace(station, belt=replace(station.belt, modbus=replace(usual, **changes))))["plc"]

    assert re.match("FAIL .*did you mean 'brix'", found(values=[ValueSettings("brx")]))
    assert re.match("FAIL .*'mild'", found(values=[ValueSettings("granulation", classes=["none"])]))
    with socket.create_server(("127.0.0.1", port)):
        assert re.match("FAIL .*in use", found())
    monkeypatch.setattr("ripelight.daemon.link_checks.PLC_S", 0.1)
    assert re.match("warn .*no PLC", found())
    monkeypatch.setattr("ripelight.daemon.link_checks.PLC_S", 60)
    with PollingPlc(port):
        assert found().startswith("ok")
