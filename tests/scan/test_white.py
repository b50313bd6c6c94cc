"""A soiled or tinted white must not give wrong values that read ok. All of it is simulated."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.cubes.envi import open_cube, write_cube
from ripelight.daemon.demo import SHIPPED
from ripelight.emulator.camera import Camera
from ripelight.emulator.detector import QE_PRO
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.model.runtime import Model
from ripelight.scan.points.settings import PointSettings
from ripelight.spectra.white import White
from ripelight_tools.readers.load import read
from ripelight_tools.readers.whites import usual_whites
from tests.support.daemon import Probe

YELLOWED = np.interp(QE_PRO.wavelengths, [400, 1000], [0.87, 1.0])


@pytest.fixture(scope="module")
def level_model(cli, tmp_path_factory):
    """A model of melons' mean reflectance, which any shade on the white biases."""
    folder = tmp_path_factory.mktemp("level")
    cli("simulate", "melon", "--count", 60, "--points", 1, "--seed", 3, "--out", folder / "melons.csv")
    data = read(folder / "melons.csv")
    levels = 100 * data.spectra[:, 200:700].mean(axis=1) + np.random.default_rng(0).normal(0, 0.3, len(data))
    lines = (f"{name},{level:.2f}" for name, level in zip(data.column("fruit"), levels, strict=True))
    (folder / "lab.csv").write_text("fruit,level\n" + "\n".join(lines))
    options = "--target", "level", "--method", "pls", "--out", folder / "level.rlm"
    cli("train", folder / "melons.csv", "--lab", folder / "lab.csv", *options)
    return folder / "level.rlm"


def codes(probe, count=8):
    for _ in range(count):
        probe.press("none")
    return [reading.code for reading in probe.stored()[-count:]]


def one_point(folder, model):
    return Probe(folder, models=[model], points=PointSettings(count=1))


@pytest.mark.parametrize("standard", [0.83, 0.92, YELLOWED])
def test_a_soiled_first_white_gives_no_ok_reading(tmp_path, level_model, standard):
    with one_point(tmp_path, level_model) as probe:
        probe.rig.things["white"] = standard
        probe.take_references()
        found = codes(probe)
        assert all(found)
        assert "white_changed" in found or standard is YELLOWED  # the guard may see that one first

        probe.rig.things["white"] = 1.0
        probe.scanner.forget()
        probe.wait(1)
        probe.take_references()
        assert codes(probe).count("") >= 6


@pytest.mark.parametrize(("standard", "told"), [(0.83, True), (0.92, True), (YELLOWED, True), (0.98, False)])
def test_with_no_calibration_white_a_clean_one_tells_that_the_first_was_soiled(tmp_path, standard, told):
    def alarmed_after(white):
        probe.rig.things["white"] = white
        probe.scanner.forget()
        probe.wait(1)
        probe.take_references()
        return "earlier_whites_dim" in {alarm.code for alarm in probe.alarms.active()}

    with Probe(tmp_path) as probe:
        probe.scanner.whites.calibrated = lambda serial: None
        assert [alarmed_after(white) for white in (standard, 1.0, 1.0)] == [False, told, False]


def test_a_first_white_far_below_the_calibrations_is_refused_until_vouched_for(tmp_path, level_model):
    with one_point(tmp_path, level_model) as probe:
        probe.rig.scene.age_lamp(0.6)
        probe.press("cap")
        probe.press("white")
        assert probe.problem == "lamp_weak"
        probe.scanner.trust_next_white()
        probe.take_references()
        assert codes(probe).count("") >= 6
    with one_point(tmp_path, level_model) as probe:
        probe.rig.scene.age_lamp(0.6)
        probe.take_references()
        assert codes(probe).count("") >= 6


def test_a_devices_white_reaches_training_by_its_folder_and_by_its_export(cli, tmp_path, level_model):
    with one_point(tmp_path / "data", level_model) as probe:
        probe.take_references()
        codes(probe, 2)
    cli("export", "--spectra", "--data-dir", tmp_path / "data", "--out", tmp_path / "spectra.csv")
    whites = usual_whites(read(tmp_path / "data"))
    assert whites == usual_whites(read(tmp_path / "spectra.csv"))
    expected = Model.load(level_model).bundle.conditions.whites["EMU-QEPRO"]
    assert whites["EMU-QEPRO"].light[4:12] == pytest.approx(expected.light[4:12], rel=0.04)


@pytest.mark.parametrize("ends", [(0.9, 1.1), (1.05, 0.95)])
def test_a_cubes_white_of_another_colour_leaves_no_wrong_value_ok(cli, tmp_path, ends):
    def predict():
        return list(csv.DictReader(io.StringIO(cli("predict", SHIPPED / "pear_brix.rlm", tmp_path).stdout)))

    camera = Camera(tmp_path, seed=9)
    camera.save_references()
    camera.save_tray("tray", 8)
    right = predict()
    assert sum(row["status"] == "ok" for row in right) >= 7
    white = open_cube(tmp_path / "white.hdr")
    tinted = (white.pixels() - 110.0) * np.linspace(*ends, white.shape[2]) + 110
    kept = {name: white.fields[name] for name in ("serial number", "tint") if name in white.fields}
    write_cube(white.header, tinted.astype(np.uint16), white.wavelengths, kept)
    for row, before in zip(predict(), right, strict=True):
        if row["status"] == "ok":
            room = (float(row["high"]) - float(row["low"])) / 4
            assert float(row["value"]) == pytest.approx(float(before["value"]), abs=1.2 * room)


@given(st.lists(st.floats(1, 1e7), min_size=1, max_size=40), st.floats(0.5, 0.96), st.booleans())
def test_a_white_survives_a_table_and_a_grey_shade_is_measured(light, share, timed):
    nm, light = np.linspace(400, 900, len(light)), np.array(light)
    white = White.of(nm, light, 2.0 * timed)
    assert White.parse(str(white)) == white
    assert white.shade(white) is None
    shade = White.of(nm, light * share, 2.0 * timed).shade(white)
    assert shade.share == pytest.approx(share, rel=2e-3) if timed else shade is None


def test_a_soiled_white_makes_no_clean_melon_surely_suspect(tmp_path):
    with Probe(tmp_path) as probe:
        probe.rig.things["white"] = 0.83
        probe.take_references()
        for _ in range(10):
            probe.press("none", times=4)
        assert {(each.status, each.value) for each in probe.stored()} == {
            ("ok", NOT_DETECTED),
            ("uncertain", SUSPECTED),
        }
