"""PLS that leans on the bands that matter: wavelength selection without a hard cut."""

import numpy as np

from ripelight.model.predictors import Linear, Member
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.pls import fewest_components, tune_components
from ripelight_tools.methods.treatments import Treatment
from ripelight_tools.methods.tuning import Candidate, held_out_scores


def _band_weights(x: Floats, y: Floats, components: int) -> Floats:
    """How much each point matters, judged twice over by the smoothed size of its PLS coefficients."""
    weights = np.ones(x.shape[1])
    window = np.ones(min(max(3, len(weights) // 50 | 1), len(weights)))
    for _ in range(2):
        coefficients = fit_pls(x * weights, y, components).linear(components).weights
        weights = np.convolve(np.linalg.norm(coefficients, axis=1) * weights, window, "same")
        weights /= weights.max() or 1
    return weights


def tune_weighted(samples: Samples, treatment: Treatment, masks: Bools) -> Candidate:
    start = tune_components(samples, treatment, masks)
    steps, x = samples.treat(treatment.steps)
    y = samples.targets

    def scores(mask: Bools) -> Floats:
        # Inside the fold: weights chosen on all rows would flatter the score.
        bands = _band_weights(x[mask], y[mask], start.components)
        return fit_pls(x * bands, y, start.components + 4, mask[None]).held_out(mask[None])[~mask]

    count, held_out, loss = fewest_components(samples, held_out_scores(masks, scores))

    def member() -> Member:
        bands = _band_weights(x, y, start.components)
        linear = fit_pls(x * bands, y, count).linear(count)
        return Member(steps, Linear(linear.weights * bands[:, None], linear.bias))

    return Candidate(treatment.name, held_out, loss, member, count)
