import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ripelight.lots import confidence
from ripelight.lots.confidence import EVERY_LOOK


@given(st.one_of(st.integers(1, 210), st.integers(200, 10**6)))
def test_quantiles_agree_with_scipy(freedom):
    for tail in (0.025, 0.035):
        assert confidence.student_t(freedom, tail) == pytest.approx(stats.t.isf(tail, freedom), rel=1e-5)
    for p in (0.025, 0.975):
        assert confidence.chi_square(freedom, p) == pytest.approx(stats.chi2.ppf(p, freedom), rel=1e-4)


@given(st.integers(0, 300), st.integers(1, 300), st.floats(0.01, 0.3))
def test_shares_have_wilson_limits_and_the_count_needed_is_the_least(part, rest, precision):
    share, expected = part / (part + rest), stats.binomtest(part, part + rest).proportion_ci(method="wilson")
    assert confidence.share_limits(share, part + rest) == pytest.approx(expected, abs=1e-9)

    def miss(count):
        return max(abs(limit - share) for limit in confidence.share_limits(share, count))

    needed = confidence.count_for_share(share, precision)
    assert miss(needed) <= precision + 1e-9 < miss(needed - 1) + 2e-9


def chance_to_meet(passing, most):
    """Exactly, for a lot of classes against a share of 90%, with a look after every fruit."""
    chances, met = np.array([1.0]), 0.0  # of each number of failures, among lots that have not met yet
    for count in range(1, most + 1):
        chances = np.convolve(chances, [passing, 1 - passing])
        for failed in range(count // 10 + 1):
            if EVERY_LOOK.share(1 - failed / count, count)[0] >= 0.9:
                met, chances[failed] = met + chances[failed], 0
    return met


def test_counting_meets_a_lot_at_its_limit_seldom_and_a_good_one_soon():
    assert chance_to_meet(0.9, 200) < 0.05
    assert chance_to_meet(0.99, 60) > 0.9


def test_a_mean_looked_at_a_thousand_times_crosses_its_limit_seldom():
    values, counts = np.random.default_rng(0).normal(size=(4000, 1000)), np.arange(1, 1001)
    means = values.cumsum(axis=1) / counts
    errors = np.sqrt(((values**2).cumsum(axis=1) / counts - means**2)[:, 9:] / (counts[9:] - 1))
    crossed = means[:, 9:] > errors * [EVERY_LOOK.mean(count) for count in counts[9:]]
    assert 0.01 < crossed.any(axis=1).mean() < 0.05
