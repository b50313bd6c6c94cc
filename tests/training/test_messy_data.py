"""Calibration sets as people really keep them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.errors import InputError
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.targets import mistyped, read_target
from ripelight_tools.prediction import read_fruit
from ripelight_tools.readers.load import read
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from tests.support.calibration import AXIS, band, fruit, save, trained, values

BRIX = Options(target="brix")


def numbered_twice():
    data = fruit(60, scans=2)
    data.columns["fruit"] = [str(row // 2 % 30) for row in range(120)]
    return data


def test_names_that_start_again_each_season_are_different_fruit():
    data = numbered_twice()
    data.columns["Season"] = ["2024", ""] * 30 + ["2025", ""] * 30
    readings = read_fruit(trained(fruit()).model, data)
    assert [name for name, _ in readings[::30]] == ["0 (2024)", "0 (2025)"]
    assert [reading.value for _, reading in readings] == pytest.approx(values(data)[::2], abs=0.7)
    assert len(set(prepare(data, Options(target="brix", group="season")).train.group)) == 2
    assert len(name_fruit(data, "fruit")[0]) == 30


def test_tables_that_each_count_from_one_hold_different_fruit(tmp_path):
    for seed in (0, 1):
        save(fruit(12, seed), tmp_path / f"{seed}.csv")
    task = prepare(read(tmp_path), BRIX)
    assert task.names[::12] == ["f0 (0.csv)", "f0 (1.csv)"]
    assert task.train.group[0] == task.train.group[12]  # in case they are the same fruit after all


def test_laboratory_values_tell_fruit_of_one_name_apart_but_not_its_sides():
    task = prepare(numbered_twice(), BRIX)
    assert len(task.train.fruit_rows) == 60
    assert "told apart" in task.notes[0]
    sides = fruit(30, scans=2)
    sides.columns["brix"] = [str(value) for value in values(sides) + [0, 0.5] * 30]
    assert len(prepare(sides, BRIX).train.fruit_rows) == 30


def test_unnamed_replicates_that_differ_much_still_share_a_fold():
    data = replace(fruit(40, scans=3, noise=0.05), id_column=None)
    assert not np.ptp(prepare(data, BRIX).train.group.reshape(40, 3), axis=1).any()


def test_a_group_that_holds_nearly_all_fruit_is_refused():
    data = fruit(24)
    data.columns["orchard"] = ["east"] * 23 + ["west"]
    with pytest.raises(InputError, match="outside the largest orchard"):
        prepare(data, Options(target="brix", group="orchard"))


@pytest.mark.parametrize("typo", ["125", "1.25", "0", "-999"])
def test_a_mistyped_value_is_named_and_left_out(typo):
    data = fruit(60)
    data.columns["brix"][5] = typo
    task = prepare(data, BRIX)
    assert len(task.train) == 59
    assert "mistyped in brix (line 7)" in task.notes[0]


@given(st.integers(0, 9999), st.sampled_from(["normal", "exponential", "uniform"]))
def test_sound_values_are_not_called_mistyped(seed, spread):
    assert not mistyped(getattr(np.random.default_rng(seed), spread)(size=60)).any()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: 10 * x,
        np.flip,
        lambda x: x * (AXIS < 850),
        lambda x: np.random.default_rng(0).random(len(x)),
    ],
)
def test_bad_scans_neither_spoil_the_model_nor_teach_the_guard(spoil):
    data = fruit(60)
    data.spectra[[5, 50]] = [spoil(scan) for scan in data.spectra[[5, 50]]]
    made = trained(data)
    assert "(line 7, line 52)" in made.evaluation.data.notes[0]
    assert made.model.bundle.validation.figures["rmse"] < 0.25
    assert read_fruit(made.model, data)[5][1].status == "refused"


def test_a_few_fruit_of_another_cultivar_are_no_bad_scans():
    data = fruit(100)
    data.spectra[:6] *= 10 ** -(0.5 * band(750, 60))
    assert len(prepare(data, BRIX).train) == 100


def with_rot(count, seed, depth):
    data, rotten = fruit(count, seed, noise=2e-3), np.arange(count) % 20 == 0
    data.spectra[rotten] *= 10**-depth
    data.columns["状态"] = np.where(rotten, "腐烂", "好").tolist()
    return data


def rotten_readings(model, depth):
    return [reading for _, reading in read_fruit(model, with_rot(1000, 1, depth))[::20]]


def test_a_rare_class_that_looks_very_different_is_learned():
    depth = 1 + 0.5 * band(750, 60)
    readings = rotten_readings(trained(with_rot(200, 0, depth), "状态").model, depth)
    assert np.mean([reading.value == "腐烂" for reading in readings]) > 0.9


def test_a_rare_class_that_is_hard_to_see_is_not_passed_as_sound():
    depth = 0.004 * band(800, 15)
    model = trained(with_rot(300, 0, depth), "状态").model
    assert model.bundle.validation.skilled
    assert "Rare classes fare worse" in model.bundle.validation.summary
    assert (
        np.mean([(each.status, each.value) == ("ok", "好") for each in rotten_readings(model, depth)]) < 0.15
    )


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["-", "+", "++", "-"], ("-", "+", "++")),
        (["a", "-", "A", "a"], ("a",)),
        (["1", "1.0", "1", "2"], ("1", "2")),
    ],
)
def test_classes_as_people_type_them(cells, classes):
    assert read_target(replace(fruit(4), columns={"k": cells}), "k", True)[1].classes == classes


def test_each_row_is_judged_by_its_own_instrument_and_exposure():
    data = fruit(60, quantity="counts")
    data.columns["instrument"] = ["A", "B"] * 30
    model = trained(replace(data, integration_ms=40)).model
    assert model.bundle.conditions.instruments == ["A", "B"]
    data.columns["instrument"][:2] = ["B", "C"]
    assert [reading.code for _, reading in read_fruit(model, data)[:2]] == ["", "other_instrument"]
    data.columns["integration_ms"] = ["40"] * 59 + ["44"]
    with pytest.raises(InputError, match="40 ms, not 44 ms"):
        read_fruit(model, data)


def test_predict_finds_the_temperature_column():
    data = fruit(40)
    data.columns["Temp (°C)"] = ["15", "25"] * 20
    model = trained(data, temperature="Temp (°C)").model
    data.columns["Temp (°C)"][0] = "40"
    assert read_fruit(model, data)[0][1].code == "temperature"


def test_ratios_mixed_with_percentages_are_refused():
    data = fruit(40)
    data.spectra[20:] *= 100
    with pytest.raises(InputError, match="line 2 seems to hold ratios and line 22 percentages"):
        prepare(data, BRIX)
