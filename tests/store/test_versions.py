"""Every later release must open these databases of simulated fruit. Never make the files again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ripelight.files import DATABASE_NAME
from ripelight.store import checks, lab, lots, queries
from ripelight.store.database import reading
from ripelight_tools.readers.load import read
from tests.support.records import fill, fruit

VERSION_1, VERSION_2 = (Path(__file__).parent / "fixtures" / f"device-v{n}.db" for n in (1, 2))
NORTH = "c46a4ef1114bf402"


def test_version_1_is_read_as_a_backup(cli):
    assert ",琯溪 1,F2,pomelo_brix,ok,11.027" in cli("export", "--data-dir", VERSION_1).stdout
    data = read(VERSION_1)
    assert (data.spectra.shape, data.column("brix"), data.simulated) == ((3, 2048), ["", "11.2", ""], True)


def test_a_device_goes_on_with_version_1(tmp_path):
    shutil.copy(VERSION_1, tmp_path / DATABASE_NAME)
    with reading(fill(tmp_path, [fruit()])) as db:
        newest, *_, oldest = queries.history(db)
        assert (newest.seq, newest.fruit, newest.lot, oldest.id) == (7, "F4", "琯溪 1", "bvjhrws8vx-2")
        [scan] = queries.scans(db, oldest.fruit_id)
        assert scan.counts.shape == scan.setup.dark.shape == (2048,)
        assert lab.values_of(db, "bvjhrws8vx-F2") == {"brix": "11.2"}
        assert checks.history(db, "example", 9)[0].value == 1.5
        sugar = next(s for s in lots.summary(db, lots.current(db)).models if s.model == "pomelo_brix")
    assert (sugar.mean.value, sugar.within.value) == pytest.approx((10.737, 2 / 3), abs=1e-3)


def test_a_damaged_version_1_is_repaired_with_its_lot(tmp_path, cli):
    shutil.copy(VERSION_1, path := tmp_path / DATABASE_NAME)
    with closing(sqlite3.connect(path)) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'readings_by_fruit'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    cli("repair", "--data-dir", tmp_path)
    assert cli("lots", "--data-dir", tmp_path).stdout == cli("lots", "--data-dir", VERSION_1).stdout


def test_a_device_goes_on_with_version_2_and_its_corrections(tmp_path):
    shutil.copy(VERSION_2, tmp_path / DATABASE_NAME)
    with reading(fill(tmp_path, [fruit()])) as db:
        results = list(queries.results(db, "1 ORDER BY seq"))
        assert (len(results), results[0].fruit, results[-1].fruit) == (73, "A1", "F37")
        assert lab.values_of(db, results[2].fruit_id) == {"brix": "12.1"}
        [north], [south] = lots.named(db, "North"), lots.named(db, "South")
        assert (north.id, north.grower, north.specification.limits["brix"].low) == (NORTH, "Li", 10.5)
        summary = lots.summary(db, south)
    assert (summary.fruit, summary.voided, summary.diverted) == (23, 1, {"late": 1})
    assert summary.models[0].mean.value == pytest.approx(12.085, abs=1e-3)
