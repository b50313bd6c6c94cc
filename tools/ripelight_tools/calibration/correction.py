"""The line that corrects a number's readings, from a few fruit and what is known of the model's errors."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight_tools.calibration.trial import Trial
from ripelight_tools.training.significance import ALPHA, slope_and_error

LEAST_FOR_SLOPE = 10
STEEPEST = 5  # a slope beyond this, or its inverse, is a change of unit and no drift


class Line(NamedTuple):
    slope: float
    offset: float
    errors: Floats  # of each fruit, when the line is fitted to the others
    share: float = 1  # of the fruit's mean error that it takes out

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))


def _sloped(measured: Floats, predicted: Floats) -> Line:
    centred = predicted - predicted.mean()
    slope = float(centred @ measured / (centred @ centred))
    offset = float(measured.mean() - slope * predicted.mean())
    leverage = 1 / len(measured) + centred**2 / (centred @ centred)
    return Line(slope, offset, (slope * predicted + offset - measured) / (1 - leverage))


def _shifted(errors: Floats, within: float, between: float | None) -> Line:
    """The mean of n errors is the day's bias, of variance `between`, plus noise of `within` / n."""
    count = len(errors)
    share, of_others = (
        1 if between is None else between / (between + within / n) for n in (count, count - 1)
    )
    left_out = errors - of_others * (errors.sum() - errors) / (count - 1)
    return Line(1.0, -share * float(errors.mean()), left_out, share)


def _bias_line(trial: Trial) -> Line | None:
    (measured, predicted), known = trial.pairs, trial.model.bundle.validation
    errors, between = predicted - measured, known.errors.between if known.errors else None
    within = max(known.errors.within if known.errors else known.figures["rmse"] ** 2, 1e-24)
    scatter, square = float(errors.var(ddof=1)), float(errors.mean()) ** 2
    far = special.ndtri(1 - ALPHA / 2) ** 2
    if not between:  # the bias must be proven; against the model's own error, five fruit can do that
        if "bias" not in trial.failed and square <= far * max(within, scatter) / len(errors):
            return None
        return _shifted(errors, within, None)
    within = scatter if "SEP" in trial.failed else within
    if square > far * (between + within / len(errors)):  # no ordinary day: another instrument or cultivar
        between = square - within / len(errors)
    return _shifted(errors, within, between)


def best_line(trial: Trial, source: str) -> Line | None:
    """None if the fruit show nothing to correct."""
    measured, predicted = trial.pairs
    if far := trial.far_misses():  # they would drag the line, and dropping them would hide failures
        raise InputError(f"{source}: {far} If they are right, train again with such fruit")
    lines = [line for line in [_bias_line(trial)] if line]
    if "slope" in trial.failed:
        slope, error = slope_and_error(measured, predicted)
        # A slope fitted where predictions and truth hardly correlate would flatten every reading to the mean.
        if slope > special.stdtrit(len(measured) - 2, 1 - ALPHA) * error:
            if not 1 / STEEPEST < slope < STEEPEST:
                raise InputError(
                    f"{source}: the laboratory values change {slope:.3g} times as fast as the readings; "
                    f"check that they are {trial.model.bundle.target} in the model's unit"
                )
            lines += [_sloped(measured, predicted)] * (len(measured) >= LEAST_FOR_SLOPE)
    return min(lines, key=lambda each: each.rmse, default=None)
