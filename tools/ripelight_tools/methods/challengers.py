"""The models with which `auto` tries to beat PLS. Each starts from a tuned PLS model."""

from dataclasses import dataclass

import numpy as np

from ripelight.model.predictors import Linear, Member
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Project
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.chemometrics.ridge import fit_kernel_ridge
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.pls import PlsCandidate, fewest_components
from ripelight_tools.methods.tuning import losses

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


@dataclass(frozen=True)
class WeightedCandidate:
    """PLS that leans on the bands that matter: wavelength selection without a hard cut."""

    start: PlsCandidate
    components: int
    held_out: Floats
    loss: float

    def __str__(self) -> str:
        return f"band-weighted PLS with {self.components} components on {self.start.treatment.name}"

    def member(self, samples: Samples, weight: float) -> Member:
        steps, x = samples.treat(self.start.treatment.steps)
        bands = _band_weights(x, samples.targets, self.start.components)
        linear = fit_pls(x * bands, samples.targets, self.components).linear(self.components)
        return Member(steps, Linear(linear.weights * bands[:, None], linear.bias), weight)


def tune_weighted(samples: Samples, start: PlsCandidate, masks: Bools) -> WeightedCandidate:
    _, x = samples.treat(start.treatment.steps)
    y, most = samples.targets, start.components + 4
    held_out = np.empty((len(x), most, y.shape[1]))
    for mask in masks:
        # Inside the fold: weights chosen on all rows would flatter the score.
        bands = _band_weights(x[mask], y[mask], start.components)
        held_out[~mask] = fit_pls(x * bands, y, most, mask[None]).held_out(mask[None])[~mask]
    return WeightedCandidate(start, *fewest_components(samples, held_out))


def _latent(x: Floats, y: Floats, start: PlsCandidate) -> Project:
    """Rows to PLS scores with a mean square length of 1. Drift outside that space cannot reach the kernel."""
    pls = fit_pls(x, y, start.components + 2)
    spread = pls.scores[0].std(axis=1)
    # Half-way to equal spreads: the late components count, but their noise does not rule.
    weights = (spread > 1e-6 * spread[0]) / np.sqrt(np.maximum(spread * spread.sum(), 1e-300))
    return Project(pls.x_mean[0], pls.rotations[0].T * weights)


@dataclass(frozen=True)
class KernelCandidate:
    """Kernel ridge regression on PLS scores, for a response that bends."""

    start: PlsCandidate
    gamma: float
    penalty: int  # its place in PENALTIES
    held_out: Floats
    loss: float

    def __str__(self) -> str:
        return f"kernel ridge on PLS scores of {self.start.treatment.name}"

    def member(self, samples: Samples, weight: float) -> Member:
        steps, x = samples.treat(self.start.treatment.steps)
        latent = _latent(x, samples.targets, self.start)
        path = fit_kernel_ridge(latent.apply(x), samples.targets, self.gamma, PENALTIES)
        return Member([*steps, latent], path.predictor(self.penalty), weight)


def tune_kernel(samples: Samples, start: PlsCandidate, masks: Bools) -> KernelCandidate:
    _, x = samples.treat(start.treatment.steps)
    y = samples.targets
    held_out = np.empty((len(x), len(GAMMAS), len(PENALTIES), y.shape[1]))
    for mask in masks:
        z = _latent(x[mask], y[mask], start).apply(x)
        for index, gamma in enumerate(GAMMAS):
            held_out[~mask, index] = fit_kernel_ridge(z[mask], y[mask], gamma, PENALTIES).scores(z[~mask])
    loss = losses(samples, held_out).mean(axis=0)
    width, penalty = map(int, np.unravel_index(loss.argmin(), loss.shape))
    return KernelCandidate(
        start, GAMMAS[width], penalty, held_out[:, width, penalty].copy(), float(loss.min())
    )
