import csv
import io
import shutil

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from ripelight.clock import VirtualClock
from ripelight.cubes.envi import open_cube, write_cube
from ripelight.cubes.references import Corrected
from ripelight.daemon.config import Config
from ripelight.daemon.wiring import Daemon
from ripelight.model.predictors import Linear
from ripelight.model.runtime import Model
from ripelight.notices import Code
from ripelight.scan.bench.settings import BenchSettings
from ripelight_tools.apple.quality import binned
from ripelight_tools.methods.method import Method
from ripelight_tools.modelling.inputs import gather
from ripelight_tools.recipes import SHIPPED, load_recipe
from ripelight_tools.training.temperature import fit_at_all_temperatures


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def table(text):
    """Each line of the printed tables, by its first cell."""
    lines = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line[:1] == "|"
    )
    return {cells[0]: cells[1:] for cells in lines}


@pytest.fixture(scope="module")
def apples(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("apples")
    cli("photons", "apples", "--out", folder, "--count", 36, "--photons", 10_000, "--seed", 5)
    quick = (
        (SHIPPED / "apple.toml")
        .read_text()
        .replace('"conv3" }', '"conv3", steps = 60 }\ncross_validate = false')
    )
    quick = quick.replace("most_bands = 100", "most_bands = 16").replace("count = 11", "count = 5, hops = 50")
    (folder / "quick.toml").write_text(quick.replace("count = 20", "count = 5, hops = 50"))
    return folder


def data(apples, target):
    return apples / "area", "--lab", apples / "lab.csv", "--target", target, "--recipe", apples / "quick.toml"


def test_a_bundle_grades_new_cubes_and_refuses_a_flood_lit_one(cli, apples, tmp_path):
    bundle, new = tmp_path / "firmness.rlm", tmp_path / "new"
    cli("train", *data(apples, "firmness"), "--optics", apples / "optics.csv", "--out", bundle)
    model = Model.load(bundle)
    assert model.bundle.simulated
    assert "Not a network" not in bundle.with_suffix(".html").read_text()
    graph = Interpreter(model_content=model.bundle.members[0].predictor.graph.flatbuffer)
    assert {tensor["dtype"] for tensor in graph.get_tensor_details()} <= {np.int8, np.int32}

    cli("photons", "apples", "--out", new, "--count", 12, "--photons", 10_000, "--seed", 6)
    first = open_cube(new / "area/apple_001.hdr")
    flood = np.broadcast_to(first.pixels()[36, 36], first.shape) + np.random.default_rng(0).integers(
        0, 40, first.shape
    )
    write_cube(new / "area/flood.hdr", flood.astype(np.uint16), first.wavelengths, {"simulated": "true"})
    *graded, refused = rows(cli("predict", bundle, new / "area").stdout)
    assert (refused["fruit"], refused["status"], refused["value"]) == ("flood", "refused", "")
    assert "flood light" in refused["reason"]
    assert sum(row["status"] == "ok" for row in graded) >= 8
    true = np.array([float(row["firmness"]) for row in rows((new / "lab.csv").read_text())])
    assert np.std([float(row["value"]) for row in graded] - true) < 0.7 * true.std()

    other = tmp_path / "other"
    other.mkdir()
    reflectance = Corrected(first).images(range(first.shape[2]))
    glinting = reflectance.copy()
    glinting[30:34, 30:34] = 1.5
    corrected = {"simulated": "true", "reflectance scale factor": "1"}
    for name, values in (("dim", 0.7 * reflectance), ("glint", glinting), ("room", reflectance + 0.002)):
        write_cube(other / f"{name}.hdr", values, first.wavelengths, corrected)
    dim, glint, room_lit = rows(cli("predict", bundle, other).stdout)
    assert float(dim["value"]) == pytest.approx(float(graded[0]["value"]), abs=0.02)
    assert glint["status"] == "refused"
    assert Code.glint.value in glint["reason"]
    assert room_lit["status"] == "uncertain"

    tinted = open_cube(new / "area/white.hdr")
    light = tinted.pixels() * np.linspace(0.9, 1.1, tinted.shape[2])
    write_cube(tmp_path / "tinted.hdr", light.astype(np.uint16), tinted.wavelengths, {})
    *shaded, _ = rows(cli("predict", bundle, new / "area", "--white", tmp_path / "tinted.hdr").stdout)
    for row, right in zip(shaded, graded, strict=True):
        room = (float(right["high"]) - float(right["low"])) / 3
        assert row["status"] != "ok" or float(row["value"]) == pytest.approx(float(right["value"]), abs=room)

    clock, stored = VirtualClock(), []
    config = Config(
        name="b", data_dir=tmp_path / "d", models=[bundle], cubes=BenchSettings(folder=new / "area")
    )
    with Daemon(config, clock) as daemon:
        daemon.store.listeners.append(stored.extend)
        end = clock.monotonic() + 60
        daemon.loop.run(lambda: clock.monotonic() >= end)
        daemon.store.flush()
    on_bench = {reading.fruit: reading for reading in stored}
    assert on_bench.pop("flood").code == "no_source_edge"
    assert {name: reading.value for name, reading in on_bench.items()} == pytest.approx(
        {row["fruit"]: float(row["value"]) for row in graded},
        abs=0.006,  # `predict` prints two decimals
    )


def test_compare_gives_the_papers_rows(cli, apples, monkeypatch):
    monkeypatch.setattr("ripelight_tools.apple.transfer.FOLDS", 2)
    monkeypatch.setattr("ripelight_tools.apple.network._BATCH", 16)
    monkeypatch.setattr("ripelight_tools.apple.quality.EXAMPLES", 150)
    more = "--optics", apples / "optics.csv", "--point", apples / "point", "--holdout", "random"
    found = table(cli("compare", *data(apples, "firmness"), *more).stdout)
    # To save time the networks are fitted once, and judged on the test apples.
    scored = {"R2cv": ("BP on spectra", "BP on optical properties"), "R2p": ("point source", "area source")}
    for figure, names in scored.items():
        for row in names:
            assert float(found[row][found["method"].index(figure)]) > 0.2, row
    nothing, tuned = (
        np.array(found[row], float) for row in ("no transfer: from nothing", "fine-tuned: conv3, dense")
    )
    assert tuned.mean() > nothing.mean()


def test_copies_at_other_temperatures_keep_their_apples_optics(apples, tmp_path):
    head, *lines = (apples / "lab.csv").read_text().splitlines()
    (tmp_path / "lab.csv").write_text(
        "\n".join([f"{head},t", *(f"{line},{at}" for at, line in enumerate(lines))])
    )
    recipe, seen = load_recipe(apples / "quick.toml"), []
    asked = {
        "target": "brix",
        "temperature": "t",
        "lab": tmp_path / "lab.csv",
        "optics": apples / "optics.csv",
    }
    train = gather(apples / "area", [], recipe, asked)[0].train.take(np.arange(5, 20))
    fit_at_all_temperatures(Method("spy", lambda samples, seed: seen.append(samples)), train, 0)
    assert np.array_equal(seen[0].labelled()[1], np.tile(train.labelled()[1], (3, 1)))
    assert seen[0].measured == pytest.approx(seen[0].y)


def test_bins_are_named_by_their_edges_and_rows_without_inputs_are_skipped(cli, apples):
    wanted = "--row", "BP on spectra", "--row", "point source", "--bins"
    printed = cli("compare", *data(apples, "brix"), *wanted).stdout
    assert "bin 2: 11.67 to 13.14" in table(printed)
    assert "Skipped point source: it needs --point" in printed


@given(st.floats(0, 20), st.lists(st.integers(1, 19), min_size=1, max_size=5, unique=True))
def test_the_highest_score_is_the_numbers_bin(value, edges):
    edges = sorted(edge + 0.123 for edge in edges)
    scores = binned(Linear(np.array([[2.0]]), np.array([1.0])), edges).scores(np.array([[(value - 1) / 2]]))
    assert scores.argmax() == np.digitize(value, edges)


def test_unsuitable_data_is_refused(cli, apples, tmp_path):
    def refusal(*arguments):
        given = "--lab", apples / "lab.csv", "--target", "brix", "--out", tmp_path / "m.rlm"
        return cli("train", *arguments, *given, status=2).stderr

    assert "no edge of a lit spot" in refusal(apples / "point", "--recipe", "apple")
    assert "makes no bundle" in refusal(apples / "area", "--recipe", "apple", "--row", "point source")
    assert "need --recipe apple" in refusal(apples / "area", "--optics", apples / "optics.csv")
    shutil.copytree(apples / "area", tmp_path / "raw", ignore=shutil.ignore_patterns("white.*"))
    assert "--white" in refusal(tmp_path / "raw", "--recipe", "apple")
    assert "not empty" in cli("photons", "apples", "--out", apples, status=2).stderr
