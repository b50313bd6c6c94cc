"""Layouts of instruments' exports, rebuilt with made-up numbers."""

import numpy as np
import pytest

from ripelight_tools.readers.load import read

NM = np.round(900 + 3.9 * np.arange(60) - 0.002 * np.arange(60) ** 2, 2)
VALUES = np.round(0.5 + 0.2 * np.sin(NM / 30), 4)
BEGIN, END = ">>>>>Begin Spectral Data<<<<<\n", ">>>>>End Spectral Data<<<<<\n"


def block(form):
    return "".join(form.format(x=x, y=y, n=n) + "\n" for n, (x, y) in enumerate(zip(NM, VALUES, strict=True)))


def across(separator, values):
    return separator.join(map(str, values)) + "\n"


LAYOUTS = {
    "Jaz irradiance": f"Jaz Absolute Irradiance File\n{BEGIN}W\tD\tS\tP\n"
    + block("{x}\t80\t900\t{y}")
    + f"{END}>>>>>Begin Calibration Data<<<<<\n[uJoule/count]\n{block('{y}')}",
    "AvaSoft in French": "Temps: 50,00 ms\nOnde ;Noir ;Réf ;Echantillon ;Transmittance\n"
    "[nm] ;[counts] ;[counts] ;[counts] ;[%]\n" + block("{x};80;900;400;{y}").replace(".", ","),
    "AvaSoft scope": "Wave ;Sample ;Dark ;Reference\n[nm] ;[counts] ;[counts] ;[counts]\n"
    + block("{x};{y};0;0"),
    "AvaSoft, two columns": "Wave   ;Reflectance\n[nm]   ;[%]\n\n" + block(" {x};  {y}"),
    "NIRscan, older": "Method:,Hadamard 1\nShift Vector Coefficients:,-5.5,0.04,-7e-05\nNum Repeats:,6\n"
    "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
    + block("{x},{y},991,90"),
    "NIRscan, side by side": "***Scan Config Information***,,,,***Reference Scan Information***,\n"
    "Scan Config Name:,Column 1,,,Scan Config Name:,Factory\nStart Wavelength (nm):,900,1100,1300\n"
    "***Scan Data***\nWavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
    + block("{x},{y},991,90"),
    "OceanView, clock and epoch": f"XAxis mode: Wavelengths\n{BEGIN}\t\t"
    + across("\t", NM)
    + "2024-05-01 10:00:00.1\t1714557600100\t"
    + across("\t", VALUES),
    "OceanView, columns": "Data from a.txt Node\nPixel\tWavelength\tIntensity\n" + block("{n}\t{x}\t{y}"),
    "NumPy": "# wavelength reflectance\n" + block("{x:.18e} {y:.18e}"),
    "quoted pairs": '"File: a.ssm  Time: 20ms"\n' + block("   {x}    {y}"),
    "key and value above": "Operator,Li\nDate,2024-05-01\n\nnm,Abs\n" + block("{x},{y}") + "\nEnd of file\n",
    "two rows": across(",", NM) + across(",", VALUES),
    "two named rows": "Wavelength (nm)," + across(",", NM) + "Absorbance," + across(",", VALUES),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_scan(tmp_path, layout):
    (path := tmp_path / "pear 7.txt").write_text(LAYOUTS[layout], encoding="utf-8")
    data = read(path)
    assert data.wavelengths.tolist() == NM.tolist()
    assert data.spectra.tolist() == [VALUES.tolist()]
    assert data.column(data.id_column) == ["pear 7"]
    assert not data.warnings


def test_scio_may_state_its_axis_above_numbered_bands(tmp_path):
    header = "id,sample_id," + across(",", [f"band{n}" for n in range(60)])
    (path := tmp_path / "a.csv").write_text(
        f"wavelengths_start,740\nwavelengths_resolution,1\n{header}1,a," + across(",", VALUES)
    )
    assert read(path).wavelengths.tolist() == list(range(740, 800))


def test_a_file_cut_short_is_pointed_out(tmp_path):
    (path := tmp_path / "a.txt").write_text(
        f"Number of Pixels in Spectrum: 2048\n{BEGIN}" + block("{x}\t{y}")
    )
    assert "at 60 of 2048 points" in read(path).warnings[0]


@pytest.mark.parametrize("mode", ["Pixels", "Raman Shifts"])
def test_an_axis_of_another_kind_gives_no_wavelengths(tmp_path, mode):
    form = "{n}\t{y}" if mode == "Pixels" else "{x}\t{y}"
    (path := tmp_path / "a.txt").write_text(f"XAxis mode: {mode}\n{BEGIN}{block(form)}")
    data = read(path)
    assert (data.wavelengths, data.spectra.tolist()) == (None, [VALUES.tolist()])
