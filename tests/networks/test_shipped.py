import subprocess
import sys

import numpy as np
import pytest

from ripelight.daemon.demo import SHIPPED
from ripelight.emulator.simulate import simulate
from ripelight.model.reading import SUSPECTED
from ripelight.model.runtime import Model, Source
from ripelight_tools.methods.networks.parameters import GadfCnn
from ripelight_tools.recipes import load_recipe
from tests.support.graphs import assert_int8_on_xnnpack


def graded(name, species):
    """Fruit that the bundle never saw: their truths, and their readings."""
    fruit = list(simulate(species, 150, seed=77))
    setup = fruit[0].scans[0].setup
    reader = Model.load(SHIPPED / f"{name}.rlm").bind(
        Source(wavelengths=setup.wavelengths, quantity=setup.quantity)
    )
    return [(each.truth, reader.read(np.array([scan.spectrum for scan in each.scans]))) for each in fruit]


@pytest.mark.parametrize("name", ["pomelo", "pomelo_brix", "melon"])
def test_shipped_networks_are_small_int8_and_wholly_on_xnnpack(name):
    bundle = Model.load(SHIPPED / f"{name}.rlm").bundle
    (member,) = bundle.members
    assert_int8_on_xnnpack(member.predictor.graph)
    assert len(member.predictor.graph.flatbuffer) < 80_000
    assert bundle.simulated


def test_pomelos_are_graded():
    right = [
        got.value == truth["granulation"] for truth, got in graded("pomelo", "pomelo") if got.status == "ok"
    ]
    assert len(right) > 110
    assert np.mean(right) > 0.96


def test_brix_intervals_hold():
    readings = [(truth, got) for truth, got in graded("pomelo_brix", "pomelo") if got.status == "ok"]
    assert len(readings) > 135
    assert np.mean([got.low <= truth["brix"] <= got.high for truth, got in readings]) > 0.82


def test_the_melon_screen_catches_residues_and_passes_most_clean_fruit():
    suspected = {True: [], False: []}
    for truth, got in graded("melon", "melon"):
        suspected[truth["residue"] != "none"].append(got.value == SUSPECTED)
    assert np.mean(suspected[True]) >= 0.95
    assert np.mean(suspected[False]) < 0.3


def test_the_melon_recipe_screens_only_data_that_has_its_residues():
    recipe = load_recipe(SHIPPED / "melon.toml")
    assert recipe.method().fit.model == GadfCnn()
    assert recipe.catchable(("Chlorothalonil", "imidacloprid", "none")) == recipe.file.must_catch
    assert recipe.catchable(("D", "Ha", "M")) == ()


def test_running_a_network_is_silent_and_naming_one_loads_no_keras():
    script = (
        "import sys, ripelight_tools.methods.networks.parameters, ripelight.model.runtime as runtime;"
        "from ripelight.daemon.demo import SHIPPED;"
        "runtime.Model.load(SHIPPED / 'melon.rlm');"
        "print('heard', 'keras' in sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr == "heard False\n"
