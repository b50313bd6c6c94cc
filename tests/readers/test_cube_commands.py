"""From a user's cubes to a bundle, its readings and its map."""

import csv
import io
import shutil
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from ripelight.cubes.envi import open_cube, write_cube
from ripelight.cubes.fruit import locate
from ripelight.cubes.settings import CubeSettings
from ripelight.daemon.demo import SHIPPED
from ripelight.model.runtime import Model
from ripelight_tools.modelling import train
from ripelight_tools.readers.cubes import CubeReader
from ripelight_tools.readers.load import read
from ripelight_tools.report.cube_maps import cell_spectra


@pytest.fixture(scope="module")
def pears(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pears")
    cli("simulate-cubes", folder, "--count", 48, "--seed", 50)
    return folder


@pytest.fixture
def tray(pears, tmp_path):
    for file in pears.iterdir():
        if file.stem in ("tray001", "white", "dark"):
            shutil.copy(file, tmp_path)
    return tmp_path / "tray001.hdr"


def test_convert_keeps_colour_regions_and_settings(cli, tray, tmp_path):
    cli(
        "convert",
        tray,
        "--regions",
        "--threshold",
        0.2,
        "--out",
        tmp_path / "out.csv",
        "--preview",
        tmp_path / "p",
    )
    direct = read(tray, regions=True, threshold=0.2)
    back = read(tmp_path / "out.csv")
    assert np.array_equal(back.spectra, direct.spectra)
    assert np.array_equal(back.colour, direct.colour)
    assert (back.cube, back.simulated, back.quantity) == (direct.cube, True, "reflectance")
    assert back.columns["region"][:4] == ["top", "equator", "bottom", "top"]
    assert imread(tmp_path / "p/tray001.masks.png").std() > 0.1


def test_a_bundle_masks_new_cubes_as_it_was_trained_and_maps_them(cli, pears, tmp_path):
    bundle = tmp_path / "m.rlm"
    options = ["--lab", pears / "lab.csv", "--threshold", 0.25, "--regions", "--method", "pls"]
    cli("train", pears, "--target", "brix", *options, "--out", bundle)
    assert Model.load(bundle).bundle.conditions.cube == CubeSettings(threshold=0.25, regions=True)
    cli("simulate-cubes", tmp_path / "new", "--count", 6, "--seed", 51)
    rows = list(csv.DictReader(io.StringIO(cli("predict", bundle, tmp_path / "new").stdout)))
    truth = read(tmp_path / "new", lab=tmp_path / "new/lab.csv").columns
    assert [row["fruit"] for row in rows] == truth["fruit"]
    assert [float(row["value"]) for row in rows] == pytest.approx(list(map(float, truth["brix"])), abs=1.6)
    cli("map", bundle, tmp_path / "new/tray001.raw", "--out", tmp_path / "map.png")
    picture = imread(tmp_path / "map.png")
    assert np.mean(np.ptp(picture[..., :3], axis=2) > 0.2) > 0.05  # only what is painted has colour


def test_a_map_is_judged_at_the_fruits_temperature(cli, pears, tray, tmp_path):
    data = read(pears, lab=pears / "lab.csv")
    train(data, "brix", method="pls", temperature=[18, 22] * 24).save(
        bundle := tmp_path / "m.rlm", report=False
    )

    def doubts(*options):
        return cli("map", bundle, tray, "--out", tmp_path / "map.png", *options).stderr.count("is uncertain")

    assert (doubts(), doubts("--temperature-c", 2), doubts("--temperature-c", 20)) == (6, 6, 0)


def test_a_maps_cells_follow_the_fruit(tmp_path):
    scene = np.zeros((100, 90, 3), np.float32)
    scene[10:90, 20:70] = np.linspace(0.3, 0.9, 80)[:, None, None]
    write_cube(tmp_path / "a.hdr", scene, np.array([700.0, 800, 900]), {})
    source = CubeReader().open(tmp_path / "a.hdr")
    [cells] = cell_spectra(source, locate(source, CubeSettings(threshold=0.2)))
    assert cells[5:20, 8, 0] == pytest.approx(scene[10:90, 40, 0][16:61:3], abs=1e-4)


def test_a_sheet_gives_values_by_region_or_by_tray(tray, tmp_path):
    lab, cubes = tmp_path / "lab.csv", CubeReader(settings=CubeSettings(regions=True))
    rows = [
        f"tray001_{n},{region},{n}.{k}"
        for n in range(1, 7)
        for k, region in enumerate(["Top", "equator", "bottom"])
    ]
    lab.write_text("\n".join(["fruit,region,brix", *rows]))
    assert read(tray, lab=lab, cube=cubes.settings).columns["brix"][2:5] == ["1.2", "2.0", "2.1"]
    lab.write_text("tray,stage\ntray 1,ripe\ntray 2,green\n")
    data = read(tray, lab=lab)
    assert (data.columns["stage"], len(set(data.column(data.id_column)))) == (["ripe"] * 6, 6)


@pytest.mark.parametrize("listed", [5, 7])
def test_a_miscounted_tray_gets_no_values(tray, tmp_path, listed):
    (lab := tmp_path / "lab.csv").write_text(
        "fruit,brix\n" + "".join(f"tray001_{n + 1},12\n" for n in range(listed))
    )
    data = read(tray, lab=lab)
    assert data.columns["brix"] == [""] * 6
    assert "tray001_1 (the sheet and tray001.hdr differ" in data.warnings[0]


def test_a_saturated_fruit_is_left_out_and_named(tray):
    cube = open_cube(tray)
    pixels = np.array(cube.pixels())
    pixels[:40, :60] = (pixels[:40, :60] * np.where(pixels[:40, :60] > 900, 3, 1)).clip(0, 4095)
    write_cube(tray, pixels, cube.wavelengths, {})
    data = read(tray, threshold=0.2)
    assert len(data) == 5
    assert "tray001_1: the camera is saturated" in data.warnings[0]


def test_a_bundle_is_inspected_without_the_workstations_libraries():
    heavy = ["scipy", "sklearn", "pandas", "matplotlib", "chardet", "tqdm", "joblib"]
    code = f"import sys; sys.modules.update(dict.fromkeys({heavy})); from ripelight.cli import main; main()"
    shown = subprocess.check_output(
        [sys.executable, "-c", code, "inspect", SHIPPED / "pear_brix.rlm"], text=True
    )
    assert "trained on simulated fruit" in shown
    assert "416.6 to 994.9 nm" in shown


def test_a_benchs_data_folder_is_data(cli, tmp_path):
    cli("demo", "--profile", "bench", "--count", 3, "--data-dir", tmp_path)
    cli("convert", tmp_path, "--out", tmp_path / "out.csv")
    stored, converted = read(tmp_path), read(tmp_path / "out.csv")
    assert (len(stored), stored.simulated) == (3, True)
    assert np.allclose(converted.colour, stored.colour)


def test_a_table_named_after_its_cube_can_be_written_again(cli, tmp_path):
    cli("simulate-cubes", tmp_path / "pears", "--count", 2)
    cube = tmp_path / "pears" / "tray001.hdr"
    for _ in range(2):
        cli("convert", cube, "--out", cube.with_suffix(".csv"))
    assert "among the inputs" in cli("convert", cube, "--out", cube.with_suffix(".raw"), status=2).stderr
