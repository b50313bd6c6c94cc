"""Every later release must open these bundles of simulated fruit. Never make the files again."""

import re
import zipfile
from pathlib import Path
from typing import get_args

import pytest

from ripelight.model.decision import Rule
from ripelight.model.predictors import Predictor
from ripelight.model.runtime import Model
from ripelight.spectra.steps import Step
from ripelight_tools.training.scoring import own_reader

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("brix", pytest.approx((13.394, 13.085, 13.704), abs=0.02)),
        ("grade", ("high", None, None)),
        ("screen", ("suspected: send to a laboratory", None, None)),
    ],
)
def test_version_1_opens_and_reads_as_it_did(name, expected):
    model = Model.load(FIXTURES / f"{name}-v1.rlm")
    reading = own_reader(model).read(model.bundle.checks.rows[1:2])
    assert reading.status == "ok"
    assert (reading.value, reading.low, reading.high) == expected


def test_version_2_keeps_each_instruments_correction_and_the_bias_between_days():
    model = Model.load(FIXTURES / "brix-v2.rlm")
    bundle = model.bundle
    values = [own_reader(model.on(serial)).read(bundle.checks.rows[1:2]).value for serial in ("A1", "B2")]
    assert values == pytest.approx([11.355, 10.546], abs=0.002)
    assert (bundle.validation.errors.days, bundle.conditions.temperature_c) == (5, (18, 21))
    assert bundle.validation.errors.between == pytest.approx(0.003475, abs=1e-6)
    assert bundle.guard.shift is not None


@pytest.mark.parametrize(
    ("name", "expected", "called"),
    [
        ("grade", ("uncertain", "middle", ("low", "middle")), [10, 2, 0]),
        ("screen", ("ok", "not detected", ()), [36, 3, 0]),
    ],
)
def test_version_2_of_classes_reads_as_it_did(name, expected, called):
    model = Model.load(FIXTURES / f"{name}-v2.rlm")
    reading = own_reader(model).read(model.bundle.checks.rows[1:2])
    assert (reading.status, reading.value, reading.plausible) == expected
    assert model.bundle.validation.confusion[0] == called


def test_the_fixtures_hold_every_step_predictor_and_rule():
    manifests = b"".join(zipfile.Path(path, "bundle.json").read_bytes() for path in FIXTURES.glob("*.rlm"))
    stored = set(re.findall(r'"(?:step|predictor|rule)": "(\w+)"', manifests.decode()))
    assert {kind.__struct_config__.tag for kind in get_args(Step | Predictor | Rule)} <= stored
