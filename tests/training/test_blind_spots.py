"""Readings that look usual and are wrong: beyond the range, on a shifted axis, or of an unknown class."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from ripelight.model.guard import DOUBT
from ripelight_tools.calibration.transfer import transfer
from ripelight_tools.readers.load import read
from ripelight_tools.training.scoring import own_reader
from tests.support.calibration import fruit, trained, values


def readings(model, spectra):
    return own_reader(model).read_many(spectra, list(np.arange(len(spectra))[:, None]))


def ok(model, spectra):
    return np.array([each.status == "ok" for each in readings(model, spectra)])


def test_only_an_end_where_many_fruit_lie_has_a_margin():
    def floored(seed):
        data = fruit(150, seed, effect=lambda brix: np.maximum(brix, 11), lab_error=0, noise=1e-3)
        return replace(data, columns=data.columns | {"brix": [str(max(0, v - 11)) for v in values(data)]})

    data, new = floored(0), floored(1)
    model = trained(data).model
    assert model.bundle.rule.trusted[0] < 0
    assert ok(model, new.spectra[values(new) == 0]).mean() > 0.9
    assert trained(fruit(lab_error=0.5)).model.bundle.rule.trusted[1] == values(fruit(lab_error=0.5)).max()


def test_one_scan_is_covered_though_the_fit_was_to_means():
    model, new = trained(fruit(100, scans=6, noise=6e-3)).model, fruit(300, 1, noise=6e-3)
    low, high = np.array([(each.low, each.high) for each in readings(model, new.spectra)]).T
    assert np.mean((low <= values(new)) & (values(new) <= high)) > 0.85
    assert model.bundle.rule.half_widths[0] > 1.5 * model.bundle.rule.half_widths[-1]


def test_half_a_nanometre_on_the_corn_is_doubted(shared):
    data = read(shared / "data" / "corn.csv")
    data = data.take(np.array(data.column("instrument")) == "m5")
    result = trained(data, "protein", "auto", split="split")
    test = result.evaluation.data.test
    assert ok(result.model, test.x).mean() >= 0.85
    for shift in (-0.5, 0.5):
        assert not ok(
            result.model, CubicSpline(test.wavelengths, test.x, axis=1)(test.wavelengths + shift)
        ).any()


def test_an_unknown_melon_is_often_doubted(shared):
    data = read(shared / "data" / "melon_cultivar.csv")
    unknown = np.array(data.column("cultivar")) == "M"
    model = trained(data.take(~unknown), "cultivar", "plain-pls").model
    assert ok(model, data.spectra[unknown]).mean() < 0.61
    assert np.mean([each.code == DOUBT for each in readings(model, data.spectra[~unknown])]) < 0.04


def test_a_transferred_bundle_still_doubts_a_shift(shared):
    data = read(shared / "data" / "corn.csv")
    own, other = (data.take(np.array(data.column("instrument")) == name) for name in ("m5", "mp5"))
    standards = np.arange(len(own)) % 4 == 0
    moved = transfer(trained(own, "protein"), own.take(standards), other.take(standards)).model
    spectra = other.spectra[~standards]
    assert ok(moved, spectra).mean() >= 0.8
    shifted = CubicSpline(other.wavelengths, spectra, axis=1)(other.wavelengths + 1)
    assert np.mean(np.abs(moved.bundle.guard.shift.read(shifted)) > moved.bundle.guard.shift.limit) > 0.9


def test_a_transferred_bundle_still_doubts_an_unknown_melon(shared):
    data = read(shared / "data" / "melon_cultivar.csv")
    unknown = np.array(data.column("cultivar")) == "M"
    other = replace(data, spectra=1.05 * data.spectra + 0.01)  # a simulated second instrument
    standards = ~unknown & (np.arange(len(data)) % 30 == 0)
    made = trained(data.take(~unknown), "cultivar", "plain-pls")
    moved = transfer(made, data.take(standards), other.take(standards)).model
    assert ok(moved, other.spectra[unknown]).mean() < 0.61
    assert np.mean([each.code == DOUBT for each in readings(moved, other.spectra[~unknown])]) < 0.06
