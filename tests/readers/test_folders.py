"""Folders of one-scan files, and laboratory sheets."""

import numpy as np
import pytest

from ripelight.errors import InputError
from ripelight_tools.readers.load import read
from ripelight_tools.readers.sheet import read_sheet


def save(path, level=1.0, start=400.0):
    path.parent.mkdir(exist_ok=True)
    lines = [f"{nm:.2f}\t{level * nm}" for nm in start + 2.5 * np.arange(40)]
    path.write_text("\n".join(["Spectrometer: USB1", ">>>>>Begin Spectral Data<<<<<", *lines]))


def joined(folder, files, sheet):
    for file in files:
        save(folder / file)
    (folder / "lab.csv").write_text(sheet, encoding="utf-8")
    return read(folder, lab=folder / "lab.csv")


def test_a_folder_is_read_in_natural_order_and_says_what_it_left(tmp_path):
    for name in ("a10.txt", "a2.txt", "ripe/a1.txt", ".hidden.txt"):
        save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("Measured on Monday")
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8")
    data = read(tmp_path)
    assert data.column(data.id_column) == ["a2", "a10", "ripe/a1"]
    assert (data.columns["folder"], data.instrument) == (["", "", "ripe"], "USB1")
    assert ["notes.txt" in warning for warning in data.warnings] == [True]


def test_near_axes_are_resampled_and_far_ones_refused(tmp_path):
    save(tmp_path / "a.txt")
    save(tmp_path / "b.txt", level=2, start=401)
    data = read(tmp_path)
    assert data.spectra[1] == pytest.approx(2 * data.wavelengths)
    assert data.warnings
    save(tmp_path / "c.txt", start=900)
    with pytest.raises(InputError, match="overlap too little"):
        read(tmp_path)


def test_names_join_however_they_are_typed_and_replicates_become_one_fruit(tmp_path):
    files = ["Apple_01_Reflection_1.txt", "Apple_01_Reflection_2.txt", "apple10.txt", "day2/apple 2.txt"]
    sheet = (
        "Harvest 2024\n\nNo;Sample;Brix\n;;(%)\n1;apple 1;11,5\n2;APPLE-2;12\n3;apple10.txt;13\nMean;;12,2\n"
    )
    data = joined(tmp_path, files, sheet)
    rows = sorted(zip(data.column(data.id_column), data.column("brix"), strict=True))
    assert rows == [("APPLE-2", "12"), ("apple 1", "11.5"), ("apple 1", "11.5"), ("apple10.txt", "13")]
    assert not data.warnings


def test_unmatched_and_doubtful_names_are_listed_and_never_guessed(tmp_path):
    files = ["a1.txt", "a3_dark.txt", "a12.txt", "a2.txt", "a3_3.txt"]
    data = joined(tmp_path, files, "id,brix\na1,11\na2,12\na2,15\na3,13\na3_2,14\n")
    assert dict(zip(data.columns["file"], data.columns["brix"], strict=True)) == dict.fromkeys(files, "") | {
        "a1.txt": "11"
    }
    missing, doubtful, unused = data.warnings
    assert missing.endswith("a3_dark, a12.")
    assert "a2 (it fits line 3, line 4), a3_3 (it may or may not be a3)" in doubtful
    assert "a3_2" in unused


def test_the_sheet_may_say_which_files_are_one_fruit(tmp_path):
    data = joined(
        tmp_path, ["s1.txt", "s2.txt", "s3.txt"], "file,fruit,brix\ns1.txt,A,11\ns2.txt,A,11\ns3.txt,B,9\n"
    )
    assert data.column(data.id_column) == ["A", "A", "B"]


def test_measured_numbers_are_not_taken_for_names(tmp_path):
    with pytest.raises(InputError, match=r"no column names the spectra.*11, 12"):
        joined(tmp_path, ["11.txt", "12.txt"], "sample,brix\nx,11\ny,12\n")


def test_a_sheet_names_a_bad_number_and_the_nearest_column(tmp_path):
    (tmp_path / "lab.csv").write_text("id,Brix\na,11\nb,\nc,twelve\n")
    sheet = read_sheet(tmp_path / "lab.csv")
    with pytest.raises(InputError, match="line 4: brix is 'twelve'"):
        sheet.numbers("brix")
    with pytest.raises(InputError, match="did you mean 'Brix'"):
        sheet.column("birx")


def test_a_sheet_joins_by_season_where_names_repeat(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,season,700,710,720\n1,2024,1,2,3\n1,2025,1,2,4\n2,2024,1,2,5\n2,2025,1,2,6\n"
    )
    (tmp_path / "lab.csv").write_text("id,Season,brix\n1,2025,11\n1,2024,12\n2,2025,13\n")
    assert read(tmp_path / "a.csv", lab=tmp_path / "lab.csv").columns["brix"] == [
        "12",
        "11",
        "",
        "13",
    ]
