import csv
import io
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.harvest import trial
from ripelight_tools.office.harvest.forecast import Note, forecast, ranked
from ripelight_tools.office.harvest.line import fit
from ripelight_tools.office.harvest.visit import Visit, combined

FIRST = date(2026, 9, 7)


def weekly(*means, spread=1.0, fruit=30):
    return [Visit(FIRST + timedelta(7 * week), fruit, mean, spread) for week, mean in enumerate(means)]


@pytest.mark.parametrize("visit_error", [0, 0.15, 0.3, 0.5])
def test_the_limits_hold_the_true_date(visit_error):
    rising = trial(1000, visit_error, (0.5, 1.2))
    assert 0.85 <= rising.held <= 0.96
    assert rising.dated > 0.6
    assert trial(200, visit_error, (0, 0)).dated <= 0.1
    assert trial(200, visit_error, (-0.5, -0.1)).dated <= 0.1


def test_the_date_is_where_the_share_passes_not_the_mean():
    found = forecast("", weekly(12, 13, 14, 15), 16, 0.9)
    assert found.gain_per_week == pytest.approx(1)
    assert found.ready == FIRST + timedelta(round(7 * (4 + 1.2816)))
    assert found.earliest < found.ready < found.latest  # a perfect line is luck
    assert forecast("", weekly(12, 13, 14, 15), 16, 0.5).ready == FIRST + timedelta(28)


def test_a_models_doubt_of_the_spread_widens_the_dates_and_holds_back_a_pass():
    def unsure(visits):
        return [visit._replace(spread_error=0.5) for visit in visits]

    plain, wide = (forecast("", kind(weekly(12, 13, 14, 15)), 16, 0.9) for kind in (list, unsure))
    assert wide.earliest < plain.earliest < plain.ready == wide.ready < plain.latest < wide.latest
    assert Note.passes in forecast("", weekly(18, 18, 18), 16, 0.9).notes
    assert Note.just_passes in forecast("", unsure(weekly(18, 18, 18)), 16, 0.9).notes


@pytest.mark.parametrize(
    ("visits", "least", "note"),
    [
        (weekly(12, 13), 16, Note.few_visits),
        (weekly(12, 12.4, 11.9, 12.3), 16, Note.no_gain),
        (weekly(12, 12, 12, spread=0.0), 16, Note.no_gain),
        (weekly(15, 14, 13, 12), 16, Note.falling),
        (weekly(12, 13, 14, 15), 22, Note.far_off),
        (weekly(12, 13, 14, spread=None, fruit=1), 16, Note.no_spread),
        (weekly(10, 14, 16, 16.5, 16.4), 17, Note.flattening),
        (weekly(20, 20.1, 19.9), 16, Note.passes),
        (weekly(17.3, 17.4, 17.3), 16, Note.just_passes),
        ([visit._replace(doubted=True) for visit in weekly(12, 13, 14, 15)], 16, Note.doubted),
        ([*weekly(12, 13, 14), Visit(FIRST + timedelta(365), 30, 12, 1)], 16, Note.few_visits),
    ],
)
def test_no_date_is_given_without_grounds(visits, least, note):
    found = forecast("", visits, least, 0.9)
    assert (found.ready, found.earliest, found.latest) == (None, None, None)
    assert note in found.notes


def test_a_date_may_be_eight_weeks_off():
    assert forecast("", weekly(12, 13, 14, 15), 23, 0.5).ready == FIRST + timedelta(21 + 56)
    assert forecast("", weekly(12, 13, 14, 15), 23.1, 0.5).ready is None


def test_a_known_bias_between_days_widens_the_limits():
    plain = forecast("", visits := weekly(12, 13, 14, 15), 16, 0.9)
    biased = forecast("", [visit._replace(day_error=0.5) for visit in visits], 16, 0.9)
    assert biased.latest - biased.earliest > 2 * (plain.latest - plain.earliest)


def test_blocks_are_ranked_by_readiness():
    means = {"late": (10, 11, 12, 13), "flat": (12, 12, 12), "ripe": (19, 19), "soon": (12, 13, 14, 15)}
    last_year = {"old": [Visit(FIRST - timedelta(300), 30, 20, 1)]}
    found = ranked(last_year | {name: weekly(*own) for name, own in means.items()}, 15, 0.9)
    assert [each.block for each in found] == ["ripe", "soon", "late", "flat", "old"]


@given(st.integers(0, 1000), st.integers(3, 8))
def test_the_line_is_least_squares_with_students_limits(seed, count):
    rng = np.random.default_rng(seed)
    days, means = rng.choice(40, count, replace=False).astype(float), rng.normal(15, 1, count)
    line, peer = fit(days.tolist(), means.tolist(), [0.0] * count), stats.linregress(days, means)
    assert (line.slope, line.at(0)) == pytest.approx((peer.slope, peer.intercept))
    t = stats.t.ppf(0.95, count - 2)
    assert (line.slope_reach, line.reach(0)) == pytest.approx((t * peer.stderr, t * peer.intercept_stderr))


@given(st.integers(0, 1000), st.lists(st.integers(2, 30), min_size=2, max_size=4))
def test_lots_of_one_day_combine_as_their_fruit_would(seed, sizes):
    lots = [np.random.default_rng(seed + at).normal(15 + at, 1, size) for at, size in enumerate(sizes)]
    whole = combined([Visit(FIRST, len(lot), lot.mean(), lot.std(ddof=1)) for lot in lots])
    fruit = np.concatenate(lots)
    assert whole[1:4] == pytest.approx((len(fruit), fruit.mean(), fruit.std(ddof=1)))


def test_grapes_that_stop_ripening_get_no_date(cli, shared):
    said = cli("harvest", shared / "data" / "grape_ripening.csv", "--target", "brix", "--min", 21).stdout
    rows = {row["block"]: row for row in csv.DictReader(io.StringIO(said))}
    assert [row["ready"] for row in rows.values()] == ["", ""]
    assert "slowing" in rows["cabernet_sauvignon"]["note"]
