import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from ripelight_tools.methods.method import Method
from ripelight_tools.methods.pls import PlainPls
from ripelight_tools.methods.tuning import inner_masks
from ripelight_tools.photons.grid import CASES, RUNS
from ripelight_tools.training.cluster import on_cluster
from ripelight_tools.training.evaluation import cross_validate
from tests.support.mixtures import mixtures, save


def test_run_prints_json_and_a_profile(cli, tmp_path):
    profile = tmp_path / "profile.csv"
    layers = ["--layer", "1.38, 2, 100, 0.9, 0.03", "--layer", "1.38,0.5,20,0.9,Inf"]
    answer = json.loads(
        cli("photons", "run", *layers, "--photons", "1e4", "--json", "--profile", profile).stdout
    )
    parts = [answer[key] for key in ("specular", "diffuse_reflectance", "transmittance", "absorbed")]
    assert sum(parts) == pytest.approx(1, abs=1e-4)
    rings = np.genfromtxt(profile, delimiter=",", names=True)
    assert rings["fraction"].sum() == pytest.approx(answer["diffuse_reflectance"], rel=1e-5)
    assert "in layer 2" in cli("photons", "run", *layers, "--photons", 10).stdout


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        (["1,38,0,5,20,0,9,inf"], "five numbers"),
        (["1.38,0.5,20,0.9,thick"], "five numbers"),
        (["0.9,0.5,20,0.9,1"], "layer 1: the refractive index"),
        (["1.4,1,1,0,1", "1.38,-0.5,20,0.9,1"], "layer 2: the absorption"),
        (["1.38,0.5,nan,0.9,1"], "the scattering"),
        (["1.38,0.5,20,1.5,1"], "the anisotropy"),
        (["1.38,0.5,20,0.9,0"], "the thickness"),
        (["1.38,0.5,20,0.9,inf", "1.4,1,1,0,1"], "only the last layer"),
        (["1.4,1,1,0,1", "1.38,0,20,0.9,inf"], "layer 2: it is so deep"),
        (["1.38,1e-9,100,0,1e5"], "would not end"),
    ],
)
def test_bad_layers_are_refused(cli, layers, cause):
    assert cause in cli("photons", "run", *(f"--layer={layer}" for layer in layers), status=2).stderr


@pytest.mark.parametrize("photons", ["0", "1.5", "1e30", "nan"])
def test_bad_photon_counts_are_refused(cli, photons):
    assert "whole number" in cli("photons", "run", "--layer=1,1,1,0,1", "--photons", photons, status=2).stderr


@pytest.mark.parametrize("width", ["0", "-1", "nan"])
def test_bad_ring_widths_are_refused(cli, width):
    assert "ring's width" in cli("photons", "run", "--layer=1,1,1,0,1", "--ring-mm", width, status=2).stderr


def test_fresh_and_cached_code_give_the_same_result(tmp_path):
    command = [sys.executable, "-m", "ripelight", "photons", "run", "--layer=1.4,0.1,9,0.8,3", "--json"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first = subprocess.check_output([*command, "--photons=1e5"], env=environment)
    assert list(tmp_path.rglob("kernel.trace*"))
    assert subprocess.check_output([*command, "--photons=1e5"], env=environment) == first


def grid(cli, folder, *more):
    cli("photons", "grid", "--out", folder, "--photons", 300, "--pixels", 8, *more)
    return {name: (folder / name).read_bytes() for name in ("cases.csv", "point.npy", "area.npy")}


def test_the_grid_resumes(cli, tmp_path):
    whole = grid(cli, tmp_path)
    assert np.load(tmp_path / "area.npy").shape == (2500, 8, 8)
    cases = np.genfromtxt(tmp_path / "cases.csv", delimiter=",", names=True)
    assert np.array_equal(cases["flesh_mua"], CASES[:, -1])
    assert np.all(np.diff(cases["diffuse_reflectance"].reshape(-1, 4)) <= 0)  # darker flesh, less light

    runs = sorted(tmp_path.glob("runs/*/*.npy"))
    assert len(runs) == len(RUNS)
    for path in runs[40:]:
        path.unlink()
    kept = runs[0].stat().st_ino
    assert grid(cli, tmp_path, "--jobs", 1) == whole
    assert runs[0].stat().st_ino == kept
    assert grid(cli, tmp_path, "--seed", 1) != whole


@pytest.fixture
def cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("ripelight_tools.training.cluster.CONNECT_SECONDS", 300)  # for a loaded machine
    local = {"processes": False, "n_workers": 1, "threads_per_worker": 2, "protocol": "tcp"}
    with distributed.LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **local) as started:
        yield started


def test_a_cluster_makes_the_same_grid(cli, cluster, tmp_path):
    remote = grid(cli, tmp_path / "remote", "--cluster", cluster.scheduler_address)
    assert cluster.scheduler.n_tasks >= len(RUNS)
    assert remote == grid(cli, tmp_path / "local")


def test_a_search_on_a_cluster_gives_the_same_bundle(cli, cluster, tmp_path):
    def search(*more):
        cli("train", data, "--target", "y", "--method", "pso-svm", "--out", tmp_path / "m.rlm", *more)
        return (tmp_path / "m.rlm").read_bytes()

    data = save(tmp_path / "d.csv", mixtures(fruit=24, points=12, classes=True))
    remote = search("--cluster", cluster.scheduler_address)
    assert cluster.scheduler.n_tasks >= 1
    assert remote == search()


def test_a_workers_threads_take_turns_at_a_method_that_shares_state(cluster, tmp_path):
    def fit(samples, seed):
        (tmp_path / "busy").mkdir()  # fails while another fit has it
        time.sleep(0.1)
        (tmp_path / "busy").rmdir()
        return PlainPls()(samples, seed)

    samples, method = mixtures(), Method("network", fit, threads=False)
    with on_cluster(cluster.scheduler_address):
        _, scores = cross_validate(method, samples, inner_masks(samples, 0), 0)
    assert cluster.scheduler.n_tasks >= 1
    assert np.isfinite(scores[""]).all()
