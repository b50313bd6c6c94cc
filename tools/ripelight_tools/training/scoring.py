"""Judging readings against laboratory values, and saying so in plain words."""

from collections.abc import Sequence

import numpy as np

from ripelight.model.bundle import Bundle
from ripelight.model.decision import Rule, Screen
from ripelight.model.reading import SUSPECTED, Reading
from ripelight.model.runtime import Model, Reader, Source
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.steps import COLOUR_MOMENTS
from ripelight_tools.chemometrics.metrics import Confusion, regression_figures
from ripelight_tools.training.samples import Samples
from ripelight_tools.training.temperature import fruit_temperatures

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


def show_figure(name: str, value: float) -> str:
    return f"{value:.1%}" if name in SHARES else f"{round(value, 10) + 0:.4g}"


def show_figures(figures: dict[str, float]) -> str:
    return ", ".join(
        f"{LABELS.get(name, name)} {show_figure(name, value)}" for name, value in figures.items()
    )


def own_reader(model: Model) -> Reader:
    """A reader for spectra that are already on the model's axis and in its quantity."""
    needs = model.bundle.conditions
    return model.bind(Source(wavelengths=needs.wavelengths, quantity=needs.quantity))


def scans_of(samples: Samples) -> tuple[Floats, Floats | None]:
    """Flat rows as a reader takes them: scans, and colour."""
    scans = samples.spectra.reshape(len(samples), -1, *samples.image_shape)
    return scans, samples.x[:, -COLOUR_MOMENTS:] if samples.colour else None


def read_samples(model: Model, samples: Samples) -> list[Reading]:
    """Each fruit's reading from a finished bundle."""
    scans, colour = scans_of(samples)
    degrees = fruit_temperatures(samples.temperature, samples.fruit_rows, model.bundle.conditions)
    return own_reader(model).read_many(scans, samples.fruit_rows, degrees, colour)


def held_out_readings(rule: Rule, samples: Samples, scores: Floats) -> list[Reading]:
    """What the rule makes of out-of-fold scores. The guard has no say."""
    verdicts = [rule.decide(scores[rows], list(samples.classes)) for rows in samples.fruit_rows]
    return [
        Reading(
            model="",
            bundle="",
            target="",
            status="uncertain" if verdict.doubt else "ok",
            value=verdict.value,
            low=verdict.low,
            high=verdict.high,
        )
        for verdict in verdicts
    ]


def reading_figures(rule: Rule, samples: Samples, readings: Sequence[Reading]) -> dict[str, float]:
    """Figures over the fruit that got a value, and the shares that were doubted and refused."""
    status = np.array([reading.status for reading in readings])
    found = {name: float(np.mean(status == name)) for name in ("uncertain", "refused")}
    given = [reading for reading in readings if reading.value is not None]
    if not given:
        return found
    truth, ok = samples.fruit_mean(samples.y)[status != "refused"], status[status != "refused"] == "ok"
    if isinstance(rule, Screen):
        suspected = np.array([reading.value == SUSPECTED for reading in given])
        return _screen_figures(np.isin(truth, rule.must_catch), suspected) | found
    if samples.classes:
        called = np.array([samples.classes.index(str(reading.value)) for reading in given])
        if ok.any():
            found = {"error_when_ok": float(np.mean((called != truth)[ok])), **found}
        return Confusion.of(truth.astype(np.intp), called, len(samples.classes)).figures() | found
    values, low, high = np.array([(reading.value, reading.low, reading.high) for reading in given]).T
    coverage = float(np.mean((low - 1e-12 <= truth) & (truth <= high + 1e-12)))
    return regression_figures(truth, values) | {"coverage": coverage} | found


def _screen_figures(positive: Bools, suspected: Bools) -> dict[str, float]:
    from scipy.special import betaincinv

    found = {}
    if count := int(positive.sum()):
        missed = int(np.sum(positive & ~suspected))
        found["miss_rate"] = missed / count
        # Clopper and Pearson's one-sided bound.
        found["miss_rate_bound"] = (
            float(betaincinv(missed + 1, count - missed, 0.95)) if missed < count else 1.0
        )
    if not positive.all():
        found["false_alarms"] = float(suspected[~positive].mean())
    return found


def summarise(figures: dict[str, float], skilled: bool, unit: str) -> str:
    """Whether a model with these cross-validated figures is fit to use."""
    if not skilled:
        return "This model is no better than guessing. Do not use it: none of its readings will be ok."
    if "miss_rate" in figures:
        verdict = (
            "Fit to screen fruit for the laboratory" if figures["false_alarms"] < 0.5 else "A poor screen"
        )
        return (
            f"{verdict}: it missed {figures['miss_rate']:.1%} of positive fruit (at most "
            f"{figures['miss_rate_bound']:.1%}, with 95% confidence) and suspected "
            f"{figures['false_alarms']:.1%} of clean ones. It cannot show that a fruit is safe."
        )
    if "accuracy" in figures:
        # Accuracy hides a rare class that is seldom found.
        hidden = figures["recall"] < figures["accuracy"] - 0.1
        rare = f" Rare classes fare worse: the mean over classes is {figures['recall']:.0%}." * hidden
        sound = figures.get("error_when_ok", 1) <= 0.1 and figures["uncertain"] <= 0.3 and not hidden
        return (
            f"{'Fit to sort' if sound else 'Too unsure to sort'} single fruit: {figures['accuracy']:.1%} are "
            f"classed right, {figures['uncertain']:.0%} are called uncertain, and "
            f"{figures.get('error_when_ok', 0):.1%} of the rest are wrong.{rare}"
        )
    rpd = int(figures["rpd"] * 10) / 10  # rounded down, so that it agrees with the words
    uses = (
        (3.0, "Fit to measure single fruit"),
        (2.0, "Fit to sort single fruit into broad grades"),
        (1.5, "Fit only to tell high from low, or for the means of lots"),
        (0.0, "Not fit to grade single fruit"),
    )
    use = next(use for least, use in uses if rpd >= least)
    error = f"{figures['rmse']:.3g} {unit}".strip()
    return f"{use}: on fruit like those it learned from, its typical error is {error} (RPD {rpd:.1f})."


def simulated_warning(bundle: Bundle) -> list[str]:
    return (
        ["Trained on simulated fruit: its figures say nothing about real ones."] if bundle.simulated else []
    )
