"""A plain PLS model of the training fruit, through which the report looks at the data.

The bundle may be a blend or a network, which has no scores or components of its own, and is slow to refit.
"""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ripelight.model.predictors import Dense, Kernel, Linear, Member, blend
from ripelight.spectra import steps
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.pls import fit_pls
from ripelight_tools.data.folds import training_masks
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.pls import MAX_COMPONENTS, fewest_components
from ripelight_tools.training.evaluation import Evaluation

POINTS = 400
DRAWS = 4
# These keep the axis, and learn nothing from the target.
_PLAIN = (
    steps.Log
    | steps.Brightness
    | steps.Snv
    | steps.Msc
    | steps.Detrend
    | steps.Baseline
    | steps.Median
    | steps.SavitzkyGolay
)


@dataclass(frozen=True)
class Latent:
    fruit: Samples  # one treated row a fruit
    masks: Bools  # the evaluation's folds
    components: int
    held_out_error: Floats  # for 1, 2, ... components: RMSE, or the share of fruit that are classed wrongly
    fitted_error: Floats
    scores: Floats  # (fruit, 2)
    t2: Floats
    q: Floats
    weights: Floats  # (points, targets)


def _error(fruit: Samples, scores: Floats) -> Floats:
    """From scores of the shape (fruit, components, targets)."""
    if fruit.classes:
        return np.asarray(np.mean(scores.argmax(axis=2) != fruit.labels[:, None], axis=0))
    return np.asarray(np.sqrt(np.mean((scores[:, :, 0] - fruit.y[:, None]) ** 2, axis=0)))


def _bands(samples: Samples) -> Floats:
    """The spectra; of images, each band's mean."""
    depth = int(np.prod(samples.image_shape))
    return samples.spectra if depth == 1 else samples.spectra.reshape(len(samples), -1, depth).mean(axis=2)


def look(evaluation: Evaluation) -> Latent:
    samples = evaluation.data.train
    own = [] if samples.image_shape or samples.colour else evaluation.members[0].steps
    plain = [*takewhile(lambda step: isinstance(step, _PLAIN), own), steps.Bin(POINTS)]
    x = steps.apply_steps(plain, samples.fruit_mean(_bands(samples)))
    first, each = np.array([rows[0] for rows in samples.fruit_rows]), np.arange(len(x))
    fruit = Samples(
        x=x,
        y=samples.fruit_mean(samples.y),
        fruit=each,
        group=each,
        classes=samples.classes,
        day=None if samples.day is None else samples.day[first],
    )
    masks = training_masks(evaluation.folds[first])
    most = max(2, min(MAX_COMPONENTS, x.shape[1], int(masks.sum(axis=1).min()) * 2 // 3))
    fits = fit_pls(x, fruit.targets, most, np.vstack([masks, np.ones(len(x), bool)]))
    held_out = fits.held_out(masks)
    count, scores = fewest_components(fruit, held_out)[0], fits.scores[-1].T
    fitted = (scores[:, :, None] * fits.y_loadings[-1]).cumsum(axis=1) + fits.y_mean[-1]
    used, centred = scores[:, :count], x - x.mean(axis=0)
    rest = centred - used @ np.linalg.lstsq(used, centred)[0]
    return Latent(
        fruit,
        masks,
        count,
        _error(fruit, held_out),
        _error(fruit, fitted),
        scores[:, :2],
        np.sum(used**2 / (used.var(axis=0) + steps.TINY), axis=1),
        np.vecdot(rest, rest),
        fits.linear(count, -1).weights,
    )


def coefficients(members: list[Member], samples: Samples, latent: Latent) -> tuple[Floats, Floats, bool]:
    """Point numbers, each one's signed weight on each score, and whether those are the bundle's own.

    Its own are its slopes at the mean spectrum, through its pre-treatment. Trees and int8 move in steps.
    """
    points = _bands(samples.take(np.arange(1))).shape[1]
    centres = steps.Bin(POINTS).apply(np.arange(points, dtype=float)[None])[0]
    if samples.image_shape or not all(isinstance(m.predictor, Linear | Kernel | Dense) for m in members):
        return centres, latent.weights, False
    middle, step = samples.x.mean(axis=0), 1e-4 * float(samples.spectra.std(axis=0).mean())
    band = np.abs(np.arange(points)[:, None] - centres).argmin(axis=1)
    moved = np.tile(middle, (len(centres), 1))
    moved[band, np.arange(points)] += step
    slopes = (blend(members, moved) - blend(members, middle[None])) / step
    return centres, slopes / np.bincount(band)[:, None], True


def _loss(latent: Latent, masks: Bools) -> float:
    """The mean squared error or share of mistakes, if each fold is fitted to these fruit only."""
    fits = fit_pls(latent.fruit.x, latent.fruit.targets, len(latent.held_out_error), masks)
    error = _error(latent.fruit, fits.held_out(latent.masks)).min()
    return float(error if latent.fruit.classes else error**2)


def gain_of_doubling(latent: Latent, units: Ints) -> float | None:
    """The share by which twice as many of these units (fruit, or days) would cut the error.

    The folds are fitted again to half of theirs. Loss falls about as one over the number, so doubling
    saves half of what halving costs.
    """
    random, losses, shares = np.random.default_rng(0), [], []
    for _ in range(DRAWS):
        masks = []
        for mask in latent.masks:
            own = np.unique(units[mask])
            masks.append(mask & np.isin(units, random.permutation(own)[: (len(own) + 1) // 2]))
            shares.append((len(own) + 1) // 2 / len(own))
        if min(mask.sum() for mask in masks) < 4:
            return None
        losses.append(_loss(latent, np.array(masks)))
    now = _loss(latent, latent.masks)
    if not now or (share := float(np.mean(shares))) == 1:
        return 0.0
    left = 1 - min(max((float(np.mean(losses)) - now) / (1 / share - 1) / now, 0), 1) / 2
    return 1 - (left if latent.fruit.classes else left**0.5)
