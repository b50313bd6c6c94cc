"""Each kind of awkward file as several programs write it, and the options that settle it."""

import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from ripelight.errors import InputError
from ripelight_tools import predict, train
from ripelight_tools.readers.load import read, read_with

NM = np.arange(500, 900, 10.0)
R, R2, R3 = SCANS = np.round(0.4 + 0.2 * np.sin(NM / 60 + np.arange(3)[:, None]), 5)
WHITE, DARK = np.round(2e4 + 9e3 * np.sin(NM / 300), 1), np.round(800 + 9 * np.cos(NM), 1)
TARGET = np.round(R * WHITE, 2)


def down(*columns, separator=","):
    return across(*zip(*columns, strict=True), separator=separator)


def across(*rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "pear.txt").write_text(content, encoding="utf-8")
        return read(tmp_path / "pear.txt", **options)

    return load


ONE_SCAN = {
    "untitled ratio": ("data=\n" + down(NM, WHITE, TARGET, 100 * R, separator=" "), 100 * R),
    "untitled, ratio first": (down(NM, R, TARGET, WHITE), R),
    "untitled, with a dark": (down(NM, DARK, WHITE + DARK, TARGET + DARK, -np.log10(R)), -np.log10(R)),
    "unknown words": ("nm;Vertailu;Näyte;Tulos\n" + down(NM, WHITE, TARGET, R, separator=";"), R),
    "radiances": ("Wvl,Rad. (Target),Rad. (Ref.)\n" + down(NM, TARGET, WHITE), TARGET),
    "irradiances": (
        "Chan.#,Wvl,Irrad. (Ref.),Irrad. (Target)\n" + down(range(40), NM, WHITE, TARGET),
        TARGET,
    ),
    "target over reference": (
        "Wvl,Rad. (Ref.),Rad. (Target),Tgt./Ref. %\n" + down(NM, WHITE, TARGET, 99 * R),
        99 * R,
    ),
    "German": ("Wellenlänge,Referenz,Probe\n" + down(NM, WHITE, TARGET), TARGET),
    "named reference": ("nm,pear1_ref,pear1\n" + down(NM, WHITE, TARGET), TARGET),
    "white reference": (
        "nm,White Reference (counts),Dark Current,Pear\n" + down(NM, WHITE, DARK, TARGET),
        TARGET,
    ),
    "as rows": (across(["nm", *NM], ["Dark", *DARK], ["Reference", *WHITE], ["Reflectance", *R]), R),
    "Raman corrected": ("Raman Intensity Corrected,True\nWavelength,Processed\n" + down(NM, R), R),
    "Raman off": ("Raman mode: off\nOperator: K. Raman\nMode: Reflectance\n" + down(NM, R), R),
    "Raman shift beside": (
        "Raman shift,Wavelength,Processed\n" + down(np.round(1e7 / 480 - 1e7 / NM), NM, R),
        R,
    ),
    "axis far to the right": (
        "a,1\nb,2\nc,3\nReference,Dark,Raw,Processed,Wavelength\n" + down(WHITE, DARK, TARGET, R, NM),
        R,
    ),
    "raw and processed": ("nm,Raw,Processed\n" + down(NM, TARGET, R), R),
    "stacked stages": ("Processed\n" + down(NM, R) + "Raw\n" + down(NM, TARGET), R),
    "a unit alone": ("Pear\n[nm]\n" + down(NM, R), R),
    "untitled second axis": (down(NM, np.round(1e7 / NM, 1), R), R),
}


@pytest.mark.parametrize("kind", ONE_SCAN)
def test_one_scan_among_its_stages(load, kind):
    content, expected = ONE_SCAN[kind]
    data = load(content)
    assert_allclose(data.wavelengths, NM)
    assert_allclose(data.spectra, [expected])


ROWS = [[name, *scan] for name, scan in zip(("a1", "a2", "a3"), SCANS, strict=True)]
POINTS = [(name, x, y) for name, *scan in ROWS for x, y in zip(NM, scan, strict=True)]
GAP = [""] * 40
THREE_SCANS = {
    "wavenumbers first": across(["cm-1", *(1e7 / NM)], ["nm", *NM], *ROWS),
    "pixels second": across(["id", *NM], ["", *range(40)], *ROWS),
    "micrometres last": across(["id", *NM], *ROWS, ["µm", *NM / 1000]),
    "band widths": across(["Wavelength", *NM], ["FWHM", *(5 + NM / 1e3)], *ROWS),
    "names over values": ",a1,,a2,,a3\nnm,%R,nm,%R,nm,%R\n" + down(NM, R, NM, R2, NM, R3),
    "names over untitled pairs": "a1,,a2,,a3,\n" + down(NM, R, NM, R2, NM, R3),
    "names over triples": "a1,,,a2,,,a3,,\n"
    + "nm,Ref,Sample," * 3
    + "\n"
    + down(NM, WHITE, R, NM, WHITE, R2, NM, WHITE, R3),
    "pairs with gaps": "a1,,,a2,,,a3\nnm,Abs,,nm,Abs,,nm,Abs\n" + down(NM, R, GAP, NM, R2, GAP, NM, R3),
    "values before their axes": ",a1,,a2,,a3\nAbs,nm,Abs,nm,Abs,nm\n" + down(R, NM, R2, NM, R3, NM),
    "pairs beside remarks": "a1,,a2,,a3,,Note\nnm,Abs,nm,Abs,nm,Abs,x\n"
    + down(NM, R, NM, R2, NM, R3, "x" * 40),
    "long, with a total": "id,nm,r\n" + across(*POINTS, ["Total", 83400, 50.2]),
    "x and y": "x,a1,x,a2,x,a3\n" + down(NM, R, NM, R2, NM, R3),
    "long, German": "Messung\nWellenlänge;Probe;Wert\n"
    + across(*((x, n, y) for n, x, y in POINTS), separator=";").replace(".", ","),
    "long, Chinese": "样品,波长,吸光度\n" + across(*POINTS),
    "long, by wavelength": "id,wl,r\n" + across(*sorted(POINTS, key=lambda point: -point[1])),
    "long, R's": '"","id","band","nm","R"\n'
    + across(*((f'"{at + 1}"', n, at % 40, x, y) for at, (n, x, y) in enumerate(POINTS))),
    "long, untitled": across(*POINTS),
    "long, with stages": "id,nm,dark,white,reflectance\n"
    + across(*((n, x, 800 + y, 9e3 * y, y) for n, x, y in POINTS)),
    "long, named once": "id,nm,R\n"
    + across(*((n * (x == 500), x, y) for n, x, y in [(n, int(x), y) for n, x, y in POINTS])),
    "long, in wavenumbers": "id,wavenumber,abs\n" + across(*((n, 1e7 / x, y) for n, x, y in POINTS)),
    "blocks under names": "".join(f"# {name}\n" + down(NM, scan) + "\n" for name, *scan in ROWS),
    "blocks with settings": "".join(
        f"Name:,{name}\nTime:,10:0{name[1]}\nnm,R\n" + down(NM, scan) for name, *scan in ROWS
    ),
    "blocks of orchards": "North\n"
    + across(["id", *NM], *ROWS[:2])
    + "South\n"
    + across(["id", *NM], ROWS[2]),
    "one header, two forms": across(
        ["id", *NM], ["Reflectance"], *ROWS, ["Absorbance"], *([n, *R] for n, *_ in ROWS)
    ),
    "forms in the corner": across(
        ["Reflectance", *NM], *ROWS, ["Absorbance", *NM], *([n, *R] for n, *_ in ROWS)
    ),
    "forms side by side": across(["id", *NM, *NM], *([*row, *R] for row in ROWS)),
    "white as a block": "White reference\nnm,value\n"
    + down(NM, WHITE)
    + "".join(f"{n}\nnm,value\n" + down(NM, s) for n, *s in ROWS),
}


@pytest.mark.parametrize("kind", THREE_SCANS)
def test_three_named_scans(load, kind):
    data = load(THREE_SCANS[kind])
    assert_allclose(data.wavelengths, NM)
    assert_allclose(data.spectra, SCANS)
    assert data.column(data.id_column) == ["a1", "a2", "a3"]


def test_axes_of_different_lengths_share_their_range(load):
    longer = np.arange(480, 920, 8.0)
    pad = [""] * (len(longer) - len(NM))
    data = load("nm,a,nm,b\n" + down([*NM, *pad], [*R, *pad], longer, longer / 1e4))
    assert_allclose(data.spectra, [R, NM / 1e4])
    data = load("nm,b,nm,a\n" + down(longer, longer / 1e4, [*NM, *pad], [*NM / 2e4, *pad]))
    assert_allclose(data.spectra, [data.wavelengths / 1e4, data.wavelengths / 2e4])


@pytest.mark.parametrize(
    "label", ["F{n}_{nm}nm", "{nm}nm_{c}", "{c} ({nm} nm)", "{c}{nm}", "Band {n} ({nm})", "ch{n}_{nm}"]
)
@pytest.mark.parametrize("is_turned", [False, True])
def test_channels_with_names_of_their_own(load, label, is_turned):
    bands = [415, 445, 480, 515, 555, 590, 630, 680]
    labels = [label.format(n=n + 1, c=chr(65 + n), nm=nm) for n, nm in enumerate(bands)]
    rows = [["id", *labels], *([f"a{n}", *(400 + 30 * n + np.arange(8) ** 2)] for n in range(14))]
    data = load(down(*rows) if is_turned else across(*rows))
    assert (data.wavelengths.tolist(), len(data)) == (bands, 14)


def test_a_sensors_channels_may_stand_in_any_order(load):
    bands = [410, 435, 460, 485, 510, 535, 560, 585, 645, 705, 900, 940, 610, 680, 730, 760, 810, 860]
    data = load(across([f"{chr(65 + n)}_{nm}nm" for n, nm in enumerate(bands)], *[np.array(bands) / 1e4] * 3))
    assert_allclose(data.spectra, [np.sort(bands) / 1e4] * 3)


@pytest.mark.parametrize("second", [850, 853, 890])
@pytest.mark.parametrize("order", [1, -1])
def test_of_three_detectors_none_is_interleaved(load, second, order):
    parts = [NM, np.arange(second, 1700, 16.0), np.arange(1650, 2400, 25.0)]
    nm, detector = np.concatenate(parts)[::order], np.repeat([1, 2, 3], list(map(len, parts)))[::order]
    for content in (down(nm, detector), across(["id", *nm], ["a", *detector])):
        data = load(content)
        assert np.all(np.diff(data.spectra[0]) >= 0)
        assert (data.wavelengths[0], data.wavelengths[-1]) == (500, 2375)


@pytest.mark.parametrize("empty", ["", "NaN", "#N/A", "-", "null"])
def test_bands_empty_in_every_scan_are_left_out(load, empty):
    rows = [["id", *NM], *([name, empty, *scan[1:20], empty, empty, *scan[22:]] for name, *scan in ROWS)]
    for content in (across(*rows), down(*rows)):
        data = load(content)
        assert_allclose(data.spectra, np.delete(SCANS, [0, 20, 21], axis=1))
        assert "3 bands" in data.warnings[0]
    rows[2][21] = 0.5
    with pytest.raises(InputError, match=r"line 2, column 22: .*at 700"):
        load(across(*rows))


@pytest.mark.parametrize(
    ("title", "kinds"),
    [
        ("Mode", ("Reflectance", "Transmittance")),
        ("Messart", ("Reflexion", "Transmission")),
        ("type", "RT"),
        ("模式", ("反射", "透射")),
    ],
)
def test_rows_of_two_quantities_are_refused_or_chosen_from(load, title, kinds):
    content = across([title, "id", *NM], *([kinds[n % 2], *row] for n, row in enumerate(ROWS)))
    with pytest.raises(InputError, match="one quantity"):
        load(content)
    data = load(content, quantity="reflectance")
    assert (data.columns["id"], data.quantity) == (["a1", "a3"], "reflectance")


def test_rows_named_as_references_are_shown_but_not_used(load):
    rows = [
        ["id", "brix", *NM],
        ["White ref", "", *WHITE],
        ["dark", "", *DARK],
        *([n, 11, *s] for n, *s in ROWS),
    ]
    assert_allclose(load(across(*rows)).spectra, SCANS)
    assert len(load(across(*rows), everything=True)) == 5
    assert len(load(across(["name", *NM], *[["white", *R], ["red", *R2]] * 4))) == 8


def test_raman_shift_is_still_no_wavelength(load):
    assert load("Technique: Raman\n" + down(NM, R)).wavelengths is None
    assert load("Raman spectrometer 7\nWavenumber,Intensity\n" + down(NM, R)).wavelengths is None


def test_options_settle_a_file_that_reads_two_ways(load, tmp_path):
    stacked = THREE_SCANS["forms in the corner"]
    assert "--part" in load(stacked).warnings[0]
    for part in (2, "absorb"):
        assert_allclose(load(stacked, part=part).spectra, [R] * 3)
    assert_allclose(load(ONE_SCAN["German"][0], part="Referenz").spectra, [WHITE])
    with pytest.raises(
        InputError, match=r"--part counts names no single part; it has 'Reflectance', 'Absorbance'"
    ):
        load(stacked, part="counts")
    both = across(["", *range(740, 780)], *([1001 + n, *R] for n in range(14)))
    with pytest.raises(InputError, match="--scans-in"):
        load(both)
    assert [len(load(both, scans_in=way)) for way in ("rows", "columns")] == [14, 40]

    book = openpyxl.Workbook()
    for name, rows in (("May", ROWS), ("June", ROWS[:2])):
        sheet = book.create_sheet(name)
        for row in [["id", *NM], *rows]:
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert "--sheet" in read(path).warnings[0]
    assert [len(read(path, sheet=sheet)) for sheet in (None, "june", 3)] == [3, 2, 2]
    with pytest.raises(InputError, match="it has 'Sheet', 'May', 'June'"):
        read(path, sheet="July")


@pytest.mark.parametrize(
    "forms",
    [
        {
            "{}.csv": ("Reflectance", 1),
            "{}_a.csv": ("Absorbance", 0),
            "{}_i.csv": ("Intensity", 9e3),
            "{}.dat": None,
        },
        {"{}.csv": ("value", 1), "{}.txt": ("value", 1)},
        {
            "{}-refl.txt": ("value", 1),
            "{}-raw.txt": ("value", 9e3),
            "{}-dark.txt": ("value", 800),
            "{}-white.txt": ("value", 2e4),
        },
        {"{}.txt": ("y", 1), "{}_a.txt": ("y", 0)},
        {"Reflectance_{}.txt": ("y", 1), "Counts_{}.txt": ("y", 9e3)},
    ],
)
def test_one_scan_in_several_files_counts_once(tmp_path, forms):
    for name, *scan in ROWS:
        for file, form in forms.items():
            values = form and (form[1] * np.array(scan) if form[1] else -np.log10(scan))
            content = f"nm,{form[0]}\n{down(NM, values)}".encode() if form else bytes(range(256))
            (tmp_path / file.format(name)).write_bytes(content)
    for given in (tmp_path, sorted(tmp_path.iterdir())):
        assert_allclose(read(given).spectra, SCANS)


def test_sides_and_repeats_are_no_copies(tmp_path):
    for name, scan in zip(
        ("a_l.txt", "a_r.txt", "a.txt", "b.001", "b.002", "c_red.txt", "c_white.txt"),
        SCANS[[0, 1, 2, 0, 1, 0, 1]],
        strict=True,
    ):
        (tmp_path / name).write_text(down(NM, scan))
    assert len(read(tmp_path)) == 7


NAMES = np.array(["a1", "a2", "a3"], object)


@pytest.mark.parametrize(
    "variables",
    [
        {"spectra": SCANS.T, "lambda": NM[:, None], "brix": [11, 12, 13], "id": NAMES},
        {"d": {"X": SCANS, "axis": 1e7 / NM, "brix": [11, 12, 13], "id": ["a1", "a2", "a3"]}},
        {
            "Y": np.ones((3, 2)),
            "NIR": SCANS,
            "snv": SCANS * 2,
            "wl": NM / 1000,
            "brix": [11, 12, 13],
            "id": NAMES,
        },
        {"M": np.vstack([NM, SCANS]), "brix": [11, 12, 13], "id": NAMES},
        {
            "s": np.array(
                [(n, NM, s, 11 + at) for at, (n, *s) in enumerate(ROWS)],
                [(k, object) for k in ("id", "wl", "r", "brix")],
            )
        },
    ],
)
def test_matlab_variables(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables)
    data = read(tmp_path / "a.mat")
    assert_allclose(data.wavelengths, NM)
    assert_allclose(data.spectra, SCANS)
    assert (data.columns["brix"], data.columns["id"]) == (["11", "12", "13"], list(NAMES))


def test_a_matlab_file_that_reads_two_ways(tmp_path):
    square = np.tile(R, (40, 1))
    savemat(path := tmp_path / "a.mat", {"X": square, "X2": 2 * square, "wl": NM})
    with pytest.raises(InputError, match="--scans-in"):
        read(path)
    assert_allclose(read(path, scans_in="columns", part="X2").spectra, 2 * square.T)


@pytest.mark.parametrize(
    ("name", "start", "said"),
    [
        ("a.csv", b"\x89PNG\r\n\x1a\n", "Portable Network Graphics"),
        ("a.gz", b"\x1f\x8b\x08", "GZIP"),
        ("a.txt", b"%PDF-1.4\n", "PDF|Portable Document"),
        ("a.spa", b"Spectral Data File\r\n", r"binary \.spa file"),
        ("a.asd", b"as7", "ASD file is damaged"),
        ("a.0", b"\n\n\xfe\xfe", "OPUS file is damaged"),
        ("a.spc", b"\0K", "SPC file is damaged"),
        ("a.mat", b"MATLAB", "MATLAB file is damaged"),
    ],
)
def test_other_binary_files_are_named(tmp_path, name, start, said):
    (tmp_path / name).write_bytes(start + bytes(20) + np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError, match=said):
        read(tmp_path / name)


@pytest.mark.parametrize("is_even", [True, False])
def test_an_spc_file_of_several_scans(tmp_path, is_even):
    from spc_io.high_level import SPC, EvenAxis

    file = SPC(xarray=EvenAxis(500, 890, 40) if is_even else NM)
    for at, scan in enumerate(SCANS):
        file.add_subfile(yarray=scan, z=at)
    content = bytearray(file.to_spc_raw().to_bytes())
    content[28:30] = 3, 2  # nm and absorbance, which the library does not write
    (tmp_path / "a.spc").write_bytes(content)
    data = read(tmp_path / "a.spc")
    assert_allclose(data.wavelengths, NM)
    assert_allclose(data.spectra, SCANS, rtol=1e-6)
    assert data.quantity == "absorbance"


def test_reading_asd_leaves_no_log_and_no_logging(shared, tmp_path):
    file = shared / "files/binary/v7sample00003.asd"
    code = f"import logging, ripelight_tools as rt; rt.read({str(file)!r}); assert not logging.root.handlers"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True)
    assert (list(tmp_path.iterdir()), done.stderr) == ([], b"")


def test_predict_reads_a_long_table_in_batches_and_in_single_precision(tmp_path, monkeypatch):
    data = across(
        ["id", "brix", *NM],
        *([f"a{n}", 10 + n / 9, *(R + n / 900 * R2 + R3 * (n % 7) / 900)] for n in range(60)),
    )
    (path := tmp_path / "a.csv").write_text(data)
    model = train(path, "brix", method="pls")
    whole = predict(model, path)
    monkeypatch.setattr("ripelight_tools.prediction._BATCH", 300)
    monkeypatch.setattr("ripelight_tools.readers.rows._COMPACT_FROM", 0)
    assert read_with(path, {}, {}, compact=True)[0].spectra.dtype == np.float32
    pieces = predict(model, path)
    assert list(pieces.fruit) == list(whole.fruit)
    assert_allclose(pieces.value, whole.value, rtol=1e-4)
