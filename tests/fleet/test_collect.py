import csv
import json
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ripelight.store import lab
from ripelight.store.records import LabValue
from ripelight.telemetry.connection import Connection, Message
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet import overview
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.gaps import Gaps
from ripelight_tools.fleet.intake import Intake
from ripelight_tools.readers.databases import read_database
from tests.support.broker import Subscriber
from tests.support.certificates import secure
from tests.support.records import fill, fruit, linked, make_setup, reading, scan
from tests.support.waiting import until

COUNT = "SELECT count(*) FROM readings"


def test_readings_lost_at_the_end_are_fetched_under_the_documented_rules(
    tmp_path, idle_broker, collecting, cli, location
):
    login = secure(idle_broker)
    with linked(tmp_path / "d", login("dev", status_s=0.1)) as device:
        for record in (
            fruit(11.5, name="柚"),
            fruit(readings=[reading("7", plausible=("7",))], emulated=True),
        ):
            device.store.add(record)
        assert device.publisher.drain(60)  # the broker has accepted them, and nobody listened
        with collecting(login("_collector")) as rows:
            until(lambda: rows("SELECT complete_through, missing FROM streams") == [(2, 0)])
            assert rows("SELECT fruit, value, class, plausible, time FROM readings ORDER BY seq") == [
                ("柚", 11.5, None, "[]", "2026-06-01T12:00:00.000Z"),
                ("F2", None, "7", '["7"]', "2026-06-01T12:00:00.000Z"),
            ]
            assert rows("SELECT seq FROM real_readings") == [(1,)]
            assert rows("SELECT count(*) FROM health_changes") == [(1,)]
    [row] = csv.DictReader(cli("fleet", "--db", location, "--csv").stdout.splitlines())
    assert (row["device"], row["readings"], row["missing"]) == ("dev", "2", "0")
    with opened(location) as db:
        assert overview.from_database(db, time.time() + 3600)[0].state == "silent"


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_repeats_are_ignored_and_malformed_messages_set_aside(
    tmp_path, broker, collecting, protocol, location
):
    link_settings = MqttSettings(broker=broker.url, protocol=protocol, spectra=True)
    with collecting(link_settings) as rows, Subscriber(broker) as heard, Connection(link_settings) as link:
        with linked(fill(tmp_path / "d", [fruit()]), link_settings):
            good = until(lambda: heard.payloads("reading"))[0]
        short = {**good["spectra"], "wavelengths": "AAAA"}
        flaws = [
            {"device": "other"},
            {"time": "noon"},
            {"seq": 10**30},
            {"status": "fine"},
            {"spectra": short},
        ]
        bad = [b"", b"\xff\x00", b"[]", *(json.dumps({**good, "id": "x", **flaw}).encode() for flaw in flaws)]
        later = json.dumps({**good, "id": "last", "seq": 2, "added_later": 1}).encode()
        for payload in [*bad, *bad, json.dumps(good).encode(), later]:
            link.confirm(link.publish("ripelight/dev/reading", payload), "it")
        until(lambda: rows(COUNT) == [(2,)])
        assert sorted(row[0] for row in rows("SELECT payload FROM set_aside")) == sorted(bad)
        link.confirm(link.publish("ripelight/dev/status", b"", retain=True), "it")
        until(lambda: not rows("SELECT * FROM devices"))


def test_many_rows_are_added_whole_and_once(location):
    rows = [(f"F{n:03}", "brix", text) for n, text in enumerate(["a\tb\n", "\\N", "\\.", "柚子", ""] * 30)]
    with opened(location, create=True) as db:
        with db.transaction():
            db.add("lab", rows[:50])
            db.add("lab", [(*row[:2], "changed") for row in rows[40:50]] + rows[50:100])
        db.add("lab", rows[100:] * 2)
        assert db.rows("SELECT * FROM lab ORDER BY fruit_id") == rows
        axes = [(f"{n:03}", bytes([n, 0, 92, 10])) for n in range(50)]
        db.add("axes", axes)
        assert db.rows("SELECT * FROM axes ORDER BY axis") == axes


def test_nothing_is_acknowledged_before_its_commit(tmp_path, broker, collecting, location, monkeypatch):
    store, failures = Intake.store, [1]

    def fail_once(self, messages, now):
        if any(message.topic.endswith("reading") for message in messages) and failures:
            self._db.rows(f"SELECT * FROM gone_{failures.pop()}")
        store(self, messages, now)

    monkeypatch.setattr(Intake, "store", fail_once)
    monkeypatch.setattr(Gaps, "review", lambda *_, **__: None)  # so only the broker can repeat it
    link_settings = MqttSettings(broker=broker.url)
    with collecting(link_settings) as rows, linked(fill(tmp_path / "d", [fruit()]), link_settings):
        until(lambda: rows(COUNT) == [(1,)])
    assert not failures


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(1, 30)), st.integers(1, 10), st.integers(0, 30))
def test_exactly_the_missing_readings_are_asked_for(tmp_path, have, first, sent):
    health = SimpleNamespace(stream="s", first_seq=first, last_seq=30, sent_through=sent, runs=[])
    with opened(str(tmp_path / "gaps.db"), create=True) as db:
        db.rows("DROP TABLE readings")
        db.rows("DELETE FROM streams")
        db.rows("CREATE TABLE readings (device, stream, seq)")
        with db.transaction():
            db.add("readings", [("d", "s", seq) for seq in have] + [("d", "t", 5), ("e", "s", 6)])
        gaps = Gaps(db)
        assert gaps.review("d", health, online=True) == []  # they may be on their way
        ranges = gaps.review("d", health, online=True)
    asked = [seq for low, high in ranges for seq in range(low, high + 1)]
    assert asked == sorted(set(range(first, sent + 1)) - have)


def test_a_collector_gives_training_data_without_emulated_fruit(tmp_path, broker, collecting, location, cli):
    link_settings = MqttSettings(broker=broker.url, spectra=True)
    devices = {
        "a": [fruit(name="P1", scans=[scan(0.1), scan(0.2)]), fruit(name="twice")],
        "b": [fruit(name="P2", scans=[scan(0.3, make_setup(20, instrument="B"))]), fruit(name="twice")],
        "demo": [fruit(emulated=True)],
    }
    with collecting(link_settings) as rows:
        for name, records in devices.items():
            with linked(fill(tmp_path / name, records), link_settings, name) as device:
                assert device.publisher.drain(60)
        until(lambda: rows(COUNT) == [(5,)])
        (tmp_path / "lab.csv").write_text("sample;Brix\np1;10,5\nP2;12\ntwice;9\n")
        assert "'twice' fits 2 fruit" in cli("lab", tmp_path / "lab.csv", "--db", location).stderr
    data = read_database(location)
    assert sorted(zip(data.column("name"), data.column("brix"), data.column("device"), strict=True)) == [
        *[("P1", "10.5", "a")] * 2,
        ("P2", "12", "b"),
        ("twice", "", "a"),
        ("twice", "", "b"),
    ]
    assert (data.simulated, data.instrument, data.quantity) == (False, None, "reflectance")
    assert "Left out 1 emulated" in data.warnings[0]
    np.testing.assert_allclose(data.spectra[data.column("name").index("P2")], scan(0.3).spectrum, atol=1e-6)


def test_fleet_asks_the_broker_directly(tmp_path, broker, cli):
    with linked(tmp_path / "d", MqttSettings(broker=broker.url)) as device:
        until(lambda: device.publisher.health().connected)
        assert "1 of 1 real devices are online" in cli("fleet", "--broker", broker.url).stdout
        with Connection(MqttSettings(broker=broker.url)) as link:
            [later] = overview.StatusFeed(link, "ripelight").rows(time.time() + 3600)
    assert later.state == "silent"  # as a dead device's status is, after a crash of the broker


def test_readings_that_the_device_has_deleted_stay_missing(location):
    with opened(location, create=True) as db:
        for first, asked in ((1, [(1, 9)]), (6, [(6, 9)]), (10, [])):
            health, gaps = (
                SimpleNamespace(stream="s", first_seq=first, last_seq=9, sent_through=9, runs=[]),
                Gaps(db),
            )
            assert [gaps.review("d", health, online=True) for _ in range(2)] == [[], asked]
            gaps.save()
            assert db.rows("SELECT complete_through, missing FROM streams") == [(0, 9)]


def test_laboratory_values_follow_their_device(tmp_path, idle_broker, collecting, location):
    login, values = secure(idle_broker), "SELECT target, value FROM lab ORDER BY 1"
    with linked(fill(tmp_path / "d", [fruit()]), login("dev", spectra=True, max_kb=4)) as device:

        def enter(*entries):
            return device.store.call(lambda db: [lab.enter(db, "F1", *entry) for entry in entries]).pop()

        fruit_id = enter(*(("brix", str(n / 10)) for n in range(300)), ("acid", "ND"))  # several messages
        with collecting(login("_collector")) as rows:
            until(lambda: rows(values) == [("acid", "n.d."), ("brix", "29.9")])
            enter(("Brix", "11,5"))
            device.store.call(lambda db: lab.withdraw(db, fruit_id, "acid"))
            until(lambda: rows(values) == [("brix", "11.5")] and rows(COUNT) == [(1,)])
        stale = {"device": "dev", "stream": device.store.health().stream, "after": 0}
    with opened(location, write=True) as db:
        payload = msgspec.json.encode({**stale, "values": [LabValue(fruit_id, "brix", "0")]})
        Intake(db).store([Message("ripelight/dev/lab", payload)], "2026-06-01T12:00:00.000Z")
    assert read_database(location).column("brix") == ["11.5"]


def test_a_name_on_two_devices_is_a_doubt_even_if_one_sends_no_spectra(
    tmp_path, broker, collecting, location, cli
):
    with collecting(MqttSettings(broker=broker.url)) as rows:
        for name in "ab":
            link_settings = MqttSettings(broker=broker.url, spectra=name == "a")
            with linked(fill(tmp_path / name, [fruit()]), link_settings, name) as device:
                assert device.publisher.drain(60)
        until(lambda: rows(COUNT) == [(2,)])
    (tmp_path / "lab.csv").write_text("fruit,brix\nF1,10\n")
    assert "fits 2 fruit" in cli("lab", tmp_path / "lab.csv", "--db", location, status=2).stderr
    (tmp_path / "lab.csv").write_text("Device,fruit,brix\nB,F1,<0.5\nc,F1,3\n")
    assert "on the device 'c'" in cli("lab", tmp_path / "lab.csv", "--db", location).stderr
    with opened(location) as db:
        stored = db.rows("SELECT DISTINCT device, lab.value FROM lab JOIN readings USING (fruit_id)")
    assert stored == [("b", "<0.5")]


@pytest.mark.parametrize(
    "address",
    [
        *(
            f"postgresql://me:se{sign}cret@127.0.0.1:PORT/db"
            for sign in ("", "@", "/", "%", "#", "?", "[", " ")
        ),
        "postgresql://127.0.0.1:PORT/db?password=secret&colour=red",
        "postgresql+psycopg://me:secret@127.0.0.1:PORT/db",
        "host=127.0.0.1 port=PORT password=secret",
        "mqtt://me:se/cret@127.0.0.1:PORT",
    ],
)
def test_no_message_repeats_a_password(cli, idle_broker, tmp_path, address):
    pytest.importorskip("psycopg")
    address = address.replace("PORT", str(idle_broker.port))  # reserved, and nothing listens
    (sheet := tmp_path / "lab.csv").write_text("fruit,brix\nF1,10\n")
    for words in (["fleet", "--db"], ["lab", sheet, "--db"], ["fleet", "--broker"], ["inspect"]):
        assert "cret" not in cli(*words, address, status=2).stderr


def test_a_password_stays_out_of_the_process_list(cli, postgres_url, monkeypatch):
    url = postgres_url.replace("@", ":secret@")
    with opened(url, create=True):  # as from RIPELIGHT_DB
        monkeypatch.setattr(sys, "argv", ["ripelight", "fleet", f"--db={url}"])
    assert "PGPASSWORD" in cli(*sys.argv[1:], status=2).stderr


def test_wrong_databases_are_explained(tmp_path, cli, idle_broker):
    assert "no such file" in cli("fleet", "--db", tmp_path / "none.db", status=2).stderr
    assert "not the kind" in cli("fleet", "--db", fill(tmp_path / "d", []) / "ripelight.db", status=2).stderr
    assert "mqtt://host:port" in cli("fleet", "--broker", "localhost", status=2).stderr
    assert "refused" in cli("fleet", "--broker", idle_broker.url, status=2).stderr


def test_every_reading_is_stored_once_through_a_killed_collector_and_a_broker_restart(tmp_path, postgres_url):
    from benchmarks.fleet import collect

    result = collect(postgres_url, tmp_path, 8, 500, faults=True)
    assert result.made == result.stored == result.distinct == 4000


def test_a_version_1_database_opens(tmp_path, cli):
    """It holds three simulated pomelos. Never make the file again."""
    copy = shutil.copy(Path(__file__).parent / "fixtures" / "collector-v1.db", tmp_path)
    assert "demo-station" in cli("fleet", "--db", copy).stdout
    with opened(copy, create=True) as db:
        assert db.rows(COUNT) == [(6,)]
        assert db.rows("SELECT device FROM runs") == [("demo-station",)]
    assert "demo-station  offline, emulated" in cli("fleet", "--db", copy).stdout
    assert read_database(copy).column("brix") == ["", "11.2", ""]


def test_a_version_2_database_opens(tmp_path, cli):
    """It holds two corrected lots of simulated fruit. Never make the file again."""
    copy = shutil.copy(Path(__file__).parent / "fixtures" / "collector-v2.db", tmp_path)
    with opened(copy, create=True) as db:
        assert db.rows(COUNT) == [(72,)]
        assert db.rows("SELECT device, subject, value FROM checks") == [("dev", "white", 5.5)]
    figures = cli("lots", "--db", copy).stdout
    assert all(text in figures for text in (",grower: Li,", ",fruit,23,", ",voided,1,", ",mean,12.054,"))
    assert read_database(copy).column("brix").count("12.1") == 4
