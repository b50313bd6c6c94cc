"""The models with which `auto` tries to beat PLS. Each starts from a tuned PLS model."""

from dataclasses import replace

import numpy as np

from ripelight.model.predictors import Linear, Member
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Project
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.chemometrics.ridge import fit_kernel_ridge
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.pls import Candidate, fewest_components
from ripelight_tools.methods.tuning import held_out_scores, losses

GAMMAS = (0.02, 0.1, 0.5)  # for rows whose mean square length is 1
PENALTIES = np.geomspace(1e-7, 3, 16)


def _band_weights(x: Floats, y: Floats, components: int) -> Floats:
    """How much each point matters, judged twice over by the smoothed size of its PLS coefficients."""
    weights = np.ones(x.shape[1])
    window = np.ones(min(max(3, len(weights) // 50 | 1), len(weights)))
    for _ in range(2):
        coefficients = fit_pls(x * weights, y, components).linear(components).weights
        weights = np.convolve(np.linalg.norm(coefficients, axis=1) * weights, window, "same")
        weights /= weights.max() or 1
    return weights


def tune_weighted(samples: Samples, start: Candidate, masks: Bools) -> Candidate:
    """PLS that leans on the bands that matter: wavelength selection without a hard cut."""
    _, x = samples.treat(start.treatment.steps)
    y = samples.targets

    def scores(mask: Bools) -> Floats:
        # Inside the fold: weights chosen on all rows would flatter the score.
        bands = _band_weights(x[mask], y[mask], start.components)
        return fit_pls(x * bands, y, start.components + 4, mask[None]).held_out(mask[None])[~mask]

    count, held_out, loss = fewest_components(samples, held_out_scores(masks, scores))

    def member() -> Member:
        steps, x = samples.treat(start.treatment.steps)
        bands = _band_weights(x, y, start.components)
        linear = fit_pls(x * bands, y, count).linear(count)
        return Member(steps, Linear(linear.weights * bands[:, None], linear.bias))

    name = f"band-weighted PLS with {count} components on {start.treatment.name}"
    return Candidate(name, start.treatment, count, held_out, loss, member)


def _latent(x: Floats, y: Floats, start: Candidate) -> Project:
    """Rows to PLS scores with a mean square length of 1. Drift outside that space cannot reach the kernel."""
    pls = fit_pls(x, y, start.components + 2)
    spread = pls.scores[0].std(axis=1)
    # Half-way to equal spreads: the late components count, but their noise does not rule.
    weights = (spread > 1e-6 * spread[0]) / np.sqrt(np.maximum(spread * spread.sum(), 1e-300))
    return Project(pls.x_mean[0], pls.rotations[0].T * weights)


def tune_kernel(samples: Samples, start: Candidate, masks: Bools) -> Candidate:
    """Kernel ridge regression on PLS scores, for a response that bends."""
    _, x = samples.treat(start.treatment.steps)
    y = samples.targets

    def scores(mask: Bools) -> Floats:
        z = _latent(x[mask], y[mask], start).apply(x)
        paths = [fit_kernel_ridge(z[mask], y[mask], gamma, PENALTIES) for gamma in GAMMAS]
        return np.stack([path.scores(z[~mask]) for path in paths], axis=1)

    held_out = held_out_scores(masks, scores)
    loss = losses(samples, held_out).mean(axis=0)
    width, penalty = divmod(int(loss.argmin()), len(PENALTIES))

    def member() -> Member:
        steps, x = samples.treat(start.treatment.steps)
        latent = _latent(x, y, start)
        path = fit_kernel_ridge(latent.apply(x), y, GAMMAS[width], PENALTIES)
        return Member([*steps, latent], path.predictor(penalty))

    name, best = f"kernel ridge on PLS scores of {start.treatment.name}", held_out[:, width, penalty].copy()
    return replace(start, name=name, held_out=best, loss=float(loss.min()), member=member)
