"""Small runs of the benchmark: wrong verdicts are rare, good lots settle, and limits hold."""

import numpy as np
import pytest

from benchmarks import verdicts
from benchmarks.verdicts import Kind
from ripelight.lots.calibration import Calibration, Line
from ripelight_tools.training.errors import split_errors


@pytest.mark.parametrize(
    "kind", [Kind(0.8, 0.5, 0.3, "any"), Kind(0.8, 0.5, 0.3, "lowest"), Kind(0.8, 0.4, 0.2, flat=0.6)]
)
def test_simulated_verdicts_are_seldom_wrong_and_come_soon(kind):
    for basis in ("share", "mean"):
        assert verdicts.share_meeting(kind, basis, verdicts.just_below(basis), most=60, lots=60) <= 0.05
    assert verdicts.share_meeting(kind, "share", verdicts.clearly_good(kind), most=60, lots=60) >= 0.9


def test_class_lots_with_a_tenth_ambiguous_settle_and_are_seldom_wrong():
    assert verdicts.classes_meeting(0.01, False, most=150, lots=60, step=10) >= 0.9
    assert verdicts.classes_meeting(0.101, True, most=150, lots=100, step=10) <= 0.05


def test_training_records_that_a_model_reads_one_day_more_flatly_than_a_season():
    random, day = np.random.default_rng(0), np.arange(2000) // 50
    means, own = random.normal(12, 3, 40)[day], random.normal(0, 1, 2000)
    errors = split_errors(means + own, means + 0.4 * own + random.normal(0, 0.3, 2000), day)
    line = Line.of(errors)
    assert (errors.day_slope, line.blind) == (pytest.approx(0.4, abs=0.03), True)
    lot = verdicts.simulated(Kind(flat=0.4), 12, 500, random)
    found = verdicts.coverage(lot._replace(calibration=Calibration(bundle="b", target="", line=line)), 0, 20)
    assert (found.spread_ratio, found.spread_held) == pytest.approx((1, 1), abs=0.1)


def test_measured_grapes_on_dates_left_out(shared):
    lots = dict(verdicts.measured("grape_ripening", "pls"))
    for lab_values in (0, 5):
        found = [verdicts.coverage(lot, lab_values, 20) for lot in lots.values()]
        assert np.mean([each.given * each.mean_held for each in found]) >= 0.9
        assert np.mean([each.spread_held for each in found]) >= 0.95
        assert np.mean([each.spread_ratio for each in found]) == pytest.approx(1, abs=0.1)

    # One has unripe berries that are read as nearly ripe. The other's shrinkage is far less than its model's.
    for name in ("2022-08-05 cabernet_sauvignon", "2022-08-11 french_colombard"):
        for limits, basis in verdicts.just_failed(lots[name]):
            for lab_values in (0, 5):
                wrong = verdicts.draws_meeting(lots[name], limits, basis, lab_values, most=60, draws=40)
                assert wrong <= (0.1 if lab_values else 0.05)
