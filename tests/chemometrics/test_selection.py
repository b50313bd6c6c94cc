import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import qr
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from ripelight_tools.chemometrics.pls import assess_columns
from ripelight_tools.chemometrics.spa import chain_errors, chains
from ripelight_tools.data.folds import training_masks
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.selection import Cars, RandomFrog, Spa

PLANTED = [7, 30, 52]
FOLDS = np.arange(90) % 3


def planted(classes=False):
    generator, ids = np.random.default_rng(1), np.arange(90)
    x = generator.normal(size=(90, 60))
    x[:, PLANTED] *= 1.5
    x[:, 3] = 1  # a dead pixel
    y = x[:, PLANTED].sum(axis=1) + generator.normal(0, 0.1, 90)
    return Samples(x=x, y=(y > 0) * 1.0 if classes else y, fruit=ids, group=ids, classes=("a", "b") * classes)


def held_out_rmse(model, x, y):
    return np.sqrt(np.mean((cross_val_predict(model, x, y, cv=PredefinedSplit(FOLDS)) - y) ** 2))


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(
    "selection", [Cars(), Spa(fewest=3, most=10), RandomFrog(count=5, hops=300)], ids=str
)
def test_selection_finds_the_columns_that_matter(selection, classes):
    chosen = selection.choose(planted(classes), 0)
    assert set(PLANTED) <= set(chosen)
    assert len(chosen) <= 25
    assert list(chosen) == sorted(set(chosen)) == list(selection.choose(planted(classes), 0))


def test_cars_and_frog_judge_columns_as_scikit_learns_pls_does():
    samples, rows = planted(), np.arange(90) < 70
    error, weights = assess_columns(samples.x, samples.targets, 3, training_masks(FOLDS), rows)
    models = [PLSRegression(count, scale=False) for count in (1, 2, 3)]
    assert error == pytest.approx(min(held_out_rmse(model, samples.x, samples.y) for model in models))
    assert weights == pytest.approx(np.abs(models[-1].fit(samples.x[rows], samples.y[rows]).coef_[0]))


@given(st.integers(0, 10**6), st.integers(0, 19))
def test_a_chain_is_lapacks_pivoted_qr_from_that_start(seed, start):
    x = np.random.default_rng(seed).normal(size=(30, 20)).cumsum(axis=1)
    forced = x - x.mean(axis=0)
    forced[:, start] *= 1000
    assert list(chains(x, np.array([start]), 12)[0]) == list(qr(forced, pivoting=True)[2][:12])


def test_chain_errors_equal_scikit_learns_regression():
    samples, found = planted(), np.array([[7, 1, 30], [52, 30, 7]])
    expected = [
        [held_out_rmse(LinearRegression(), samples.x[:, chain[:length]], samples.y) for length in (1, 2, 3)]
        for chain in found
    ]
    assert chain_errors(samples.x, samples.targets, found, training_masks(FOLDS)) == pytest.approx(
        np.array(expected)
    )
