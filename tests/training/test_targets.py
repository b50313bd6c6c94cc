"""Several targets from one run, and the words of `--split`."""

from pathlib import Path

import pytest

import ripelight_tools as rt
from ripelight.model.runtime import Model
from ripelight_tools.modelling.several import paths_for, with_units
from tests.support.calibration import fruit, save, table


def test_each_target_gets_its_own_bundle_unit_and_predictions(cli, tmp_path):
    data = save(fruit(40), tmp_path / "d.csv")
    targets = ["--target", "grade", "--target", "Brix", "--unit", "brix=°Bx", "--method", "pls"]
    cli(
        "train",
        data,
        *targets,
        "--exclude",
        "f3",
        "--out",
        tmp_path / "m.rlm",
        "--predictions",
        tmp_path / "p.csv",
    )
    grade, brix = (Model.load(tmp_path / f"m-{name}.rlm").bundle for name in ("grade", "brix"))
    assert (grade.target, grade.unit, brix.target, brix.unit) == ("grade", "", "brix", "°Bx")
    rows = table((tmp_path / "p-brix.csv").read_text("utf-8-sig"))
    assert [row["fruit"] for row in rows] == [f"f{at}" for at in range(40) if at != 3]
    assert not (tmp_path / "m.rlm").exists()


def test_the_library_takes_several_targets(tmp_path):
    found = rt.train(fruit(40), ["brix", "grade"], unit=["°Bx", ""], method="pls")
    assert found["brix"].packed == rt.train(fruit(40), "brix", unit="°Bx", method="pls").packed
    assert found.save(tmp_path, report=False) == {name: tmp_path / f"{name}.rlm" for name in found}


@pytest.mark.parametrize("unit", ["N", ["N", "%", "g"], ["brix=%", "N"], ["bricks=%"], ["brix=%", "brix=N"]])
def test_an_ambiguous_unit_is_refused(unit):
    with pytest.raises(rt.InputError, match="--unit"):
        with_units(["brix", "firmness"], unit)


def test_no_two_targets_share_a_file():
    paths = paths_for(Path("m.rlm"), ["DM (%)", "dm", "../糖度", "%"])
    assert list(map(str, paths.values())) == ["m-dm.rlm", "m-dm-2.rlm", "m-糖度.rlm", "m-target.rlm"]


def test_split_reads_the_words_of_published_sets():
    data = fruit(60)
    data.columns["Set"] = ["Cal", "Tuning", "Val Ext"] * 20
    found = rt.train(data, "brix", method="pls", split="set").evaluation.data
    assert (len(found.train), len(found.test)) == (40, 20)
