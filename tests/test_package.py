"""What users install: a wheel that needs no checkout, and commands that load only what they use."""

import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.support.calibration import fruit, save, table

ROOT = Path(__file__).parent.parent
HEAVY = {"tensorflow", "keras", "scipy", "sklearn", "pandas", "matplotlib", "numba"}


def run(*arguments, cwd, **environment):
    """The command's output, and the top-level modules that it imported."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ripelight", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    lines = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
    # A module that failed to import is listed too, but none of its parts is.
    return done.stdout, {name.split(".")[0] for line in lines if "." in (name := line.split("|")[-1].strip())}


@pytest.mark.parametrize("profile", ["station", "probe", "bench"])
def test_the_wheel_runs_each_demo_without_the_workstation(profile, tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    site = {"cwd": tmp_path, "PYTHONPATH": str(tmp_path / "site")}
    _, imported = run("demo", "--profile", profile, "--count", 3, **site)
    assert not imported & {*HEAVY, "ripelight_tools"}
    assert len({row["fruit"] for row in table(run("export", "--data-dir", "demo-data", **site)[0])}) == 3


def test_no_module_is_in_an_import_cycle():
    """import-linter compares siblings only, so it would miss a cycle through an `__init__.py`."""
    graph = grimp.build_graph("ripelight", "ripelight_tools", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
    # A folder without `__init__.py` would be left out of every check.
    sources = [*ROOT.glob("edge/ripelight/**/*.py"), *ROOT.glob("tools/ripelight_tools/**/*.py")]
    assert len(imports) == len(sources)


def test_help_loads_no_numerics(tmp_path):
    text, imported = run("--help", cwd=tmp_path)
    assert "Workstation commands" in text
    assert not imported & {*HEAVY, "numpy"}


def test_only_a_network_needs_tensorflow(tmp_path):
    data = save(fruit(20), tmp_path / "d.csv")
    _, training = run("train", data, "--target", "brix", "--out", "m.rlm", cwd=tmp_path)
    assert not training & {"tensorflow", "keras"}
    assert not run("predict", "m.rlm", data, cwd=tmp_path)[1] & HEAVY
