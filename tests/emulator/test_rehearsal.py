"""Collecting, measuring and training without an instrument, and replaying a configuration."""

from datetime import datetime

import numpy as np
import pytest

import ripelight_tools as rt
from ripelight.clock import VirtualClock
from ripelight.daemon.config import load_config
from ripelight.daemon.wiring import Daemon
from ripelight.store import lots
from ripelight.store.database import reading
from tests.support.calibration import fruit, save, table, trained, values

DEVICE = """
name = "pears"
data_dir = "data"
models = {models}
[points]
count = 2
[lamp]
pin = {{ line = 17 }}
warm_up_s = 0.2
longest_on_s = 30
"""
PLAYING = '[emulator]\nspectra = "own.csv"\nevery_s = 1\nlaboratory = "lab.csv"\ntargets = ["Brix"]\n'


def configure(folder, more, models="[]"):
    (path := folder / "device.toml").write_text(DEVICE.format(models=models) + more)
    return path


def test_a_users_spectra_are_collected_measured_and_trained_on(cli, tmp_path):
    own = fruit(15, scans=2)
    save(own, tmp_path / "own.csv")
    config = load_config(configure(tmp_path, f"[scan]\nboxcar = 4\n{PLAYING}"))
    with Daemon(config, VirtualClock()) as daemon:
        daemon.loop.run_for(15)
    cli("lab", tmp_path / "lab.csv", "--data-dir", tmp_path / "data")
    stored = rt.read(tmp_path / "data")
    assert stored.simulated
    assert stored.spectra == pytest.approx(own.spectra, abs=1e-4)
    assert stored.numbers("brix") == pytest.approx(values(own))
    assert rt.train(stored, "brix", method="plain-pls").figures.rmse < 0.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a;700;710\nx;1;2\n", "ripelight convert"), (None, "does not say what it measures")],
)
def test_a_file_that_cannot_be_played_is_told_how(tmp_path, content, cause):
    save(fruit(3), tmp_path / "own.csv")
    if content:
        (tmp_path / "own.csv").write_text(content)
    with pytest.raises(rt.InputError, match=cause):
        Daemon(load_config(configure(tmp_path, PLAYING)), VirtualClock())


def test_the_laboratory_knows_each_fruit_of_a_belt(cli, tmp_path):
    cli("demo", "--profile", "station", "--count", 25, "--data-dir", tmp_path)
    true = {row["fruit_id"]: row["brix"] for row in table((tmp_path / "laboratory.csv").read_text())}
    rows = table(cli("export", "--data-dir", tmp_path).stdout)
    read = [row for row in rows if row["target"] == "brix" and row["status"] == "ok"]
    errors = [float(row["value"]) - float(true[row["fruit_id"]]) for row in read]
    assert len(errors) > 15
    assert np.sqrt(np.mean(np.square(errors))) < 0.7  # the fruit's spread is 1.2


def test_replay_takes_a_configuration_and_keeps_lot_block_time_and_position(cli, tmp_path):
    trained(fruit(30), method="plain-pls").save(tmp_path / "m.rlm", report=False)
    config = configure(tmp_path, "[specification.limits.brix]\nlow = 11\n", '["m.rlm"]')
    new = fruit(4, seed=1)
    new.columns.update(
        Lot=["A", "B", "A", ""],
        Block=["north", "south", "north", ""],
        Date=["01/09/2025", "13/09/2025", "01/09/2025", "14/09/2025"],
        Time=["08:00", "09:30", "08:05", "10:00"],
        Lat=["-33.5", "", "-33.6", "1"],
        Lon=["19.25", "", "19.26", "2"],
    )
    cli(
        "replay",
        config,
        save(new, tmp_path / "new.csv"),
        "--quantity",
        "reflectance",
        "--data-dir",
        tmp_path / "out",
    )
    rows = table(cli("export", "--data-dir", tmp_path / "out").stdout)
    assert [(row["fruit"], row["lot"], row["latitude"]) for row in rows] == [
        ("f0", "A", "-33.5"),
        ("f1", "B", ""),
        ("f2", "A", "-33.6"),
        ("f3", "new", "1.0"),
    ]
    times = [datetime.fromisoformat(row["time"]).astimezone().strftime("%m-%d %H:%M") for row in rows]
    assert times == ["09-01 08:00", "09-13 09:30", "09-01 08:05", "09-14 10:00"]
    with reading(tmp_path / "out") as db:
        [first] = lots.named(db, "A")
    assert (first.block, first.fruit, first.closed) == ("north", 2, rows[2]["time"])
    assert first.specification.of("brix").low == 11
    assert not (tmp_path / "data").exists()
