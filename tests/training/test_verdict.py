import numpy as np
import pytest

from tests.support.calibration import fruit, save, values


def spoil_nothing(data, rows):
    pass


def bias(data, rows):
    data.columns["brix"][rows] = [f"{value + 0.2:.3f}" for value in values(data)[rows]]


def scatter(data, rows):
    noise = np.random.default_rng(0).normal(0, 1.3, 40)
    data.columns["brix"][rows] = [f"{value:.3f}" for value in values(data)[rows] + noise]


def shuffle_grades(data, rows):
    data.columns["grade"][rows] = data.columns["grade"][rows][::-1]


@pytest.mark.parametrize(
    ("spoil", "target", "words"),
    [
        (spoil_nothing, "brix", "Fit to measure single fruit"),
        (bias, "brix", "Not confirmed: the test fruit fail on bias"),
        (scatter, "brix", "Fit to sort single fruit into broad grades: on 40 test fruit"),
        (shuffle_grades, "grade", "Too unsure to sort single fruit: on 40 test fruit"),
    ],
)
def test_the_headline_answers_to_the_worse_evidence(cli, tmp_path, spoil, target, words):
    data, out = fruit(120), tmp_path / "m.rlm"
    data.columns["set"] = ["train"] * 80 + ["test"] * 40
    spoil(data, slice(80, None))
    options = "--target", target, "--split", "set", "--method", "pls", "--out", out
    printed = cli("train", save(data, tmp_path / "a.csv"), *options).stdout
    assert words in printed
    sound = spoil is spoil_nothing
    assert ("Not confirmed" not in printed) == sound
    assert ('class="verdict"' in out.with_suffix(".html").read_text("utf-8")) == sound
