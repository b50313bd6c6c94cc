"""Files in the shapes of other makers' exports. The values are made up."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ripelight_tools.readers.load import read

NM = np.arange(400, 1000, 5.0)
RATIO = 0.3 + 0.2 * np.sin(NM / 90)
WHITE, DARK = 5e4 + NM, 800 + RATIO


def saved(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter="\t", header=header, comments="", encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("header", "columns", "quantity"),
    [
        (
            "Wvl\tNorm. DN (Ref.)\tNorm. DN (Target)\tReflect. %",
            [WHITE, RATIO * WHITE, 100 * RATIO],
            "reflectance%",
        ),
        ("Wavelength(nm)\tRadiance\tReflectance", [7 * RATIO, RATIO], "reflectance"),
        ("Wavelength (nm)\tWavenumber (cm-1)\tAbsorbance", [1e7 / NM, RATIO], "absorbance"),
        (
            "Wavelength\tDark\tRaw data #1\t%TR #1\tAbsorbance #1",
            [DARK, WHITE, 100 * RATIO, RATIO],
            "absorbance",
        ),
        ("波长\t暗电流\t参考\t样品\t反射率", [DARK, WHITE, RATIO * WHITE, 100 * RATIO], "reflectance%"),
        ("nm\t%T", [100 * RATIO], "transmittance%"),
    ],
)
def test_only_the_result_is_a_scan(tmp_path, header, columns, quantity):
    data = read([saved(tmp_path / "pear.txt", header, NM, *columns)])
    assert_allclose(data.spectra, columns[-1:])
    assert data.quantity == quantity


@pytest.mark.parametrize("heading", ["R%", "Series1", "Intensität"])
def test_a_heading_common_to_all_files_does_not_make_them_one_fruit(tmp_path, heading):
    for name in ("a", "b"):
        saved(tmp_path / f"{name}.txt", f"Wavelength nm.\t{heading}", NM, RATIO)
    data = read(tmp_path)
    assert data.column(data.id_column) == ["a", "b"]


def test_each_scan_may_have_its_own_wavelengths(tmp_path):
    header = "Wavelength (nm)\tAbs\tWavelength (nm)\tAbs"
    data = read([saved(tmp_path / "a.txt", header, NM, RATIO, NM + 0.003, 2 * RATIO)])
    assert_allclose(data.spectra, [RATIO, 2 * RATIO])
    data = read([saved(tmp_path / "a.txt", header, NM, NM / 1e3 + 5, NM + 22, (NM + 22) / 1e3 + 6)])
    assert_allclose(data.wavelengths, NM[5:])
    assert_allclose(data.spectra, [NM[5:] / 1e3 + 5, NM[5:] / 1e3 + 6])


@pytest.mark.parametrize("before", [[], ["x"]])
def test_a_sorters_blocks_survive_an_added_or_moved_column(tmp_path, before):
    rows = [[*["note"] * len(before), *map(str, NM), "frame"]]
    for fruit in (1, 2):
        rows.append([*before, *[""] * len(NM), f"Sample No.{fruit}"])
        rows += [[*before, *map(str, RATIO * fruit), str(frame)] for frame in (1, 2, 3)]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, rows)))
    data = read(tmp_path / "a.csv", everything=True)
    assert data.column(data.id_column) == list("111222")
    assert data.columns["sorter_frame"] == list("123123")
