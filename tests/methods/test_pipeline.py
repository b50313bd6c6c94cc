from dataclasses import replace

import msgspec
import numpy as np
import pytest
from chemotools.scatter import MultiplicativeScatterCorrection
from scipy.signal import savgol_filter
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from ripelight.errors import InputError
from ripelight.model.predictors import Linear, Member, blend
from ripelight.spectra.steps import apply_steps
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.pipeline import Outliers
from ripelight_tools.methods.tuning import inner_masks
from ripelight_tools.recipes import Row
from ripelight_tools.training.evaluation import cross_validate
from ripelight_tools.training.figures import of_scores
from tests.support.mixtures import mixtures


def row(**keys):
    return msgspec.convert({"name": "r", "model": "plain-pls", **keys}, Row)


def spy_on(asked, samples, outliers=None):
    """The samples that reach the model, and the whole fit."""
    seen = []

    def fit(given, seed):
        seen.append(given)
        members = [Member([], Linear(np.ones((given.x.shape[1], 1)), np.zeros(1)))]
        return Fit(members, "spy", {"float": members})

    whole = replace(asked.method(outliers).fit, model=fit)(samples, 0)
    return seen[0], whole


@pytest.mark.parametrize(
    ("step", "oracle"),
    [
        ("msc", MultiplicativeScatterCorrection()),
        ("min-max", MinMaxScaler((-1, 1))),
        ("standardise", StandardScaler()),
    ],
)
def test_a_step_is_fitted_to_what_the_steps_before_it_give(step, oracle):
    samples, new = mixtures(), mixtures(5, seed=1)
    asked = row(steps=[{"step": "range", "nm": [700, 950]}, {"step": "savgol", "window": 7}, {"step": step}])
    inside = (samples.wavelengths >= 700) & (samples.wavelengths <= 950)
    seen, fit = spy_on(asked, samples)
    expected = oracle.fit(savgol_filter(samples.x[:, inside], 7, 2)).transform(
        savgol_filter(new.x[:, inside], 7, 2)
    )
    for members in (fit.members, fit.fallbacks["float"]):
        assert apply_steps(members[0].steps, new.x) == pytest.approx(expected)
    assert list(seen.wavelengths) == list(samples.wavelengths[inside])


@pytest.mark.parametrize("points", [5, 6])
def test_a_window_shrinks_to_a_short_spectrum(points):
    samples = mixtures(points=points)
    seen, _ = spy_on(row(steps=[{"step": "savgol", "window": 25}]), samples)
    assert seen.x == pytest.approx(savgol_filter(samples.x, 5, 2))


@pytest.mark.parametrize(
    "keys", [{"steps": [{"step": "range", "nm": [1, 2]}]}, {"augment": {"shift_nm": [1, 2]}}]
)
def test_what_needs_wavelengths_says_so(keys):
    with pytest.raises(InputError, match="no wavelengths"):
        spy_on(row(**keys), replace(mixtures(), wavelengths=None))


def with_colour(samples):
    colour = np.random.default_rng(0).uniform(0, 255, (len(samples), 9))
    return replace(samples, x=np.hstack([samples.x, colour]), colour=True)


def test_scaled_colour_joins_the_chosen_wavelengths_only_if_asked():
    samples, selection = with_colour(mixtures()), {"method": "spa", "fewest": 6, "most": 6}
    seen, fit = spy_on(row(selection=selection, colour=True), samples)
    assert seen.x[:, 6:] == pytest.approx(MinMaxScaler((-1, 1)).fit_transform(samples.x[:, -9:]))
    assert apply_steps(fit.members[0].steps, samples.x) == pytest.approx(seen.x)
    plain, fit = spy_on(row(selection=selection), samples)
    assert plain.x == pytest.approx(seen.x[:, :6])
    assert apply_steps(fit.members[0].steps, samples.x) == pytest.approx(plain.x)


def test_copies_keep_their_fruit_target_and_colour_and_spare_the_originals():
    samples = with_colour(mixtures(30))
    before = samples.x.copy()
    enlarged = row(augment={"shift_nm": [1, 6], "noise": [0.01, 0.05], "factor": 3.333}).augment.enlarge(
        samples, 0
    )
    assert len(enlarged) == 100
    assert (samples.x == before).all()
    assert (enlarged.x[:30] == before).all()
    assert (enlarged.y == samples.y[enlarged.fruit]).all()
    assert (enlarged.x[:, -9:] == before[enlarged.fruit, -9:]).all()
    assert (enlarged.spectra[30:] != samples.spectra[enlarged.fruit[30:]]).all()


def test_an_outlier_is_kept_from_the_model_but_still_judged():
    samples = mixtures()
    samples.y[5] += 10
    seen, _ = spy_on(row(), samples, Outliers(200, 2, 1))
    assert set(samples.fruit) - set(seen.fruit) == {5}
    _, scores = cross_validate(row().method(Outliers(200, 2, 1)), samples, inner_masks(samples, 0), 0)
    assert of_scores(samples, scores[""]).rmse == pytest.approx(10 / 60**0.5, rel=0.05)


def test_selection_and_augmentation_cannot_find_skill_in_noise():
    """Chosen before the folds, a few of 300 random columns would explain most of a random target."""
    asked = row(selection={"method": "cars"}, augment={"noise": [0.01, 0.05]})
    fitted, held_out = [], []
    for seed in range(4):
        samples = replace(mixtures(40, 300), x=np.random.default_rng(seed).normal(size=(40, 300)))
        fit, scores = cross_validate(asked.method(), samples, inner_masks(samples, 0), 0)
        fitted.append(of_scores(samples, blend(fit.members, samples.x)).r2)
        held_out.append(of_scores(samples, scores[""]).r2)
    assert np.mean(fitted) > 0.6
    assert np.mean(held_out) < 0
