import numpy as np
import pandas as pd
import pytest

from ripelight.errors import InputError
from ripelight_tools.prediction import predict
from tests.support.calibration import AXIS, fruit, save, table, trained

NEW = fruit(4, seed=1, scans=2)


@pytest.fixture(scope="module")
def result():
    data = fruit()
    data.columns["temp"] = ["18", "22"] * 40
    return trained(data)


def test_every_kind_of_input_reads_as_the_command_does(result, cli, tmp_path, capsys):
    (bundle := tmp_path / "m.rlm").write_bytes(result.packed)
    path = save(NEW, tmp_path / "new.csv")
    printed = table(cli("predict", bundle, path).stdout)
    for found in (
        predict(str(bundle), str(path)),
        predict(result, pd.read_csv(path)),
        predict(result.model, NEW.spectra, fruit=NEW.columns["fruit"]),
        predict(bundle, NEW.spectra[:, ::-1], wavelengths=AXIS[::-1], fruit=NEW.columns["fruit"]),
    ):
        assert list(found.columns[:6]) == list(printed[0])[:6]
        assert list(found.fruit) == [row["fruit"] for row in printed] == ["f0", "f1", "f2", "f3"]
        assert list(found.value) == pytest.approx([float(row["value"]) for row in printed], abs=5e-4)
    assert capsys.readouterr() == ("", "")


def test_each_row_of_an_array_is_a_fruit_with_its_own_temperature(result):
    rows = NEW.spectra[:3]
    assert list(predict(result, rows, temperature=[20, 2, None]).code) == ["", "temperature", ""]
    assert list(predict(result, rows, temperature=40).code) == ["temperature"] * 3


def test_refused_fruit_leave_the_columns_numeric(result):
    found = predict(result, NEW.spectra * 0)
    assert set(found.status) == {"refused"}
    assert np.isnan(found[["value", "low", "high"]].to_numpy()).all()


def test_bad_arguments_are_named(result):
    with pytest.raises(InputError, match="not a ndarray"):
        predict(NEW.spectra, result)
    with pytest.raises(InputError, match="81 points"):
        predict(result, NEW.spectra[:, 1:])
    with pytest.raises(InputError, match="did you mean 'quantity'"):
        predict(result, NEW.spectra, quantiy="absorbance")


def test_descriptive_columns_follow_and_digits_are_sensible(result, cli, tmp_path):
    data = fruit(2, seed=1, scans=2)
    data.columns.update(status=["=ripe()", "", "green", "green"], side=["a", "b", "a", "b"])
    (bundle := tmp_path / "m.rlm").write_bytes(result.packed)
    first, _ = table(cli("predict", bundle, save(data, tmp_path / "new.csv")).stdout)
    assert list(first)[6:] == ["brix", "grade", "status 2", "side"]
    assert (first["status"], first["status 2"], first["side"]) == ("ok", "'=ripe()", "a; b")
    assert [len(first[name].partition(".")[2]) for name in ("value", "low", "high")] == [3, 3, 3]
    found = predict(result, data)
    assert (found.value - found.brix).abs().max() < 1
