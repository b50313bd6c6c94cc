import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ripelight
from ripelight import InputError
from ripelight.model.runtime import Model
from tests.support.calibration import AXIS, fruit, reader, trained

NEW = fruit(5, seed=1, noise=0).spectra


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    data = fruit(instrument="A1")
    data.columns["temp"] = ["18", "22"] * 40
    trained(data).save(path := tmp_path_factory.mktemp("library") / "m.rlm")
    return str(path)


def values(readings):
    return [reading.value for reading in readings]


def test_each_row_is_a_fruit(path):
    model, one_fruit = ripelight.load(path), reader(Model.load(path)).read
    expected = pytest.approx([one_fruit(row[None]).value for row in NEW])
    assert values(model.read(NEW)) == expected
    assert [model.read(row.tolist())[0].value for row in NEW] == expected
    assert model.read(NEW[:0]) == []


def test_other_axes_and_quantities_give_the_same_values(path):
    model, axis = ripelight.load(path), np.linspace(1050, 550, 700)
    expected = pytest.approx(values(model.read(NEW)), abs=0.02)
    other = fruit(5, seed=1, noise=0, axis=axis).spectra
    assert values(model.read(-np.log10(other), wavelengths=axis, quantity="absorbance")) == expected
    assert values(model.read(pd.DataFrame(other, columns=axis.astype(str)))) == expected
    assert values(model.read(pd.DataFrame(NEW))) == expected


def test_doubts_are_by_row(path):
    model, spoilt = ripelight.load(path), NEW.copy()
    spoilt[2, 7] = np.nan
    readings = model.read(spoilt, temperatures=[20, 2, 20, None, np.nan])
    assert [each.code for each in readings] == ["", "temperature", "not_finite", "", ""]
    assert {each.code for each in model.read(NEW, temperatures=40)} == {"temperature"}
    assert {each.code for each in model.read(NEW, instrument="B2")} == {"other_instrument"}


@pytest.mark.parametrize(
    ("spectra", "options", "message"),
    [
        (NEW.T, {}, "needs 81 points and the spectra have 5"),
        (NEW[None], {}, "shape"),
        ([], {}, "shape"),
        (None, {}, "shape"),
        ("new.csv", {}, "only numbers"),
        ([[1, 2], [3]], {}, "rows of one length"),
        (NEW, {"wavelengths": AXIS[1:]}, "80 wavelengths for spectra of 81"),
        (NEW, {"wavelengths": AXIS * 0}, "each given once"),
        (NEW, {"wavelengths": AXIS + 50}, "needs 600 to 1000 nm"),
        (NEW, {"quantity": "absorbence"}, "did you mean 'absorbance'"),
        (NEW, {"quantity": "counts"}, "cannot be converted"),
        (NEW, {"temperatures": [20, 21]}, "2 temperatures for 5"),
    ],
)
def test_bad_input_is_named(path, spectra, options, message):
    with pytest.raises(InputError, match=message):
        ripelight.load(path).read(spectra, **options)


def test_it_loads_lazily_and_needs_nothing_of_the_workstation(path):
    program = f"""
import sys, ripelight
assert "numpy" not in sys.modules
model = ripelight.load({path!r})
assert isinstance(model.read(model.wavelengths)[0], ripelight.Reading)
assert not {{"ripelight_tools", "pandas", "scipy", "sklearn", "tensorflow", "sqlite3"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
