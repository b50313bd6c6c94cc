"""Files as instruments really save them, against their known readings."""

import csv
import io
import json

import numpy as np
import pytest

from benchmarks.shared import SHARED
from ripelight_tools.readers.load import read

_ANSWERS = SHARED / "files/answers.json"
ANSWERS = json.loads(_ANSWERS.read_text(encoding="utf-8")) if _ANSWERS.exists() else []


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["file"])
def test_convert_gives_the_known_reading_and_reads_back(cli, shared, tmp_path, answer):
    cube = ["--pixels"] if "envi" in answer["format"] else []
    text = cli("convert", shared / "files" / answer["file"], *cube).stdout
    header, *rows = csv.reader(io.StringIO(text))
    points, picks = answer["points"], [0, answer["mid_index"], -1]
    spectra = np.array([row[-points:] for row in rows], float)
    assert len(spectra) == answer["spectra"]
    assert not header[-points - 1][-1].isdigit() or header[-points - 1].startswith("column")
    assert spectra[0, picks] == pytest.approx([answer[f"{at}_value"] for at in ("first", "mid", "last")])
    if answer["first_nm"] is None:
        assert header[-points:] == [f"ch{n + 1}" for n in range(points)]
    else:
        wavelengths = np.array(header[-points:], float)[picks]
        assert wavelengths == pytest.approx([answer[f"{at}_nm"] for at in ("first", "mid", "last")])
    if "last_pixel" in answer:
        assert spectra[-1, [0, -1]] == pytest.approx(answer["last_pixel"])

    (again := tmp_path / "again.csv").write_text(text, encoding="utf-8")
    assert cli("convert", again).stdout == text


@pytest.mark.parametrize(
    ("file", "quantity", "instrument", "milliseconds"),
    [
        ("ocean/flame_lamp_70ms.txt", "counts", "FLMS00673", 70),
        ("ocean/oceanview_maya_comma.txt", "unknown", "MAYP112785", 2000),
        ("ocean/spectrasuite_spanish.txt", "unknown", "JAZA1465", 3000),
        ("ocean/usb4000.ProcSpec", "transmittance%", "USB4C00008", 10),
        ("ocean/jcamp_comma.jdx", "counts", None, None),
        ("avantes/avasoft7_nul.ttt", "transmittance%", "1305084U1", 150),
        ("avantes/avasoft8.txt", "reflectance%", "1209167U1", 6),
        ("nirscan/nirscan_avocado.csv", "absorbance", "6100174", None),
        ("tables/online_nir_watermelon_gbk.csv", "counts", "889990", 40),
    ],
)
def test_conditions_come_from_the_preamble(shared, file, quantity, instrument, milliseconds):
    data = read(shared / "files" / file)
    assert (data.quantity, data.instrument, data.integration_ms) == (quantity, instrument, milliseconds)


def test_a_sorters_edge_frames_are_shown_but_not_used(cli, shared, tmp_path):
    file = shared / "files/tables/online_nir_watermelon_gbk.csv"
    fruit = read(file, everything=True).columns["Sample No."]
    assert [fruit.count(name) for name in "1234"] == [7, 6, 7, 7]
    cli("convert", file, "--out", tmp_path / "wide.csv")
    for data in (read(file), read(tmp_path / "wide.csv")):
        assert set(data.column(data.id_column)) == set("1234")
        assert data.spectra[:, 2:].max() < 30_000


def test_two_sorter_files_keep_their_fruit_apart(shared, tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_bytes((shared / "files/tables/online_nir_watermelon_gbk.csv").read_bytes())
    data = read(tmp_path)
    assert len(set(data.column(data.id_column))) == 8


def test_dark_and_reference_blocks_are_no_fruit(shared):
    assert read(shared / "files/ocean/jcamp_period.jdx").columns["role"] == ["sample"]


def test_inspect_names_the_replicates_and_the_raman_axis(cli, shared):
    assert (
        "4, named by the column 'sample_id'"
        in cli("inspect", shared / "files/scio/scio_lab_export.csv").stdout
    )
    assert "Raman shift" in cli("inspect", shared / "files/ocean/oceanview_timeseries_raman.txt").stdout


SHAPES = [
    pytest.param(folder, answer, id=answer["file"])
    for folder in (SHARED / "files/shapes", SHARED / "files/binary")
    if folder.exists()
    for answer in json.loads((folder / "answers.json").read_text(encoding="utf-8"))
]


@pytest.mark.parametrize(("folder", "answer"), SHAPES)
def test_convert_reads_other_shapes_and_binary_files(cli, monkeypatch, folder, answer):
    monkeypatch.chdir(folder)
    arguments = answer["command"].split()[1:]
    if "expect" in answer:
        assert "one quantity" in cli(*arguments, status=2).stderr
        return
    header, *rows = csv.reader(io.StringIO(cli(*arguments).stdout))
    points = answer["points"]
    columns = {name: [row[at] for row in rows] for at, name in enumerate(header[:-points])}
    assert len(rows) == answer["spectra"]
    assert not any(name[0].isdigit() for name in columns)
    ends = [float(cell.removesuffix(" nm")) for cell in (header[-points], header[-1])]
    assert ends == pytest.approx([answer["first_nm"], answer["last_nm"]], abs=0.01)
    values = [float(rows[0][-points]), float(rows[0][-1])]
    expected = [answer["first_value"], answer["last_value"]]
    assert values == pytest.approx(expected, abs=answer.get("tolerance", 1e-4))
    if "quantity" in answer:
        assert set(columns["quantity"]) == {answer["quantity"]}
    if "brix" in answer:
        assert list(map(float, columns["brix"])) == answer["brix"]
    if "names" in answer:
        assert columns["name"] == answer["names"]
