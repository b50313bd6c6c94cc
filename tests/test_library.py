"""The library as a whole: what it exports, and what importing it leaves alone."""

import ast
import inspect
import os
import pkgutil
import subprocess
import sys

import pandas as pd
import pytest

import ripelight_tools as rt
from ripelight_tools.estimators import SpectralRegressor
from tests.support.calibration import AXIS, fruit, values

IMPORT_EVERYTHING = """
import logging, os, random, signal, sys, threading, warnings

# Whatever these do when they load is their own affair.
import matplotlib, numpy, pandas, scipy.special, sklearn.base

def state():
    return {
        "environment": dict(os.environ),
        "folder and path": (os.getcwd(), sys.path[:]),
        "logging": (logging.root.level, logging.root.handlers[:], logging.root.manager.disable),
        "loggers": {
            name: (each.level, each.handlers[:]) for name, each in logging.root.manager.loggerDict.items()
            if name.startswith("ripelight") and (getattr(each, "level", 0) or getattr(each, "handlers", 0))
        },
        "warnings": (warnings.filters[:], warnings.showwarning),
        "numpy": (numpy.geterr(), numpy.get_printoptions()),
        "seeds": (numpy.random.get_state()[1].tolist(), numpy.random.get_state()[2], random.getstate()),
        "matplotlib": repr(dict.items(matplotlib.rcParams)),  # the back end among them
        "process": (threading.active_count(), sys.excepthook, sys.stdout, signal.getsignal(signal.SIGINT)),
    }

before = state()
import ripelight, ripelight_tools
assert "ripelight_tools.data.dataset" not in sys.modules
from ripelight_tools import *
import ripelight_tools.estimators, ripelight_tools.report.page, ripelight_tools.report.calibration
ripelight.load
after = state()
assert after == before, [name for name in before if after[name] != before[name]]
assert not {"tensorflow", "keras", "matplotlib.pyplot"} & sys.modules.keys()
"""


def test_importing_changes_no_global_state_and_loads_no_tensorflow():
    # An earlier test's TensorFlow may have set the very variables that are looked for.
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("TF_", "KERAS"))}
    done = subprocess.run(
        [sys.executable, "-c", IMPORT_EVERYTHING], capture_output=True, text=True, env=clean
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_type_checkers_see_the_same_names_and_no_module_shadows_one():
    imports = [
        node for node in ast.walk(ast.parse(inspect.getsource(rt))) if isinstance(node, ast.ImportFrom)
    ]
    typed = {name.asname: node.module for node in imports for name in node.names if name.asname}
    assert sorted(typed) == sorted(rt.__all__) == dir(rt)
    assert all(getattr(rt, name) is getattr(sys.modules[module], name) for name, module in typed.items())
    assert not typed.keys() & {module.name for module in pkgutil.iter_modules(rt.__path__)}
    with pytest.raises(AttributeError):
        _ = rt.fit


def test_a_data_set_shows_briefly_and_becomes_a_frame():
    data = fruit(30).with_column("fruit", [f"{at:03}" for at in range(30)])
    assert "30 scans of 81 points from 600 to 1000 nm" in repr(data)
    frame = data.to_frame()
    assert (frame.fruit[7], frame.brix[7], frame[600.0][7]) == ("007", values(data)[7], data.spectra[7, 0])
    assert rt.read(frame).spectra.tolist() == data.spectra.tolist()


def test_a_series_in_another_order_is_not_paired_by_position():
    data = fruit(30)
    spectra, brix = pd.DataFrame(data.spectra, columns=AXIS), pd.Series(values(data), name="brix")
    with pytest.raises(rt.InputError, match="same index in different orders"):
        rt.train(spectra, brix.sort_values(), method="pls")
    shuffled = spectra.sample(frac=1, random_state=0)
    assert rt.train(shuffled, brix[shuffled.index], method="pls").figures.r2 > 0.9
    assert SpectralRegressor("pls").fit(shuffled, brix[shuffled.index]).score(spectra, brix) > 0.9
