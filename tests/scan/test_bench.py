"""The bench cycle, inside the whole daemon."""

import errno
import os
import shutil
from contextlib import contextmanager

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from ripelight.clock import VirtualClock
from ripelight.cubes.envi import open_cube, write_cube
from ripelight.daemon.config import Config
from ripelight.daemon.demo import SHIPPED
from ripelight.daemon.wiring import Daemon
from ripelight.emulator.camera import WAVELENGTHS, Camera, simulate_trays
from ripelight.scan.bench.settings import BenchSettings
from ripelight_tools import read, train


class Bench:
    def __init__(self, root):
        self.folder, self.clock, self.stored = root / "cubes", VirtualClock(), []
        self.camera = Camera(self.folder, seed=77)
        self.camera.save_references()
        self.config = Config(
            name="bench",
            data_dir=root / "data",
            models=[SHIPPED / "pear_brix.rlm"],
            cubes=BenchSettings(folder=self.folder),
        )

    @contextmanager
    def running(self):
        with Daemon(self.config, self.clock) as self.daemon:
            self.daemon.store.listeners.append(self.stored.extend)
            yield

    def run(self, seconds=10):
        """The names of all the fruit stored so far."""
        end = self.clock.monotonic() + seconds
        self.daemon.loop.run(lambda: self.clock.monotonic() >= end)
        self.daemon.store.flush()
        return [reading.fruit for reading in self.stored]

    @property
    def alarms(self):
        return {alarm.code: alarm.text for alarm in self.daemon.alarms.active() if "cube" in alarm.code}


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_share_that_fails_just_after_a_cube_was_read_only_delays_it(bench, monkeypatch):
    def fail_once(header):
        monkeypatch.undo()
        raise OSError(errno.ESTALE, "Stale file handle")

    monkeypatch.setattr("ripelight.scan.bench.cycle.stamp", fail_once)
    pears = bench.camera.save_tray("a", 2)
    with bench.running():
        assert bench.run(20) == [pear.fruit for pear in pears]
        assert not bench.alarms


def test_a_file_name_in_another_encoding_is_graded_and_can_be_shown(bench):
    bench.camera.save_tray("a", 1)
    for number, ending in enumerate([".hdr", ".raw"]):
        gbk = os.fsdecode("梨".encode("gbk") + b"\xff")
        shutil.copy(bench.folder / f"a{ending}", bench.folder / f"{gbk}{ending}")
        (bench.folder / f"{gbk}-bad{ending}").write_text("ENVI" * number)
    with bench.running():
        assert len(set(bench.run(60))) == 2
        assert "-bad" in bench.alarms["cube_unusable"]
        assert msgspec.json.encode(bench.daemon.alarms.active())


def test_each_fruit_is_graded_once_though_touched_or_restarted(bench):
    pears = bench.camera.save_tray("a", 5)
    with bench.running():
        assert bench.run() == [pear.fruit for pear in pears]
        os.utime(bench.folder / "a.raw", (1, 1))
        assert len(bench.run()) == 5
    assert [reading.value for reading in bench.stored] == pytest.approx(
        [pear.brix for pear in pears], abs=1.3
    )
    assert all(reading.emulated and reading.simulated for reading in bench.stored)
    bench.camera.save_tray("b", 1)
    with bench.running():
        assert bench.run()[5:] == ["b"]
        bench.camera.save_tray("b", 1)  # another fruit, saved under the same name
        os.utime(bench.folder / "b.raw", (2, 2))
        assert bench.run()[5:] == ["b", "b"]


def test_a_tray_cut_short_by_a_power_cut_is_finished(bench, monkeypatch):
    bench.camera.save_tray("a", 4)
    with bench.running():
        add = bench.daemon.store.add
        monkeypatch.setattr(
            bench.daemon.store, "add", lambda record, wait: record.name < "a_3" and add(record)
        )
        assert bench.run() == ["a_1", "a_2"]
    with bench.running():
        assert bench.run() == ["a_1", "a_2", "a_3", "a_4"]


def test_a_cube_waits_until_it_is_whole_and_at_rest(bench):
    bench.camera.save_tray("a", 1)
    whole = (data := bench.folder / "a.raw").read_bytes()
    data.write_bytes(whole[:1000])
    with bench.running():
        assert (bench.run(), bench.alarms) == ([], {})
        assert bench.run(40) == []
        assert f"need {len(whole)} bytes, but it has 1000" in bench.alarms["cube_unusable"]
        for tick in range(8):  # some programs set the size first, and then fill the file in
            data.write_bytes(whole[:tick].ljust(len(whole), b"\0"))
            os.utime(data, (tick, tick))
            assert bench.run(1) == []
        assert bench.run(20) == []
        data.write_bytes(whole)
        assert (bench.run(), bench.alarms) == (["a"], {})


def test_a_cube_waits_for_its_missing_white(bench):
    bench.camera.save_tray("a", 1)
    (bench.folder / "white.hdr").unlink()
    with bench.running():
        assert bench.run() == []
        assert "needs reflectance" in bench.alarms["cube_unusable"]
        bench.camera.save_references()
        assert (bench.run(), bench.alarms) == (["a"], {})


def test_an_empty_tray_and_a_glaring_fruit_are_refused_and_stored(bench):
    bench.camera.save_tray("a", 1)
    pixels = np.array(open_cube(bench.folder / "a.hdr").pixels())
    write_cube(
        bench.folder / "a.hdr", np.where(pixels > 2000, 4095, pixels), WAVELENGTHS, {"simulated": "true"}
    )
    write_cube(bench.folder / "b.hdr", np.full_like(pixels, 150), WAVELENGTHS, {"simulated": "true"})
    with bench.running():
        bench.run()
    assert [(one.status, one.code) for one in bench.stored] == [
        ("refused", "cube_saturated"),
        ("refused", "cube_no_fruit"),
    ]


def test_a_simulated_model_grades_no_real_cube(bench):
    bench.camera.save_tray("a", 1)
    header = bench.folder / "a.hdr"
    header.write_text(header.read_text().replace("simulated = true", ""))
    with bench.running():
        assert bench.run() == []
        assert "simulated fruit" in bench.alarms["cube_unusable"]


def test_a_lost_folder_is_an_alarm_and_its_return_repeats_nothing(bench, tmp_path):
    bench.camera.save_tray("a", 1)
    with bench.running():
        bench.run()
        shutil.move(bench.folder, tmp_path / "away")
        bench.run()
        assert list(bench.alarms) == ["cube_folder"]
        shutil.move(tmp_path / "away", bench.folder)
        assert (bench.run(), bench.alarms) == (["a"], {})


def test_the_demo_grades_as_many_as_asked_each_time(cli, tmp_path):
    for count in (8, 3):
        lines = cli(
            "demo", "--profile", "bench", "--count", count, "--data-dir", tmp_path
        ).stdout.splitlines()
        assert len(lines) == count
        assert not any("refused" in line for line in lines)


def test_a_soiled_tile_casts_doubt_only_on_a_model_that_it_misleads(bench, tmp_path):
    """The shipped model is blind to brightness, and one of the pears' mean reflectance is not."""
    white = open_cube(bench.folder / "white.hdr")
    soiled = (white.pixels() - 110.0) * 0.88 + 110
    write_cube(white.header, soiled.astype(np.uint16), WAVELENGTHS, {"tint": "12"})
    clean = tmp_path / "clean"
    simulate_trays(clean, 30, seed=3)
    data = read(clean, mask_nm=815.8, threshold=0.2)
    noise = np.random.default_rng(0).normal(0, 0.2, len(data))
    train(data, 100 * data.spectra.mean(axis=1) + noise, method="pls").save(tmp_path / "level.rlm")
    bench.config = replace(bench.config, models=[*bench.config.models, tmp_path / "level.rlm"])
    pears = bench.camera.save_tray("a", 6)
    with bench.running():
        bench.run()
    brix, level = bench.stored[::2], bench.stored[1::2]
    assert {reading.status for reading in brix} == {"ok"}
    assert [reading.value for reading in brix] == pytest.approx([pear.brix for pear in pears], abs=1.5)
    assert {reading.status for reading in level} == {"uncertain"}
    assert "white_changed" in {reading.code for reading in level}
