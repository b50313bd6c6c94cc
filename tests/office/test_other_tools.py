"""`export`, `lots`, `backup` and the SQL views, on a collector's database."""

import shutil
from pathlib import Path

import pytest

from ripelight.csv_output import rounded
from ripelight.store import lots as stored_lots
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet.database import opened
from ripelight_tools.office.demo.season import write_season
from tests.fleet.test_lots import a_days_work, collected, corrections, on_device
from tests.support.calibration import table
from tests.support.records import NOON, linked
from tests.support.waiting import until


@pytest.fixture
def both(tmp_path, broker, collecting, location):
    """A device's folder, and a collector that has all of it."""
    settings, folder = MqttSettings(broker=broker.url, status_s=0.1, spectra=True), tmp_path / "data"
    with collecting(settings) as rows, linked(folder, settings) as device:
        started = a_days_work(device.store)
        device.store.call(lambda db: corrections(db, *started))
        device.store.call(lambda db: stored_lots.describe(db, started[1].id, NOON, note=""))
        until(lambda: collected(location) == on_device(folder))
        until(lambda: not rows("SELECT 1 FROM lots WHERE figured != changed"))
    return folder, location


def test_a_collector_exports_what_the_device_does(both, cli):
    folder, location = both
    for options in (
        [],
        ["--fruit"],
        ["--fruit", "--all"],
        ["--spectra"],
        ["--lot", "south", "--since", "2026-06"],
    ):
        theirs, ours = (table(cli("export", "--data-dir", place, *options).stdout) for place in both)
        assert {row.pop("device") for row in ours} == {"dev"}
        assert ours == theirs
    theirs, ours = (cli("lots", "--db", place).stdout.splitlines() for place in both)
    assert sorted(ours) == sorted(theirs)
    theirs, ours = (
        cli("lots", "--db", place, "--lot", "South", "--receipt").stdout for place in (folder, location)
    )
    assert ours == theirs
    assert "did you mean 'South'" in cli("export", "--db", location, "--lot", "Soth", status=2).stderr


def test_the_views_have_one_row_a_fruit_and_one_a_lot(both, cli):
    folder, location = both
    exported = table(cli("export", "--data-dir", folder, "--fruit").stdout)
    with opened(location) as db:
        fruit = db.rows("SELECT fruit_id, fruit, lot, grower, value, class, lab_value FROM real_fruit")
        lots = db.rows("SELECT lot, fruit, verdict, target, mean FROM real_lots ORDER BY 1")
        lanes = db.rows("SELECT sum(value) FROM real_lot_values WHERE figure = 'lane: sound'")
        for name in ("fruit", "lots", "lot_values"):
            assert not db.rows(f"SELECT * FROM simulated_{name}")
    columns = "fruit_id", "fruit", "lot", "grower", "brix_reading", "grain_reading", "brix"
    fruit = [(*row[:4], rounded(row[4]), *row[5:]) for row in fruit]
    assert sorted([str(cell or "") for cell in row] for row in fruit) == sorted(
        [row[name] for name in columns] for row in exported
    )
    assert [row[:2] for row in lots] == [("North", 11), ("South", 23)]
    means = [row["value"] for row in table(cli("lots", "--db", folder).stdout) if row["figure"] == "mean"]
    assert [row[4] for row in lots] == pytest.approx(list(map(float, means)), abs=1e-3)
    assert lanes == [(34,)]


def test_a_backup_is_a_collectors_database_in_one_file(location, cli, tmp_path):
    write_season(location)
    for _ in range(2):  # an older backup of the same database may be replaced
        cli("backup", "--db", location, "--out", copy := tmp_path / "copy.db")
    for command in (["export", "--lot", "D-801"], ["lots"]):
        assert cli(*command, "--db", copy).stdout == cli(*command, "--db", location).stdout
    with opened(location, write=True) as db, db.transaction():
        db.rows("DELETE FROM readings WHERE device = 'probe-1'")
    assert "was kept" in cli("backup", "--db", location, "--out", copy, status=2).stderr


def test_a_released_collectors_database_is_read_too(cli, tmp_path):
    old = shutil.copy(
        Path(__file__).parents[1] / "fleet" / "fixtures" / "collector-v1.db", tmp_path / "old.db"
    )
    with opened(str(old)) as db:
        [(count,)] = db.rows("SELECT count(*) FROM readings")
    assert len(table(cli("export", "--db", old).stdout)) == count
    assert "mean" in cli("lots", "--db", old).stdout
    assert f"Copied {count} " in cli("backup", "--db", old, "--out", tmp_path / "copy.db").stderr
    assert "a database itself" in cli("backup", "--db", old, "--out", old, status=2).stderr
    with opened(str(old)) as db:
        assert db.version() == 1
