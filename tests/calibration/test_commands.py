from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from ripelight.model.runtime import Model
from ripelight_tools.calibration.trial import try_model
from tests.support.calibration import AXIS, band, fruit, reader, save, table, trained, values

OTHER_AXIS = np.linspace(590, 1010, 130)


@pytest.fixture(scope="module")
def made():
    return trained(fruit(120, instrument="A1"))


@pytest.fixture
def run(cli, made, tmp_path):
    made.save(tmp_path / "m.rlm")

    def command(name, data, *options, status=0):
        return cli(name, tmp_path / "m.rlm", save(data, tmp_path / "new.csv"), *options, status=status)

    return command


def judged(model, data, **source):
    readings = reader(model, wavelengths=data.wavelengths, **source).read_many(
        data.spectra, np.arange(len(data))[:, None]
    )
    errors = np.array([each.value for each in readings]) - values(data)
    held = np.abs(errors) <= [each.high - each.value for each in readings]
    return np.sqrt(np.mean(errors**2)), held.mean(), np.mean([each.status == "ok" for each in readings])


def late(count, seed, effect=lambda brix: brix + 1):
    """Fruit of a later harvest: a new band, and a sugar band that misleads."""
    data = fruit(count, seed, effect=effect)
    return replace(data, spectra=data.spectra - 0.006 * band(760, 15))


def on_other_instrument(count, seed):
    data = fruit(count, seed, axis=OTHER_AXIS + 3)
    return replace(data, wavelengths=OTHER_AXIS, spectra=data.spectra * np.linspace(0.8, 1.1, 130) + 0.02)


def test_validation_approves_a_bundle_for_a_new_instrument(run, made, tmp_path):
    result = run("validate", fruit(40, 1), "--instrument", "B2", "--out", tmp_path / "b.rlm")
    assert result.stdout.count("passes") == 4
    approved = Model.load(tmp_path / "b.rlm")
    assert approved.bundle.provenance.parent == made.model.digest
    assert judged(approved, fruit(50, 2), real=True, instrument="B2")[2] > 0.9


def test_a_biased_or_barely_tried_bundle_is_not_approved(run, tmp_path):
    assert "fails on bias" in run("validate", late(30, 1), "--out", tmp_path / "b.rlm", status=2).stderr
    assert "prove little" in run("validate", fruit(8, 1), "--out", tmp_path / "b.rlm", status=2).stderr
    assert not (tmp_path / "b.rlm").exists()


@pytest.mark.parametrize("effect", [lambda brix: brix + 1, lambda brix: 12 + 0.7 * (brix - 12)])
def test_adjusting_mends_bias_or_slope_and_moves_the_guard(run, made, tmp_path, effect):
    run("adjust", late(15, 1, effect), "--out", tmp_path / "b.rlm")
    adjusted, later = Model.load(tmp_path / "b.rlm"), late(200, 2, effect)
    (before, _, ok_before), (after, coverage, ok) = judged(made.model, later), judged(adjusted, later)
    assert after < before / 2
    assert coverage > 0.8
    assert ok_before < 0.1 < 0.85 < ok
    assert adjusted.bundle.provenance.parent == made.model.digest


def test_a_sound_model_is_left_alone(run, tmp_path):
    assert "support no correction" in run("adjust", fruit(15, 1), "--out", tmp_path / "b.rlm").stdout
    assert not (tmp_path / "b.rlm").exists()
    assert "5 is the least" in run("adjust", late(4, 1), "--out", tmp_path / "b.rlm", status=2).stderr


def test_classes_are_validated_by_accuracy(cli, tmp_path):
    data = fruit(150)
    data.columns["ripe"] = ["yes" if value > 12 else "no" for value in values(data)]
    trained(data, "ripe").save(tmp_path / "m.rlm")
    data.columns["ripe"] = ["YES"] * 150
    result = cli("validate", tmp_path / "m.rlm", save(data, tmp_path / "d.csv"), status=1)
    assert "fails on accuracy" in result.stdout


@pytest.fixture
def transfer(cli, made, tmp_path):
    made.save(tmp_path / "m.rlm")

    def command(destination, status=0):
        files = [
            "--source",
            save(fruit(20, 1), tmp_path / "a.csv"),
            "--destination",
            save(destination, tmp_path / "b.csv"),
        ]
        return cli(
            "transfer",
            tmp_path / "m.rlm",
            *files,
            "--instrument",
            "B2",
            "--out",
            tmp_path / "b.rlm",
            status=status,
        )

    return command


def test_transfer_across_axes_keeps_accuracy_intervals_and_guard(transfer, tmp_path):
    transfer(on_other_instrument(20, 1).take(np.arange(20)[::-1]))
    moved, new = Model.load(tmp_path / "b.rlm"), on_other_instrument(200, 2)
    rmse, coverage, ok = judged(moved, new, real=True, instrument="B2")
    assert rmse < 0.3
    assert coverage > 0.85
    assert ok > 0.85
    read = reader(moved, wavelengths=OTHER_AXIS).read
    assert read(new.spectra[:1, ::-1]).status == read(new.spectra[:1] * 10).status == "refused"


def test_samples_that_do_not_pair_give_no_usable_bundle(transfer, tmp_path):
    assert "no better than guessing" in transfer(on_other_instrument(20, 5)).stdout
    assert judged(Model.load(tmp_path / "b.rlm"), on_other_instrument(20, 2))[2] == 0
    assert "5 samples pair" in transfer(on_other_instrument(5, 1), status=2).stderr


def test_suggestions_are_unmeasured_unusual_and_not_junk(cli, made, tmp_path):
    data = fruit(60, 1)
    data.columns["brix"][20:] = [""] * 40
    data.spectra[30] -= 0.02 * band(760, 15)
    data.spectra[31] = np.random.default_rng(0).random(len(AXIS))
    made.save(tmp_path / "m.rlm")
    result = cli("suggest", save(data, tmp_path / "d.csv"), "--model", tmp_path / "m.rlm", "--count", 8)
    names = [row["fruit"] for row in table(result.stdout)]
    assert names[0] == "f30"
    assert len(set(names)) == 8
    assert set(names) <= {f"f{number}" for number in range(20, 60)} - {"f31"}


def test_an_approved_bundle_stays_at_home_on_its_first_instrument(run, tmp_path):
    run("validate", fruit(40, 1), "--instrument", "B2", "--out", tmp_path / "b.rlm")
    assert Model.load(tmp_path / "b.rlm").bundle.conditions.instruments == ["A1", "B2"]


def test_a_mistyped_value_does_not_hide_a_bias(run, tmp_path):
    data = late(15, 1)
    data.columns["brix"][3] = "125"
    assert "(line 5)" in run("adjust", data, "--out", tmp_path / "b.rlm", status=2).stderr
    assert not (tmp_path / "b.rlm").exists()


@pytest.mark.parametrize("misses", [["360"], ["-999"], ["360", "340", "480", "500"]])
def test_the_worst_misses_count_against_the_bundle(run, tmp_path, misses):
    data = fruit(60, 1)
    data.columns["brix"][: len(misses)] = misses
    shown = run("validate", data, status=1).stdout
    assert "60 fruit" in shown
    assert "Not confirmed" in shown
    assert "(line 2" in shown
    run("validate", data, "--out", tmp_path / "b.rlm", status=2)
    assert not (tmp_path / "b.rlm").exists()


def test_adjusted_figures_use_the_spread_of_the_new_fruit(run, tmp_path):
    data = late(100, 1)
    data = data.take(np.abs(values(data) - 12) < 0.6)
    assert "Fit to measure" not in run("adjust", data, "--out", tmp_path / "b.rlm").stdout
    validation = Model.load(tmp_path / "b.rlm").bundle.validation
    rpd = values(data).std(ddof=1) / validation.figures["rmse"]
    assert (validation.figures["rpd"], validation.figures["r2"]) == pytest.approx((rpd, 1 - 1 / rpd**2))
    assert validation.skilled


def test_adjust_does_not_recommend_a_model_that_fails(run, tmp_path):
    data = fruit(20, 1)
    data.columns["brix"] = [str(value) for value in values(data) + [1, -1] * 10]
    assert "fails on them" in run("adjust", data, "--out", tmp_path / "b.rlm").stdout


def test_a_swapped_source_and_destination_are_refused(cli, made, tmp_path):
    made.save(tmp_path / "m.rlm")
    files = [save(data, tmp_path / f"{at}.csv") for at, data in enumerate((late(20, 1), fruit(20, 1)))]
    options = ["--source", files[0], "--destination", files[1], "--out", tmp_path / "b.rlm"]
    assert "swapped" in cli("transfer", tmp_path / "m.rlm", *options, status=2).stderr


def test_laboratory_values_in_another_unit_are_no_drift(run, tmp_path):
    data = fruit(20, 1)
    data.columns["brix"] = [str(value) for value in values(data) * 10]
    assert "the model's unit" in run("adjust", data, "--out", tmp_path / "b.rlm", status=2).stderr


def test_its_own_training_fruit_approve_nothing(run):
    assert "these very fruit" in run("validate", fruit(120), status=1).stdout


def test_the_significance_tests_equal_scipys(made):
    given = dict.fromkeys(("target", "fruit", "temperature"))
    _, _, [trial] = try_model(made.model, late(25, 3, lambda brix: 1.01 * brix), given, {}, False)
    measured, predicted = trial.pairs
    errors, before = predicted - measured, made.model.bundle.validation
    held = sum(each.low <= value <= each.high for each, value in zip(trial.readings, measured, strict=True))
    assert [test.p for test in trial.findings] == pytest.approx(
        [
            stats.ttest_1samp(errors, 0).pvalue,
            stats.linregress(predicted, errors).pvalue,
            stats.f.sf(errors.var(ddof=1) / before.figures["rmse"] ** 2, 24, before.fruit - 1),
            stats.binomtest(held, 25, 0.9, "less").pvalue,
        ],
        abs=0,
        rel=1e-6,
    )


@pytest.mark.parametrize(
    ("command", "make", "span"), [("validate", fruit, (5, 20)), ("adjust", late, (5, 5))]
)
def test_a_bundle_is_at_home_at_the_temperature_it_was_proven_at(cli, tmp_path, command, make, span):
    warm, cold = fruit(120), make(30, 1)
    warm.columns["temperature_c"], cold.columns["store"] = ["20"] * 120, ["5"] * 30
    trained(warm).save(tmp_path / "m.rlm")
    options = ["--temperature", "store", "--out", tmp_path / "b.rlm"]
    cli(command, tmp_path / "m.rlm", save(cold, tmp_path / "cold.csv"), *options)
    assert Model.load(tmp_path / "b.rlm").bundle.conditions.temperature_c == span


@pytest.mark.parametrize("cell", ["<9", "n.d."])
def test_non_detects_are_counted_and_can_fail(run, cell):
    data = fruit(60, 1)
    low, highest = np.flatnonzero(values(data) < 8.8), values(data).argmax()
    for row in low:
        data.columns["brix"][row] = cell
    assert f"{len(low)} more fruit are below a limit" in run("validate", data).stdout
    data.columns["brix"][highest] = cell
    assert "fails on non-detects" in run("validate", data, status=1).stdout
