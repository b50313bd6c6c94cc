"""Validation on whole days, and what the bundle records of it."""

from dataclasses import replace

import numpy as np
import pytest

from ripelight_tools.data.folds import validation_folds
from ripelight_tools.training.errors import split_errors
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from tests.support.calibration import band, fruit, trained, values

DAY = np.arange(60) // 15


def with_columns(data, **columns):
    return replace(
        data, columns=data.columns | {name: list(map(str, cells)) for name, cells in columns.items()}
    )


def prepared(target="brix", **columns):
    return prepare(with_columns(fruit(60), **columns), Options(target=target))


@pytest.mark.parametrize(
    ("title", "cell", "kind"),
    [
        ("Scan Date", "2026/6/{day}", "day"),
        ("采摘日期", "2026年6月{day}日", "day"),
        ("time", "2026-06-0{day}T10:{row:02}:00.5Z", "day"),
        ("Time", "{day} Jun 2026 10:{row:02}", "day"),
        ("timestamp", "178{day}0000{row:02}", "day"),
        ("date", "4617{day}.4{row:02}", "day"),
        ("date", "2026060{day}_10{row:02}00", "day"),
        ("created", "6/{day}/2026 9:{row:02} AM", "day"),
        ("Day", "D{day}", "day"),
        ("DOY", "15{day}", "day"),
        ("Days after full bloom", "9{day}", "day"),
        ("Time point", "T{day}", "session"),
        ("Month", "{day}", "month"),
        ("Batch #", "B{day}", "batch"),
        ("批次", "{day}", "lot"),
        ("harvest_no", "{day}", "harvest"),
        ("SEASON", "202{day}", "season"),
        ("果园", "园{day}", "orchard"),
    ],
)
def test_days_are_found_in_any_usual_spelling(title, cell, kind):
    data = prepared(**{title: [cell.format(day=day + 1, row=row) for row, day in enumerate(DAY)]})
    assert (data.days.kind, data.days.column) == (kind, title)
    assert len(set(zip(validation_folds(data.train, 0), DAY, strict=True))) == 4


def test_a_morning_that_spans_midnight_in_utc_is_one_day():
    times = np.datetime64("2026-06-01T23:30") + DAY * 1440 + np.arange(60) % 15 * 5
    assert len(set(prepared(time=times).train.day)) == 4


def test_a_day_may_stand_beside_its_first_row_only():
    data = prepared(date=[f"2026-06-0{row // 15 + 1}" * (row % 15 == 0) for row in range(60)])
    assert np.unique(data.train.day, return_inverse=True)[1].tolist() == DAY.tolist()


def test_whole_seasons_go_before_their_days_and_too_few_days_give_way():
    assert prepared(day=np.arange(60) // 5, season=DAY).days.kind == "season"
    assert prepared(day=DAY, orchard=np.arange(60) % 4).days.kind == "day"
    assert prepared(day=DAY // 2, orchard=np.arange(60) % 4).days.kind == "orchard"


@pytest.mark.parametrize(
    ("columns", "options", "why"),
    [
        ({}, {}, "does not say"),
        ({"date": DAY // 2}, {}, "the data has 2"),
        ({"date": np.minimum(np.arange(60), 5)}, {}, "most of the fruit"),
        ({"date": DAY}, {"group": "None"}, "--group none"),
        ({"cultivar": DAY}, {"group": "cultivar"}, "by cultivar"),
    ],
)
def test_without_enough_days_the_headline_says_so(columns, options, why):
    validation = trained(
        with_columns(fruit(60), **columns), method="plain-pls", **options
    ).model.bundle.validation
    assert "error on a new day is unknown" in validation.summary
    assert why in validation.summary
    assert (validation.left_out, validation.errors.days, validation.errors.between) == ("", 0, None)


def test_the_same_fruit_on_another_day_is_not_new():
    data = fruit(30, scans=3, noise=3e-3)
    data = prepare(with_columns(data, day=np.arange(90) % 3), Options(target="brix"))
    assert data.train.day is None
    assert "same fruit" in data.days.why


def test_days_of_one_class_leave_some_of_each_to_learn_from():
    grades = np.array(fruit(60).columns["grade"])
    assert "may know the day and not the class" in prepared("grade", day=grades).days.why
    samples = prepared("grade", day=[f"{grade}{row % 2}" for row, grade in enumerate(grades)]).train
    for seed in range(20):
        folds = validation_folds(samples, seed)
        assert all(len(set(samples.labels[folds != fold])) == 3 for fold in folds)


def test_alike_neighbours_share_a_fold_unless_the_file_is_sorted():
    data = fruit(100)
    order = np.argsort(values(data))
    batches = data.take(
        order.reshape(10, 10)[[3, 8, 1, 6, 0, 9, 4, 7, 2, 5]][:, [4, 0, 7, 2, 9, 5, 1, 8, 3, 6]].ravel()
    )
    found = prepare(batches, Options(target="brix"))
    assert found.days.runs
    assert np.count_nonzero(np.diff(validation_folds(found.train, 0, runs=True))) == 9
    assert not any(prepare(each, Options(target="brix")).days.runs for each in (data, data.take(order)))


def test_a_days_bias_is_recorded_and_widens_the_interval():
    data, generator = fruit(120), np.random.default_rng(1)
    day = np.arange(120) // 20
    # Each day has a bias that looks like sugar, and a mark by which folds of fruit can learn it.
    drift = np.outer(generator.normal(0, 1, 6), 0.004 * band(910, 20)) + generator.normal(0, 1e-3, (6, 81))
    data = with_columns(replace(data, spectra=data.spectra * 10 ** -drift[day]), date=day)
    honest, flattered = (trained(data, group=group).model.bundle for group in (None, "none"))
    assert "on a new day," in honest.validation.summary
    assert honest.validation.errors.days == 6
    assert honest.validation.errors.between > honest.validation.errors.within
    assert honest.rule.half_widths[0] > 2 * flattered.rule.half_widths[0]


def test_held_out_classes_are_counted():
    data = fruit(60)
    bundle = trained(data, "grade", "plain-pls").model.bundle
    counts = np.array(bundle.validation.confusion)
    assert counts.sum(axis=1).tolist() == [data.columns["grade"].count(name) for name in bundle.classes]
    assert counts.trace() / 60 == pytest.approx(bundle.validation.figures["accuracy"])


def test_the_variances_and_the_line_are_recovered():
    generator = np.random.default_rng(0)
    day = generator.integers(0, 1000, 8000)
    true = generator.normal(12, 2, len(day))
    read = 2.4 + 0.8 * true + generator.normal(0, 0.5, 1000)[day] + generator.normal(0, 0.7, len(day))
    found = split_errors(true, read, day)
    assert (found.slope, found.intercept) == pytest.approx((0.8, 2.4), rel=0.05)
    assert (found.residual, found.residual_between) == pytest.approx((0.49, 0.25), rel=0.15)
    assert (found.within, found.between) == pytest.approx((0.49 + 0.16, 0.25), rel=0.15)


@pytest.mark.parametrize(
    ("title", "cell"),
    [("Date", "2026060{day}10{row:02}"), ("picked", "{day}-Jun"), ("when", "{day} Jun 10:{row:02}")],
)
@pytest.mark.parametrize("missing", [None, "", "unknown"])
def test_neither_a_minute_nor_a_missing_date_is_a_day(title, cell, missing):
    cells = [cell.format(day=day + 1, row=row // 2) for row, day in enumerate(DAY)]
    if missing is not None:
        cells[0] = cells[7] = cells[20] = cells[59] = missing
    assert np.unique(prepared(**{title: cells}).train.day, return_inverse=True)[1].tolist() == DAY.tolist()


def test_other_dates_make_no_new_day_of_scanning():
    other, scanned = [f"2026-06-0{day + 1}" for day in DAY], {"Scan date": ["2026-06-09"] * 60}
    assert prepared(**{"Date of analysis": other}, **scanned).train.day is None
    assert prepared(**{"Harvest date": other}, **scanned).days.kind == "harvest"
