from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from ripelight.model.predictors import Linear, Member, blend
from ripelight_tools.chemometrics import kernel_ridge
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.data.folds import assign_folds
from ripelight_tools.methods.auto import fit_auto
from ripelight_tools.methods.method import Fit, Method
from ripelight_tools.methods.pls import fit_tuned_pls
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from ripelight_tools.training.rules import conformal
from tests.support.calibration import band, fruit, reader, trained, values

seeds = st.integers(0, 9999)


@given(seeds, st.integers(1, 6), st.integers(1, 3))
def test_pls_on_each_subset_equals_scikit_learn(seed, components, targets):
    random = np.random.default_rng(seed)
    x = random.normal(size=(30, 12)) + 5
    y = x[:, :targets] * [3, 2, 1][:targets] + random.normal(size=(30, targets))
    masks = np.arange(30) % 3 != np.arange(3)[:, None]
    fits = fit_pls(x, y, components, masks)
    for index, mask in enumerate(masks):
        peer = PLSRegression(components, scale=False, tol=1e-22, max_iter=9999).fit(x[mask], y[mask])
        assert_allclose(fits.linear(components, index).scores(x), peer.predict(x), atol=1e-5)
        assert_allclose(fits.held_out(masks)[~mask, -1], peer.predict(x[~mask]), atol=1e-5)


def test_components_past_the_rank_do_no_harm():
    x = np.random.default_rng(0).normal(size=(20, 2)) @ np.ones((2, 8)).cumsum(axis=0)
    assert_allclose(fit_pls(x, x[:, :1], 6).linear(6).scores(x), x[:, :1], atol=1e-8)


def test_kernel_ridge_equals_scikit_learn_and_stays_close_on_a_subset(monkeypatch):
    x = np.random.default_rng(0).normal(size=(200, 2))
    y = np.sin(x[:, :1]) + x[:, 1:]
    gram = rbf_kernel(x, gamma=0.2)
    expected = KernelRidge(0.1, kernel="precomputed").fit(gram, y - y.mean()).predict(gram) + y.mean()
    assert_allclose(
        kernel_ridge.fit_kernel_ridge(x, y, 0.2, np.array([0.1])).predictor(0).scores(x), expected, atol=1e-8
    )
    monkeypatch.setattr(kernel_ridge, "MAX_SUPPORT", 80)
    assert_allclose(
        kernel_ridge.fit_kernel_ridge(x, y, 0.2, np.array([0.1])).scores(x)[:, 0], expected, atol=0.02
    )


@given(seeds, st.integers(10, 40), st.integers(1, 3))
def test_folds_are_even_and_keep_a_fruit_together(seed, count, scans):
    samples = prepare(fruit(count, seed, scans), Options(target="brix")).train
    folds = assign_folds(samples, seed)
    assert all(len(set(folds[rows])) == 1 for rows in samples.fruit_rows)
    assert len(set(folds)) == 5
    assert np.ptp(np.bincount(folds)) <= 2 * scans


def test_unnamed_replicates_share_a_fold():
    data = replace(fruit(40, scans=2, noise=1e-3), id_column=None)
    folds = assign_folds(prepare(data, Options(target="brix")).train, 0)
    assert np.mean(folds[::2] == folds[1::2]) > 0.9


def test_no_fit_sees_the_group_it_is_scored_on():
    data, seen = fruit(60), []
    data.columns["orchard"] = ["east", "West", "north"] * 20

    def spy(samples, seed):
        seen.append(set(samples.fruit % 3))
        return fit_tuned_pls(samples, seed)

    trained(data, method=Method("spy", spy), group="orchard")
    assert sorted(map(sorted, seen)) == [[0, 1], [0, 1, 2], [0, 2], [1, 2]]


@given(st.integers(9, 300))
def test_the_conformal_bound_is_the_least_that_covers(count):
    rank = conformal(np.arange(1.0, count + 1))
    assert (rank - 1) / (count + 1) < 0.9 <= rank / (count + 1) + 1e-12


def test_auto_finds_a_bend_and_otherwise_loses_nothing():
    bent = fruit(120, effect=lambda brix: np.exp(brix / 2) / 150 + brix / 4, lab_error=0.02, noise=5e-5)
    auto, pls = (trained(bent, method=method).model.bundle for method in ("auto", "pls"))
    assert "kernel" in auto.provenance.method
    assert auto.validation.figures["rmse"] < 0.7 * pls.validation.figures["rmse"]
    auto, pls = (trained(fruit(60, lab_error=0.6), method=method).figures for method in ("auto", "pls"))
    assert auto.rmse < pls.rmse


def test_wrong_laboratory_values_pull_auto_less_and_still_count_in_its_error(monkeypatch):
    def error(seed):
        samples, new = prepare(fruit(40, seed), Options(target="brix")).train, fruit(200, seed=9)
        fit = fit_auto(replace(samples, y=samples.y + np.pad([5, -5], (0, 38))), 0)
        return np.sqrt(np.mean((blend(fit.members, new.spectra)[:, 0] - values(new)) ** 2))

    with monkeypatch.context() as patch:
        patch.setattr("ripelight_tools.methods.auto.FARTHEST", 100)
        untempered = sum(map(error, range(3)))
    assert sum(map(error, range(3))) < 0.7 * untempered
    data = fruit(40)
    data.columns["brix"][0] = str(values(data)[0] + 5)
    assert trained(data, method="auto").figures.rmse > 4.5 / 40**0.5


@pytest.mark.parametrize("target", ["brix", "grade"])
def test_the_search_finds_no_skill_in_shuffled_targets(target):
    data = fruit(60)
    np.random.default_rng(0).shuffle(data.columns[target])
    model = trained(data, target, "auto").model
    assert "no better than guessing" in model.bundle.validation.summary
    assert reader(model).read(data.spectra[:1]).code == "no_skill"


def test_a_costly_int8_form_gives_way_to_the_first_that_is_good_enough():
    def fit(samples, seed):
        (exact,) = fit_tuned_pls(samples, seed).members

        def off(by):
            return [Member(exact.steps, Linear(exact.predictor.weights, exact.predictor.bias + by))]

        return Fit(off(1), "a network", {"wider": off(0.001), "float": [exact]})

    assert trained(fruit(), method=Method("fake", fit)).evaluation.form == "wider"


def test_a_temperature_column_removes_the_bias_of_warm_fruit():
    def warmed(data, degrees):
        data.columns["t"] = [str(degree) for degree in degrees]
        return replace(data, spectra=data.spectra * 10 ** -np.outer(degrees - 20, 6e-4 * band(820, 30)))

    # The warm fruit were picked later, so they are sweeter too, and a plain model leans on that.
    base = fruit(100, noise=2e-3)
    data = warmed(base, 20 + 2 * (values(base) - 12) + np.random.default_rng(1).normal(0, 2, 100))
    new = fruit(60, seed=2, noise=2e-3)
    shifts = []
    for choices in ({}, {"temperature": "t"}):
        read = reader(trained(data, **choices).model).read
        cold, warm = (warmed(new, np.full(60, degree)).spectra for degree in (15.0, 25.0))
        shifts.append(abs(read(warm).value - read(cold).value))
    assert shifts[1] < 0.6 * shifts[0]
    assert read(new.spectra[:1], temperature_c=45).code == "temperature"
