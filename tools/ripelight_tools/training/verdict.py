"""Whether a model is fit to use, in a sentence."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan

import numpy as np

from ripelight.model.bundle import Bundle
from ripelight.model.reading import Reading
from ripelight_tools.data.days import Days
from ripelight_tools.data.samples import Samples
from ripelight_tools.training.figures import Figures, of_readings
from ripelight_tools.training.significance import significance_tests

MOST_REFUSED = 0.1
USES = (
    (3.0, "Fit to measure single fruit"),
    (2.0, "Fit to sort single fruit into broad grades"),
    (1.5, "Fit only to tell high from low, or for the means of lots"),
    (0.0, "Not fit to grade single fruit"),
)


def headline(figures: Figures, skilled: bool, unit: str, on: str = "", days: Days | None = None) -> str:
    """Whether a model with these figures is fit to use, and whether they hold on a new day."""
    new = f"on a new {days.kind}" if days and days.kind else ""
    if not skilled:
        guessing = f"This model is no better than guessing {new}".strip()
        return f"{guessing}. Do not use it: none of its readings will be ok."
    text = _fitness(figures, unit, on or new or "on fruit like those it learned from")
    return f"{text} The error on a new day is unknown: {days.why}." if days and not new else text


def _fitness(figures: Figures, unit: str, on: str) -> str:
    if not isnan(figures.miss_rate):
        use = "Fit to screen fruit for the laboratory" if figures.false_alarms < 0.5 else "A poor screen"
        return (
            f"{use}: {on}, it missed {figures.miss_rate:.1%} of positive fruit (at most "
            f"{figures.miss_rate_bound:.1%}, with 95% confidence) and suspected "
            f"{figures.false_alarms:.1%} of clean ones. It cannot show that a fruit is safe."
        )
    if not isnan(figures.accuracy):
        hidden = figures.recall < figures.accuracy - 0.1  # accuracy hides a rare class that is seldom found
        rare = f" Rare classes fare worse: the mean over classes is {figures.recall:.0%}." * hidden
        sound = figures.error_when_ok <= 0.1 and figures.uncertain <= 0.3 and not hidden
        return (
            f"{'Fit to sort' if sound else 'Too unsure to sort'} single fruit: {on}, {figures.accuracy:.1%} "
            f"are classed right, {figures.uncertain:.0%} are called uncertain, and "
            f"{np.nan_to_num(figures.error_when_ok):.1%} of the rest are wrong.{rare}"
        )
    rpd = int(figures.rpd * 10) / 10  # rounded down, so that it agrees with the words
    use = next(use for least, use in USES if rpd >= least)
    return f"{use}: {on}, its typical error is {f'{figures.rmse:.3g} {unit}'.strip()} (RPD {rpd:.1f})."


def headline_after_test(
    bundle: Bundle, samples: Samples, readings: Sequence[Reading], days: Days | None = None
) -> str:
    """The headline of the worse evidence: what the bundle claims, or these test fruit."""
    skilled, claimed = bundle.validation.skilled, Figures(**bundle.validation.figures)
    found = of_readings(bundle.rule, samples, readings)
    text = headline(claimed, skilled, bundle.unit, days=days)
    if not skilled:
        return text
    # Test fruit of one value have no RPD, and those of one class only half of a screen's figures.
    tested = replace(claimed | found, rpd=np.fmin(found.rpd, claimed.rpd * claimed.rmse / (found.rmse or 1)))
    on_test = headline(tested, skilled, bundle.unit, f"on {len(readings)} test fruit", days)
    demoted = bundle.classes and text.startswith("Fit") and not on_test.startswith("Fit")
    if demoted or (tested.loss > claimed.loss and (text.startswith("Fit") or not on_test.startswith("Fit"))):
        text = on_test
    faults = [f"{t.name} ({t.text})" for t in significance_tests(bundle, samples, readings) if t.fails]
    faults += [f"refusals ({found.refused:.0%})"] * (found.refused > MOST_REFUSED)
    return f"Not confirmed: the test fruit fail on {' and '.join(faults)}. {text}" if faults else text
