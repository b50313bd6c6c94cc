"""`read`, as a program calls it."""

import numpy as np
import pandas as pd
import pytest

from ripelight.errors import InputError
from ripelight_tools.readers.load import read
from tests.support.calibration import AXIS, fruit, save


def test_a_path_a_frame_and_an_array_give_the_same_data(tmp_path):
    path = save(fruit(12, scans=2), tmp_path / "a.csv")
    filed, frame = read(str(path)), pd.read_csv(path)
    for data in (
        read(frame),
        read(frame.set_index("fruit")),
        read(frame.iloc[:, ::-1]),
        read(tmp_path.glob("*")),
    ):
        np.testing.assert_allclose(data.spectra, filed.spectra, rtol=1e-12)
        np.testing.assert_array_equal(data.wavelengths, AXIS)
        np.testing.assert_array_equal(data.numbers("brix"), filed.numbers("brix"))
        assert data.column(data.id_column) == filed.columns["fruit"]
    for bare in (filed.spectra, filed.spectra.tolist(), pd.DataFrame(filed.spectra)):
        np.testing.assert_array_equal(read(bare, wavelengths=AXIS).spectra, filed.spectra)
        assert (read(bare).wavelengths, read(bare).id_column) == (None, None)


def test_a_frames_cells_are_read_as_a_files_are():
    frame = pd.DataFrame(fruit(3).spectra, columns=1e7 / AXIS, index=["a", "b", "b"])
    frame["mg_kg"], frame["tree"] = ["0,5", "ND", None], [1.0, 2.0, np.nan]
    data = read(frame, quantity="reflectance", instrument="X")
    assert data.wavelengths == pytest.approx(AXIS)
    assert [data.columns[name] for name in ("name", "mg_kg", "tree")] == [
        ["a", "b", "b"],
        ["0.5", "n.d.", ""],
        ["1", "2", ""],
    ]
    assert (data.quantity, data.instrument) == ("reflectance", "X")


def test_a_data_set_takes_options_and_columns_and_nothing_is_printed(tmp_path, capsys):
    data = fruit(3)
    assert read(data) is data
    (tmp_path / "lab.csv").write_text("fruit,acid\nf0,4\nf2,5\n")
    joined = read(data, lab=str(tmp_path / "lab.csv"), instrument="X")
    assert (joined.columns["acid"], joined.instrument, len(joined.warnings)) == (["4", "", "5"], "X", 1)
    assert capsys.readouterr() == ("", "")
    assert data.with_column("Brix", pd.Series([11.2, np.nan, 3], dtype="f4")).columns["brix"] == [
        "11.2",
        "",
        "3",
    ]
    with pytest.raises(InputError, match="3 rows"):
        data.with_column("y", [1, 2])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ("none.csv", {}, "none.csv: No such file"),
        ([], {}, "no data"),
        (None, {}, "missing"),
        ([[1, 2], [3]], {}, "rows of one length"),
        (np.ones((81, 4)), {"wavelengths": AXIS}, "one row a scan"),
        (np.ones((2, 81)), {"wavelengths": AXIS / 1000}, "in nm"),
        (np.where(AXIS == 700, np.nan, 1), {"wavelengths": AXIS}, "row 0: the value at 700 nm"),
        (pd.DataFrame({"brix": [1]}), {}, "no columns are named by wavelength"),
        (np.ones((2, 81)), {"quantity": "reflectence"}, "did you mean 'reflectance'"),
        (np.ones((2, 81)), {"wavelength": AXIS}, "did you mean 'wavelengths'"),
        (np.ones((2, 81)), {"integration_ms": 0}, "above 0"),
    ],
)
def test_bad_input_is_explained(data, options, cause):
    with pytest.raises(InputError, match=cause):
        read(data, **options)
