import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from ripelight.model.runtime import Model
from ripelight_tools.modelling import comparing
from ripelight_tools.training.figures import Figures
from tests.support.mixtures import mixtures, save

NO_SKILL = "no better than guessing"


@pytest.fixture
def numbers(tmp_path):
    return save(tmp_path / "numbers.csv", mixtures(), season=[2024] * 40 + [2025] * 20)


@pytest.fixture
def grades(tmp_path):
    return save(tmp_path / "grades.csv", mixtures(classes=True))


@pytest.fixture(scope="module")
def cubes(cli, tmp_path_factory):
    cli("simulate-cubes", folder := tmp_path_factory.mktemp("cubes") / "pears", "--count", 48)
    return folder, "--lab", folder / "lab.csv"


def table(path):
    return {row["method"]: row for row in csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))}


def test_compare_gives_the_figures_that_train_does(cli, numbers, tmp_path):
    shared = (numbers, "--target", "y", "--leave-out", "season=2025", "--seed", 3)
    shown = cli("compare", *shared, "--method", "pls,k-elm", "--out", tmp_path / "t.csv").stdout
    assert "40 fruit to calibrate and cross-validate on, 20 to test on" in shown
    cli("train", *shared, "--method", "k-elm", "--out", tmp_path / "m.rlm")
    found, row = Model.load(tmp_path / "m.rlm").bundle.validation, table(tmp_path / "t.csv")["k-elm"]
    assert float(row["RMSECV"]) == pytest.approx(found.figures["rmse"])
    assert float(row["RMSEP"]) == pytest.approx(found.test_figures["rmse"], rel=0.01)
    assert (tmp_path / "m.html").exists()


def test_a_learning_curve_improves_with_more_fruit(cli, numbers, tmp_path):
    cli(
        "compare",
        numbers,
        "--target",
        "y",
        "--method",
        "k-elm",
        "--learning-curve",
        "--out",
        tmp_path / "t.csv",
    )
    errors = {name: float(row["RMSECV"]) for name, row in table(tmp_path / "t.csv").items()}
    assert list(errors) == ["k-elm", "15 fruit", "30 fruit", "45 fruit", "60 fruit"]
    assert errors["15 fruit"] > errors["60 fruit"] == errors["k-elm"]


def test_a_costly_row_is_fitted_once_and_an_unsuited_one_is_skipped(cli, tmp_path):
    (recipe := tmp_path / "r.toml").write_text(
        'must_catch = ["high", "middle"]\n[split]\nmethod = "random"\n'
        '[[rows]]\nname = "once"\nmodel = "pls"\ncross_validate = false\n'
        '[[rows]]\nname = "folds"\nmodel = "pls"\n'
        '[[rows]]\nname = "shift"\nmodel = "pls"\naugment = { shift_nm = [1, 2] }\n'
    )
    data = save(tmp_path / "a.csv", mixtures(classes=True), axis=False)
    shown = cli("compare", data, "--target", "y", "--recipe", recipe, "--out", tmp_path / "t.csv").stdout
    assert "Skipped shift: the data has no wavelengths" in shown
    rows = table(tmp_path / "t.csv")
    assert [rows["once"][name] for name in ("CV", "test")] == ["", "1.0"]
    assert [rows[name]["model"].startswith("fitted once") for name in rows] == [True, False]
    assert [rows["folds"][name] for name in ("CV", "test", "CV missed")] == ["1.0", "1.0", "0.0"]
    cli("train", data, "--target", "y", "--recipe", recipe, "--out", tmp_path / "m.rlm")
    assert Model.load(tmp_path / "m.rlm").bundle.screen


def test_a_screening_recipe_never_trains_a_plain_model(cli, grades, numbers, tmp_path):
    out, options = tmp_path / "m.rlm", ("--target", "y", "--recipe", "melon", "--row", "ELM")
    for data in (grades, numbers):
        assert "--must-catch" in cli("train", data, *options, "--out", out, status=2).stderr
    assert not out.exists()
    assert "No row is a screen" in cli("compare", grades, *options).stdout
    cli("train", grades, *options, "--must-catch", "high", "--out", out)
    assert Model.load(out).bundle.screen


def test_a_screen_that_misses_a_new_season_shows_it(cli, tmp_path):
    samples = mixtures(90, classes=True)
    samples.x[60::3] = samples.x[61::3] * 1.001  # the class to catch now looks like another
    data = save(tmp_path / "a.csv", samples, season=[1] * 60 + [2] * 30)
    options = ("--method", "plain-pls", "--must-catch", "high", "--leave-out", "season=2")
    cli("compare", data, "--target", "y", *options, "--out", tmp_path / "t.csv")
    row = table(tmp_path / "t.csv")["plain-pls"]
    assert (row["CV missed"], row["test missed"], row["test false alarms"]) == ("0.0", "1.0", "0.0")


def test_the_best_screen_is_not_the_most_accurate():
    accurate = Figures(accuracy=0.9, miss_rate=0.05, false_alarms=0.6)
    assert replace(accurate, accuracy=0.7, false_alarms=0.1).loss < accurate.loss


def test_a_colour_row_without_colour_is_named_so_and_shown_once(cli, grades):
    rows = ("--row", "PLS-DA CARS colour", "--row", "pls-da cars colour")
    shown = cli("compare", grades, "--target", "y", "--recipe", "camellia", *rows).stdout
    assert shown.count("| PLS-DA CARS colour") == shown.count("| PLS-DA CARS colour (without colour)") == 1


@pytest.mark.parametrize(
    ("recipe", "classes", "rows"),
    [
        ("pear", False, ["PLS median", "BP"]),
        ("camellia", True, ["PLS-DA CARS", "PLS-DA SPA"]),
        ("pomelo", True, ["SG-CARS-K-ELM"]),
    ],
)
def test_shuffled_targets_show_no_skill(cli, tmp_path, recipe, classes, rows):
    samples = mixtures(classes=classes)
    options = ["--target", "y", "--recipe", recipe, *(f"--row={row}" for row in rows)]
    assert NO_SKILL not in cli("compare", save(tmp_path / "a.csv", samples), *options).stdout
    shuffled = save(tmp_path / "a.csv", replace(samples, y=np.random.default_rng(0).permutation(samples.y)))
    assert f"Every method here is {NO_SKILL}" in cli("compare", shuffled, *options).stdout


def test_the_camellia_uses_colour_from_cubes_and_goes_without_it_on_a_table(cli, cubes, grades, tmp_path):
    out = tmp_path / "m.rlm"
    cli("train", *cubes, "--target", "ripeness", "--recipe", "camellia", "--holdout", "none", "--out", out)
    needs = Model.load(out).bundle.conditions
    assert (needs.input, needs.cube.threshold) == ("spectrum+colour", 0.2)
    assert len(cli("predict", out, cubes[0] / "tray001.hdr").stdout.splitlines()) == 7
    assert "no colour" in cli("train", grades, "--target", "y", "--recipe", "camellia", "--out", out).stderr
    assert Model.load(out).bundle.conditions.input == "spectrum"


def test_the_pear_counts_three_regions_as_one_fruit(cli, cubes):
    shown = cli("compare", *cubes, "--target", "brix", "--recipe", "pear", "--row", "pls snv").stdout
    assert "36 fruit to calibrate and cross-validate on, 12 to test on" in shown
    assert "simulated" in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method pls --recipe pear", "not both"),
        ("--row BP", "needs --recipe"),
        ("--recipe pear --row GA-PB", "did you mean 'GA-BP'"),
        ("--split season --holdout spxy", "one way"),
        ("--leave-out season", "COLUMN=VALUE"),
        ("--miss-rate 0.1", "--must-catch"),
        ("--must-catch high", "--classes"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, numbers, options, message):
    assert message in cli("compare", numbers, "--target", "y", *options.split(), status=2).stderr


def test_train_refuses_a_bad_output_before_it_reads_anything(cli, tmp_path):
    (data := tmp_path / "data.csv").write_text("not read")
    (tmp_path / "link.rlm").symlink_to(data)
    (tmp_path / "folder.html").mkdir()
    for given, out, message in (
        (data, "data.csv", "among the inputs"),
        (data, "link.rlm", "among the inputs"),
        (tmp_path, "data.csv", "among the inputs"),
        (data, "absent/m.rlm", "cannot write"),
        (data, "folder.rlm", "is a folder"),
        (data, "m.html", "names the bundle"),
    ):
        assert message in cli("train", given, "--target", "y", "--out", tmp_path / out, status=2).stderr
    assert data.read_text() == "not read"


def test_a_cluster_gives_the_same_table(cli, numbers, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = (numbers, "--target", "y", "--recipe", "pear", "--row", "PLS SG", "--out")
    cli("compare", *options, tmp_path / "here.csv")
    local = {"n_workers": 1, "processes": False, "host": "127.0.0.1", "protocol": "tcp://"}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **local) as cluster:
        cli("compare", *options, tmp_path / "there.csv", "--cluster", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 1
    here, there = (table(tmp_path / f"{name}.csv")["PLS SG"] | {"seconds": 0} for name in ("here", "there"))
    assert here == there


def interrupt(*_):
    raise KeyboardInterrupt


def test_ctrl_c_while_saving_keeps_the_old_files(cli, numbers, tmp_path, monkeypatch):
    for name in ("m.rlm", "m.html"):
        (tmp_path / name).write_text("old")
    monkeypatch.setattr("os.fsync", interrupt)
    cli("train", numbers, "--target", "y", "--method", "pls", "--out", tmp_path / "m.rlm", status=1)
    assert [path.read_text() for path in tmp_path.iterdir() if path != numbers] == ["old", "old"]


def test_ctrl_c_in_a_comparison_shows_the_rows_so_far(cli, numbers, monkeypatch):
    evaluate = comparing.evaluate

    def only_pls(method, *rest, **options):
        return evaluate(method, *rest, **options) if method.name == "pls" else interrupt()

    monkeypatch.setattr(comparing, "evaluate", only_pls)
    assert "| pls " in cli("compare", numbers, "--target", "y", "--method", "pls,bp", status=1).stdout
