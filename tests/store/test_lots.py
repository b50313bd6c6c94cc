import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.lot import Details, Limits, Specification
from ripelight.lots.rejected import Rejected
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.store import changes, lab, lots, queries
from ripelight.store import fruit as stored_fruit
from ripelight.store.database import reading as reading_database
from ripelight_tools.readers.load import read
from tests.support.records import NOON, fruit, open_store, reading

DAY = 86_400
SWEET = Specification({"brix": Limits(low=10.0)})
SUGAR = Calibration(bundle="ab12", target="brix", unit="°Bx", trusted=(8.0, 14.0))
GRAIN = Calibration(bundle="cd34", target="granulation", classes=("none", "mild", "severe"))


class Device:
    """Runs any function of the store on the writing connection."""

    def __init__(self, store):
        self.store = store

    def __call__(self, function, *arguments, **keywords):
        return self.store.call(lambda db: function(db, *arguments, **keywords))

    def scan(self, *values, **fields):
        for value in values:
            self.store.add(fruit(value, **fields))

    def summary(self, lot):
        return self(lots.summary, self(lots.get, lot.id))

    def lots(self):
        return [(lot.name, lot.fruit) for lot in self(lots.where)][::-1]


@pytest.fixture
def device(tmp_path):
    with open_store(tmp_path, device="probe") as store:
        yield Device(store)


def table(cli, *arguments):
    return list(csv.DictReader(cli(*arguments).stdout.splitlines()))


def test_no_action_does_harm_when_it_is_repeated(device):
    south = device(lots.start, "South", NOON, Details(grower="Li"))
    assert device(lots.start, "", NOON) == device(lots.start, "south ", NOON, anew=True) == south
    device.scan(11.0)
    again = device(lots.start, "South", NOON, Details(grower=" LI"), id="tap", anew=True)
    device.scan(12.0)
    device(lots.start, "South", NOON, id="tap", anew=True)
    assert (again.grower, device.lots()) == ("Li", [("South", 1), ("South", 1)])
    for action, *arguments in [
        (lots.describe, again.id, NOON),
        (lots.specify, again.id, SWEET, NOON),
        (stored_fruit.rename, "F1", "A1", NOON),
        (stored_fruit.move, "F1", again.id, NOON),
        (stored_fruit.void, "F2", True, NOON),
        (lots.resume, south.id, NOON),
        (lots.merge, south.id, again.id, NOON),
        (lots.close, NOON),
    ]:
        device(action, *arguments)
        once = device(changes.last), device(lots.where, "1")
        device(action, *arguments)
        assert (device(changes.last), device(lots.where, "1")) == once
    device(lots.merge, again.id, south.id, NOON)
    assert device.lots() == [("South", 1)]


def test_a_barcode_continues_only_that_days_lot(device):
    for name, when in (("B17", NOON), ("B18", NOON), ("b17", NOON + 60), ("B17", NOON + DAY)):
        device(lots.start_scanned, name, when)
        device.scan(11.0)
    assert device.lots() == [("B17", 2), ("B18", 1), ("B17", 1)]


def test_a_new_lot_has_the_specification_that_it_is_given_and_no_other(device):
    first = device(lots.start, "A", NOON, specification=SWEET)
    device.scan(9.0, 10.0, 11.0)
    assert device.summary(first).within.value == 2 / 3
    device(lots.specify, first.id, Specification({"Brix": Limits(low=10.5)}), NOON)
    assert device.summary(first).within.value == pytest.approx(1 / 3)
    assert device(lots.start, "B", NOON).specification == Specification()


def test_corrections_give_the_figures_of_a_lot_that_needed_none(device, cli, tmp_path):
    values = [10.25, 9.5, 11.0, 12.5, 10.75]
    clean = device(lots.start, "clean", NOON, specification=SWEET)
    device.scan(*values, lane="sound")
    stray = device(lots.start, "stray", NOON)
    device.scan(*values[:2], lane="sound")
    messy = device(lots.start, "messy", NOON, Details(grower="Li", block="4"), SWEET)
    device.scan(30.0, *values[2:4], lane="sound")
    device.scan(values[2], lane="recheck", cause="position_lost")
    device(lots.close, NOON)
    device.scan(values[4], lane="sound")
    device(stored_fruit.void, "F8", True, NOON)
    device(stored_fruit.move, "F12", messy.id, NOON)
    device(lots.merge, stray.id, messy.id, NOON)
    assert device.summary(messy) == replace(device.summary(clean), voided=1, diverted={"position_lost": 1})
    assert [entry.change.void for entry in device(changes.about, device(stored_fruit.get, "F8").id)] == [0, 1]

    rows = table(cli, "export", "--data-dir", tmp_path, "--lot", "messy", "--fruit")
    assert [(row["grower"], float(row["brix_reading"])) for row in rows] == [("Li", v) for v in values]
    assert len(table(cli, "export", "--data-dir", tmp_path, "--all", "--fruit")) == 12
    data = read(tmp_path)
    assert (len(data.spectra), data.column("block").count("4")) == (11, 6)


def test_a_lots_figures_outlast_its_fruit(tmp_path):
    with open_store(tmp_path, sends="nothing", keep_fruit=1) as store:
        device = Device(store)
        first = device(lots.start, "A", NOON, specification=SWEET)
        device.scan(9.0, 10.5, 12.0, 12.5)
        before = device.summary(first)
    with open_store(tmp_path, sends="nothing", keep_fruit=1) as store:
        device = Device(store)
        store.flush()
        assert len(device(stored_fruit.search)) == 1
        second = device(lots.start, "B", NOON, specification=SWEET)
        device(lots.merge, first.id, second.id, NOON)
        assert device.summary(second) == before
        device(lots.specify, second.id, Specification({"brix": Limits(low=11.0)}), NOON)
        assert device.summary(second).within.value == 0.5


def test_a_lot_keeps_each_models_own_error(device):
    lot = device(lots.start, "A", NOON)
    shrunken = replace(SUGAR, line=Line(intercept=5.0, slope=0.5, noise=0.01, bias=0.04, days=8, fruit=200))
    device.scan(11.0, 11.5, calibrations=[shrunken])
    assert (model := device.summary(lot).models[0]).mean.value == 12.5
    assert model.bias == "included"
    newer = [reading(12.5, model="newer", bundle="ef56")]
    device.scan(0, 0, readings=newer, calibrations=[replace(SUGAR, bundle="ef56")])
    [model] = device.summary(lot).models
    assert (model.model, model.ok, model.mean.value, model.bias) == ("newer + sugar", 4, 12.5, "unknown")


def test_lots_and_fruit_are_found_by_pages(device):
    for number in range(7):
        device(lots.start, f"Row {number}", NOON, Details(grower=["Émile", "Li"][number % 2]), SWEET)
        device.scan(*[5.0 + 0.1 * n for n in range(10 * (number % 3 == 0))], lane="juice")
    page = device(lots.search, "éMILE row", limit=3)
    assert [lot.name for lot in page] == ["Row 6", "Row 4", "Row 2"]
    assert [lot.name for lot in device(lots.search, "émile", before=page[-1].number)] == ["Row 0"]
    assert [lot.name for lot in device(lots.search, verdict="does_not_meet")] == ["Row 6", "Row 3", "Row 0"]
    assert device(lots.used, "grower") == ["Émile", "Li"]

    device.scan(SUSPECTED, NOT_DETECTED, name="Box_7")
    device.scan(0, readings=[reading(9.0, status="uncertain")], cause="late")
    device(stored_fruit.void, "F3", True, NOON)

    def found(text="", **filters):
        return [each.number for each in device(stored_fruit.search, text, **filters)]

    assert (found("box_"), found("f31"), found("%")) == ([32, 31], [31], [])
    assert found(lot=page[0].id, verdict="juice", before=25, limit=2) == [24, 23]
    kinds = ("suspected", "uncertain", "diverted", "void", "refused")
    assert [found(verdict=kind) for kind in kinds] == [[31], [33], [33], [3], []]


@pytest.mark.parametrize(
    ("target", "value", "expected"),
    [
        ("Brix (%)", "１１,2", {"brix": "11.2"}),
        ("糖度", "11.2%", {"brix": "11.2"}),
        ("粒化", "轻度", {"granulation": "mild"}),
        ("Granulation", "SEVERE", {"granulation": "severe"}),
        ("weight", "1200", {"weight": "1200"}),
        ("granulation", "11.2", "not_a_class"),
        ("brix", "115", "impossible_value"),
        ("brix", "-4", "impossible_value"),
        ("brix", "1e999", "impossible_value"),
        ("brix", "mild", "not_a_number"),
        ("brix", "11 g/L", "wrong_unit"),
        ("brix (g/L)", "11", "wrong_unit"),
    ],
)
def test_a_laboratory_value_is_checked_against_its_target(device, target, value, expected):
    device.scan(11.0, name="A1", calibrations=[SUGAR, GRAIN])
    try:
        assert device(lab.values_of, device(lab.enter, "F1", target, value)) == expected
    except Rejected as rejected:
        assert rejected.notice.code == expected  # noqa: PT017


def test_lots_follow_the_order_of_events_and_outlast_a_restart(tmp_path, cli):
    with open_store(tmp_path) as store:
        store.add(fruit())
        for name in ("北园", "", "北园 "):
            store.submit(lambda db, name=name: lots.start_scanned(db, name, NOON))
            store.add(fruit())
    with open_store(tmp_path) as store:
        store.add(fruit())
        store.call(lambda db: lots.describe(db, lots.named(db, "Lot 2")[0].id, NOON, name="South"))
        store.submit(lambda db: lots.close(db, NOON))
        store.add(fruit())
    with reading_database(tmp_path) as db:
        assert [r.lot for r in queries.history(db)] == ["", "北园", "北园", "South", "北园", ""]
        assert lots.current(db) is None
        assert all(lot.closed for lot in lots.where(db))
    rows = table(cli, "lots", "--data-dir", tmp_path, "--lot", "北园")
    assert all(float(row["value"] or 0) >= 0 for row in rows)  # programs read the column as numbers
    assert {"fruit": "3", "mean": "11.0"}.items() <= {row["figure"]: row["value"] for row in rows}.items()


def test_version_1_gives_the_same_lots_read_or_migrated_and_keeps_its_deleted_fruit(tmp_path, cli):
    shutil.copy(Path(__file__).parent / "fixtures" / "device-v1.db", path := tmp_path / "ripelight.db")
    whole = table(cli, "lots", "--data-dir", tmp_path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DELETE FROM readings WHERE fruit = 1; DELETE FROM fruit WHERE number = 1")
    before = table(cli, "lots", "--data-dir", tmp_path)
    open_store(tmp_path).close()
    assert table(cli, "lots", "--data-dir", tmp_path) == before
    kept = ("fruit", "ok", "mean", "spread")
    assert [row for row in before if row["figure"] in kept] == [row for row in whole if row["figure"] in kept]
