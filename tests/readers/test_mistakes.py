"""Columns, rows and files that might be taken for fruit, and fruit that might be taken for something else."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from ripelight.cubes.envi import write_cube
from ripelight.errors import InputError
from ripelight_tools.readers.load import read

PIXEL = np.arange(60)
NM = np.round(452.31 + 9.4 * PIXEL - 0.012 * PIXEL**2, 2)
SCANS = np.round(0.45 + 0.2 * np.sin(NM / 110 + np.arange(4)[:, None] / 5) + 0.002 * np.sin(NM), 5)
R, NAMES = SCANS[0], ["a1", "b2", "c3", "d4"]
WHITE, DARK = np.round(2e4 + 9e3 * np.sin(NM / 200), 1), np.round(900 + 9 * np.cos(NM), 1)
TARGET, SHIFT = np.round(R * WHITE, 1), np.round(1e7 / 440 - 1e7 / NM, 2)
ROWS = [[name, *scan] for name, scan in zip(NAMES, SCANS, strict=True)]
PAIRS = [column for scan in SCANS for column in (NM, scan)]
SETTINGS = "Version,4\nAveraging,1\nROI Start,0\nIntegration Time,40\nC0,452.31\nLaser,0\nPixel Count,60\n"


def across(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def down(*columns):
    return across(*zip(*columns, strict=True))


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "pear.csv").write_text(content, encoding="utf-8")
        return read(tmp_path / "pear.csv", **options)

    return load


ONE_SCAN = {
    "ratio times the panel's": ("data=\n" + down(NM, WHITE, TARGET, 98.5 * R), 98.5 * R),
    "target and reference": ("data=\n" + down(NM, TARGET, WHITE), TARGET),
    "settings above": (
        f"{SETTINGS}Pixel,Wavelength,Wavenumber,Processed,Raw\n"
        + down(PIXEL, NM, SHIFT, TARGET, TARGET + DARK),
        TARGET,
    ),
    "forms that were not measured": (
        "Wavelength,Dark,Raw data #1,Dark Subtracted #1,%TR #1,Absorbance #1\n"
        + down(NM, DARK, TARGET + DARK, TARGET, 0 * R, 0 * R),
        TARGET,
    ),
    "every form": (
        "Wavelength,Dark,Reference,Raw data #1,Dark Subtracted #1,%TR #1,Absorbance #1,Irradiance #1\n"
        + down(NM, DARK, WHITE + DARK, TARGET + DARK, TARGET, 100 * R, -np.log10(R), 0 * R),
        -np.log10(R),
    ),
    "two units of each": (
        "Wvl,DN (Ref.),Rad. (Ref.),DN (Target),Rad. (Target)\n"
        + down(NM, WHITE, WHITE * NM, TARGET, TARGET * NM),
        TARGET * NM,
    ),
    "a spread": ("nm,Reflectance,StdDev\n" + down(NM, R, R / 99), R),
    "Raman in a path": ("File: C:\\Raman Spectra\\pear\nx,y\n" + down(NM, R), R),
    "Raman beside absorbance": ("Laser: Raman 785\nWavenumber,Absorbance\n" + down(1e7 / NM, R), R),
} | {
    titles: (f"nm,{titles}\n" + down(NM, WHITE, TARGET), TARGET)
    for titles in (
        "I0,I",
        "Lamp,Sample",
        "REF_1,MEAS_1",
        "参比能量,样品能量",
        "PTFE,pear",
        "Baseline 100%T,pear",
    )
}


@pytest.mark.parametrize("kind", ONE_SCAN)
def test_one_scan(load, kind):
    data = load(ONE_SCAN[kind][0], everything=True)
    assert_allclose(data.wavelengths, NM)
    assert_allclose(data.spectra, [ONE_SCAN[kind][1]])


FOUR_SCANS = {
    "numbered references": across(["id", *NM], ["white_01", *WHITE], ["Dark 1", *DARK], *ROWS),
    "references first and last": down(["nm", *NM], ["WR_start", *WHITE], *ROWS, ["WR_end", *WHITE]),
    "a column of roles": across(
        ["kind", "id", *NM], ["white", "w", *WHITE], *(["sample", *row] for row in ROWS)
    ),
    "ångströms first": across(["Å", *NM * 10], ["Wavelength", *NM], *ROWS),
    "names twice": across(np.repeat(NAMES, 2), ["nm", "R"] * 4) + down(*PAIRS),
    "names last": across(["nm", "R"] * 4, [cell for name in NAMES for cell in ("", name)]) + down(*PAIRS),
    "names after keys": across([cell for name in NAMES for cell in ("Sample:", name)], ["nm", "R"] * 4)
    + down(*PAIRS),
    "names through pandas": across([cell for name in NAMES for cell in (name, "Unnamed: 1")], ["nm", "R"] * 4)
    + down(*PAIRS),
    "the same names, treated": across(["id", *NM], *ROWS, ["SNV"], *([name, *R] for name in NAMES)),
    "ripe and raw fruit": across(["id", *NM], ["Ripe"], *ROWS[:2], ["Raw"], *ROWS[2:]),
    "Ocean's files joined": "".join(
        f"Name: {name}\n>>>>>Begin<<<<<\n{down(NM, scan)}>>>>>End<<<<<\n" for name, *scan in ROWS
    ),
    "raw counts first": across(
        ["id", *(f"{form}_{nm}" for form in ("wr_raw", "spectrum") for nm in NM)],
        *([name, *WHITE, *scan] for name, *scan in ROWS),
    ),
} | {
    f"{title} {write.__name__}": write(["nm", *NM], [title, *values], *ROWS)
    for write in (across, down)
    for title, values in {
        "Nominal": NM.round(-1),
        "THz": 299_792.458 / NM,
        "Bad band": PIXEL % 9 // 8,
    }.items()
}


@pytest.mark.parametrize("kind", FOUR_SCANS)
def test_four_named_scans(load, kind):
    data = load(FOUR_SCANS[kind])
    assert_allclose(data.wavelengths, NM)
    assert_allclose(data.spectra, SCANS)
    assert data.column(data.id_column) == NAMES


@pytest.mark.parametrize("write", [across, down])
@pytest.mark.parametrize(
    "names", [["blank", *NAMES[1:]], ["WR1", "WR2", "GD1", "GD2"], ["Index", *NAMES[1:]]]
)
def test_a_fruit_is_kept_whatever_its_name(load, write, names):
    data = load(write(["nm", *NM], *([name, *scan] for name, scan in zip(names, SCANS, strict=True))))
    assert data.column(data.id_column) == names


def test_a_blank_among_samples_is_kept_with_a_warning_and_a_flat_one_left_out(load):
    assert "Kept line 2" in load(across(["id", *NM], ["blank", *R], *ROWS)).warnings[0]
    assert len(load(across(["id", *NM], ["blank", *0 * R + 0.5], *ROWS))) == 4
    assert (
        len(load(across(["kind", "id", *NM], ["blank", *ROWS[0]], *(["sample", *row] for row in ROWS)))) == 5
    )


@pytest.mark.parametrize("write", [across, down])
@pytest.mark.parametrize("missing", ["", "NaN", "#REF!"])
def test_a_band_without_a_wavelength_is_pointed_out(load, write, missing):
    data = load(write(["nm", missing, *NM[1:]], *ROWS))
    assert_allclose(data.spectra, SCANS[:, 1:])
    assert list(data.columns) == ["name", *["file"] * ("file" in data.columns)]
    assert "no wavelength" in data.warnings[0]


def test_means_among_named_scans_are_left_out_but_an_average_grade_is_not(load):
    rows = [row for name, *scan in ROWS * 3 for row in ([name, *scan], ["Mean", *R])]
    assert load(across(["id", *NM], *rows)).columns["id"] == NAMES * 3
    assert len(load(across(["grade", *NM], *[["good", *R], ["average", *R]] * 6))) == 12


def test_a_sorters_untitled_counter_is_no_band(load):
    frames = [[*(90 * R).astype(int), frame] for frame in (1, 2, 3)]
    data = load(across([*NM, ""], [*[""] * 60, "Sample No.7"], *frames), everything=True)
    assert (data.columns["Sample No."], data.columns["sorter_frame"]) == (["7"] * 3, ["1", "2", "3"])


def test_bands_filled_with_a_code_are_empty(load):
    data = load(across(["id", *NM], *([name, *scan[:50], *[-9999] * 10] for name, *scan in ROWS)))
    assert_allclose(data.spectra, SCANS[:, :50])


def test_channels_are_put_in_the_order_of_their_numbers(load):
    data = load(across(["id", *(f"wl{n + 1}" for n in PIXEL[::-1])], *([n, *s[::-1]] for n, *s in ROWS)))
    assert_allclose(data.spectra, SCANS)


def test_a_channel_with_a_range_is_at_its_middle(load):
    labels = [f"F{n} ({405 + 30 * n}-{425 + 30 * n}nm)" for n in range(8)]
    assert load(across(["id", *labels], *(row[:9] for row in ROWS))).wavelengths[0] == 415


def test_a_name_over_a_group_of_columns_is_that_of_each(load):
    header = across(["", "a1", "", "b2", ""], ["nm", *["Reflectance", "Absorbance"] * 2])
    data = load(header + down(NM, *SCANS), quantity="absorbance")
    assert_allclose(data.spectra, SCANS[1::2])
    assert data.column(data.id_column) == ["a1", "b2"]


@pytest.mark.parametrize(("title", "other"), [("Mode", "Raw"), ("Geometry", "interactance")])
def test_a_form_that_is_no_quantity_of_ours_does_not_mix_either(load, title, other):
    content = across(
        [title, "id", *NM], *([["Reflectance", other][n % 2], *row] for n, row in enumerate(ROWS))
    )
    with pytest.raises(InputError, match="one quantity"):
        load(content)
    assert load(content, quantity="reflectance").columns["id"] == ["a1", "c3"]
    assert load(content, where=f"{title}={other}").columns["id"] == ["b2", "d4"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (down(NM, [""] * 60), "no spectra"),
        (across(["id", *NM[:-1], "about 965"], *ROWS), "'about 965' stands where a wavelength is due"),
        (
            across(["id", *NM], ["a", *(f"({value})" for value in R)]),
            r"line 2, column 2: '\(.*is not a number",
        ),
    ],
    ids=["wavelengths alone", "a word at the last", "negatives in brackets"],
)
def test_refusals(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_the_preamble_may_state_the_quantity(load):
    assert load("Y Units: Reflectance (percent)\n" + down(NM, 100 * R)).quantity == "reflectance%"


@pytest.mark.parametrize(
    "forms",
    [
        {"reflectance/{}.txt": 1, "raw/{}.txt": WHITE},
        {"csv/{}.csv": 1, "txt/{}.txt": 1},
        {"{}.trm": 1, "{}.ssm": WHITE, "{}.ref": WHITE / R},
        {"{}.txt": 1, "{}_raw_counts.txt": WHITE, "{}_white.txt": WHITE / R},
        {"{}.txt": 1, "{} - Copy.txt": 1, "{}_smoothed.txt": 1.01},
        {"{}_Reflection_001.txt": 1, "{}_Scope_001.txt": WHITE},
    ],
    ids=lambda forms: [*forms][1],
)
def test_one_scan_in_several_files_counts_once(tmp_path, forms):
    for name, scan in zip(NAMES, SCANS, strict=True):
        for form, factor in forms.items():
            (path := tmp_path / form.format(name)).parent.mkdir(exist_ok=True)
            path.write_text(down(NM, scan * factor))
    assert_allclose(read(tmp_path).spectra, SCANS)


@pytest.mark.parametrize("kinds", [("peach_", "white_peach_"), ("blank/", "sample/"), ("dark/", "white/")])
def test_kinds_of_fruit_are_no_copies(tmp_path, kinds):
    for at, scan in enumerate(SCANS):
        (path := tmp_path / f"{kinds[at // 2]}{at % 2}.txt").parent.mkdir(exist_ok=True)
        path.write_text(down(NM, scan))
    assert_allclose(read(tmp_path).spectra, SCANS)


def test_matlab_labels_and_references(tmp_path):
    labels = ["brix", *map(str, NM)]
    savemat(tmp_path / "a.mat", {"NIR": np.c_[[11, 12, 13, 14], SCANS], "VarLabels": labels})
    savemat(tmp_path / "b.mat", {"white": [WHITE] * 2, "spectra": SCANS, "wl": NM})
    for name in ("b.mat", "a.mat"):
        data = read(tmp_path / name)
        assert_allclose(data.wavelengths, NM)
        assert_allclose(data.spectra, SCANS)
    assert data.columns["brix"] == ["11", "12", "13", "14"]


@pytest.mark.parametrize(
    ("field", "value"),
    [("exposure_time", "{}"), ("integration time", "{} ms"), ("description", "{{Exposure: {}}}")],
)
def test_a_cube_with_its_references_and_its_result(tmp_path, field, value):
    ratio = np.where((np.hypot(*np.mgrid[-12:12, -12:12]) < 8)[..., None], R, 0.02)
    for name, pixels, exposure in (
        ("capture/p", ratio * WHITE + 900, 20),
        ("capture/p_WHITEREF", np.tile(WHITE / 2 + 900, (3, 24, 1)), 10),
        ("capture/p_DARKREF", np.full((3, 24, 60), 900), 20),
        ("processed/p_rf", ratio * 1e4, 20),
    ):
        (header := tmp_path / f"{name}.hdr").parent.mkdir(exist_ok=True)
        write_cube(header, pixels.astype(np.uint16), NM, {field: value.format(exposure)})
    assert_allclose(read(tmp_path).spectra, [R], atol=1e-3)


def test_a_table_of_a_folders_scans_beside_them_counts_each_once(tmp_path):
    for name, scan in zip(NAMES, SCANS, strict=True):
        (tmp_path / f"{name}.csv").write_text(down(NM, scan))
    rounded = ([name, 11, *scan + 1e-5] for name, scan in zip(NAMES, SCANS[:3], strict=False))
    (tmp_path / "all.csv").write_text(across(["name", "brix", *NM], *rounded))
    data = read(tmp_path)
    assert sorted(data.column("name")) == NAMES
    assert data.warnings == ["Left out a1.csv, b2.csv, c3.csv: a table holds the same scans."]
