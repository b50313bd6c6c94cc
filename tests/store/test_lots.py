import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ripelight.errors import InputError
from ripelight.lots import confidence
from ripelight.lots.lot import Limits
from ripelight.lots.summary import summarise
from ripelight.lots.tally import tally
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.store import lots, queries
from ripelight.store.database import reading as reading_database
from tests.support.records import NOON, fruit, open_store, reading


def summaries(folder, records, **limits):
    with open_store(folder) as store:
        store.call(lambda db: (lots.start(db, "A", NOON), lots.specify(db, "A", "brix", Limits(**limits))))
        for record in records:
            store.add(record, wait=True)
        return store.call(lambda db: lots.summaries(db, lots.named(db, "A")))


@given(st.one_of(st.integers(1, 210), st.integers(200, 10**6)))
def test_quantiles_agree_with_scipy(freedom):
    assert confidence.student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-5)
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


def test_a_lot_of_numbers(tmp_path):
    values = np.r_[np.random.default_rng(0).normal(11, 1.5, 200), [10.1] * 3, [12.3] * 3, 10.09999, 12.31]
    doubtful = [reading(11.0, status="uncertain"), reading(None, status="refused", unit="°Bx")]
    records = [fruit(float(v)) for v in values] + [fruit(readings=[r]) for r in doubtful]
    [s] = summaries(tmp_path, records, low=10.1, high=12.3, precision=0.1)
    n, spread = len(values), values.std(ddof=1)
    assert (s.ok, s.uncertain, s.refused) == (n, 1, 1)
    assert (s.mean.low, s.mean.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert s.spread.value == pytest.approx(spread)
    assert s.spread.high == pytest.approx(spread * np.sqrt((n - 1) / stats.chi2.ppf(0.025, n - 1)), rel=1e-4)
    assert s.within.value == np.sum((values >= 10.1) & (values <= 12.3)) / (n + 1)
    total = n + s.more_fruit
    half_widths = [stats.t.ppf(0.975, m - 1) * spread / np.sqrt(m) for m in (total, total - 1)]
    assert half_widths[0] <= 0.1 < half_widths[1]


def test_a_changed_specification_applies_to_the_whole_lot(tmp_path):
    assert summaries(tmp_path, [fruit(9.0), fruit(10.0), fruit(11.0)], low=10.5)[0].within.value == 1 / 3
    assert summaries(tmp_path, [fruit(12.0)], low=9.5)[0].within.value == 3 / 4
    assert summaries(tmp_path, [])[0].within is None


def test_a_few_like_fruit_are_not_enough(tmp_path):
    [one] = summaries(tmp_path, [fruit(11.0)])
    assert (one.mean.low, one.spread, one.within, one.more_fruit) == (None, None, None, 9)
    assert summaries(tmp_path, [fruit(11.0)])[0].more_fruit == 8


def test_doubt_is_never_clean_and_emulated_fruit_stand_apart(tmp_path):
    answers = [reading(NOT_DETECTED)] * 7 + [reading(SUSPECTED), reading(SUSPECTED, status="uncertain")]
    answers.append(reading(NOT_DETECTED, status="uncertain"))
    records = [fruit(readings=[r]) for r in answers] + [fruit(NOT_DETECTED, emulated=True)]
    real, emulated = summaries(tmp_path, records, classes=(NOT_DETECTED,))
    assert {name: share.value for name, share in real.shares.items()} == {NOT_DETECTED: 0.7, SUSPECTED: 0.2}
    assert (real.within.value, real.simulated, emulated.ok, emulated.simulated) == (0.7, False, 1, True)
    assert real.more_fruit > 50


def test_lots_follow_the_order_of_events_and_outlast_a_restart(tmp_path, cli):
    with open_store(tmp_path) as store:
        store.add(fruit())
        for name in ("北园", "", "北园 "):
            store.submit(lambda db, name=name: lots.start(db, name, NOON))
            store.add(fruit())
    with open_store(tmp_path) as store:
        store.add(fruit())
        store.call(lambda db: lots.rename(db, "Lot 2", "South"))
        with pytest.raises(InputError, match="already"):
            store.call(lambda db: lots.rename(db, "South", "北园"))
        store.submit(lambda db: lots.close(db, NOON))
        store.add(fruit())
    with reading_database(tmp_path) as db:
        assert [r.lot for r in queries.history(db)] == ["", "北园", "北园", "South", "北园", ""]
        assert [r.fruit for r in queries.history(db, 2, "北园")] == ["F5", "F4"]
        assert lots.current(db) is None
        assert all(lot.closed for lot in lots.recent(db))
    rows = csv.DictReader(cli("lots", "--data-dir", tmp_path, "--lot", "北园").stdout.splitlines())
    assert {"fruit": "3", "mean": "11.0"}.items() <= {row["figure"]: row["value"] for row in rows}.items()


def test_readings_give_the_same_summary_with_no_database(tmp_path):
    values = [9.5, 10.25, 11.0, 12.5]
    specification = {"brix": Limits(low=10.0)}
    tallies = tally([("sugar", "brix", "°Bx", False, "ok", value) for value in values], specification)
    [summary] = summarise(tallies, specification)
    assert [summary] == summaries(tmp_path, map(fruit, values), low=10.0)
    assert (summary.mean.value, summary.within.value) == (np.mean(values), 0.75)
