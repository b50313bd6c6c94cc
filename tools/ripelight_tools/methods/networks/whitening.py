"""The input of the compact 1D-CNN: binned, pre-treated and half whitened.

A few directions hold nearly all of a spectrum's variance, and the sugar often lies in faint ones, which
int8 would round away. Full whitening would save them, but leave nothing of the spectrum's shape for a
convolution. Dividing each direction by the root of its deviation does both.
"""

from dataclasses import dataclass

import numpy as np

from ripelight.model.predictors import Linear
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Bin, Detrend, Project, SavitzkyGolay, Step, apply_steps
from ripelight_tools.chemometrics.ridge import fit_ridge
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.treatments import treatments
from ripelight_tools.methods.tuning import inner_masks, losses

POINTS = 88  # the matrix that whitens them is most of the model's size
PENALTIES = np.geomspace(1e-1, 1e-9, 25)  # of ridge regression, as shares of the total variance


@dataclass(frozen=True)
class Input:
    treatment: str
    steps: list[Step]
    x: Floats  # the rows after the steps, with a deviation of 1
    noise: Floats  # turns white noise into the noise that, added to `x`, acts as the ridge penalty
    whitening: Floats  # the other half, after which gradient descent finds a linear fit quickly

    def ridge(self, targets: Floats, rows: Bools) -> Linear:
        plain = np.linalg.inv(self.noise)  # to where the penalty is the same in every direction
        fit = fit_ridge(self.x[rows] @ plain, targets[rows], np.array([rows.sum()])).predictor(0)
        return Linear(plain @ fit.weights, fit.bias)


def _ridge_losses(samples: Samples, x: Floats, masks: Bools) -> Floats:
    """The cross-validated loss at each penalty."""
    held_out = np.empty((len(x), len(PENALTIES), samples.targets.shape[1]))
    for mask in masks:
        penalties = PENALTIES * (mask.sum() * x[mask].var(axis=0).sum() or 1)
        held_out[~mask] = fit_ridge(x[mask], samples.targets[mask], penalties).scores(x[~mask])
    return np.asarray(losses(samples, held_out).mean(axis=0))


def _then_project(steps: list[Step], matrix: Floats, rows: Floats) -> list[Step]:
    """The steps, then centring and the matrix. A last step that is linear joins the matrix, for speed."""
    *before, last = steps
    if isinstance(last, SavitzkyGolay | Detrend):
        steps, matrix = before, last.apply(np.eye(len(matrix))) @ matrix
    return [*steps, Project(apply_steps(steps, rows).mean(axis=0), matrix.astype(np.float32))]


def choose_input(samples: Samples, seed: int) -> Input:
    """With the pre-treatment and the penalty that suit ridge regression best."""
    masks = inner_masks(samples, seed)
    options = treatments(Bin(POINTS).apply(samples.spectra))
    treated = (samples.treat([Bin(POINTS), *option.steps])[1] for option in options)
    loss = np.array([_ridge_losses(samples, x, masks) for x in treated])
    best = options[loss.min(axis=1).argmin()]
    steps, x = samples.treat([Bin(POINTS), *best.steps])
    centred = x - x.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
    variances = np.maximum(variances, 1e-100)
    penalty = PENALTIES[loss.min(axis=0).argmin()] * variances.sum()
    # Few fruit span few directions. New fruit vary in the others too, so those must not be blown up.
    floor = variances[-min(len(variances), len(samples.fruit_rows) * 3 // 4 or 1)]
    gains = (np.maximum(variances, floor) + penalty) ** -0.25
    gains /= np.sqrt(np.mean(variances * gains**2))
    whitening = 1 / (gains * np.sqrt(variances + penalty))
    whitening /= np.sqrt(np.mean(variances * (gains * whitening) ** 2))

    def along_axes(factors: Floats) -> Floats:
        return np.asarray((axes * factors) @ axes.T)

    steps = _then_project(steps, along_axes(gains), samples.x)
    x = apply_steps(steps, samples.x)
    return Input(best.name, steps, x, along_axes(gains * penalty**0.5), along_axes(whitening))
