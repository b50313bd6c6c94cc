"""demo, replay and soak, against a real Mosquitto."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest

from ripelight.daemon import running
from ripelight.daemon.demo import SHIPPED
from ripelight.telemetry import mosquitto
from tests.support.broker import Subscriber, broker, idle_broker  # noqa: F401
from tests.support.daemon import Probe
from tests.support.waiting import until


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.parametrize(("profile", "readings"), [("station", 10), ("probe", 5)])
def test_the_demo_scans_delivers_and_exits(cli, broker, tmp_path, profile, readings):  # noqa: F811
    with Subscriber(broker) as subscriber:
        result = cli(
            "demo", "--profile", profile, "--count", 5, "--data-dir", tmp_path, "--broker", broker.url
        )
        stored = rows(cli("export", "--data-dir", tmp_path))
        until(lambda: subscriber.ids() == {row["id"] for row in stored})
    assert len(stored) == len(result.stdout.splitlines()) == readings
    assert "simulated" in result.stderr
    assert all(payload["emulated"] and payload["simulated"] for payload in subscriber.payloads("reading"))
    assert any(row["status"] == "ok" for row in stored)


def test_readings_wait_without_a_broker_and_go_with_the_next_run(cli, idle_broker, tmp_path, monkeypatch):  # noqa: F811
    demo = ("demo", "--count", 2, "--data-dir", tmp_path / "data")
    with monkeypatch.context() as patch:
        patch.setattr(mosquitto, "find_mosquitto", lambda: None)
        patch.setattr(running, "_DELIVERY_S", 0.1)
        assert "4 readings wait in the outbox" in cli(*demo).stderr
        assert "8 readings wait in the outbox" in cli(*demo, "--broker", idle_broker.url, status=1).stderr
    assert "has accepted every reading" in cli(*demo).stderr


def test_a_device_opens_no_network_socket_and_imports_nothing_heavy(tmp_path):
    script = f"""
import socket, sys, ripelight.cli, ripelight.telemetry.mosquitto as mosquitto
def audit(event, arguments):
    assert event != "socket.__new__" or arguments[1] == socket.AF_UNIX
sys.addaudithook(audit)
mosquitto.find_mosquitto = lambda: None
try:
    ripelight.cli.main(["demo", "--count", "1", "--data-dir", {str(tmp_path)!r}])
finally:
    assert not any(map(sys.modules.get, ["tensorflow", "scipy", "sklearn", "pandas", "ripelight_tools"]))
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_demo_keeps_out_of_a_real_devices_folder(cli, tmp_path):
    with Probe(tmp_path) as probe:
        probe.status.emulated = False
        probe.take_references()
        probe.press("none", times=4)
    assert "real device" in cli("demo", "--count", 1, "--data-dir", tmp_path, status=2).stderr


def test_a_mistyped_broker_is_refused(cli, tmp_path):
    assert "mqtt://host:port" in cli("demo", "--broker", "host", "--data-dir", tmp_path, status=2).stderr


def test_replay_of_measured_grapes_agrees_with_predict(cli, shared, broker, tmp_path):  # noqa: F811
    grapes, bundle, held_out = (
        shared / "data" / "grape_sugar.csv",
        tmp_path / "grape.rlm",
        tmp_path / "test.csv",
    )
    cli("train", grapes, "--target", "sugar_g_l", "--split", "split", "--method", "pls", "--out", bundle)
    header, *lines = grapes.read_text().splitlines()
    held_out.write_text("\n".join([header, *(line for line in lines if ",test," in line)]))
    truth = {row["sample_id"]: float(row["sugar_g_l"]) for row in csv.DictReader(held_out.open())}
    with Subscriber(broker) as subscriber:
        cli("replay", bundle, held_out, "--data-dir", tmp_path / "data", "--broker", broker.url)
        replayed = rows(cli("export", "--data-dir", tmp_path / "data"))
        until(lambda: subscriber.ids() == {row["id"] for row in replayed})
    predicted = rows(cli("predict", bundle, held_out))

    def rmse(readings):
        return np.sqrt(
            np.mean([(float(r["value"]) - truth[r["fruit"]]) ** 2 for r in readings if r["value"]])
        )

    assert [(r["fruit"], r["status"]) for r in replayed] == [(r["fruit"], r["status"]) for r in predicted]
    assert rmse(replayed) == pytest.approx(rmse(predicted), rel=0.01)


def test_replay_gives_one_reading_a_fruit_and_refuses_what_is_no_spectrum(cli, tmp_path):
    melons, bundle = tmp_path / "melons.csv", SHIPPED / "melon.rlm"
    cli("simulate", "melon", "--count", 4, "--seed", 91, "--out", melons)
    table = list(csv.reader(melons.read_text("utf-8-sig").splitlines()))
    del table[5]  # one fruit has three points
    facts = table[0].index("simulated") + 1
    table[8][facts:] = ["0"] * (len(table[0]) - facts)  # a sprayed fruit's first point is refused
    table.append(["unlit", *table[1][1:facts], *["0"] * (len(table[0]) - facts)])
    melons.write_text("\n".join(map(",".join, table)))
    cli("replay", bundle, melons, "--data-dir", tmp_path / "data")
    replayed, predicted = (
        rows(cli("export", "--data-dir", tmp_path / "data")),
        rows(cli("predict", bundle, melons)),
    )
    assert [(r["fruit"], r["status"], r["value"]) for r in replayed] == [
        (r["fruit"], r["status"], r["value"]) for r in predicted
    ]
    assert [len(replayed), replayed[-1]["status"]] == [5, "refused"]
    assert replayed[2]["value"].startswith("suspected")

    message = cli("replay", SHIPPED / "pomelo.rlm", melons, "--data-dir", tmp_path / "other", status=2).stderr
    assert "melons.csv" in message
    assert not (tmp_path / "other").exists()


def test_a_short_soak(cli, idle_broker, tmp_path):  # noqa: F811
    report = cli("soak", "--kills", 6, "--folder", tmp_path).stdout
    assert "every stored id and no other" in report
    assert " 0 broker outages" not in report
