"""The pre-treatments that `pls` and `auto` choose among."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import NamedTuple

import numpy as np

from ripelight.model.predictors import Member
from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import Bin, Detrend, Log, SavitzkyGolay, Snv, Step
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit

MOST_POINTS = 1024
BINNED_POINTS = 512  # a spectrometer's slit spreads each wavelength over several pixels
Fitter = Callable[[Samples, int], Fit]


class Treatment(NamedTuple):
    name: str
    steps: list[Step]
    weights: Floats | float = 1.0  # of each point after the steps; a ridge folds them into its own


def logarithm(spectra: Floats) -> list[Step]:
    """A log step if the values could be ratios or counts. Its floor keeps dark pixels' noise from ruling."""
    return [Log(float(spectra[spectra > 0].mean()) / 100)] if np.mean(spectra > 0) > 0.9 else []


def treatments(spectra: Floats) -> list[Treatment]:
    """Each scatter correction with each filter, plainest first."""
    plain, snv = Treatment("", []), Treatment("SNV", [Snv()])
    scatter = [plain, snv]
    if log := logarithm(spectra):
        scatter.append(Treatment("log", log))
    points = spectra.shape[1]
    # A narrow and a wide window, in proportion to the number of points.
    windows = [w for w in sorted({max(5, points // 50 | 1), max(11, points // 16 | 1)}) if w <= points // 2]
    derivatives = [
        Treatment(f"derivative {order} over {window} points", [SavitzkyGolay(window, 2, order)])
        for window in windows
        for order in (1, 2)
    ]
    filters = [plain, Treatment("detrend", [Detrend()]), *derivatives]
    pairs = [(first, second) for second in filters for first in scatter]
    # After a derivative has removed the baseline, SNV removes the path length alone.
    pairs += [(derivative, snv) for derivative in derivatives]
    return [
        Treatment(" + ".join(filter(None, (a.name, b.name))) or "raw spectra", a.steps + b.steps)
        for a, b in pairs
    ]


def on_fewer_points(fit: Fitter) -> Fitter:
    """The method, behind a step that averages a spectrum of very many points down."""

    @wraps(fit)
    def binned(samples: Samples, seed: int) -> Fit:
        if samples.spectra.shape[1] <= MOST_POINTS:
            return fit(samples, seed)
        steps, x = samples.treat([Bin(BINNED_POINTS)])
        found = fit(replace(samples, x=x, wavelengths=None), seed)
        members = [Member([*steps, *each.steps], each.predictor, each.weight) for each in found.members]
        return Fit(members, f"{found.description}, at {BINNED_POINTS} points")

    return binned
