"""What the guard's views miss: a small shift of the wavelengths, and a fruit of no known class."""

import numpy as np
from msgspec.structs import replace

from ripelight.model.decision import ClassSet, Interval, Rule
from ripelight.model.guard import ClassSpaces, Guard, Parts, Shift, split_parts
from ripelight.model.predictors import Member, blend
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.steps import Bin, SavitzkyGolay, Step, apply_steps
from ripelight_tools.data.folds import training_masks
from ripelight_tools.data.samples import Samples
from ripelight_tools.training.guard import DETAIL_POINTS, MAX_COMPONENTS, MAX_ROWS, fit_space
from ripelight_tools.training.rules import conformal

LEAST_POINTS = 20
HARMLESS = 1 / 3  # of a half-width: with that bias a 90% interval still covers 85%
CLASS_COMPONENTS = 25
LEAST_CLASS = 20  # fruit, to say how its spectra lie
KNOWN = 0.97  # the share of held-out fruit that their class's space admits


def _gauge(parts: Parts) -> Shift:
    """It reads, in points, the part of a shift that no natural change of shape resembles."""
    space = fit_space(parts, max(1, min(MAX_COMPONENTS, len(parts.shape) // 4, parts.shape.shape[1] // 3)))
    slope = np.gradient(space.mean_shape)
    own = slope - (space.components @ slope) @ space.components
    weights = own / (own @ slope or 1)
    return Shift(weights, float(space.mean_shape @ weights), 0)


def _shift(samples: Samples, folds: Ints, members: list[Member], rule: Interval) -> Shift | None:
    """Its limit is the least shift that both stands out from held-out scans and moves the value."""
    some = samples.take(np.arange(0, len(samples), -(-len(samples) // 200)))
    moved = some.x.copy()
    moved[:, : some.spectra.shape[1]] += np.gradient(some.spectra, axis=1) / 2
    if not (effect := 2 * abs(float(np.mean(blend(members, moved) - blend(members, some.x))))):
        return None
    rows = np.arange(0, len(samples), -(-len(samples) // MAX_ROWS))
    parts = split_parts(samples.spectra[rows])
    read = np.abs(
        np.concatenate(
            [_gauge(parts.take(mask)).of(parts.shape[~mask]) for mask in training_masks(folds[rows])]
        )
    )
    usual = max(1.25 * np.quantile(read, 0.99, method="higher"), 4 * np.sqrt(np.mean(read**2)))
    return replace(_gauge(parts), limit=float(max(usual, HARMLESS * rule.half_widths[-1] / effect)))


def _class_spaces(samples: Samples, folds: Ints, called: Ints) -> ClassSpaces | None:
    """Each held-out scan is measured against the class that it was called, as a new one will be."""
    points = min(samples.spectra.shape[1], DETAIL_POINTS)
    steps: list[Step] = [Bin(points), SavitzkyGolay(max(5, points // 32 | 1), 2, 1)]
    parts, masks = split_parts(apply_steps(steps, samples.spectra)), training_masks(folds)
    spaces, scales, excess = {}, {}, np.full(len(samples), -np.inf)
    for label in range(len(samples.classes)):
        own: Bools = samples.labels == label
        fewest = min(np.sum(own & mask) for mask in masks)
        if len(set(samples.fruit[own])) < LEAST_CLASS or fewest < LEAST_CLASS // 2:
            continue
        most, logs = min(CLASS_COMPONENTS, fewest // 3, points // 3), np.empty(len(samples))
        for mask in masks:
            residuals = fit_space(parts.take(own & mask), most).distances(parts.take(~mask)).q
            logs[~mask] = np.log(np.maximum(residuals, 1e-12))
        spaces[label], scales[label] = fit_space(parts.take(own), most), (logs[own].mean(), logs[own].std())
        excess[called == label] = (logs[called == label] - logs[own].mean()) / (logs[own].std() or 1)
    worst: Floats = np.array([excess[rows].max() for rows in samples.fruit_rows])
    if not np.isfinite(worst).any():
        return None
    reach = conformal(worst[np.isfinite(worst)], KNOWN)
    limits = {label: float(np.exp(usual + reach * spread)) for label, (usual, spread) in scales.items()}
    return ClassSpaces(steps, spaces, limits)


def without_blind_spots(
    guard: Guard, samples: Samples, folds: Ints, held_out: Floats, members: list[Member], rule: Rule
) -> Guard:
    """The limits come from the validation's folds, so a new day alone raises no doubt."""
    if samples.image_shape or samples.spectra.shape[1] < LEAST_POINTS:
        return guard
    if isinstance(rule, ClassSet):  # in a screen, each doubt would send a fruit to the laboratory
        return replace(guard, classes=_class_spaces(samples, folds, held_out.argmax(axis=1)))
    if isinstance(rule, Interval):
        return replace(guard, shift=_shift(samples, folds, members, rule))
    return guard
