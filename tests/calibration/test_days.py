"""The bias between days in `adjust` and the reports, and fruit that a bundle already knows."""

import base64
import re
from dataclasses import replace

import numpy as np
import pytest

import ripelight_tools as rt
from ripelight.model.predictors import blend
from ripelight_tools.report import latent
from tests.support.calibration import fruit, save, table, trained, values


def day(count, seed, bias):
    """Fruit whose laboratory values are `bias` off what their spectra say."""
    data = fruit(count, seed)
    return data.with_column("brix", values(data) - bias)


@pytest.fixture(scope="module")
def made():
    data = day(100, 0, np.repeat([0.2, -0.2, 0.1, -0.15, 0.05], 20))
    data.columns["date"] = [f"2025-09-0{1 + at // 20} 08:{at % 20:02}" for at in range(100)]
    data.columns["fruit"][3] = '=1+"<b>'
    return trained(data, method="plain-pls")


def mean_error(model, data):
    return float(np.mean(rt.predict(model, data).value - values(data)))


def test_five_fruit_give_a_correction_shrunk_by_the_bias_between_days(made):
    data, errors = day(5, 1, 0.2), made.model.bundle.validation.errors
    adjusted = rt.adjust(made, data).model.bundle
    share = errors.between / (errors.between + errors.within / 5)
    assert 0.5 < share < 0.95
    assert adjusted.rule.offset == pytest.approx(-share * mean_error(made, data))
    assert adjusted.validation.left_out == "day"
    assert adjusted.validation.errors.between >= errors.between


def test_a_bias_far_beyond_any_days_is_taken_out_in_full(made):
    data = day(5, 1, 3)
    assert abs(mean_error(rt.adjust(made, data), data)) < 0.02


def test_fruit_that_trained_or_adjusted_a_bundle_are_known_again(made):
    some = fruit(100).take(np.arange(20, 45))
    rounded = replace(some, spectra=some.spectra.round(5))
    assert "on 25 of these very fruit (f20" in rt.validate(made, rounded).objection
    new = day(30, 1, 0.2)
    assert "very fruit" not in rt.validate(made, new).objection
    adjusted = rt.adjust(made, new.take(np.arange(5)))
    assert "on 5 of these very fruit" in rt.validate(adjusted, new).objection
    assert "Left out 5 fruit" in str(rt.adjust(adjusted, new))
    with pytest.raises(rt.InputError, match="0 new fruit"):
        rt.adjust(made, rounded)


def test_the_training_report_splits_the_error_and_holds_its_predictions(made):
    page, errors = made.report(), made.model.bundle.validation.errors
    for text in (f"{errors.within**0.5:.3g}", f"{errors.between**0.5:.3g}", "5 more days", "100 more fruit"):
        assert text in page
    assert "<td>2025-09-03</td><td>20</td>" in page
    assert page.count('data-name="=1+&#34;&lt;b&gt;') == 4
    rows = table(base64.b64decode(re.search(r'text/csv;base64,([^"]+)', page)[1]).decode("utf-8-sig"))
    assert rows[3]["fruit"] == """'=1+"<b>"""
    assert [float(row["predicted"]) for row in rows] == pytest.approx(
        made.predictions.predicted.tolist(), abs=1e-3
    )


def test_the_coefficients_are_the_bundles_own(made):
    members, samples = made.model.bundle.members, made.evaluation.data.train
    _, weights, own = latent.coefficients(members, samples, latent.look(made.evaluation))
    assert own
    assert (samples.x[1] - samples.x[0]) @ weights == pytest.approx(
        np.diff(blend(members, samples.x[:2])[:, 0])
    )


def test_each_command_writes_a_report_with_figures_by_instrument_and_date(made, cli, tmp_path):
    made.save(bundle := tmp_path / "m.rlm", report=False)
    data = day(24, 1, 0.2)
    data.columns.update(Date=["2025-10-01"] * 10 + ["2025-10-02"] * 14, instrument=["B2"] * 24)
    new, source = save(data, tmp_path / "new.csv"), save(day(24, 1, 0.2), tmp_path / "old.csv")
    cli("validate", bundle, new)  # its bias is an ordinary day's
    cli("adjust", bundle, new, "--out", tmp_path / "a.rlm")
    cli("transfer", bundle, "--source", source, "--destination", new, "--out", tmp_path / "t.rlm")
    for name in ("m-validation", "a", "t"):
        page = (tmp_path / f"{name}.html").read_text("utf-8")
        assert "<td>B2</td><td>24</td>" in page
        assert "<td>2025-10-02</td><td>14</td>" in page
