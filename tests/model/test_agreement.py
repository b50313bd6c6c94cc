"""Two fruit under one name must not read as one."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.model.decision import DISAGREE, Interval
from ripelight.model.predictors import blend
from ripelight.model.runtime import Model, Source
from ripelight.products.grader import Grader
from ripelight_tools.prediction import read_fruit
from ripelight_tools.readers import load
from ripelight_tools.training.scoring import own_reader
from tests.support.calibration import AXIS, fruit, reader, trained


def scans(*brix):
    return np.vstack([fruit(1, effect=lambda b, v=v: b * 0 + v).spectra for v in brix])


@pytest.mark.parametrize("replicates", [1, 3])
def test_two_numbers_are_not_averaged_to_ok(replicates):
    model = trained(fruit(100, scans=replicates)).model
    read = reader(model).read
    assert read(scans(12, 12.1, 12)).status == "ok"
    for mixed in [(9, 15), (10, 10, 10, 14), (10, 10, 10, 13, 13, 13)]:
        reading = read(scans(*mixed))
        assert (reading.status, reading.code) == ("uncertain", DISAGREE)
        assert reading.low < min(mixed) < max(mixed) < reading.high

    grader = Grader([model])
    grader.bind(Source(wavelengths=AXIS, quantity="reflectance"))
    assert grader.read(scans(9, 15))[0].code == DISAGREE


def test_the_limit_follows_the_replicates_of_training():
    def limit(noise):
        return trained(fruit(60, scans=4, noise=noise, lab_error=0.01)).model.bundle.rule.scatter_limit

    assert limit(3e-3) > 5 * limit(3e-4)


@pytest.mark.parametrize("replicates", [1, 3])
def test_two_classes_are_not_averaged_to_ok(replicates):
    data = fruit(150, scans=replicates)
    data.columns["ripe"] = ["yes" if float(cell) > 12 else "no" for cell in data.columns["brix"]]
    read = reader(trained(data, "ripe").model).read
    assert read(scans(14, 15, 15)).status == "ok"
    reading = read(scans(15.5, 15.5, 15.5, 9))
    assert (reading.status, reading.code, reading.plausible) == ("uncertain", DISAGREE, ("no", "yes"))


def test_a_version_1_bundle_judges_by_its_error_and_range():
    model = Model.load(Path(__file__).parent / "fixtures" / "brix-v1.rlm")
    rows, scores = model.bundle.checks.rows, model.bundle.checks.scores
    assert own_reader(model).read(rows[[scores.argmin(), scores.argmax()]]).code == DISAGREE
    assert own_reader(model).read(rows[[1, 1]]).status == "ok"


def test_predict_doubts_two_fruit_that_share_an_id():
    model, data = trained(fruit()).model, fruit(2, effect=lambda _: np.array([9, 15]))
    data.columns["fruit"] = ["7", "7"]
    del data.columns["brix"], data.columns["grade"]
    assert [reading.code for _, reading in read_fruit(model, data)] == [DISAGREE]


@given(st.lists(st.floats(0, 10), min_size=1, max_size=8), st.floats(0.2, 5), st.floats(-9, 9))
def test_an_adjustment_does_not_change_which_scans_agree(scores, slope, offset):
    plain = Interval([0.0], (-99, 99), scatter=1.2345)
    adjusted = Interval([0.0], (-99, 99), slope, offset, scatter=1.2345)
    rows = np.array(scores)[:, None]
    assert plain.decide(rows, []).doubt == adjusted.decide(rows, []).doubt


@pytest.mark.parametrize(
    ("name", "target"),
    [("grape_ripening", "brix"), ("tomato_as7265x", "lycopene"), ("tomato_c12880ma", "lycopene")],
)
def test_real_fruit_are_seldom_doubted(shared, name, target):
    data = load.read(shared / "data" / f"{name}.csv")
    ids = np.unique(data.columns["fruit"], return_inverse=True)[1]
    doubts = []
    for fold in range(2):
        bundle = trained(data.take(ids % 2 != fold), target).model.bundle
        scores = blend(bundle.members, data.spectra)
        doubts += [bundle.rule.decide(scores[ids == n], []).doubt for n in set(ids[ids % 2 == fold])]
    assert doubts.count(DISAGREE) <= 0.02 * len(doubts)
