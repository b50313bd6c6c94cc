"""From a device to the office: through a broker, from its folder, from a backup, and from release 0.1.0."""

import hashlib
import shutil
from pathlib import Path

import pytest

from ripelight.lots.lot import Details, Limits, Specification
from ripelight.store import lots
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.office.web.routes import VIEWS
from tests.support.calibration import table
from tests.support.records import NOON, fill, fruit, open_store
from tests.support.screen import Client, running
from tests.support.waiting import until

TESTS = Path(__file__).parents[1]
WEEK = 7 * 86400


def test_a_lot_has_the_figures_of_its_devices_screen(tmp_path, broker, collecting, location, office):
    settings = MqttSettings(broker=broker.url, status_s=0.2, spectra=True)
    with collecting(settings), running("station", tmp_path / "data", mqtt=settings) as daemon:
        screen, visitor = Client(daemon.screen.url), office(location)
        lot = screen.start_lot("Truck 1", grower="Li")
        until(lambda: screen.get("lots/open")["fruit"] >= 8)
        screen.start_lot("Truck 2")

        def receipts_agree():
            theirs = screen.request(f"/api/lots/{lot['number']}/receipt").body
            return visitor.request(f"/api/receipt?id={lot['id']}").body == theirs and theirs

        before = until(receipts_agree)
        first, second, third, *_ = (row["fruit_id"] for row in visitor.table("lot", "fruit", id=lot["id"]))
        screen.do("voidfruit", fruit=first, void=True)
        screen.do("movefruit", fruit=second, lot=screen.get("lots/open")["id"])
        screen.do("enterlab", fruit=third, target="brix", value="11.5")
        screen.do("specify", lot=lot["id"], specification={"limits": {"brix": {"low": 9}}})
        screen.do("describelot", lot=lot["id"], details={"name": "Truck 9", "block": "East"})
        assert until(receipts_agree) != before
        [row] = until(lambda: visitor.lots(search="truck 9 east"))
        assert int(row["fruit"]) == screen.get(f"lots/{lot['number']}")["summary"]["fruit"]
        assert "Spectrum" in visitor.page("fruit", id=third)
        assert until(lambda: visitor.table("checks", "checks"))[0]["subject"] == "white"
        assert visitor.table("devices", "devices")[0]["state"] == "online, emulated"


def visit_weekly(store, weeks, **fields):
    """One lot that is continued each week, as its 30 fruit gain 1 °Brix."""
    wanted = Specification({"brix": Limits(low=15)})
    store.call(lambda db: lots.start(db, "Row 4", NOON, Details(block="North"), wanted))
    for week in weeks:
        for number in range(30):
            store.add(fruit(10.0 + week + number % 3 - 1, time=NOON + week * WEEK, **fields))
    store.flush()


def test_a_devices_folder_is_followed_and_corrected(tmp_path, office, cli):
    with open_store(folder := tmp_path / "data", device="probe") as store:
        visit_weekly(store, range(2))
        visitor = office(folder)
        assert visitor.table("harvest", "harvest")[0]["note"] == "A date needs three visits."
        visit_weekly(store, range(2, 4))
        [row] = visitor.table("harvest", "harvest")
        assert (row["visits"], float(row["gain_per_week"]), row["ready"]) == ("4", 1, "2026-07-13")
        [lot] = visitor.lots()
        visitor.act("correct", id=lot["id"], grower="Li", block="South")
        assert store.call(lots.current).grower == "Li"
    assert visitor.upload("laboratory", "lab.csv", "fruit,brix\nF2,10.5", lot=lot["id"])["details"] == []
    [value] = visitor.table("laboratory", "laboratory")
    assert (value["laboratory"], "Spectrum" in visitor.page("fruit", id=value["fruit_id"])) == ("10.5", True)
    said = cli("harvest", folder, "--target", "brix", "--min", 15).stdout
    assert table(said) == visitor.table("harvest", "harvest")
    assert table(said)[0]["block"] == "South"

    cli("backup", "--data-dir", folder, "--out", backup := tmp_path / "copy.db")
    from_backup = office(backup)
    assert from_backup.lots() == visitor.lots()
    assert "backup" in from_backup.act("correct", 400, id=lot["id"], grower="", block="")["text"]
    visitor.act("correct", id=lot["id"], grower="Wang", block="")
    cli("restore", backup, "--data-dir", folder)
    assert visitor.lots()[0]["grower"] == "Li"


def test_fruit_in_no_lot_can_be_seen(tmp_path, office):
    visitor = office(fill(tmp_path / "data", [fruit(time=NOON + second) for second in range(3)]))
    assert "Fruit in no lot" in visitor.page("deliveries")
    assert "F3" in visitor.page("loose")
    assert [row["fruit"] for row in visitor.table("loose", "fruit")] == ["F1", "F2", "F3"]


def test_simulated_data_never_mix_with_real(tmp_path, office, cli):
    with open_store(folder := tmp_path / "data") as store:
        visit_weekly(store, range(3))
        store.call(lambda db: lots.start(db, "Trial", NOON, Details(block="North", grower="Nobody")))
        for _ in range(30):
            store.add(fruit(30.0, emulated=True, time=NOON + 2 * WEEK))
    visitor = office(folder)
    for data, name, mean in (("", "Row 4", "12.0"), ("simulated", "Trial", "30.0")):
        assert [lot["lot"] for lot in visitor.lots(data=data)] == [name]
        assert [row["mean"] for row in visitor.table("harvest", "harvest", data=data)] == [mean]
    assert ("Nobody" in visitor.page("growers"), "are left out" in visitor.page("growers")) == (False, True)
    said = cli("harvest", folder, "--target", "brix", "--min", 15)
    assert (table(said.stdout)[0]["mean"], "Left out the simulated" in said.stderr) == ("12.0", True)


@pytest.mark.parametrize("fixture", ["store/fixtures/device-v1.db", "fleet/fixtures/collector-v1.db"])
def test_a_released_database_opens_and_stays_as_it_is(tmp_path, office, fixture):
    file = Path(shutil.copy(TESTS / fixture, tmp_path / "old.db"))
    before = hashlib.sha256(file.read_bytes()).digest()
    visitor = office(file)
    lot = visitor.lots()[0]
    assert int(lot["fruit"]) > 0
    for view in VIEWS.keys() - {"fruit"}:
        assert "cannot be shown" not in visitor.page(view, id=lot["id"])
    visitor.act("correct", 400, id=lot["id"], grower="Li", block="")
    assert hashlib.sha256(file.read_bytes()).digest() == before


def test_a_sheet_on_a_lots_page_is_for_that_lot_though_another_has_its_name(tmp_path, office):
    with open_store(folder := tmp_path / "data") as store:
        for week, names in enumerate((["A", "B"], ["A"])):
            store.call(lambda db, time=NOON + week * WEEK: lots.start(db, "North", time, anew=True))
            for name in names:
                store.add(fruit(name=name, time=NOON + week * WEEK), wait=True)
    visitor = office(folder)
    newer = visitor.lots()[0]["id"]
    [left_out] = visitor.upload("laboratory", "a.csv", "fruit,brix\nA,10\nB,11", lot=newer)["details"]
    assert "'B'" in left_out
    assert [row["lot_id"] for row in visitor.table("laboratory", "laboratory")] == [newer]


def test_a_forecast_says_if_a_clock_was_not_set(tmp_path, cli):
    with open_store(folder := tmp_path / "data") as store:
        visit_weekly(store, range(3), clock_ok=False)
    assert "clock had not been set" in cli("harvest", folder, "--target", "brix", "--min", 15).stdout
