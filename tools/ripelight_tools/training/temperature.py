"""Fruit temperature: the range that a model knows, and making any method insensitive to it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from ripelight.model.bundle import Conditions
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit, Method


def known_range(samples: Samples) -> tuple[float, float] | None:
    degrees = samples.temperature
    if degrees is None or np.isnan(degrees).all():
        return None
    return float(np.nanmin(degrees)), float(np.nanmax(degrees))


def fruit_temperatures(
    degrees: Floats | None, fruit: Sequence[Ints], needs: Conditions
) -> list[float | None]:
    """Each fruit's mean temperature; or that of a scan which the model doubts, as a mean could hide it."""
    if degrees is None or np.isnan(degrees).all():
        return [None] * len(fruit)
    known = (degrees[rows][~np.isnan(degrees[rows])].tolist() for rows in fruit)
    return [next(filter(needs.temperature_doubt, own), fmean(own)) if own else None for own in known]


def temperature_effect(samples: Samples, degrees: Floats) -> Floats:
    """How a row changes with one degree: within fruit if some were scanned warm and cold, else between."""
    fruit = np.unique(samples.fruit, return_inverse=True)[1]
    within = degrees - samples.fruit_mean(degrees)[fruit]
    if within.std() > 0.25 * degrees.std():
        effect: Floats = within @ samples.x / (within @ within)
        return effect
    # Warm fruit may also be riper, so the target's own effect is fitted alongside.
    causes = np.column_stack([degrees - degrees.mean(), samples.targets, np.ones(len(samples))])
    return np.asarray(np.linalg.lstsq(causes, samples.x)[0][0])


def fit_at_all_temperatures(method: Method, samples: Samples, seed: int) -> Fit:
    """The method, trained also on each spectrum as it would be at the coldest and the warmest."""
    degrees = samples.temperature
    if degrees is None or not samples.needs_temperature or not np.ptp(degrees):
        return method.fit(samples, seed)
    effect = temperature_effect(samples, degrees)
    moved = [samples.x + np.outer(to - degrees, effect) for to in (degrees.min(), degrees.max())]
    tripled = samples.take(np.tile(np.arange(len(samples)), 3))
    # Copies share their fruit's fold, but count as fruit of their own: in a mean their errors would cancel.
    copies = np.repeat(np.arange(3), len(samples)) * (samples.fruit.max() + 1)
    return method.fit(replace(tripled, x=np.vstack([samples.x, *moved]), fruit=tripled.fruit + copies), seed)
