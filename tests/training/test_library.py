"""`train` and `compare` as Python functions."""

import html
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ripelight.errors import InputError
from ripelight.model.runtime import Model
from ripelight_tools.modelling import compare, train
from tests.support.calibration import AXIS, fruit, save, values


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    data = fruit(40, scans=2)
    data.columns["season"] = ["2024"] * 60 + ["2025"] * 20
    return save(data, tmp_path_factory.mktemp("library") / "a.csv")


def test_the_function_and_the_command_write_the_same_files(cli, path, tmp_path, capsys):
    result = train(str(path), "brix", method="pls", leave_out={"season": 2025}, seed=np.int64(2))
    assert capsys.readouterr() == ("", "")
    result.save(str(tmp_path / "m.rlm"))
    saved = (tmp_path / "m.rlm").read_bytes()
    assert Model.load(tmp_path / "m.rlm").digest == result.model.digest
    assert result.model.digest in (tmp_path / "m.html").read_text("utf-8")
    options = "--method", "pls", "--leave-out", "season=2025", "--seed", 2, "--out", tmp_path / "m.rlm"
    assert cli("train", path, "--target", "brix", *options).stdout == f"{result}\n"
    assert (tmp_path / "m.rlm").read_bytes() == saved
    assert result.test_figures.rmse < 0.4


def test_a_path_a_frame_and_an_array_give_the_same_predictions(path):
    frame = pd.read_csv(path)
    spectra = frame.iloc[:, -len(AXIS) :].to_numpy()
    first, *others = (
        train(path, "brix", method="pls"),
        train(frame, "brix", method="pls"),
        train(spectra, frame.brix, wavelengths=AXIS, fruit=frame.fruit, method="pls"),
    )
    for other in others:
        pd.testing.assert_frame_equal(other.predictions, first.predictions)
        assert other.model.bundle.target == "brix"
    table = first.predictions
    assert list(table) == ["fruit", "measured", "predicted", "low", "high", "status", "fold"]
    assert list(table.measured) == pytest.approx(frame.brix[::2])
    assert np.sqrt(np.mean((table.predicted - table.measured) ** 2)) == pytest.approx(first.figures.rmse)


def test_classes_given_as_values_are_predicted_by_name_and_can_make_a_screen():
    data = fruit(60)
    result = train(data.spectra, data.columns["grade"], method="pls")
    right = result.predictions.predicted == result.predictions.measured
    assert right.mean() == pytest.approx(result.figures.accuracy)
    assert np.isnan(result.figures.rmse)
    assert train(data.spectra, (values(data) > 12) * 1, method="pls", must_catch=1).model.bundle.screen


def test_no_prediction_of_a_model_without_skill_is_ok():
    result = train(fruit(40).spectra, np.random.default_rng(0).normal(size=40), method="pls")
    assert set(result.predictions.status) == {"uncertain"}


def test_a_flat_test_spectrum_counts_as_refused():
    data = fruit(50)
    data.spectra[45:] = 0.5
    result = train(data, "brix", method="pls", split=["train"] * 30 + ["test"] * 20)
    assert result.test_figures.refused == 0.25
    assert result.summary.startswith("Not confirmed")
    assert result.evaluation.test.rmse == pytest.approx(result.test_figures.rmse)


def test_predictions_and_comparisons_answer_to_the_guard():
    data = fruit(200)
    data.spectra[[7, 190]] *= 1 + 0.02 * np.sin(AXIS / np.array([[5], [9]]))
    data.spectra[195:] *= 50
    options = {"method": "pls", "split": ["train"] * 180 + ["test"] * 20}
    result, (compared,) = train(data, "brix", **options), compare(data, "brix", **options).evaluations
    assert result.predictions.set_index("fruit").status["f7"] == "uncertain"
    assert (result.predictions.status == "ok").mean() > 0.95
    assert result.test_figures.refused == 0.25
    assert compared.test.rmse == pytest.approx(result.test_figures.rmse)
    assert compared.test.uncertain >= 1 / 15


def test_a_notebook_gets_the_report_in_a_frame(path):
    result = train(path, "brix", method="pls")
    assert result.summary in html.unescape(result._repr_html_())
    assert "<style>" not in result._repr_html_()


def test_a_comparison_holds_what_train_finds(path, tmp_path):
    found = compare(path, "brix", method=["pls", "k-elm", "pls-da"], seed=1)
    trained = train(path, "brix", method="k-elm", seed=1)
    assert found.figures["k-elm"].given() == trained.figures.given()
    assert found.best == found.table.RMSECV.idxmin()
    assert list(found.skipped) == ["pls-da"]
    assert list(found.predictions.query("method == 'k-elm'").predicted) == list(trained.predictions.predicted)
    found.save(tmp_path / "t.csv")
    assert list(pd.read_csv(tmp_path / "t.csv").RMSECV) == pytest.approx(found.table.RMSECV)


def test_a_users_text_stays_text_in_a_notebook():
    data = fruit(30)
    shown = compare(data.spectra, np.where(values(data) > 12, "<b>", "a"), method="pls")._repr_html_()
    assert "<b>" not in shown
    assert "as &lt;b&gt;" in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metod": "pls"}, "did you mean 'method'"),
        ({"quantiy": "counts"}, "did you mean 'quantity'"),
        ({"method": ["pls", "bp"]}, "one method"),
        ({"seed": -1}, "seed"),
        ({"test_share": 25}, "test_share"),
        ({"holdout": "spx"}, "did you mean 'spxy'"),
        ({"range": 700}, "range"),
        ({"group": [1, 2]}, "80 rows"),
        ({"bins": True}, "need --recipe apple"),
    ],
)
def test_a_slip_in_the_keywords_is_an_input_error(path, options, message):
    with pytest.raises(InputError, match=message):
        train(path, "brix", **options)


def test_importing_and_training_leave_the_callers_state_alone():
    script = """
import os, sys, warnings, numpy as np
state = lambda: (dict(os.environ), list(warnings.filters))
before = state()
from ripelight_tools.modelling import train
assert state() == before
np.random.seed(1)
x = np.random.default_rng(0).normal(size=(20, 8))
train(x, x[:, 0], method="ga-svm")
assert np.random.rand() == np.random.RandomState(1).rand()
assert not {"tensorflow", "keras", "matplotlib", "ripelight_tools.apple"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
