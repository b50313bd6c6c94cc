"""Fitting the outlier guard. Its limits come from spectra that its components never saw."""

from dataclasses import replace

import numpy as np

from ripelight.model.guard import Distances, Guard, Parts, Space, View, features, split_parts
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import Bin, Log, SavitzkyGolay, Step, apply_steps
from ripelight_tools.data.folds import assign_folds, training_masks
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.treatments import logarithm

MAX_COMPONENTS = 15
DETAIL_POINTS = 256
MAX_ROWS = 2000  # plenty to find the components


def fit_space(parts: Parts, most: int) -> Space:
    mean_shape = parts.shape.mean(axis=0)
    centred = parts.shape - mean_shape
    rows = centred[:: -(-len(centred) // MAX_ROWS)]
    # Subspace iteration finds a few components in a fraction of the time of a whole SVD.
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], min(most + 10, *rows.shape)))
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    _, strengths, turn = np.linalg.svd(rows @ basis, full_matrices=False)
    components = (turn @ basis.T)[: max(1, min(most, int(np.sum(strengths > 1e-6 * strengths[0]))))]
    found = features(centred @ components.T, parts)
    # Spectra that were normalised before training have no spread in size or level, hence the floor.
    spread = np.maximum(found.std(axis=0), [1e-9] * len(components) + [0.01, 0.01])
    standard = (found - found.mean(axis=0)) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
    whitening = axes / np.sqrt(variances + 0.01) / spread[:, None]
    return Space(mean_shape, components, found.mean(axis=0), whitening)


def _upper(values: Floats, share: float) -> float:
    return float(np.quantile(values, share, method="higher"))


def _fit_view(steps: list[Step], spectra: Floats, masks: Bools) -> tuple[View, Distances]:
    parts = split_parts(apply_steps(steps, spectra))
    most = max(1, min(MAX_COMPONENTS, len(spectra) // 8, parts.shape.shape[1] // 3))
    held_out = Distances(*np.empty((3, len(spectra))))
    for mask in masks:
        space = fit_space(parts.take(mask), most)
        for whole, part in zip(held_out, space.distances(parts.take(~mask)), strict=True):
            whole[~mask] = part
    t2, q = (1.25 * _upper(distances, 0.99) + 1e-10 for distances in held_out[:2])
    return View(steps, fit_space(parts, most), t2, q), held_out


def _bounds(values: Floats) -> tuple[float, float]:
    low, high = values.min(), values.max()
    margin = 1.3 * (high / low) ** (4 / len(values))  # a small set has seen less of the range
    return float(low / margin), float(high * margin)


def fit_guard(samples: Samples, seed: int) -> tuple[Guard, Floats]:
    """The guard, and each row's largest out-of-fold distance as a multiple of its limit."""
    spectra = samples.spectra
    # By fruit alone: with whole seasons left out, the limits would grow to admit any new season.
    masks = training_masks(assign_folds(replace(samples, group=samples.fruit), seed))
    parts = split_parts(spectra)
    views = [_fit_view([], spectra, masks)]
    points = min(spectra.shape[1], DETAIL_POINTS)
    if samples.image_shape:  # room light or a stale dark shows only in the faint glow, far from the lit disc
        views.append(_fit_view([Log(float(spectra.mean()) / 200)], spectra, masks))
    elif points >= 20:
        curvature: list[Step] = [
            Bin(points),
            *logarithm(spectra),
            SavitzkyGolay(max(7, points // 16 | 1), 2, 2),
        ]
        views.append(_fit_view(curvature, spectra, masks))
    whole, held_out = views[0]
    shape = held_out.shape
    guard = Guard(
        whole=whole,
        details=[view for view, _ in views[1:]],
        # Shapes have a mean square of 1, so noise has a Q near 1, and lies about 2 from any shape.
        refuse_q=float(np.clip(16 * whole.q, 0.15**2, 0.6)),
        refuse_shape=float(np.clip(4 * _upper(shape, 0.99), 0.4**2, max(1.2, 1.25 * shape.max()))),
        sizes=_bounds(parts.size),
        magnitudes=_bounds(parts.magnitude),
    )
    return guard, np.max([view.excess(distances) for view, distances in views], axis=0)
