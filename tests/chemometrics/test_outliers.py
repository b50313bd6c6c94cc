from dataclasses import replace

import numpy as np
import pytest
from ikpls.numpy import PLS

from ripelight_tools.chemometrics.outliers import error_spread, random_masks
from ripelight_tools.methods.pipeline import Outliers
from tests.support.mixtures import mixtures


@pytest.mark.parametrize(("points", "faint", "classes"), [(20, 1, False), (90, 0.01, False), (90, 1, True)])
def test_errors_equal_a_loop_over_ikpls(points, faint, classes):
    samples = mixtures(40, points, classes=classes)
    x, y = samples.x * faint + np.sin(np.arange(40))[:, None] * (faint < 1), samples.targets
    masks = random_masks(samples.fruit, 130, np.random.default_rng(0))
    errors, model = np.full((130, *y.shape), np.nan), PLS(scale_X=False, scale_Y=False)
    for fit, mask in enumerate(masks):
        model.fit(x[mask], y[mask], 5)
        errors[fit, ~mask] = model.predict(x[~mask], 5) - y[~mask]
    expected = np.linalg.norm([np.nanmean(errors, axis=0), np.nanstd(errors, axis=0)], axis=2)
    assert np.array(error_spread(x, y, 5, masks)) == pytest.approx(expected, abs=2e-4)


def test_a_fit_takes_whole_fruit():
    masks = random_masks(np.repeat(np.arange(8), 3), 50, np.random.default_rng(0)).reshape(50, 8, 3)
    assert (masks.all(axis=2) == masks.any(axis=2)).all()
    assert set(masks.sum(axis=(1, 2))) == {18}


def test_a_mistyped_value_and_a_wild_spectrum_are_found():
    samples = mixtures(100)
    samples.y[5] += 4
    samples.x[9, 15:25] += 0.2
    assert list(np.flatnonzero(Outliers(500, 2, 0.44).find(samples, 0))) == [5, 9]


def test_limits_in_another_unit_do_not_empty_the_set():
    samples = mixtures(100)
    assert Outliers(500, 2, 0.44).find(replace(samples, y=samples.y * 1000), 0).sum() <= 2


def test_a_small_class_that_pls_cannot_tell_is_kept():
    samples = mixtures(90, classes=True)
    samples.y[[0, 3, 6]] = 3
    assert not Outliers(500).find(replace(samples, classes=(*samples.classes, "rare")), 0)[[0, 3, 6]].any()
