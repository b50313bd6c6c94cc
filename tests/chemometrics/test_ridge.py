import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ripelight_tools.chemometrics.relevance import relevance, standardising
from ripelight_tools.chemometrics.ridge import Evidence, RidgePath

DAY = np.arange(24) // 4


def problem(seed, columns):
    generator = np.random.default_rng(seed)
    x = generator.normal(3, 1, (24, columns))
    return x, x[:, :1] + generator.normal(0, 0.5, (24, 1))


def direct(x, y, day, offsets, penalty):
    """Ridge regression with a column for each day and a free bias, by its normal equations."""
    design = np.column_stack([x, np.eye(6)[day] * offsets**0.5, np.ones(len(x))])
    prior = np.diag([penalty] * x.shape[1] + [1] * 6 + [0])
    weights = np.linalg.solve(design.T @ design + prior, design.T @ y)
    return lambda new: new @ weights[: x.shape[1]] + weights[-1]


@given(st.integers(0, 999), st.sampled_from([3, 12, 50]), st.sampled_from([0, 0.25]), st.integers(20, 33))
def test_the_fit_and_its_held_out_scores_equal_direct_solutions(seed, columns, offsets, at):
    x, y = problem(seed, columns)
    path, masks = RidgePath(x, y, DAY, offsets), np.arange(3)[:, None] != DAY % 3
    penalty = path.penalties[at]
    assert_allclose(path.linear(penalty).scores(x), direct(x, y, DAY, offsets, penalty)(x), atol=1e-6)
    for mask in masks:
        expected = direct(x[mask], y[mask], DAY[mask], offsets, penalty)(x[~mask])
        assert_allclose(path.held_out(masks, penalty)[~mask], expected, atol=1e-6)


@given(st.integers(0, 999), st.sampled_from([3, 50]), st.integers(20, 33))
def test_the_cost_is_the_gaussian_likelihood_of_the_contrasts(seed, columns, at):
    x, y = problem(seed, columns)
    path, contrasts = RidgePath(x, y), np.linalg.svd(np.ones((1, 24)))[2][1:]
    covariance, z = np.eye(23) + contrasts @ x @ x.T @ contrasts.T / path.penalties[at], contrasts @ y[:, 0]
    expected = z @ np.linalg.solve(covariance, z) / 23 * np.exp(np.linalg.slogdet(covariance)[1] / 23)
    assert_allclose(path.costs()[at], expected, rtol=1e-6)


@given(st.integers(0, 999), st.integers(2, 12), st.integers(1, 15), st.sampled_from([0, 1e-6, 1, 1e6]))
def test_every_cost_agrees_with_the_eigenvalues_even_on_few_or_flat_spectra(seed, rows, columns, size):
    random = np.random.default_rng(seed)
    x, y = size * random.normal(size=(rows, columns)), random.normal(size=(rows, 2))
    evidence, contrasts = Evidence(x, y), np.linalg.svd(np.ones((1, rows)))[2][1:]
    axes, lengths, _ = np.linalg.svd(contrasts @ x)
    growth = 1 + np.pad(lengths**2, (0, rows - 1 - len(lengths)))[:, None] / evidence.penalties
    squares = np.sum((axes.T @ contrasts @ y) ** 2, axis=1) @ (1 / growth)
    assert_allclose(evidence.costs(), squares / (rows - 1) * np.exp(np.log(growth).mean(axis=0)), rtol=1e-2)


@given(st.integers(0, 999), st.sampled_from([3, 50]), st.integers(20, 33))
def test_the_settled_shares_are_the_diagonal_of_the_resolution_matrix(seed, columns, at):
    x, y = problem(seed, columns)
    path, centred = RidgePath(x, y), x - x.mean(axis=0)
    gram, penalty = centred.T @ centred, path.penalties[at]
    assert_allclose(path.settled(penalty), np.linalg.solve(gram + penalty * np.eye(columns), gram).diagonal())


@given(st.integers(0, 999), st.integers(4, 56))
def test_the_band_that_carries_the_target_gains_most_weight(seed, start):
    random = np.random.default_rng(seed)
    x = random.normal(size=(200, 64))
    path = RidgePath(x, x[:, start : start + 3].sum(axis=1, keepdims=True) + random.normal(size=(200, 1)))
    weights = relevance(path, path.penalties[path.costs().argmin()])
    assert start - 1 <= weights.argmax() <= start + 3
    assert weights.max() > 4 * np.median(weights) > 0


def test_a_point_that_varies_only_by_rounding_is_not_blown_up():
    x = np.random.default_rng(0).normal(size=(30, 3)) * [2, 0.1, 1e-17]
    assert_allclose((x * standardising(x)).std(axis=0), [1, 1, 0], atol=1e-9)
