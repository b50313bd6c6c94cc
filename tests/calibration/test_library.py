"""`validate`, `adjust` and `transfer` from Python."""

import html

import numpy as np
import pandas as pd
import pytest

import ripelight_tools as rt
from tests.support.calibration import AXIS, fruit, save, table, values


@pytest.fixture(scope="module")
def made():
    return rt.train(fruit(120), "brix", method="pls")


def frame(data, label=float):
    spectra = pd.DataFrame(data.spectra, columns=list(map(label, data.wavelengths)))
    return spectra.assign(brix=values(data)).set_axis(data.columns["fruit"])


def high(count, seed):
    return fruit(count, seed, effect=lambda brix: brix + 1)


def test_commands_and_functions_give_the_same_bundles_and_readings(cli, made, tmp_path, capsys):
    model, out = str(tmp_path / "m.rlm"), tmp_path / "command.rlm"
    made.save(model, report=False)
    good, biased = (
        str(save(data, tmp_path / f"{at}.csv")) for at, data in enumerate((fruit(30, 1), high(30, 1)))
    )
    for name, files, arguments in (
        ("validate", [good], [good]),
        ("adjust", [biased], [biased]),
        ("transfer", [good, biased], ["--source", good, "--destination", biased]),
    ):
        result = getattr(rt, name)(model, *files, instrument="B2")
        result.save(str(tmp_path / "function.rlm"))
        assert capsys.readouterr() == ("", "")
        assert str(result) in cli(name, model, *arguments, "--instrument", "B2", "--out", out).stdout
        assert out.read_bytes() == (tmp_path / "function.rlm").read_bytes()
        printed, readings = table(cli("predict", out, biased).stdout), rt.predict(result, biased)
        assert [float(row["value"]) for row in printed] == pytest.approx(readings.value.tolist(), abs=5e-4)
        assert [row["status"] for row in printed] == readings.status.tolist()


def test_frames_and_arrays_are_validated_alike(made):
    data = fruit(30, 1)
    results = [
        rt.validate(made, frame(data)),
        rt.validate(made, frame(data, str).rename(columns={"brix": "SSC"}), "ssc"),
        rt.validate(made, data.spectra, values(data), wavelengths=AXIS),
        rt.validate(made.model, data.spectra, pd.Series(values(data)), fruit=data.columns["fruit"]),
    ]
    for result in results:
        assert result.confirmed
        assert result.predictions.predicted.tolist() == pytest.approx(rt.predict(made, data).value.tolist())
        assert result.figures.rmse == pytest.approx(results[0].figures.rmse)
    assert (
        results[0].predictions.fruit.tolist()
        == results[3].predictions.fruit.tolist()
        == data.columns["fruit"]
    )


def test_what_is_not_confirmed_is_not_saved_but_can_be_adjusted(made, tmp_path):
    checked = rt.validate(made, high(30, 1))
    assert not checked.confirmed
    assert checked.figures.bias == pytest.approx(1, abs=0.15)
    for result in (checked, rt.adjust(made, fruit(30, 1))):
        with pytest.raises(rt.InputError, match="no bundle written"):
            result.save(tmp_path / "m.rlm")
    assert not list(tmp_path.iterdir())
    assert rt.validate(rt.adjust(checked, high(30, 1)), high(30, 2)).confirmed


def test_adjusted_predictions_leave_each_fruit_out(made):
    data = high(20, 1)
    errors = rt.predict(made, data).value.to_numpy() - values(data)
    expected = np.array([errors[at] - np.delete(errors, at).mean() for at in range(20)])
    result = rt.adjust(made, data)
    assert (result.predictions.predicted - result.predictions.measured).tolist() == pytest.approx(expected)
    assert result.figures.rmse == pytest.approx(np.sqrt(np.mean(expected**2)))
    assert result.before.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_standards_pair_however_their_names_are_typed(made):
    source = frame(fruit(20, 1))
    destination = (source.drop(columns="brix") * 0.9).set_axis([f"F {at:02}" for at in range(20)])[::-1]
    found = rt.transfer(made, source, destination).predictions
    assert found.fruit.tolist() == source.index.tolist()
    assert found.predicted.tolist() == pytest.approx(found.on_source.tolist(), abs=0.2)


def test_a_notebook_gets_a_report_in_which_text_stays_text(made):
    classes, data, serial = rt.train(fruit(120), "grade", method="pls"), high(30, 1), "<i>B2"
    for result, pictures in (
        (rt.validate(made, data, instrument=serial), 2),
        (rt.adjust(made, data, instrument=serial), 2),
        (rt.transfer(made, fruit(30, 1), data, instrument=serial), 2),
        (rt.validate(classes, data, instrument=serial), 0),
        (rt.transfer(classes, fruit(30, 1), data, instrument=serial), 0),
    ):
        page = result.report()
        assert html.escape(page) in result._repr_html_()
        assert "&lt;i&gt;B2" in page
        assert serial not in page
        assert (page.count("<img"), len(result.predictions)) == (pictures, 30)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": "none.rlm"}, "none.rlm"),
        ({"data": "none.csv"}, "none.csv"),
        ({"data": np.ones((30, 81))}, "no column 'brix'"),
        ({"target": [1, 2]}, "30 rows"),
        ({"instrumnet": "B2"}, "did you mean 'instrument'"),
    ],
)
@pytest.mark.parametrize("function", [rt.validate, rt.adjust])
def test_slips_are_input_errors(made, function, arguments, cause):
    with pytest.raises(rt.InputError, match=cause):
        function(**{"model": made, "data": fruit(30, 1)} | arguments)


def test_a_screen_is_judged_on_its_misses():
    screen, data = rt.train(fruit(150), "grade", method="pls", must_catch="high"), fruit(80, 1)
    assert rt.validate(screen, data).confirmed
    missed = rt.validate(screen, data).predictions.predicted == "not detected"
    assert "fails on misses" in rt.validate(screen, data, np.where(missed, "high", "low")).objection
    assert "positive fruit" in rt.validate(screen, data, ["low"] * 80).objection
