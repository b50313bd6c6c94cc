"""Figures of merit, by fruit: from a model's scores, or from the readings that a user would see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np

from ripelight.model.decision import Rule, Screen
from ripelight.model.reading import SUSPECTED, Reading
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.chemometrics.metrics import Confusion, regression_figures
from ripelight_tools.data.samples import Samples

LABELS = {
    "rmse": "RMSE",
    "r2": "R2",
    "rpd": "RPD",
    "sep": "SEP",
    "f1": "F1",
    "coverage": "90% interval covers",
    "error_when_ok": "wrong among ok",
    "miss_rate": "missed",
    "miss_rate_bound": "missed at most (95% confidence)",
    "false_alarms": "false alarms",
}
SHARES = {"coverage", "error_when_ok", "miss_rate", "miss_rate_bound", "false_alarms", "uncertain", "refused"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Figures:
    """A figure that does not apply is NaN. A bundle stores `given()`, and `Figures(**stored)` reads that."""

    # Of a number.
    rmse: float = nan
    bias: float = nan  # predicted less measured
    sep: float = nan
    r2: float = nan
    rpd: float = nan
    slope: float = nan  # of measured on predicted
    coverage: float = nan  # of the 90% intervals
    # Of classes. After kappa come means over the classes.
    accuracy: float = nan
    kappa: float = nan
    precision: float = nan
    recall: float = nan
    f1: float = nan
    specificity: float = nan
    error_when_ok: float = nan
    # Of a screen.
    miss_rate: float = nan
    miss_rate_bound: float = nan
    false_alarms: float = nan
    # Shares of all fruit.
    uncertain: float = nan
    refused: float = nan

    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if not isnan(value)}

    def __or__(self, other: "Figures") -> "Figures":
        return replace(self, **other.given())

    def __str__(self) -> str:
        return ", ".join(f"{LABELS.get(name, name)} {self.show(name)}" for name in self.given())

    def __repr__(self) -> str:
        return f"Figures({', '.join(f'{name}={value:.4g}' for name, value in self.given().items())})"

    def show(self, name: str) -> str:
        if isnan(value := getattr(self, name)):
            return ""
        return f"{value:.1%}" if name in SHARES else f"{round(value, 10) + 0:.4g}"

    @property
    def loss(self) -> float:
        """Less is better. A screen is not judged on telling one residue from another."""
        losses = (self.miss_rate + self.false_alarms, 1 - self.accuracy, self.rmse)
        return next((loss for loss in losses if not isnan(loss)), np.inf)


def confusion(samples: Samples, scores: Floats) -> Confusion:
    true = samples.fruit_mean(samples.y).astype(np.intp)
    return Confusion.of(true, samples.fruit_mean(scores).argmax(axis=1), len(samples.classes))


def of_scores(samples: Samples, scores: Floats) -> Figures:
    """From each row's scores."""
    if samples.classes:
        return Figures(**confusion(samples, scores).figures())
    return Figures(**regression_figures(samples.fruit_mean(samples.y), samples.fruit_mean(scores[:, 0])))


def of_readings(rule: Rule, samples: Samples, readings: Sequence[Reading]) -> Figures:
    """Figures over the fruit that got a value, and the shares that were doubted and refused."""
    status = np.array([reading.status for reading in readings])
    shares = Figures(**{name: float(np.mean(status == name)) for name in ("uncertain", "refused")})
    given = [reading for reading in readings if reading.value is not None]
    if not given:
        return shares
    truth, ok = samples.fruit_mean(samples.y)[status != "refused"], status[status != "refused"] == "ok"
    if isinstance(rule, Screen):
        suspected = np.array([reading.value == SUSPECTED for reading in given])
        return shares | _of_screen(np.isin(truth, rule.must_catch), suspected)
    if samples.classes:
        called = np.array([samples.classes.index(str(reading.value)) for reading in given])
        table = Confusion.of(truth.astype(np.intp), called, len(samples.classes))
        return replace(shares, error_when_ok=_share((called != truth)[ok]), **table.figures())
    values, low, high = np.array([(reading.value, reading.low, reading.high) for reading in given]).T
    covered = (low - 1e-12 <= truth) & (truth <= high + 1e-12)
    return replace(shares, coverage=_share(covered), **regression_figures(truth, values))


def _share(flags: Bools) -> float:
    return float(flags.mean()) if len(flags) else nan


def _of_screen(positive: Bools, suspected: Bools) -> Figures:
    from scipy.special import betaincinv

    missed = ~suspected[positive]
    # Clopper and Pearson's one-sided bound.
    bound = _share(missed) if missed.all() else float(betaincinv(missed.sum() + 1, np.sum(~missed), 0.95))
    return Figures(miss_rate=_share(missed), miss_rate_bound=bound, false_alarms=_share(suspected[~positive]))
