import shutil
import sqlite3
import subprocess
import sys
import threading

import numpy as np
import pytest

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME
from ripelight.store import checks, disk, lab, lots, outbox, queries, writer
from ripelight.store.database import InUseError, reading
from ripelight.store.records import Check
from ripelight.store.settings import StoreSettings
from tests.support import records as made
from tests.support.records import NOON, fill, fruit, open_store
from tests.support.waiting import until


def stored(folder):
    with reading(folder) as db:
        return list(queries.results(db, "1 ORDER BY seq"))


def test_listeners_hear_exactly_what_is_committed(tmp_path):
    heard = []
    with open_store(tmp_path) as store:
        store.listeners += [lambda _: 1 / 0, lambda batch: heard.append((batch, stored(tmp_path)))]
        both = [made.reading(np.float32(11.5)), made.reading("12", model="kind", plausible=("12", "x"))]
        store.add(fruit(readings=both, name="柚子", temperature_c=float("nan"), latitude=np.float32(24.5)))
    [(told, on_disk)] = heard
    assert told == on_disk
    assert [(r.value, r.fruit, r.latitude, r.temperature_c) for r in told] == [
        (11.5, "柚子", 24.5, None),
        ("12", "柚子", 24.5, None),
    ]


def test_the_database_is_durable_and_keeps_counts_and_references(tmp_path):
    with open_store(tmp_path) as store:
        for level in (0.1, 0.2):
            store.add(fruit(scans=[made.scan(level), made.scan(level + 0.3)]))
        pragmas = store.call(lambda db: (db.journal_mode, db.execute("PRAGMA synchronous").fetchone()[0]))
    assert pragmas == ("wal", 2)
    with reading(tmp_path) as db:
        scans = queries.scans(db, stored(tmp_path)[1].fruit_id)
        assert db.table("setups").count == 1
    np.testing.assert_array_equal(scans[1].counts, made.scan(0.5).counts)
    np.testing.assert_array_equal(scans[1].setup.white, made.SETUP.white)
    np.testing.assert_array_equal(scans[1].setup.wavelengths, made.SETUP.wavelengths)


def test_order_and_ids_survive_a_wrong_clock_and_a_restored_backup(tmp_path, cli):
    fill(tmp_path / "a", [fruit(1.0)])
    (tmp_path / "b").mkdir()
    cli("backup", "--data-dir", tmp_path / "a", "--out", tmp_path / "b" / DATABASE_NAME)
    shutil.copytree(tmp_path / "b", tmp_path / "c")  # the same backup, restored once more
    fill(tmp_path / "a", [fruit(2.0, time=NOON - 3600, clock_ok=False), fruit(3.0, time=NOON + 60)])
    rows = stored(tmp_path / "a")
    assert [(r.seq, r.value, r.clock_ok) for r in rows] == [(1, 1, True), (2, 2, False), (3, 3, True)]
    assert len({r.id for r in rows + stored(fill(tmp_path / "b", [fruit()]))}) == 4
    with open_store(tmp_path / "a") as a, open_store(tmp_path / "b") as b, open_store(tmp_path / "c") as c:
        assert len({store.health().stream for store in (a, b, c)}) == 3


def test_a_fruit_without_a_model_is_stored_and_says_so(tmp_path):
    [row] = stored(fill(tmp_path, [fruit(readings=[])]))
    assert (row.status, row.code, row.value) == ("refused", "no_model", None)


def test_a_bad_record_or_job_takes_no_other_with_it_and_leaves_no_gap(tmp_path):
    alarms, gate = Alarms(), threading.Event()
    with open_store(tmp_path, alarms) as store:
        store.submit(lambda db: gate.wait())
        store.add(fruit(1.0))
        failing = store.submit(lambda db: lots.named(db, "none"))
        store.add(fruit(2.0, time=1e30))
        store.add(fruit(3.0))
        gate.set()
    assert isinstance(failing.exception(), InputError)
    assert [(r.seq, r.value) for r in stored(tmp_path)] == [(1, 1), (2, 3)]
    assert [alarm.code for alarm in alarms.active()] == ["record_lost"]
    with reading(tmp_path) as db:
        assert len(queries.scans(db, "x-F2")) == 1


def test_a_stalled_disk_never_blocks_the_caller_but_stops_grading(tmp_path):
    stalled, gate = threading.Event(), threading.Event()
    with open_store(tmp_path) as store:
        store.submit(lambda db: (stalled.set(), gate.wait()))
        stalled.wait()
        for _ in range(writer.QUEUE_LIMIT):
            assert store.obstacle() is None
            store.add(fruit())
        assert store.obstacle().code == "store_behind"
        gate.set()
    assert len(stored(tmp_path)) == writer.QUEUE_LIMIT


def test_a_second_writer_is_refused(tmp_path):
    with open_store(tmp_path), pytest.raises(InUseError, match="another Ripelight"):
        open_store(tmp_path)


@pytest.mark.parametrize(
    ("pragma", "said"), [("user_version = 99", "newer"), ("application_id = 7", "not the kind")]
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, cli, pragma, said):
    db = sqlite3.connect(path := fill(tmp_path, [fruit()]) / DATABASE_NAME)
    db.execute(f"PRAGMA {pragma}")
    db.close()
    before = path.read_bytes()
    with pytest.raises(InputError, match=said):
        open_store(tmp_path)
    assert said in cli("export", "--data-dir", tmp_path, status=2).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("damage", [lambda b: b"junk" * 99 + b[396:], lambda b: b[: len(b) // 2]])
def test_a_damaged_database_is_named_and_never_overwritten(tmp_path, damage):
    path = fill(tmp_path, [fruit()]) / DATABASE_NAME
    path.write_bytes(broken := damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"ripelight\.db: the database is damaged"):
        open_store(tmp_path)
    assert path.read_bytes() == broken


def test_damage_met_while_running_stops_grading_and_fails_a_backup(tmp_path, cli):
    with reading(fill(tmp_path, [fruit()])) as db:
        page = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'scans'").fetchone()[0]
    with (tmp_path / DATABASE_NAME).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with open_store(tmp_path) as store:
        store.add(fruit())
        assert until(store.obstacle).code == "database_damaged"
        with pytest.raises(InputError, match="damaged"):
            store.flush()
    assert "damaged" in cli("backup", "--data-dir", tmp_path, "--out", tmp_path / "b.db", status=2).stderr
    assert not list(tmp_path.glob("*b.db*"))


def test_fruit_wait_out_a_full_disk(tmp_path):
    alarms = Alarms()
    with open_store(tmp_path, alarms) as store:
        db = store.call(lambda db: (db.execute("PRAGMA max_page_count = 1").fetchall(), db)[1])
        store.add(fruit(scans=[made.scan(setup=made.make_setup(4000))]))
        assert "disk is full" in until(store.obstacle).values["cause"]
        with pytest.raises(InputError, match="cannot be stored"):
            store.flush()
        db.execute("PRAGMA max_page_count = 100000").fetchall()
        until(lambda: not store.obstacle())
    assert len(stored(tmp_path)) == 1
    assert not alarms.active()


def test_grading_stops_at_the_reserve_while_fruit_under_way_are_stored(tmp_path):
    with open_store(tmp_path, reserve_mb=1e12) as store:
        assert store.obstacle().code == "disk_full"
        store.add(fruit())
    assert len(stored(tmp_path)) == 1


def test_the_hours_left_are_told_early_and_outlast_a_pause():
    watch = disk.DiskWatch(StoreSettings())
    for minute in range(11):  # 3 MB a minute
        alarm = watch.observe(60.0 * minute, 10_000 - 3 * minute, 3 * minute, 100 * minute)
    assert alarm is None
    assert watch.hours_left == pytest.approx((9970 - 200) / 180)
    for minute in range(11, 600):
        alarm = watch.observe(60.0 * minute, 2000, 30, 1000)
    assert (alarm.code, alarm.values["hours"]) == ("disk_low", 10)
    assert disk.DiskWatch(StoreSettings()).observe(0, 300, 0, 0).code == "disk_nearly_full"


def test_retention_deletes_only_by_rule_and_spares_unsent_and_analysed_fruit(tmp_path):
    def after_start(**settings):
        with open_store(tmp_path, **settings) as store:
            store.flush()
        with reading(tmp_path) as db:
            scanned = [row["fruit"] for row in db.table("scans").rows]
            assert db.table("setups").count == len(scanned)
            assert store.health().backlog == db.table("outbox").count
            assert queries.has_source(db, "cube 0")
            return [r.seq for r in stored(tmp_path)], scanned, store.health().first_seq

    fill(tmp_path, [fruit(scans=[made.scan(setup=made.make_setup())], source=f"cube {n}") for n in range(6)])
    with open_store(tmp_path) as store:
        store.call(lambda db: (lab.enter(db, "F2", "brix", "11"), outbox.remove(db, [1, 2, 3])))
    everything = [1, 2, 3, 4, 5, 6]
    assert after_start() == (everything, everything, 1)
    assert after_start(keep_spectra=1, sends="spectra") == (everything, [2, 4, 5, 6], 1)
    assert after_start(keep_spectra=1, keep_fruit=1) == ([2, 4, 5, 6], [2, 6], 4)
    assert after_start(keep_fruit=1, sends="nothing") == ([2, 6], [2, 6], 6)
    assert stored(fill(tmp_path, [fruit()]))[-1].seq == 7


@pytest.mark.parametrize(("lost", "first_seq"), [("= 3", 3), ("<= 3", 1)])
def test_retention_passes_fruit_that_a_repair_lost(tmp_path, lost, first_seq):
    with open_store(fill(tmp_path, [fruit()] * 4)) as store:
        for table in ("outbox WHERE seq", "readings WHERE fruit", "scans WHERE fruit", "fruit WHERE number"):
            store.call(lambda db, table=table: db.execute(f"DELETE FROM {table} {lost}").rowcount)
    with open_store(tmp_path, sends="nothing", keep_fruit=1) as store:
        store.flush()
    assert ([r.seq for r in stored(tmp_path)], store.health().first_seq) == ([4], first_seq)


@pytest.mark.parametrize("count", [1, 2, 3, 31, 33, 257, 400])
def test_a_batch_of_any_size_is_stored_without_its_padding(tmp_path, count):
    with open_store(tmp_path) as store:
        records = [fruit(float(number), scans=[made.scan(number)]) for number in range(count)]
        added = store.call(lambda db: store._appender.append(records))
    assert stored(tmp_path) == added
    with reading(tmp_path) as db:
        assert [queries.scans(db, r.fruit_id)[0].spectrum[0] for r in added] == list(range(count))
        assert db.table("scans").count == db.table("fruit").count == count


def test_a_caller_that_waits_is_not_kept_while_a_batch_gathers(tmp_path, monkeypatch):
    monkeypatch.setattr("ripelight.store.writer._GATHER_S", 3600)
    with open_store(tmp_path) as store:
        store.call(lambda db: store.add(fruit()))  # a fruit comes during a commit
        store.flush()
        assert store.health().fruit == 1


def test_a_backup_is_whole_while_fruit_arrive(tmp_path, cli):
    data, out, stop = tmp_path / "data", tmp_path / "copy.db", threading.Event()
    with open_store(data) as store:

        def scan():
            while not stop.wait(0.001):
                store.add(fruit(), wait=True)

        (scanning := threading.Thread(target=scan)).start()
        until(lambda: store.health().fruit > 20)
        cli("backup", "--data-dir", data, "--out", out)
        stop.set()
        scanning.join()
    assert 20 < len(copied := stored(out)) <= len(stored(data))
    assert copied == stored(data)[: len(copied)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.db", "data"]
    for command in ("backup", "export", "lots"):
        assert "itself" in cli(command, "--data-dir", data, "--out", data / DATABASE_NAME, status=2).stderr


def test_check_history_keeps_the_order_of_taking(tmp_path):
    points = [Check(series="white", value=n, time=NOON - n, details={"n": n}) for n in range(5)]
    with open_store(tmp_path) as store:
        for point in [*points, Check(series="other", value=9, time=NOON)]:
            store.submit(lambda db, point=point: checks.add(db, point))
    with reading(tmp_path) as db:
        assert checks.history(db, "white", 2) == points[-2:]
        assert checks.history(db, "white", 2, earliest=True) == points[:2]


def test_the_daemon_loads_neither_pandas_nor_a_network_library():
    script = (
        "import sys, ripelight.daemon.wiring; print({'pandas', 'paho', 'cryptography'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
