"""One table, saved in the many ways that people and programs do."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.errors import InputError
from ripelight_tools.data.numbers import number
from ripelight_tools.readers import load
from ripelight_tools.readers.decoding import Text
from ripelight_tools.readers.table import read_table
from ripelight_tools.readers.temperatures import temperature_columns
from ripelight_tools.readers.text import text_grid

NM = np.arange(980.0, 1040.0, 2.0)
SPECTRA = np.round(0.5 + 0.3 * np.sin(NM / 9 + np.arange(14)[:, None] / 3), 5)
NAMES = [f"p{n}" for n in range(1, 15)]
BRIX = [f"{10 + (n * 7 % 5) + 0.25}" for n in range(14)]


def wide(labels=None, spectra=SPECTRA, names=NAMES):
    labels = [f"{nm:g}" for nm in NM] if labels is None else labels
    rows = [
        [name, brix, *map(str, row)] for name, brix, row in zip(names, BRIX, spectra.tolist(), strict=True)
    ]
    return [["sample_id", "brix", *labels], *rows]


def turned(rows, corner="wavelength"):
    rows = [list(row) for row in zip(*rows, strict=True)]
    rows[0][0] = corner
    return rows


def text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", encoding="utf-8", **options):
        (path := tmp_path / name).write_bytes(content.encode(encoding))
        return load.read(path, **options)

    return read


W = wide()
SAME = {
    "plain": text(W),
    "tabs": text(W, "\t"),
    "commas and spaces": text(W, ", "),
    "spaces": text(W, "  "),
    "decimal commas": text(W, ";").replace(".", ","),
    "quoted decimal commas": text([[f'"{cell.replace(".", ",")}"' for cell in row] for row in W]),
    "title and empty rows": "Pears; 2024, orchard 3\n\n,,,\n" + text(W[:5]) + ",,,,\n\n" + text(W[5:]),
    "old line ends": text(W).replace("\n", "\r"),
    "trailing separators": text([[*row, "", ""] for row in W]),
    "empty first column": text([["", *row] for row in W]),
    "targets last": text([row[2:] + row[:2] for row in W]),
    "descending": text([row[:2] + row[:1:-1] for row in W]),
    "sorted as text": text([row[:2] + row[12:] + row[2:12] for row in W]),
    "a column about pixels": text(
        [[str(9000 - n % 4) if n else "pixel_count", *row] for n, row in enumerate(W)]
    ),
    "prefixed": text(wide([f"X{nm:g}" for nm in NM])),
    "prefix with digits": text(wide([f"d2_{nm:.1f}" for nm in NM])),
    "suffixed": text(wide([f"{nm:g} nm" for nm in NM])),
    "grouped thousands": text(wide([f"{nm:,.0f}" for nm in NM]), "\t"),
    "wavenumbers": text(wide([f"{1e7 / nm:.4f}" for nm in NM])),
    "wavenumbers with unit": text(wide([f"{1e7 / nm:.4f} cm-1" for nm in NM])),
    "micrometres": text(wide([f"{nm / 1000:.3f}" for nm in NM])),
    "units row": text([W[0], ["", "°Bx", *["AU"] * len(NM)], *W[1:]]),
    "names above wavelengths": text(
        [W[0][:2] + [f"wl{n + 1}" for n in range(len(NM))], ["", "", *W[0][2:]], *W[1:]]
    ),
    "header repeated": text(W[:6] + W[:1] + W[6:]),
    "row of means": text([*W, ["Mean", *W[1][1:]]]),
    "footer": text(W) + "Measured by Li, checked by Wu\n",
    "R row names": text([W[0], *([str(n), *row] for n, row in enumerate(W[1:], 1))]),
    "pandas index": text([["", *W[0]], *([str(n), *row] for n, row in enumerate(W[1:]))]),
    "transposed": text(turned(W)),
    "transposed without a corner": text(turned(W, "")),
    "transposed, targets last": text(turned([row[:1] + row[2:] + row[1:2] for row in W])),
    "transposed, axis last": text([row[1:] + row[:1] for row in turned(W)]),
    "transposed with an index": text(
        [[str(n - 2) if n > 1 else "", *row] for n, row in enumerate(turned(W))]
    ),
    "transposed, commas, title": "Pears\n" + text(turned(W, "Wellenlänge"), ";").replace(".", ","),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_data(read, form):
    data = read(SAME[form])
    assert data.wavelengths == pytest.approx(NM)
    assert np.array_equal(data.spectra, SPECTRA)
    assert data.column("Brix") == BRIX
    assert data.column(data.id_column) == NAMES


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *((encoding, "糖度") for encoding in ("gbk", "utf-16", "utf-16-le", "utf-8", "utf-8-sig")),
        *(
            (encoding, word)
            for encoding in ("cp1252", "utf-8")
            for word in ("Säure", "°Brix", "Nië Sîlô-Neçfânü")
        ),
    ],
)
def test_encodings(read, encoding, word):
    assert read(text(W).replace("brix", word), encoding=encoding).column(word) == BRIX


def test_a_workbook_is_read_from_its_sheet_of_spectra(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the harvest"])
    sheet = book.create_sheet("scans")
    for row in [["Pears"], [], *W]:
        sheet.append([cell if number(cell) is None else float(cell) for cell in row])
    book.save(tmp_path / "t.xlsx")
    data = load.read(tmp_path / "t.xlsx")
    assert np.array_equal(data.spectra, SPECTRA)
    assert (data.columns["brix"], data.places[0]) == (BRIX, "line 4")


@pytest.mark.parametrize("labels", ["wl{}", "{}", "V{}", "pixel_{}"])
def test_channel_numbers_are_no_wavelengths(read, labels):
    data = read(text(wide([labels.format(n + 1) for n in range(len(NM))])))
    assert data.wavelengths is None
    assert np.array_equal(data.spectra, SPECTRA)


def test_raman_shift_is_no_wavelength(read):
    assert read(text(turned(W, "Raman shift (cm-1)"))).wavelengths is None


@pytest.mark.parametrize("at", [2, len(W[0])])
def test_targets_named_by_number_stay_targets(read, at):
    years = [["2023", "2024"], *([brix, brix] for brix in BRIX)]
    data = read(text([row[:at] + more + row[at:] for row, more in zip(W, years, strict=True)]))
    assert data.wavelengths.tolist() == NM.tolist()
    assert data.columns["2024"] == BRIX


def test_without_a_header_a_target_is_told_from_the_curve(read):
    data = read(text([row[1:] for row in W[1:]]))
    assert data.wavelengths is None
    assert np.array_equal(data.spectra, SPECTRA)
    assert data.columns == {"column 1": BRIX}


def test_sample_numbers_are_no_wavelengths(read):
    numbered = wide(names=[str(1001 + n) for n in range(14)])
    for content in (
        text(numbered),
        text(numbered).replace("sample_id", "Wavelength"),
        text(turned(numbered)),
        text(turned(numbered, "sample_id")),
    ):
        assert np.array_equal(read(content).spectra, SPECTRA)


def test_numbered_samples_beside_numbered_channels(read):
    rows = wide([f"V{n + 1}" for n in range(len(NM))], names=[str(1001 + n) for n in range(14)])
    assert np.array_equal(read(text(rows).replace("sample_id", "tree")).spectra, SPECTRA)


def test_repeated_measurements_are_no_spectrum(read):
    with pytest.raises(InputError, match="no spectra"):
        read("id,brix1,brix2,brix3\na,11,12,11.5\nb,9,9.5,10\n")


def test_a_sheet_joins_a_table_by_a_column_that_both_have(read, tmp_path):
    (tmp_path / "lab.csv").write_text("acid,Tree\n0.4,p2\n")
    data = read(text(W).replace("sample_id", "tree"), lab=tmp_path / "lab.csv")
    assert data.columns["acid"][:3] == ["", "0.4", ""]


def test_a_table_that_could_run_either_way_is_refused(read):
    both = wide([str(740 + n) for n in range(len(NM))], names=[str(1001 + n) for n in range(14)])
    with pytest.raises(InputError, match="could be wavelengths"):
        read(text([row[:1] + row[2:] for row in both]).replace("sample_id", ""))


def test_a_few_bands_are_enough(read):
    data = read(
        "id,brix,450,500,550,570,600,650\na,12,400,500,600,700,800,900\nb,11,410,520,600,700,800,900\n"
    )
    assert data.wavelengths.tolist() == [450, 500, 550, 570, 600, 650]
    assert len(data) == 2


@pytest.mark.parametrize("cell", ["", "n/a", "NaN", "inf", "1e999", "0.4x", "true"])
def test_a_bad_cell_is_named_with_its_place(read, cell):
    rows = [list(row) for row in W]
    rows[3][6] = cell
    with pytest.raises(InputError, match=r"t.csv, line 4, column 7: .*at 988"):
        read(text(rows))
    with pytest.raises(InputError, match=r"t.csv, line 7, column 4: .*at 988"):
        read(text(turned(rows)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (text(W[:1]), "no spectra"),
        (text([row[:2] for row in W]), "no row or column of wavelengths"),
        (text(W).replace(",990,", ",99o,"), "column 8: '99o' stands where a wavelength is due"),
        (text(W).replace(",980,", ",98o,"), "column 3: '98o' stands where a wavelength is due"),
        (text(W).replace(",980,", ",9800,"), "column 3: '9800' stands where a wavelength is due"),
        (text(W).replace(",990,", ",988,"), "988 nm appears twice"),
        (text(W).replace("p3,14.25", "p3,14,25"), "line 4, .* more cells"),
        (text(W)[:-40], "line 15, .*missing"),
        (text(W).replace("p3,", '"p3,'), "line 4.*quotation mark"),
        (
            text(wide(spectra=np.full(SPECTRA.shape, 1.234)), "\t").replace(".25", "").replace(".", ","),
            "thousands",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_missing_values_and_the_class_none(read):
    rows = [[cell, *row] for cell, row in zip(["residue", "None", "#N/A", *["high"] * 12], W, strict=True)]
    rows[1][2], rows[2][2], rows[3][2] = "n/a", "-", "12.5 °Bx"
    data = read(text(rows))
    assert data.columns["residue"][:3] == ["None", "", "high"]
    assert data.columns["brix"][:3] == ["", "", "12.5"]


def test_a_laboratorys_qualifier_and_a_thermometers_own_title(read):
    assert read(with_column("captan", ["0.01 U", *["0.2"] * 13])).columns["captan"][:2] == ["<0.01", "0.2"]
    assert temperature_columns(read(with_column("Tobj", ["21.5"] * 14))) == ["Tobj"]


def test_a_column_in_doubt_is_pointed_out(read):
    data = read(text(W, ";").replace(".", ",").replace(",25;", ".255;"))
    assert data.columns["brix"][0] == "10.255"
    assert "'brix'" in data.warnings[0]


def test_a_sample_without_a_spectrum_starts_no_block_of_frames(read):
    rows = wide(names=[f"Sample {n}" for n in range(14)])
    rows[3] = rows[3][:1]
    data = read(text(rows))
    assert len(set(data.column(data.id_column))) == 13
    assert "line 4: left out" in data.warnings[0]


def test_a_kind_of_fruit_is_no_id(read):
    assert read(text(wide(names=["pear"] * 14)).replace("sample_id", "fruit")).id_column is None


def with_column(name, cells):
    return text([[cell, *row] for cell, row in zip([name, *cells], W, strict=True)])


def test_conditions_are_stated_in_columns_and_never_mix(read):
    assert read(with_column("Simulated", ["TRUE"] * 14)).simulated
    assert read(with_column("quantity", ["absorbance"] * 14)).quantity == "absorbance"
    assert read(with_column("instrument", ["a"] * 7 + ["b"] * 7)).instrument is None
    assert read(text(W), quantity="counts", integration_ms=10).integration_ms == 10
    with pytest.raises(InputError, match="line 2 is simulated and line 15 is real"):
        read(with_column("simulated", ["true"] * 13 + ["false"]))
    with pytest.raises(InputError, match="one quantity"):
        read(with_column("quantity", ["counts"] + ["reflectance"] * 13))


def test_convert_keeps_text_as_text_and_spares_its_input(cli, read, tmp_path):
    read(text(wide(names=["=SUM(A1)", '"a, ""b"""', *NAMES[2:]])))
    cli("convert", tmp_path / "t.csv", "--out", tmp_path / "t.csv", status=2)
    cli("convert", tmp_path / "t.csv", "--out", tmp_path / "out.csv")
    assert "\n'=SUM(A1)," in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert load.read(tmp_path / "out.csv").columns["sample_id"][:2] == ["=SUM(A1)", 'a, "b"']


JCAMP = "##TITLE=pear\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n##YFACTOR=0.01\n##FIRSTX=700\n##LASTX=705\n"
JCAMP += "##NPOINTS=6\n##XYDATA=(X++(Y..Y))\n{}\n##END=\n"


@pytest.mark.parametrize("packed", ["700 10 11 13\n703 13 12 10", "700A0JK\n702A3%jk"])
def test_jcamp_plain_and_compressed(read, packed):
    data = read(JCAMP.format(packed), name="t.jdx")
    assert data.spectra[0] == pytest.approx([0.1, 0.11, 0.13, 0.13, 0.12, 0.1])
    assert (data.quantity, data.wavelengths[-1]) == ("absorbance", 705)


def test_jcamp_cut_short(read):
    with pytest.raises(InputError, match="6 points are due, but 3"):
        read(JCAMP.format("700 10 11 13"), name="t.jdx")


@given(st.floats(-1e9, 1e9), st.sampled_from(["{:.2f}", "{:,.2f}", "{:.4e}"]), st.booleans())
def test_numbers_in_either_convention(value, form, comma):
    spelled = form.format(value)
    cell = spelled.translate(str.maketrans(".,", ",.")) if comma else spelled
    assert number(cell, "," if comma else ".") == float(spelled.replace(",", ""))


@given(
    st.sampled_from(list(SAME)),
    st.lists(st.tuples(st.integers(0, 900), st.text(',;\t\n"e-.01 ', max_size=3))),
)
def test_a_damaged_table_is_read_or_refused(form, edits):
    content = SAME[form]
    for at, insert in edits:
        content = content[:at] + insert + content[at + 1 :]
    try:
        data = read_table(text_grid(Text(content.encode(), "t")))
    except InputError:
        return
    assert np.isfinite(data.spectra).all()
    assert data.wavelengths is None or np.all(np.diff(data.wavelengths) > 0)
    assert {len(cells) for cells in data.columns.values()} <= {len(data)}
