import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ripelight.drift.chart import FEWEST, MOST, has_drifted, set_limits
from ripelight.drift.doubt import Doubt

STEADY = [10.0, 10.2, 9.9, 10.1, 9.8, 10.0, 10.1, 9.9, 10.2, 9.8]


@pytest.mark.parametrize("count", range(FEWEST, MOST + 1))
def test_the_limits_are_a_three_sigma_prediction_interval(count):
    points = STEADY[:count]
    reach = stats.t.ppf(stats.norm.cdf(3), count - 1) * np.std(points, ddof=1) * np.sqrt(1 + 1 / count)
    assert set_limits(points, 0) == pytest.approx((np.mean(points), reach), rel=1e-3)


def test_few_points_set_no_limits_and_a_tolerance_widens_tight_ones():
    assert set_limits(STEADY[: FEWEST - 1], 0) is None
    assert set_limits([5.0] * 5, 0.3) == (5.0, 0.3)


@given(st.lists(st.floats(-1e6, 1e6)))
def test_later_points_never_move_the_limits(later):
    assert set_limits(STEADY + later, 0) == set_limits(STEADY, 0)


def test_an_outlier_does_not_join_the_baseline():
    assert set_limits([*STEADY[:5], 20.0, *STEADY[5:]], 0) == set_limits(STEADY, 0)


@pytest.mark.parametrize("at", range(FEWEST))
def test_a_baseline_that_disagrees_sets_no_limits(at):
    points = [*STEADY[:at], 8.0, *STEADY[at:]]
    assert set_limits(points[:FEWEST], 0, widest=1.5) is None
    assert set_limits(points, 0, widest=1.5) == set_limits(STEADY, 0)
    assert set_limits([10.0, 10.7, 9.3] * 10, 0, widest=1.5) is None


def test_a_jump_and_a_lasting_small_shift_are_both_drift():
    limits = set_limits(STEADY, 0)
    small = 10 - 0.6 * limits.reach
    assert has_drifted([*STEADY, 11.0], limits)
    assert not has_drifted([*STEADY, 11.0, 10.0], limits)
    assert not has_drifted([*STEADY, *[small] * 3], limits)
    assert has_drifted([*STEADY, *[small] * 4], limits)


def test_a_steady_instrument_seldom_raises_an_alarm():
    runs = np.random.default_rng(0).normal(size=(300, 40)).tolist()
    limits = [set_limits(run, 0) for run in runs]
    alarms = [has_drifted(r[:end], lim) for r, lim in zip(runs, limits, strict=True) for end in range(11, 41)]
    assert np.mean(alarms) < 0.01


def test_doubt_is_quiet_at_the_validated_share_and_steady_well_above_it():
    random, doubt, alarms = np.random.default_rng(0), Doubt(0.15), []
    for share, count in ((0.17, 20_000), (0.45, 5_000), (0.17, 500)):
        for uncertain in (random.random(count) < share).tolist():
            doubt.add(uncertain)
            alarms.append(doubt.too_much)
    raised, cleared = np.flatnonzero(np.diff(alarms))
    assert 20_000 < raised < 20_200
    assert 25_000 < cleared < 25_200
