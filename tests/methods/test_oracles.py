"""What the device computes from arrays, against the library that defines each model."""

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from ripelight.model.predictors import Dense, Linear
from ripelight_tools.chemometrics.axes import principal_axes
from ripelight_tools.chemometrics.kernel_ridge import fit_kernel_ridge
from ripelight_tools.chemometrics.ridge import RidgePath
from ripelight_tools.methods.boosting import Boosting, as_arrays
from ripelight_tools.methods.bp import Bp, GaBp, Objective
from ripelight_tools.methods.search import genetic, least, swarm
from ripelight_tools.methods.svm import EPSILON, fit_svm

X, NEW = np.random.default_rng(0).normal(size=(2, 80, 5))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]


def labels(classes):
    return (Y.argsort().argsort() * classes // len(Y)).astype(float)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [0, 3])
def test_bp_has_the_loss_and_outputs_of_scikit_learns_network(classes):
    settings = {"activation": "tanh", "solver": "lbfgs", "alpha": 0.3, "max_iter": 15, "random_state": 0}
    theirs = MLPClassifier((4,), **settings) if classes else MLPRegressor(hidden_layer_sizes=(4,), **settings)
    theirs.fit(X, labels(3) if classes else Y)
    objective = Objective(X, np.eye(3)[labels(3).astype(int)] if classes else Y[:, None], 4, 0.3)
    weights = np.concatenate(
        [np.vstack(layer).ravel() for layer in zip(theirs.coefs_, theirs.intercepts_, strict=True)]
    )
    loss, gradient = objective(weights)
    assert loss == pytest.approx(theirs.loss_)
    assert gradient == pytest.approx(approx_fprime(weights, lambda point: objective(point)[0]), abs=1e-5)
    first, second = objective.layers(weights)
    scores = Dense(first, "tanh", second).scores(NEW)
    assert (scores.argmax(axis=1) if classes else scores[:, 0]) == pytest.approx(theirs.predict(NEW))


def test_the_genetic_start_is_fitter_than_any_of_many_random_ones():
    objective = Objective(X, Y[:, None], 4, 0)
    evolved = objective(GaBp(generations=15).start(objective, 0))[0]
    assert evolved < min(objective(Bp().start(objective, seed))[0] for seed in range(600))


@pytest.mark.parametrize("algorithm", [swarm(20, 1.5, 1.7), genetic(20)], ids=["swarm", "genetic"])
def test_a_search_finds_the_bottom_of_a_bowl(algorithm):
    found = least(
        lambda point: ((point - [3, -2]) ** 2).sum(), np.full(2, -9), np.full(2, 9), algorithm, 30, 0
    )
    assert found == pytest.approx([3, -2], abs=0.1)


@pytest.mark.parametrize("hidden", [20, 200])
def test_elm_is_ridge_regression_on_sigmoid_units(hidden):
    layer = Linear(np.random.default_rng(0).uniform(-1, 1, (5, hidden)), np.zeros(hidden))
    theirs = Ridge(0.01).fit(expit(layer.scores(X)), Y).predict(expit(layer.scores(NEW)))
    output = RidgePath(expit(layer.scores(X)), Y[:, None]).linear(0.01)
    assert Dense(layer, "sigmoid", output).scores(NEW)[:, 0] == pytest.approx(theirs, abs=1e-6)


def test_kernel_elm_is_kernel_ridge_regression():
    ours = fit_kernel_ridge(X, Y[:, None], 0.2, np.array([0.1])).predictor(0)
    theirs = KernelRidge(0.1, kernel="rbf", gamma=0.2).fit(X, Y - Y.mean())
    assert ours.scores(NEW)[:, 0] == pytest.approx(theirs.predict(NEW) + Y.mean())


def test_an_svm_for_a_number_equals_libsvm():
    theirs = SVR(C=3, gamma=0.2, epsilon=EPSILON).fit(X, (Y - Y.mean()) / Y.std())
    assert fit_svm(X, Y, 0, 3, 0.2).scores(NEW)[:, 0] == pytest.approx(
        theirs.predict(NEW) * Y.std() + Y.mean(), abs=0.01
    )


@pytest.mark.parametrize("present", [[0, 1], [0, 1, 2, 3], [1, 3], [0, 2, 3]])
def test_an_svm_for_classes_agrees_with_libsvm_wherever_a_class_is_unbeaten(present):
    y = np.array(present, float)[labels(len(present)).astype(int)]
    scores = fit_svm(X, y, 4, 3, 0.2).scores(NEW)
    unbeaten = scores.max(axis=1) > 0.01
    assert unbeaten.mean() > 0.8
    assert list(scores.argmax(axis=1)[unbeaten]) == list(SVC(C=3, gamma=0.2).fit(X, y).predict(NEW)[unbeaten])
    assert set(scores.argmax(axis=1)) == set(present)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_trees_equal_xgboost_even_on_a_threshold(classes):
    booster = Boosting(rounds=30, depth=5).grow(X, labels(classes) if classes else Y, classes, 0)
    trees = as_arrays(booster, 5, np.zeros(classes or 1))
    x = np.vstack([X, NEW, np.tile(trees.thresholds[:50, None], 5)])
    expected = booster.predict(xgboost.DMatrix(x), output_margin=True).reshape(len(x), -1)
    assert trees.scores(x) == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 10**6), st.integers(2, 20), st.integers(1, 20))
def test_principal_axes_keep_every_distance(seed, rows, columns):
    x = np.random.default_rng(seed).normal(size=(rows, columns))
    x -= x.mean(axis=0)
    turned = x @ principal_axes(x)
    assert turned.shape[1] == min(rows - 1, columns)
    assert turned @ turned.T == pytest.approx(x @ x.T, abs=1e-8)
