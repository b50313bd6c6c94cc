import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ripelight
from ripelight.errors import InputError
from ripelight_tools.estimators import SpectralClassifier, SpectralRegressor
from ripelight_tools.methods.method import Method
from ripelight_tools.methods.registry import find_method
from ripelight_tools.modelling import train
from tests.support.calibration import AXIS, fruit, values

DATA = fruit(60)
X, Y = pd.DataFrame(DATA.spectra, columns=AXIS), pd.Series(values(DATA), name="brix")
NEW = fruit(5, seed=1).spectra


def test_cross_validation_fits_once_a_fold_and_passes_groups_on():
    seen = []

    def fit(samples, seed):
        seen.append(len(set(samples.group)))
        return find_method("pls").fit(samples, seed)

    groups = np.arange(60) // 5
    model = SpectralRegressor(Method("counted", fit))
    scores = cross_val_score(model, X, Y, groups=groups, cv=GroupKFold(3), params={"groups": groups})
    assert scores.min() > 0.95
    assert seen == [8, 8, 8]


def test_pipelines_and_searches():
    assert is_regressor(SpectralRegressor())
    assert is_classifier(SpectralClassifier())
    pipeline = make_pipeline(StandardScaler(), SpectralRegressor("pls"))
    assert cross_val_score(pipeline, X.to_numpy(), Y, cv=2).min() > 0.9
    search = GridSearchCV(SpectralRegressor("pls", wavelengths=AXIS), {"range": [(600, 700), None]}, cv=2)
    assert search.fit(DATA.spectra, Y).best_params_ == {"range": None}


@pytest.mark.parametrize("method", ["auto", "pls", "k-elm"])
def test_a_saved_bundle_reads_as_the_estimator_and_train_do(method, tmp_path):
    model = clone(SpectralRegressor(method, quantity="reflectance", range=(700, 980), unit="%")).fit(X, Y)
    model = pickle.loads(pickle.dumps(model))
    model.save(tmp_path / "m.rlm", report=False)
    readings = ripelight.load(tmp_path / "m.rlm").read(NEW, wavelengths=AXIS)
    assert [each.value for each in readings] == pytest.approx(model.predict(NEW))
    assert (readings[0].target, readings[0].unit) == ("brix", "%")
    assert model.validated().figures.rmse == train(X, Y, method=method, range=(700, 980)).figures.rmse
    assert list(pickle.loads(pickle.dumps(model)).predict(NEW)) == list(model.predict(NEW))


def test_columns_are_matched_by_wavelength():
    model = SpectralRegressor("pls").fit(X, Y)
    expected = pytest.approx(model.predict(X))
    assert model.predict(X.iloc[:, ::-1]) == expected
    backwards = X.iloc[:, ::-1].rename(columns=lambda nm: f"{nm:g} nm")
    assert SpectralRegressor("pls").fit(backwards, Y).predict(backwards.to_numpy()) == expected
    unlabelled = pd.DataFrame(DATA.spectra)
    assert SpectralRegressor("pls", wavelengths=AXIS).fit(unlabelled, Y).predict(unlabelled) == expected
    assert SpectralRegressor("pls").fit(unlabelled, Y).score(unlabelled, Y) > 0.95


@pytest.mark.parametrize(
    "names", [(10, 2, 1), ("low", "Middle", "high"), (True, False, False), (0.0, 1.0, 2.0)]
)
def test_classes_come_back_as_they_were_given(names):
    y = np.array(names)[np.digitize(Y, [11, 13])]
    model = SpectralClassifier().fit(X, y)
    assert list(model.classes_) == sorted(set(names))
    assert model.predict(X).dtype == y.dtype
    assert model.score(X, y) > 0.8
    chances = model.predict_proba(X)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert list(model.classes_[chances.argmax(axis=1)]) == list(model.predict(X))


def test_a_ranking_score_knows_which_class_is_positive():
    assert cross_val_score(SpectralClassifier("pls"), X, Y > 12, scoring="roc_auc", cv=2).min() > 0.95


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        SpectralClassifier().predict(X)
    with pytest.raises(InputError, match="use SpectralClassifier"):
        SpectralRegressor().fit(X, DATA.columns["grade"])
    with pytest.raises(InputError, match="60 rows"):
        SpectralRegressor().fit(X, Y[1:])
    with pytest.raises(InputError, match="81 points"):
        SpectralRegressor("pls").fit(DATA.spectra, Y).predict(NEW[:, 1:])
