"""PLS and PLS-DA, tuned by cross-validation: `pls` chooses its pre-treatment, and `plain-pls` takes none."""

import numpy as np

from ripelight.errors import InputError
from ripelight.model.predictors import Member
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.data.means import fruit_means
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit
from ripelight_tools.methods.treatments import Treatment, on_fewer_points, treatments
from ripelight_tools.methods.tuning import Candidate, Folds, Parameters, inner_masks, losses

MAX_COMPONENTS = 25
TOLERANCE = 1.02  # a model with fewer components is taken if its loss is within this of the best


def fewest_components(samples: Samples, held_out: Floats) -> tuple[int, Floats, float]:
    """From held-out scores for 1, 2, ... components: the number to use, its scores and its loss."""
    loss = losses(samples, held_out).mean(axis=0)
    best = int(np.argmax(loss <= loss.min() * TOLERANCE))
    return best + 1, held_out[:, best].copy(), float(loss[best])


def tune_components(samples: Samples, treatment: Treatment, masks: Bools) -> Candidate:
    _, x = samples.treat(treatment.steps)
    fruit = min(len(np.unique(samples.fruit[mask])) for mask in masks)
    most = max(1, min(MAX_COMPONENTS, x.shape[1], fruit * 2 // 3))
    held_out = fit_pls(x, samples.targets, most, masks).held_out(masks)
    count, held_out, loss = fewest_components(samples, held_out)

    def member() -> Member:
        steps, x = samples.treat(treatment.steps)  # again, so that no candidate keeps a copy of the rows
        return Member(steps, fit_pls(x, samples.targets, count).linear(count))

    return Candidate(treatment.name, held_out, loss, member, count)


@on_fewer_points
def fit_tuned_pls(samples: Samples, seed: int) -> Fit:
    samples = fruit_means(samples)
    masks = inner_masks(samples, seed)
    candidates = (tune_components(samples, each, masks) for each in treatments(samples.spectra))
    best = min(candidates, key=lambda candidate: candidate.loss)
    name = "PLS-DA" if samples.classes else "PLS"
    return Fit([best.member()], f"{name} with {best.components} components on {best.name}")


def plain_pls(samples: Samples, seed: int, folds: int = 5) -> Candidate:
    return tune_components(samples, Treatment("", []), inner_masks(samples, seed, folds))


class PlainPls(Parameters, frozen=True):
    folds: Folds = 10

    def __call__(self, samples: Samples, seed: int) -> Fit:
        best = plain_pls(samples, seed, self.folds)
        name = "PLS-DA" if samples.classes else "PLS"
        return Fit([best.member()], f"{name} with {best.components} components")


def fit_pls_da(samples: Samples, seed: int) -> Fit:
    if not samples.classes:
        raise InputError("pls-da needs a target of classes, and this one is a number; use pls, or --classes")
    return fit_tuned_pls(samples, seed)
