"""Several instruments in one file are judged and corrected one by one."""

from dataclasses import replace

import numpy as np
import pytest

from ripelight.model.runtime import Model
from ripelight_tools.readers import load
from ripelight_tools.readers.merge import merge
from tests.support.calibration import band, fruit, save, table, trained, values


def on(instrument, count, seed):
    """B2 reads high and C3 as much too low, so that together they seem to have no bias."""
    shift = {"B2": 1.0, "C3": -1.0}.get(instrument, 0.0)
    data = fruit(count, seed, effect=lambda brix: brix + shift)
    return replace(
        data,
        spectra=data.spectra - 0.006 * shift * band(760, 15),
        columns=data.columns | {"instrument": [instrument] * count},
    )


@pytest.fixture(scope="module")
def made():
    return trained(fruit(120, instrument="A1"))


@pytest.fixture
def run(cli, made, tmp_path):
    made.save(tmp_path / "m.rlm")

    def command(name, bundle, parts, *options, status=0):
        options = [tmp_path / each if each.endswith(".rlm") else each for each in options]
        data = save(merge(parts, "new"), tmp_path / "new.csv")
        return cli(name, tmp_path / bundle, data, *options, status=status)

    return command


def three(count=25, seed=1):
    return [on(instrument, count, seed) for instrument in ("A1", "B2", "C3")]


def read(run, bundle, parts):
    rows = table(run("predict", bundle, parts).stdout)
    return np.array([float(row["value"]) for row in rows]), np.array([row["status"] == "ok" for row in rows])


@pytest.mark.parametrize("options", [(), ("--fruit", "fruit")])
def test_each_instrument_gets_its_own_correction(run, options):
    run("adjust", "m.rlm", three(), "--out", "b.rlm", *options)
    later = three(60, 2)
    (before, _), (after, ok) = read(run, "m.rlm", later), read(run, "b.rlm", later)
    assert after[:60].tolist() == before[:60].tolist()
    errors = after.reshape(3, 60) - values(later[0])
    assert np.sqrt(np.mean(errors**2, axis=1)).max() < 0.3
    assert ok.reshape(3, 60).mean(axis=1).min() > 0.85
    run("validate", "b.rlm", later)


def test_one_failing_instrument_approves_none(run, tmp_path):
    shown = run("validate", "m.rlm", three(), status=1).stdout
    assert "on B2 it fails on bias" in shown
    assert "on A1 it" not in shown
    run("validate", "m.rlm", [on("A1", 100, 1), on("D4", 3, 2)], "--out", "b.rlm", status=2)
    assert not (tmp_path / "b.rlm").exists()


def test_a_later_adjustment_leaves_the_other_instruments_alone(run):
    run("adjust", "m.rlm", three(), "--out", "b.rlm")
    drifted = on("B2", 20, 3)
    drifted.columns["brix"] = [str(value) for value in values(drifted) - 0.5]
    run("adjust", "b.rlm", [drifted], "--out", "c.rlm")
    change = (read(run, "c.rlm", three(20, 4))[0] - read(run, "b.rlm", three(20, 4))[0]).reshape(3, 20)
    assert change.mean(axis=1) == pytest.approx([0, -0.5, 0], abs=0.15)
    assert not change[[0, 2]].any()


def test_an_instrument_with_too_few_fruit_is_neither_corrected_nor_trusted(run, tmp_path):
    shown = run("adjust", "m.rlm", [on("B2", 20, 1), on("C3", 4, 1)], "--out", "b.rlm").stdout
    assert "Nothing changes on C3" in shown
    assert Model.load(tmp_path / "b.rlm").bundle.conditions.instruments == ["A1", "B2"]


def test_corrections_by_instrument_need_its_name(run):
    assert (
        "leave out"
        in run("adjust", "m.rlm", three(), "--out", "b.rlm", "--instrument", "A1", status=2).stderr
    )
    run("adjust", "m.rlm", three(), "--out", "b.rlm")
    assert not read(run, "b.rlm", [fruit(20, 2)])[1].any()
    assert "give --instrument" in run("validate", "b.rlm", [fruit(20, 2)], status=2).stderr


def test_a_transfer_starts_from_the_source_instruments_correction(cli, run, tmp_path):
    run("adjust", "m.rlm", three(), "--out", "b.rlm")
    files = [save(on(name, 20, 5), tmp_path / f"{name}.csv") for name in ("B2", "D4")]
    options = [tmp_path / "b.rlm", "--source", files[0], "--out", tmp_path / "c.rlm", "--destination"]
    assert "from one to one" in cli("transfer", *options, tmp_path / "new.csv", status=2).stderr
    cli("transfer", *options, files[1])
    later = on("D4", 60, 6)
    assert abs(np.mean(read(run, "c.rlm", [later])[0] - values(later))) < 0.2


def test_corn_from_three_instruments(run, shared, tmp_path):
    corn = load.read(shared / "data" / "corn.csv")
    instrument, training = np.array(corn.column("instrument")), np.array(corn.column("split")) == "train"
    early = np.array(corn.column("sample_id"), int) % 2 == 0
    trained(corn.take(training & early & (instrument == "m5")), "protein").save(tmp_path / "corn.rlm")
    run("adjust", "corn.rlm", [corn.take(training & ~early)], "--out", "b.rlm")
    for name in ("m5", "mp5", "mp6"):
        test = corn.take(~training & (instrument == name))
        before, after = (
            np.sqrt(np.mean((read(run, bundle, [test])[0] - values(test, "protein")) ** 2))
            for bundle in ("corn.rlm", "b.rlm")
        )
        assert after <= min(before, 0.25)


def test_an_instrument_that_measured_only_non_detects_is_judged_too(run):
    wrong = on("B2", 10, 2)
    wrong.columns["brix"] = ["<8"] * 10
    shown = run("validate", "m.rlm", [on("A1", 30, 1), wrong], status=1).stdout
    assert "on B2 it fails on non-detects" in shown
    assert "not written" in run("adjust", "m.rlm", [on("A1", 30, 1), wrong], "--out", "b.rlm").stdout
