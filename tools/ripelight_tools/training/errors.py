"""Held-out errors, split into a day's bias, which a lot's fruit share, and the rest, which averages out."""

import numpy as np

from ripelight.model.bundle import Errors
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.samples import Samples


def day_biases(errors: Floats, day: Ints) -> Floats:
    """Each day's mean error, in order of code."""
    return np.array([errors[rows].mean() for rows in rows_by_code(day)])


def _variances(errors: Floats, day: Ints | None) -> tuple[float, float | None]:
    """Within days and between them. A new day's bias is about zero, not about these days' mean."""
    if day is None:
        return float(np.mean(errors**2)), None
    _, own, sizes = np.unique(day, return_inverse=True, return_counts=True)
    biases = day_biases(errors, day)
    within = float(np.sum((errors - biases[own]) ** 2) / max(len(errors) - len(sizes), 1))
    between = max(0.0, float(np.average(biases**2 - within / sizes, weights=sizes)))
    # A day of few fruit says little, but past some size one day counts as much as another.
    weights = (between + within / sizes + 1e-150) ** -2
    return within, max(0.0, float(np.average(biases**2 - within / sizes, weights=weights / weights.max())))


def _within_days(
    residuals: Floats, measured: Floats, slope: float, day: Ints | None
) -> tuple[float, float | None]:
    """The residuals' correlation with the true values, and the slope. A model may tell days apart only."""
    if day is None:
        return 0.0, None
    own = np.unique(day, return_inverse=True)[1]
    left, true = (values - day_biases(values, day)[own] for values in (residuals, measured))
    if np.allclose(true / (measured.std() or 1), 0):  # each day has one laboratory value
        return 0.0, None
    correlation = left @ true / (np.linalg.norm(left) * np.linalg.norm(true) or 1)
    return float(np.clip(correlation, -1, 1)), slope + float(left @ true / (true @ true))


def split_errors(measured: Floats, predicted: Floats, day: Ints | None = None) -> Errors:
    """From one value a fruit."""
    centred = measured - measured.mean()
    slope = float(centred @ predicted / (centred @ centred or 1))
    intercept = float(predicted.mean() - slope * measured.mean())
    within, between = _variances(predicted - measured, day)
    residuals = predicted - intercept - slope * measured
    residual, residual_between = _variances(residuals, day)
    correlation, day_slope = _within_days(residuals, measured, slope, day)
    return Errors(
        fruit=len(measured),
        days=0 if day is None else len(np.unique(day)),
        within=within,
        between=between,
        slope=slope,
        intercept=intercept,
        residual=residual,
        residual_between=residual_between,
        correlation=correlation,
        day_slope=day_slope,
    )


def held_out_errors(samples: Samples, scores: Floats) -> Errors:
    """From each row's scores."""
    day = None if samples.day is None else samples.day[[rows[0] for rows in samples.fruit_rows]]
    return split_errors(samples.fruit_mean(samples.y), samples.fruit_mean(scores[:, 0]), day)
