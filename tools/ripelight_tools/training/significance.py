"""Whether new fruit bear out a bundle's figures (after ISO 12099), for `validate` and `train`'s test rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ripelight.model.bundle import Bundle, Errors
from ripelight.model.decision import COVERAGE, Screen
from ripelight.model.predictors import blend
from ripelight.model.reading import Reading
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.samples import Samples

ALPHA = 0.01  # several tests run at once, and a sound model should seldom be touched
LEAST = 5


class Finding(NamedTuple):
    """The result of one significance test."""

    name: str
    text: str
    p: float

    @property
    def fails(self) -> bool:
        return self.p < ALPHA

    def __str__(self) -> str:
        return f"{self.name}: {self.text}; p = {self.p:.2g}, {'SIGNIFICANT' if self.fails else 'passes'}"


def slope_and_error(measured: Floats, predicted: Floats) -> tuple[float, float]:
    """Of measured on predicted, with its standard error."""
    slope = float(np.cov(measured, predicted)[0, 1] / predicted.var(ddof=1))
    return slope, float(np.std(measured - slope * predicted) / predicted.std() / (len(measured) - 2) ** 0.5)


def _t_test(difference: float, error: float, freedom: float) -> float:
    from scipy import special

    return float(2 * special.stdtr(freedom, -abs(difference) / max(error, 1e-12)))


def _bias_test(bias: float, chance: float, count: int, errors: Errors | None) -> float:
    """A bias like that of the calibration's own days is no fault: its intervals allow for it."""
    if not (errors and errors.between):
        return _t_test(bias, chance**0.5, count - 1)
    total = chance + errors.between
    freedom = total**2 / (chance**2 / (count - 1) + errors.between**2 / errors.days)  # Satterthwaite's
    return _t_test(bias, total**0.5, freedom)


def significance_tests(bundle: Bundle, samples: Samples, readings: Sequence[Reading]) -> list[Finding]:
    """From each fruit's reading. None are made on too few readings, or for a screen without positives."""
    from scipy import special  # late, as it adds a warning filter; scipy.stats is far slower to load

    given = [number for number, reading in enumerate(readings) if reading.status != "refused"]
    if (count := len(given)) < LEAST:
        return []
    before, truth = bundle.validation, samples.fruit_mean(samples.y)[given]
    if isinstance(bundle.rule, Screen):
        # The guard's doubts are set aside: those fruit are always "suspected".
        positive = [samples.fruit_rows[at] for at in np.array(given)[np.isin(truth, bundle.rule.must_catch)]]
        if not positive:
            return []
        with np.errstate(all="ignore"):
            suspicion = bundle.rule.suspicion(blend(bundle.members, samples.x))
        missed = sum(bool(np.nanmax(suspicion[rows]) < bundle.rule.threshold) for rows in positive)
        count, expected = len(positive), before.figures["miss_rate_bound"]
        text = f"{missed / count:.1%} of {count} positive fruit, against at most {expected:.1%}"
        return [Finding("misses", text, special.bdtrc(missed - 1, count, expected))]
    if bundle.classes:
        right = sum(readings[at].value == bundle.classes[int(y)] for at, y in zip(given, truth, strict=True))
        expected = min(before.figures["accuracy"], 1 - 1 / before.fruit)
        text = f"{right / count:.1%}, against {expected:.1%} in calibration"
        return [Finding("accuracy", text, special.bdtr(right, count, expected))]

    values, low, high = np.array(
        [(readings[at].value, readings[at].low, readings[at].high) for at in given]
    ).T
    bias, sep = float(np.mean(values - truth)), float(np.std(values - truth, ddof=1))
    found = [Finding("bias", f"{bias:+.3g}", _bias_test(bias, sep**2 / count, count, before.errors))]
    if np.ptp(truth) and np.ptp(values):
        slope, error = slope_and_error(truth, values)
        found.append(Finding("slope", f"{slope:.3f} ± {error:.3f}", _t_test(slope - 1, error, count - 2)))
    expected = max(before.figures["rmse"], 1e-12)
    p = special.fdtrc(count - 1, before.fruit - 1, (sep / expected) ** 2)
    found.append(Finding("SEP", f"{sep:.3g}, against {expected:.3g} in calibration", p))
    held = int(np.sum((low - 1e-12 <= truth) & (truth <= high + 1e-12)))
    p = special.bdtr(held, count, COVERAGE)
    return [*found, Finding("coverage", f"{held / count:.0%} of the 90% intervals hold", p)]
