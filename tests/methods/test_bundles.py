import csv
import io

import numpy as np
import pytest

from ripelight.model.predictors import blend
from ripelight_tools.methods.registry import find_method
from ripelight_tools.methods.tuning import some_fruit
from tests.support.mixtures import GRADES, mixtures, save

# Short searches, which these easy spectra allow.
PARAMETERS = {
    "plain-pls": "",
    "bp": "iterations = 100",
    "ga-bp": "iterations = 100, generations = 3",
    "elm": "hidden = 100",
    "k-elm": "",
    "pso-svm": "generations = 3, population = 8",
    "ga-svm": "generations = 3, population = 8",
    "xgboost": "rounds = 60",
}


@pytest.mark.parametrize("classes", [False, True], ids=["number", "classes"])
@pytest.mark.parametrize("model", PARAMETERS)
def test_each_model_becomes_a_bundle_that_reads_new_fruit(cli, tmp_path, monkeypatch, model, classes):
    monkeypatch.setattr("ripelight_tools.report.page.training_report", lambda *_: "")
    recipe, bundle = tmp_path / "r.toml", tmp_path / "m.rlm"
    recipe.write_text(f'[[rows]]\nname = "r"\nmodel = "{model}"\nparameters = {{ {PARAMETERS[model]} }}')
    known, new = mixtures(classes=classes), mixtures(30, seed=1, classes=classes)
    cli("train", save(tmp_path / "a.csv", known), "--target", "y", "--recipe", recipe, "--out", bundle)
    rows = list(csv.DictReader(io.StringIO(cli("predict", bundle, save(tmp_path / "b.csv", new)).stdout)))
    if classes:
        assert np.mean([GRADES.index(row["value"]) for row in rows] == new.labels) > 0.9
    else:
        assert np.sqrt(np.mean(([float(row["value"]) for row in rows] - new.y) ** 2)) < 0.35 * new.y.std()


@pytest.mark.parametrize("model", PARAMETERS)
def test_a_few_fruit_a_dead_pixel_and_an_absent_class_give_finite_scores(model):
    samples = mixtures(9, 5, classes=True)
    samples.x[:, 2] = 1
    fit = find_method(model).fit(samples.take(samples.y != 1), 0)
    scores = blend(fit.members, samples.x)
    assert np.isfinite(scores).all()
    assert 1 not in scores[samples.y != 1].argmax(axis=1)


def test_pls_da_refuses_a_number(cli, tmp_path):
    data = save(tmp_path / "a.csv", mixtures())
    assert (
        "--classes"
        in cli(
            "train", data, "--target", "y", "--method", "PLS-DA", "--out", tmp_path / "m.rlm", status=2
        ).stderr
    )


def test_a_share_of_fruit_keeps_scans_together_and_every_class():
    samples = mixtures(60, scans=2, classes=True)
    samples.y[samples.y == 1] = 0
    samples.y[:2] = 1
    part = samples.take(some_fruit(samples, 0.25, 3))
    assert set(np.bincount(part.fruit)) == {0, 2}
    assert set(part.y) == {0, 1, 2}
    assert 15 <= len(part.fruit_rows) <= 17
