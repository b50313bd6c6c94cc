"""Cards that are put back from an image, cloned or renamed."""

import csv
import shutil
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from ripelight.store import lab, runs
from ripelight.store.database import read_database
from ripelight.telemetry import publisher
from ripelight.telemetry.delivery import Delivery
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet import schema
from ripelight_tools.fleet.database import opened
from tests.support.records import fruit, linked, open_store
from tests.support.waiting import until

BY_DEVICE = "SELECT device, count(*) FROM readings GROUP BY 1 ORDER BY 1"
VALUES = "SELECT value FROM lab ORDER BY 1"
UNSETTLED = "SELECT * FROM streams WHERE missing > 0"


def use(store, count, values):
    for _ in range(count):
        store.add(fruit())
    store.call(lambda db: [lab.enter(db, name, "brix", value) for name, value in values.items()])


@pytest.fixture
def cards(tmp_path, broker, cli, location):
    class Cards:
        settings = MqttSettings(broker=broker.url, status_s=0.1, spectra=True)

        def on(self, card, name="dev"):
            return linked(tmp_path / card, self.settings, name)

        def offline(self, card, count, name="dev", **values):
            with open_store(tmp_path / card, device=name) as store:
                use(store, count, values)

        def unheard(self, card, count, **values):
            """The broker accepts the readings, and they never reach the collector."""
            self.offline(card, count, **values)
            with linked(
                tmp_path / card, msgspec.structs.replace(self.settings, prefix="elsewhere")
            ) as device:
                assert device.publisher.drain(60)

        def copy(self, card, to):
            shutil.copytree(tmp_path / card, tmp_path / to)

        def fleet(self):
            rows = csv.DictReader(cli("fleet", "--db", location, "--csv").stdout.splitlines())
            return {row["device"]: (int(row["readings"]), int(row["missing"])) for row in rows}

    return Cards()


@pytest.mark.parametrize("more", [1, 4, 9])
def test_an_image_put_back_loses_nothing_whatever_it_has_counted_to(cards, collecting, more):
    cards.offline("a", 9, F1="10")
    cards.copy("a", "image")
    cards.offline("a", 8, F1="11", F2="12", F3="13", F4="14")
    with collecting(cards.settings) as rows, cards.on("a"):
        until(lambda: rows("SELECT complete_through FROM streams") == [(17,)] and len(rows(VALUES)) == 4)
    later = {f"F{n}": f"2{n}" for n in range(9, 9 - min(more, 5), -1)}
    cards.unheard("image", more, **later)
    cards.unheard("image", more)
    with collecting(cards.settings) as rows, cards.on("image"):
        until(lambda: rows(BY_DEVICE) == [("dev", 17 + 2 * more)] and not rows(UNSETTLED))
        expected = ["11", "12", "13", "14", *sorted(later.values())]  # the correction to 11 stands
        until(lambda: [value for (value,) in rows(VALUES)] == expected)
    assert cards.fleet() == {"dev": (9 + 2 * more, 0)}


@pytest.mark.parametrize("way", ["image", "backup", "new card"])
def test_what_went_with_the_old_card_shows_as_missing(cards, collecting, cli, tmp_path, way):
    cards.unheard("a", 3)
    if way == "image":
        cards.copy("a", "b")
    elif way == "backup":
        (tmp_path / "b").mkdir()
        cli("backup", "--data-dir", tmp_path / "a", "--out", tmp_path / "b" / "ripelight.db")
    cards.unheard("a", 5)
    with cards.on("a") as device:
        until(lambda: device.publisher.health().connected)
    lost = 8 if way == "new card" else 5
    with collecting(cards.settings) as rows:
        until(lambda: rows("SELECT missing FROM streams") == [(8,)])
        cards.unheard("b", 6)
        with cards.on("b"):
            until(lambda: rows(BY_DEVICE) == [("dev", 14 - lost)] and not rows(UNSETTLED))
        assert cards.fleet()["dev"][1] == lost
        with cards.on("a"):  # the old card is found again
            until(lambda: rows(BY_DEVICE) == [("dev", 14)] and not rows(UNSETTLED))
        assert cards.fleet()["dev"][1] == 0


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("listed", [50, 1])
def test_a_clone_neither_doubles_history_nor_takes_it(cards, collecting, order, listed, monkeypatch):
    monkeypatch.setattr(publisher, "MOST_RUNS", listed)
    cards.offline("a", 4, name="a", F1="10")
    cards.copy("a", "b")
    cards.offline("a", 1, name="a", F1="11")
    cards.offline("b", 2, name="b", F2="20")
    with collecting(cards.settings) as rows:
        for name in order:
            done = f"SELECT complete_through, lab_changes FROM streams WHERE device = '{name}'"
            with cards.on(name, name):
                until(lambda done=done, last=5 + (name == "b"): rows(done) == [(last, 2)])
        assert rows(BY_DEVICE) == [("a", 5), ("b", 2)]
        assert rows("SELECT count(*) FROM scans") == [(7,)]
        assert rows(VALUES) == [("11",), ("20",)]
    assert cards.fleet() == {"a": (5, 0), "b": (2, 0)}


def test_the_values_of_a_released_device_are_followed_through_an_image(cards, collecting, monkeypatch):
    state = Delivery.lab_state
    monkeypatch.setattr(Delivery, "lab_state", lambda self: (state(self)[0], ""))
    cards.offline("a", 3, F1="10")
    cards.copy("a", "image")
    cards.offline("a", 0, F1="11")
    cards.offline("image", 0, F2="20")
    for card, expected in (("a", [("11",)]), ("image", [("11",), ("20",)])):
        with cards.on(card) as device:
            until(lambda: device.publisher.health().connected)
            with collecting(cards.settings) as rows:
                until(lambda expected=expected: rows(VALUES) == expected)


def test_a_version_1_device_database_learns_its_runs(tmp_path):
    shutil.copy(next(Path(__file__).parents[1].glob("store/fixtures/*v1.db")), tmp_path / "ripelight.db")
    for name in ("old", "new"):
        with open_store(tmp_path, device=name) as store:
            store.add(fruit())
    with closing(read_database(tmp_path)) as db:
        ids = [row[0] for row in db.execute("SELECT id FROM results ORDER BY seq")]
        assert [f"{r.token}-{n}" for r in runs.newest(db, 50) for n in range(r.first, r.last + 1)] == ids
        inherited = runs.under_other_names(db, "new").values()
    assert ({name for name, _ in inherited}, sum(count for _, count in inherited)) == ({"old"}, len(ids) - 1)


def test_version_1_tables_in_postgresql_are_read_and_brought_up_to_date(postgres_server, postgres_url, cli):
    _, admin = postgres_server
    made = ["CREATE SCHEMA ripelight", "SET search_path = ripelight"]
    for statement in made + schema.statements(1, time="TIMESTAMPTZ", binary="BYTEA"):
        admin.execute(statement)
    admin.execute("INSERT INTO streams VALUES ('dev', 's', 4, 1, 7)")
    cli("fleet", "--db", postgres_url)
    with opened(postgres_url, write=True) as db:
        assert (db.version(), db.rows("SELECT missing, lab_unnoted FROM streams")) == (2, [(1, 7)])
