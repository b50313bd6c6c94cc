import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.errors import InputError
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.model.runtime import Model
from tests.support.calibration import AXIS, band, fruit, reader, trained, values


@pytest.fixture(scope="module")
def brix():
    return trained(fruit(150, instrument="A1"))


@pytest.fixture(scope="module")
def new():
    return fruit(400, seed=1)


def test_new_fruit_are_ok_and_nine_in_ten_intervals_hold(brix, new):
    readings = reader(brix.model).read_many(new.spectra, np.arange(400)[:, None])
    assert np.mean([each.status == "ok" for each in readings]) > 0.95
    held = [each.low <= truth <= each.high for each, truth in zip(readings, values(new), strict=True)]
    assert 0.85 <= np.mean(held) <= 0.96


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda x: x * 0, "no_signal"),
        (lambda x: x * 0 + 0.4, "no_signal"),
        (lambda x: np.random.default_rng(0).normal(x.mean(), x.std(), x.shape), "wrong_sample"),
        (lambda x: x[:, ::-1], "reversed"),
        (lambda x: x * 100, "wrong_scale"),
        (lambda x: x / 3, "wrong_scale"),
        (lambda x: np.where(AXIS == 800, np.nan, x), "not_finite"),
        (lambda x: np.where(AXIS == 800, np.inf, x), "not_finite"),
    ],
)
def test_junk_gets_a_reason_and_no_number(brix, new, spoil, code):
    reading = reader(brix.model).read(spoil(new.spectra[:1]))
    assert (reading.status, reading.code, reading.value, reading.low) == ("refused", code, None, None)
    assert reading.reason


def test_a_shifted_axis_or_a_new_band_is_doubted(brix):
    for spectra in (fruit(1, axis=AXIS + 1).spectra, fruit(1).spectra - 0.01 * band(800, 15)):
        reading = reader(brix.model).read(spectra)
        assert (reading.status, reading.code) == ("uncertain", "unlike_calibration")
        assert reading.value is not None


def test_a_value_beyond_the_calibration_is_never_ok(brix):
    assert (
        reader(brix.model).read(fruit(1, effect=lambda brix: brix * 0 + 17.5).spectra).status == "uncertain"
    )


def test_another_axis_and_quantity_give_the_same_value(brix):
    fine = np.linspace(550, 1050, 700)
    plain = reader(brix.model).read(fruit(1, noise=0).spectra)
    absorbance = -np.log10(fruit(1, axis=fine, noise=0).spectra)
    other = reader(brix.model, wavelengths=fine, quantity="absorbance").read(absorbance)
    assert other.status == "ok"
    assert other.value == pytest.approx(plain.value, abs=0.02)


def test_a_real_instrument_doubts_or_refuses_what_was_not_made_for_it(brix, new):
    assert reader(brix.model, real=True, instrument="A1").read(new.spectra[:1]).status == "ok"
    assert reader(brix.model, real=True, instrument="B2").read(new.spectra[:1]).code == "other_instrument"
    assert (
        reader(trained(fruit()).model, real=True, instrument="A1").read(new.spectra[:1]).code
        == "other_instrument"
    )
    for conditions, source, message in [
        ({"quantity": "unknown"}, {}, "quantity is unknown"),
        ({"simulated": True}, {}, "simulated"),
        ({"quantity": "counts"}, {"quantity": "counts"}, "unknown exposure"),
        (
            {"quantity": "counts", "integration_ms": 10},
            {"quantity": "counts", "integration_ms": 20},
            "10 ms, not 20",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            reader(trained(fruit(20, **conditions)).model, real=True, instrument="A1", **source)


def test_fewer_scans_than_in_calibration_widen_the_interval():
    data = fruit(120, scans=4, noise=4e-3, lab_error=0.01)
    read = reader(trained(data).model).read
    one, four = read(data.spectra[:1]), read(data.spectra[:4])
    assert one.high - one.low > 1.4 * (four.high - four.low)


def test_a_fruit_between_two_classes_is_uncertain():
    data = fruit(200)
    data.columns["ripe"] = ["yes" if value > 12 else "no" for value in values(data)]
    read = reader(trained(data, "ripe").model).read
    between, clear = (read(fruit(1, noise=0, effect=lambda b, v=v: b * 0 + v).spectra) for v in (12, 15))
    assert (between.status, between.plausible) == ("uncertain", ("no", "yes"))
    assert (clear.status, clear.value) == ("ok", "yes")


def test_a_screen_suspects_on_one_point_and_on_any_doubt():
    screen = trained(fruit(200), "grade", must_catch="HIGH")
    assert screen.model.bundle.validation.figures["miss_rate"] <= 0.05
    clean, positive = (fruit(1, effect=lambda b, v=v: b * 0 + v).spectra for v in (9, 15))
    read = reader(screen.model).read
    assert read(np.vstack([clean] * 4)).value == NOT_DETECTED
    assert read(np.vstack([clean, clean, positive, clean])).value == SUSPECTED
    assert read(np.vstack([positive, 0 * clean])).value == SUSPECTED
    assert read(np.vstack([clean, 0 * clean])).status == "refused"
    doubted = read(clean - 0.01 * band(800, 15))
    assert (doubted.status, doubted.value) == ("uncertain", SUSPECTED)


def edited(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        manifest = json.loads(old.read("bundle.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "bundle.json" else old.read(name))
    return out.getvalue()


def test_a_newer_or_altered_bundle_is_refused(brix):
    with pytest.raises(InputError, match=r"m\.rlm: the bundle has format 3, newer"):
        Model.from_bytes(edited(brix.packed, lambda manifest: manifest.update(format=3, extra=1)), "m.rlm")
    with pytest.raises(InputError, match="wrong answers to its own test inputs"):
        Model.from_bytes(edited(brix.packed, lambda manifest: manifest["members"][0].update(weight=1.1)), "m")


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_an_error_or_changes_nothing(brix, new, place, cut):
    data = bytearray(brix.packed)
    index = int(place * len(data))
    data[index] ^= 0x55
    try:
        model = Model.from_bytes(bytes(data[:index] if cut else data), "m.rlm")
    except InputError:
        return
    assert reader(model).read(new.spectra[:1]).value == reader(brix.model).read(new.spectra[:1]).value
