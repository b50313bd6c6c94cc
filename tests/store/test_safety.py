"""No output replaces a database, and damage is never passed over in silence."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME, replacing
from ripelight.store import lots, queries, wal
from ripelight.store.database import reading
from ripelight_tools.fleet.database import opened
from tests.support import records as made
from tests.support.records import NOON, fill, fruit, open_store

LOG = f"{DATABASE_NAME}-wal"
WIDE = made.make_setup(1500)  # a scan of several pages


def values(folder):
    with reading(folder) as db:
        return [r.value for r in queries.results(db, "1 ORDER BY seq")]


def contents(folder):
    return {
        path.name: path.read_bytes() for path in folder.glob(f"{DATABASE_NAME}*") if "shm" not in path.name
    }


@pytest.fixture(scope="module")
def _killed(tmp_path_factory):
    """As a killed daemon leaves it: fruit 0 to 9 in the database, and 10 to 29 in its log."""
    live, copy = tmp_path_factory.mktemp("live"), tmp_path_factory.mktemp("killed")
    fill(live, [fruit(float(n), scans=[made.scan(setup=WIDE)]) for n in range(10)])
    with open_store(live) as store:
        store.call(lambda db: lots.start(db, "South", NOON))
        for n in range(10, 30):
            store.add(fruit(float(n), scans=[made.scan(setup=WIDE)]))
            store.flush()
        for name in (DATABASE_NAME, LOG, "writer.lock"):
            shutil.copy(live / name, copy)
    return copy


@pytest.fixture
def killed(_killed, tmp_path):
    return shutil.copytree(_killed, tmp_path / "killed")


def spoil(path, offset, junk=b"XXXX"):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(junk)


def restarted(folder):
    with open_store(folder, alarms := Alarms()) as store:
        store.add(fruit(99.0))
        assert store.call(lambda db: db.execute("PRAGMA integrity_check").fetchall()) == [("ok",)]
    return [alarm.code for alarm in alarms.active()]


def test_no_output_replaces_a_database_by_any_name(tmp_path, cli):
    data, other = fill(tmp_path / "data", [fruit()]), fill(tmp_path / "other", [fruit()])
    with opened(str(fleet := tmp_path / "fleet.db"), create=True):
        pass
    (tmp_path / "link.csv").symlink_to(data / DATABASE_NAME)
    (tmp_path / "log.csv").symlink_to(data / LOG)
    (tmp_path / "folder").symlink_to(data)
    (tmp_path / "hard.csv").hardlink_to(data / DATABASE_NAME)
    (fill(tmp_path / "broken", [fruit()]) / DATABASE_NAME).write_bytes(b"junk")
    names = ["data/ripelight.db", "data/ripelight.db-wal", "data/ripelight.db-shm", "data/writer.lock"]
    names += ["link.csv", "log.csv", "hard.csv", "folder/ripelight.db", "broken/ripelight.db"]
    before = (data / DATABASE_NAME).read_bytes(), fleet.read_bytes()
    for name in [*names, "fleet.db", "fleet.db-wal"]:
        for command in (
            ["backup", "--data-dir", other],
            ["export", "--data-dir", other],
            ["simulate", "melon"],
        ):
            count = ["--count", 1] * (command[0] == "simulate")
            assert "no output may" in cli(*command, *count, "--out", tmp_path / name, status=2).stderr
    assert "no output may" in cli("keygen", data / LOG, status=2).stderr
    assert ((data / DATABASE_NAME).read_bytes(), fleet.read_bytes()) == before


def test_a_backup_replaces_only_an_older_backup_of_the_same_database(tmp_path, cli):
    data, old, new = fill(tmp_path / "data", [fruit(1.0)]), tmp_path / "old.db", tmp_path / "new.db"
    for out in (old, new):
        cli("backup", "--data-dir", data, "--out", out)
    cli("backup", "--data-dir", fill(data, [fruit(2.0)]), "--out", new)
    for source in (old, fill(tmp_path / "other", [fruit()] * 3)):
        assert "holds readings" in cli("backup", "--data-dir", source, "--out", new, status=2).stderr
    cli("export", "--data-dir", data, "--out", new, status=2)
    assert values(new) == [1, 2]


def test_restore_keeps_what_it_replaces_and_waits_for_the_daemon(killed, tmp_path, cli):
    cli("backup", "--data-dir", fill(tmp_path / "other", [fruit(5.0)]), "--out", backup := tmp_path / "b.db")
    if os.geteuid() == 0:
        os.chown(killed, 1234, 1235)
    before, copy = contents(killed), backup.read_bytes()
    assert "Restored 1 readings" in cli("restore", backup, "--data-dir", killed).stderr
    [kept] = killed.glob("replaced-*")
    assert (contents(kept), backup.read_bytes()) == (before, copy)
    assert len({(path.stat().st_uid, path.stat().st_gid) for path in [killed, *killed.rglob("*")]}) == 1
    assert (restarted(killed), values(killed), values(kept)) == ([], [5, 99], list(range(30)))
    with open_store(killed):
        assert "stop it" in cli("restore", backup, "--data-dir", killed, status=2).stderr
    backup.write_bytes(copy[:8192])
    assert "damaged" in cli("restore", backup, "--data-dir", killed, status=2).stderr
    assert values(killed) == [5, 99]


@pytest.mark.parametrize("tail", [0, -100, 5000], ids=["whole", "cut short", "junk after it"])
def test_what_a_kill_or_a_power_cut_leaves_is_no_damage(killed, tail):
    log = (killed / LOG).read_bytes()
    (killed / LOG).write_bytes(log[:tail] if tail < 0 else log + b"\x55" * tail)
    assert restarted(killed) == []
    assert values(killed) == [*range(29 if tail < 0 else 30), 99]


@pytest.mark.parametrize("offset", [0, 18, 28, 34, 42, 50, 5000])
def test_a_damaged_log_is_kept_read_past_and_reported_until_someone_has_looked(killed, offset, cli, caplog):
    spoil(killed / LOG, offset)
    before = contents(killed)
    assert len(cli("export", "--data-dir", killed).stdout.splitlines()) == 31
    assert "is damaged" in caplog.text
    assert restarted(killed) == restarted(killed) == ["database_repaired"]
    assert values(killed) == [*range(30), 99, 99]
    [kept] = killed.glob("damaged-*")
    assert contents(kept) == before
    shutil.rmtree(kept)
    assert restarted(killed) == []


@pytest.mark.parametrize("seed", range(12))
def test_damage_anywhere_in_the_log_is_noticed_and_invents_nothing(killed, seed):
    random = np.random.default_rng(seed)
    spoil(killed / LOG, random.integers(wal.size(killed / LOG) - 6000), random.bytes([4, 6000][seed % 2]))
    assert restarted(killed) == ["database_repaired"]
    saved = values(killed)
    assert {*range(10), 99} <= set(saved) <= {*range(30), 99}
    assert len(saved) == len(set(saved)) >= 28
    with reading(killed) as db:
        for (blob,) in db.execute("SELECT spectrum FROM scans WHERE length(spectrum) > 100"):
            spectrum = np.frombuffer(blob, "<f4")
            assert np.isnan(spectrum).any() or np.allclose(spectrum, made.scan(setup=WIDE).spectrum)


@pytest.mark.parametrize("lose", [lambda path: path.write_bytes(b""), os.unlink], ids=["empty", "missing"])
def test_a_log_without_its_database_is_kept_and_read(killed, lose):
    lose(killed / DATABASE_NAME)
    before = contents(killed)
    assert set(values(killed)) >= set(range(10, 30))
    assert restarted(killed) == ["database_repaired"]
    assert set(values(killed)) >= {*range(10, 30), 99}
    assert contents(next(killed.glob("damaged-*"))) == before


def test_a_log_that_holds_no_schema_is_read_too(tmp_path):
    fill(tmp_path / "live", [fruit(float(n)) for n in range(300)])
    (card := tmp_path / "card").mkdir()
    with open_store(tmp_path / "live") as store:
        for n in range(300, 400):
            store.add(fruit(float(n)))
        store.flush()
        shutil.copy(tmp_path / "live" / LOG, card)
    assert restarted(card) == ["database_repaired"]
    assert set(values(card)) >= set(range(300, 400))


def test_a_collector_never_drops_a_log_unseen(tmp_path, caplog):
    with opened(str(tmp_path / "a.db"), create=True):
        for name in ("b", "c"):
            shutil.copy(tmp_path / "a.db-wal", tmp_path / f"{name}.db-wal")
        shutil.copy(tmp_path / "a.db", tmp_path / "c.db")
    log = (tmp_path / "b.db-wal").read_bytes()
    with pytest.raises(InputError, match="damaged"), opened(str(tmp_path / "b.db"), create=True):
        pass
    assert (tmp_path / "b.db-wal").read_bytes() == log
    spoil(tmp_path / "c.db-wal", 100)
    with opened(str(tmp_path / "c.db"), create=True):
        assert next(tmp_path.glob("c.db.damaged-*")).name in caplog.text


@pytest.mark.parametrize(("lost", "least"), [("header", 300), ("end", 100), ("readings", 200), ("runs", 300)])
def test_repair_saves_the_rows_around_damaged_pages(tmp_path, cli, lost, least):
    path = fill(tmp_path, [fruit(float(n)) for n in range(300)]) / DATABASE_NAME
    assert "sound" in cli("repair", "--data-dir", tmp_path).stderr
    if lost == "end":
        path.write_bytes(path.read_bytes()[: wal.size(path) * 9 // 10])
    elif lost == "header":
        spoil(path, 0)
    else:
        with closing(sqlite3.connect(path)) as db:
            [(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [lost])
        root = path.read_bytes()[(page - 1) * wal.PAGE :]
        if root[0] == 5:  # not a leaf, so take its first child
            page = int.from_bytes(root[int.from_bytes(root[12:14]) :][:4])
        spoil(path, (page - 1) * wal.PAGE, b"\xaa" * wal.PAGE)
    before = path.read_bytes()
    assert "Saved" in cli("repair", "--data-dir", tmp_path).stderr
    assert next(tmp_path.glob(f"damaged-*/{DATABASE_NAME}")).read_bytes() == before
    assert restarted(tmp_path) == ["database_repaired"]
    assert least < len(saved := values(tmp_path)) <= 301
    assert saved[:-1] == sorted(set(saved[:-1]))


def test_a_file_cut_within_a_page_gives_no_wrong_value(tmp_path, cli):
    sound = (fill(tmp_path / "a", [fruit(float(n)) for n in range(300)]) / DATABASE_NAME).read_bytes()
    for lost in range(1, 12):
        (folder := tmp_path / str(lost)).mkdir()
        (folder / DATABASE_NAME).write_bytes(sound[: -lost * wal.PAGE + 3000])
        cli("repair", "--data-dir", folder)
        saved = values(folder)
        assert saved == sorted(set(saved) & set(range(300)))


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path):
    def write():
        with replacing(out) as scratch:
            scratch.write_text("ne")
            raise OSError(errno.ENOSPC, "No space left on device")

    (out := tmp_path / "o.csv").write_text("old")
    with pytest.raises(OSError, match=r"No space.*/o\.csv"):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("arguments", [["--version"], ["simulate", "melon", "--count", "1"]])
def test_a_full_standard_output_is_a_refusal(arguments):
    done = subprocess.run(
        ["sh", "-c", '"$@" >/dev/full', "sh", sys.executable, "-m", "ripelight", *arguments],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize("fault", ["mount -o remount,ro card", "cat /dev/zero >card/fill 2>&1"])
def test_a_card_that_is_read_only_or_full_is_read_with_its_log(killed, tmp_path, fault):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    (tmp_path / "card").mkdir()
    mount = "mount -t tmpfs -o size=4m tmpfs card"
    if subprocess.run([*private, mount], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("this user cannot mount a private file system")
    run = f"{sys.executable} -m ripelight"
    script = f"{mount}; cp killed/* card; {fault}; {run} backup --data-dir card --out b.db; cp card/*wal ."
    subprocess.run([*private, script], cwd=tmp_path, check=True)
    assert values(tmp_path / "b.db") == list(range(30))
    assert (tmp_path / LOG).read_bytes() == (killed / LOG).read_bytes()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_nobody_waits_for_a_writer_that_has_died(tmp_path):
    with open_store(tmp_path) as store, pytest.raises(InputError, match="cannot be stored"):
        store.call(lambda db: sys.exit())
