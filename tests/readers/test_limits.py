"""Encodings, and inputs past the limits."""

import zipfile

import openpyxl
import pytest

from ripelight.errors import InputError
from ripelight.model.runtime import Model
from ripelight.settings_file import read_toml
from ripelight_tools.readers import load
from ripelight_tools.readers.decoding import Text

LATIN = ["Maçã", "Güte", "Pêra", "Piña", "Größe", "mûr", "µg/kg", "°Brix", "Açaí", "l’été", "±0.5"]
CHINESE = ["苹果", "是,否", "糖度", "合格", "吡虫啉", "温度℃", "未检出", "库尔勒香梨"]
TABLE = "id,700,701,702,703,704\na,1,2,3,4,5\n"
JCAMP = "##TITLE=x\n##XUNITS=NM\n##FIRSTX=400\n##LASTX=900\n##NPOINTS={}\n##XYDATA=(X++(Y..Y))\n{}\n##END=\n"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", LATIN), ("gbk", CHINESE), ("big5", ["蘋果", "樣品編號"]), ("cp932", ["りんご", "糖度"])]
    + [(unicode, LATIN + CHINESE) for unicode in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")],
)
def test_a_word_reads_right_in_a_header_in_every_row_or_in_the_last(encoding, words):
    for word in words:
        for text in (
            f"fruit;{word}\r\nF1;10,5\r\n",
            f"fruit,brix,grower\nF1,10.5,{word}\n",
            "fruit,brix,grower\n" + "".join(f"F{n},1{n % 7}.5,{word}\n" for n in range(100)),
            "fruit,brix,grower\n" + "F1,10.123456789,Smith\n" * 15_000 + f"F2,11,{word}\n",
        ):
            assert Text(text.encode(encoding), "sheet").all_lines()[-2:] == text.splitlines()[-2:]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("line.csv", lambda: "0.5," * 1_100_000, "line 1: a line may have 4,000,000 characters"),
        ("wide.csv", lambda: "0.5," * 110_000, "100,000 columns"),
        ("tall.csv", lambda: "1\n" * 2_100_000, "2,000,000 rows"),
        ("column.csv", lambda: "0.5\n" * 110_000, "100,000 points"),
        (
            "ragged.csv",
            lambda: TABLE + "b,1\n" * 1000 + "," * 9000 + "x",
            "line 1003: the row has 9,001 cells",
        ),
        ("quoted.csv", lambda: TABLE + f'"{"a" * 200_000}",1,2,3,4,5', "line 3: a cell may have"),
        ("stated.jdx", lambda: JCAMP.format(10**9, "400 1 2 3"), "100,000 points"),
        ("repeats.jdx", lambda: JCAMP.format(10, "400A1s99999999"), "100,000 points"),
        ("long.hdr", lambda: "ENVI\nwavelength = {" + "1," * 2_100_000, "4 MB"),
    ],
)
def test_an_oversized_file_is_refused_by_name(tmp_path, name, make, cause):
    (tmp_path / name).write_text(make())
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load.read(tmp_path / name)


@pytest.mark.parametrize(
    "cell", ["1" * 60_000 + "x", "abs" * 20_000 + "1", "1" + " " * 60_000 + "x"], ids=len
)
def test_a_very_long_name_is_read(tmp_path, cell):
    (tmp_path / "long.csv").write_text(TABLE.replace("\na,", f"\n{cell},"))
    assert load.read(tmp_path / "long.csv").column("id") == [cell]


@pytest.mark.parametrize("stray", ["XFD1048576", "T900000"])
def test_a_stray_cell_far_from_the_table_is_refused(tmp_path, stray):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[stray] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match=r"15,000,000 cells\. Delete any stray cell"):
        load.read(tmp_path / "far.xlsx")


def test_formatting_far_from_the_table_does_no_harm(tmp_path):
    book = openpyxl.Workbook()
    for line in TABLE.split():
        book.active.append(line.split(","))
    book.active["XFD1048576"].number_format = "0.0"
    book.save(tmp_path / "styled.xlsx")
    assert load.read(tmp_path / "styled.xlsx").spectra.tolist() == [[1, 2, 3, 4, 5]]


@pytest.mark.parametrize(
    ("name", "member", "read"),
    [("a.ProcSpec", "ps_1.xml", lambda path: load.read(path)), ("a.rlm", "bundle.json", Model.load)],
)
def test_a_zip_that_unpacks_to_too_much_is_refused(tmp_path, name, member, read):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(member, " " * 17_000_000)
    with pytest.raises(InputError, match=r"1\d MB"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "cause"), [("a=" + "[" * 5000 + "]" * 5000, "nested"), ("#" * 200_000, "100,000")], ids=len
)
def test_oversized_settings_are_refused(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_toml(tmp_path / "a.toml")
