"""Lots, their corrections, models and chart points on their way to the collector."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import asdict, replace

from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.lot import Details, Limits, Specification
from ripelight.store import changes, checks, lab, lots, queries
from ripelight.store import fruit as stored_fruit
from ripelight.store.database import reading as reading_database
from ripelight.store.records import Check
from ripelight.telemetry.messages import LabMessage, ReadingMessage
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet import lots as fleet_lots
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.intake import Intake
from ripelight_tools.readers.databases import read_database
from tests.support.records import NOON, fruit, linked, open_store, reading
from tests.support.waiting import until

NOW = "2026-06-01T13:00:00.000Z"
WANTED = Specification({"brix": Limits(low=10.0), "grain": Limits(classes=("none",))})
LINE = Line(intercept=1.0, slope=0.9, noise=0.1, bias=0.04, days=6, fruit=150)
SUGAR = Calibration(bundle="ab12", target="brix", unit="°Bx", trusted=(8.0, 16.0), line=LINE)


def scan(store, count, **fields):
    for number in range(count):
        sugar = reading(11 + number % 7 / 4, status="uncertain" if number == 5 else "ok")
        grain = reading("none" if number % 11 else "mild", model="grain", bundle="cd34", target="grain")
        store.add(fruit(readings=[sugar, grain], lane="sound", calibrations=[SUGAR], **fields))


def a_days_work(store):
    north = store.call(lambda db: lots.start(db, "North", NOON, Details(product="pomelo", grower="Li")))
    scan(store, 12)
    south = store.call(lambda db: lots.start(db, "Suoth", NOON, Details(block="4"), WANTED))
    scan(store, 20)
    scan(store, 1, cause="late")
    stray = store.call(lambda db: lots.start(db, "", NOON))
    scan(store, 3)
    store.call(lambda db: checks.add(db, Check(series="white/0/FLMS1/white", value=5.5, time=NOON)))
    return north, south, stray


def corrections(db, north, south, stray):
    lots.describe(db, south.id, NOON, name="South", note="nul\0")
    stored_fruit.rename(db, "F1", "A1", NOON)
    stored_fruit.void(db, "F14", True, NOON)
    stored_fruit.move(db, "F2", stray.id, NOON)
    lots.merge(db, stray.id, south.id, NOON)
    lots.specify(db, north.id, Specification({"brix": Limits(low=10.5)}, "mean"), NOON)
    lots.close(db, NOON)
    for name in ("F2", "F15", "F16", "F18"):
        lab.enter(db, name, "brix", "12.1")


def rounded(value):
    if isinstance(value, dict | list | tuple):
        return [rounded(each) for each in (value.items() if isinstance(value, dict) else value)]
    return round(value, 8) if isinstance(value, float) else value


def view(pairs):
    return {
        lot.id: rounded(msgspec.to_builtins([replace(lot, number=0, device="", note=lot.note[:3]), summary]))
        for lot, summary in pairs
    }


def on_device(folder):
    with reading_database(folder) as db:
        return view((lot, lots.summary(db, lot)) for lot in lots.where(db))


def collected(location):
    with opened(location) as db:
        found = fleet_lots.where(db)
        summaries = lot_figures.summaries(db, found)
        return view((lot, summaries[lot.id]) for lot in found)


@contextmanager
def office(location):
    with opened(location, create=True) as db:
        yield db
        lot_figures.refresh(db)


def readings_of(folder, **fields):
    with reading_database(folder) as db:
        return [
            ReadingMessage(**asdict(r) | fields, device="dev", stream="s") for r in queries.results(db, "1")
        ]


def changes_of(folder):
    with reading_database(folder) as db:
        entries = changes.after(db, 0, -1)
    return [LabMessage(device="dev", stream="s", after=0, values=[], changes=entries)]


def test_the_collector_has_the_screens_figures_corrections_included(tmp_path, broker, collecting, location):
    settings = MqttSettings(broker=broker.url, status_s=0.1, spectra=True)
    with collecting(settings) as rows, linked(tmp_path / "a", settings) as device:
        started = a_days_work(device.store)
        until(lambda: collected(location) == on_device(tmp_path / "a"))
        device.store.call(lambda db: corrections(db, *started))
        until(lambda: collected(location) == on_device(tmp_path / "a"))
        until(lambda: not rows("SELECT 1 FROM lots WHERE figured != changed"))
        assert collected(location) == on_device(tmp_path / "a")
        assert rows("SELECT DISTINCT lot FROM readings ORDER BY 1") == [("North",), ("South",)]
        assert rows("SELECT device, subject, value FROM checks") == [("dev", "white", 5.5)]
    data = read_database(location)
    assert (len(data.spectra), data.column("name")[0], set(data.column("grower"))) == (35, "A1", {"Li", ""})


def test_corrections_may_come_before_their_fruit(tmp_path, location):
    with open_store(tmp_path / "a") as store:
        started = a_days_work(store)
        sent = readings_of(tmp_path / "a")
        store.call(lambda db: corrections(db, *started))
        store.call(lambda db: [lab.withdraw(db, each.fruit_id, "brix") for each in sent])
        store.call(lambda db: lots.describe(db, started[1].id, NOON, note=""))
    with office(location) as db:
        for messages in (changes_of(tmp_path / "a")[:1], sent, changes_of(tmp_path / "a")):
            for message in messages:  # a broker's null character would have been replaced
                text = msgspec.json.encode(message).replace(rb"\u0000", b"")
                Intake(db).take([msgspec.json.decode(text, type=type(message))], NOW)
    assert collected(location) == on_device(tmp_path / "a")


@pytest.mark.parametrize("name", ["dev", "clone"])
def test_a_copy_of_a_card_undoes_nothing_and_adds_its_own(tmp_path, broker, collecting, location, name):
    settings = MqttSettings(broker=broker.url, status_s=0.1)
    with open_store(tmp_path / "a", device="dev") as store:
        north, south, _ = a_days_work(store)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with collecting(settings) as rows:
        with linked(tmp_path / "a", settings) as device:
            device.store.call(lambda db: lots.describe(db, south.id, NOON, name="South"))
            until(lambda: collected(location) == on_device(tmp_path / "a"))
        with office(location) as db:
            fleet_lots.correct(db, north.id, NOW, grower="Wang")
        with open_store(tmp_path / "b", device=name) as store:  # it counts further than the first card did
            store.call(lambda db: [lots.describe(db, north.id, NOON, block=block) for block in "123"])
        with linked(tmp_path / "b", settings, name):
            until(lambda: rows("SELECT grower, block FROM lots WHERE name = 'North'") == [("Wang", "3")])
        assert rows("SELECT name FROM lots WHERE device = 'dev' ORDER BY 1") == [
            ("Lot 3",),
            ("North",),
            ("South",),
        ]
        assert rows("SELECT device FROM checks") == [("dev",)]


def test_a_released_devices_lots_go_by_name_until_it_is_upgraded(tmp_path, location):
    (folder := tmp_path / "a").mkdir()
    shutil.copy(Path(__file__).parents[1] / "store" / "fixtures" / "device-v1.db", folder / "ripelight.db")
    with office(location) as db:
        Intake(db).take(readings_of(folder, lot_id="", lot="its old name"), NOW)
        lot_figures.refresh(db)
        [lot] = fleet_lots.where(db)
        assert (lot.id, lot.fruit) == ("dev:its old name", 3)
        fleet_lots.correct(db, lot.id, NOW, grower="Li")
    with open_store(folder, device="dev") as store, office(location) as db:
        Intake(db).take(changes_of(folder), NOW)
        store.call(lambda db: lots.describe(db, lots.current(db).id, NOON, grower="Li"))
        store.call(lambda db: lab.withdraw(db, "bvjhrws8vx-F2", "brix"))
    assert collected(location) == on_device(folder)
