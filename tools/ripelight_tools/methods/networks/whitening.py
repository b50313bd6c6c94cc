"""The input of the compact 1D-CNN: binned, pre-treated and half whitened.

A few directions hold nearly all of a spectrum's variance, and the sugar often lies in faint ones, which
int8 would round away. Full whitening would save them, but leave nothing of the spectrum's shape for a
convolution. Dividing each direction by the root of its deviation does both.
"""

from dataclasses import dataclass, replace

import numpy as np

from ripelight.model.predictors import Linear
from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import Bin, Detrend, Project, SavitzkyGolay, Step, apply_steps
from ripelight_tools.data.means import fruit_means
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.ridges import Ridges, day_offsets
from ripelight_tools.methods.treatments import treatments

POINTS = 88  # the matrix that whitens them is most of the model's size


@dataclass(frozen=True)
class Input:
    treatment: str
    steps: list[Step]
    samples: Samples  # the rows to learn from, after the steps, with a deviation of 1
    noise: Floats  # turns white noise into the noise that, added to those rows, acts as the ridge penalty
    whitening: Floats  # the other half, after which gradient descent finds a linear fit quickly
    ridge: Linear  # from those rows to the target
    bend: float  # the share of that fit's held-out loss which a kernel saves


def _then_project(steps: list[Step], matrix: Floats, samples: Samples) -> list[Step]:
    """The steps, then centring and the matrix. A last step that is linear joins the matrix, for speed."""
    *before, last = steps
    if isinstance(last, SavitzkyGolay | Detrend):
        steps, matrix = before, last.apply(np.eye(len(matrix))) @ matrix
    rows = fruit_means(replace(samples, x=apply_steps(steps, samples.x))).x
    return [*steps, Project(rows.mean(axis=0), matrix.astype(np.float32))]


def choose_input(samples: Samples, seed: int) -> Input:
    """With the pre-treatment and the penalty that suit ridge regression best."""
    binning, narrow = samples.treat([Bin(POINTS)])
    means = fruit_means(replace(samples, x=narrow, wavelengths=None))
    options = [Ridges(means, seed, offsets) for offsets in day_offsets(means)]
    ranked = options[-1].rank(treatments(means.spectra))
    best = ranked[0]
    straight, ridges = min(((each.straight(best), each) for each in options), key=lambda pair: pair[0].loss)
    tried = [] if samples.classes else ranked[:3]
    curved = [ridges.curved(each, ridges.best_bend(each)) for each in tried]
    steps, x = means.treat(best.steps)
    _, path, chosen = ridges.tune(x)
    centred = x - x.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
    variances = np.maximum(variances, 1e-100)
    penalty = chosen / len(x)
    # Few fruit span few directions. New fruit vary in the others too, so those must not be blown up.
    floor = variances[-min(len(variances), len(samples.fruit_rows) * 3 // 4 or 1)]
    gains = (np.maximum(variances, floor) + penalty) ** -0.25
    gains /= np.sqrt(np.mean(variances * gains**2))
    whitening = 1 / (gains * np.sqrt(variances + penalty))
    whitening /= np.sqrt(np.mean(variances * (gains * whitening) ** 2))

    def along_axes(factors: Floats) -> Floats:
        return np.asarray((axes * factors) @ axes.T)

    linear = path.linear(chosen)
    return Input(
        treatment=best.name,
        steps=_then_project([*binning, *steps], along_axes(gains), samples),
        samples=replace(means, x=centred @ along_axes(gains)),
        noise=along_axes(gains * penalty**0.5),
        whitening=along_axes(whitening),
        ridge=Linear(along_axes(1 / gains) @ linear.weights, linear.scores(x.mean(axis=0))),
        bend=1 - min(each.loss for each in [straight, *curved]) / (straight.loss or 1),
    )
