"""The pre-treatments that `pls` and `auto` choose among."""

from typing import NamedTuple

import numpy as np

from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import Detrend, Log, SavitzkyGolay, Snv, Step


class Treatment(NamedTuple):
    name: str
    steps: list[Step]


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
