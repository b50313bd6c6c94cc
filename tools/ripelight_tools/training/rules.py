"""Calibrating intervals, class sets and screens on out-of-fold scores."""

from collections.abc import Callable
from math import ceil, floor

import numpy as np
from msgspec.structs import replace

from ripelight.model.decision import (
    COVERAGE,
    LEAST_DISSENT,
    ClassSet,
    Interval,
    Rule,
    Screen,
    dissent,
    softmax,
)
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.samples import Samples
from ripelight_tools.data.targets import Target

CROWD = 0.03  # the share of fruit at one end of the range that earns it a margin
MOST_MARGIN = 0.2  # of the range; a network's output is clipped further out
PLAUSIBLE = 0.1  # a class this likely is never ruled out, however accurate the model is on average
MAX_SCANS = 16
LEAST_REPLICATED = 10  # fruit with several scans, to tell how far such scans differ


def _rank(count: int, coverage: float = COVERAGE) -> int:
    return min(ceil((count + 1) * coverage), count)


def conformal(errors: Floats, coverage: float = COVERAGE) -> float:
    """The bound that a new error stays under with a probability of at least `coverage`."""
    return float(np.sort(errors)[_rank(len(errors), coverage) - 1])


def scans_per_fruit(samples: Samples) -> int:
    return int(np.median([len(rows) for rows in samples.fruit_rows]))


def _means_by_scan_count(samples: Samples, scores: Floats) -> list[Floats]:
    """Each fruit's mean score from one scan, from two, and so on up to all of them."""
    fewer = range(1, min(scans_per_fruit(samples), MAX_SCANS))
    partial = [
        np.array([scores[rows[:count]].mean(axis=0) for rows in samples.fruit_rows]) for count in fewer
    ]
    return [*partial, samples.fruit_mean(scores)]


def half_widths(samples: Samples, values: Floats) -> list[float]:
    """Conformal half-widths by number of scans, from held-out values for each row."""
    measured = samples.fruit_mean(samples.y)
    widths = [conformal(np.abs(means - measured)) for means in _means_by_scan_count(samples, values)]
    return [max(widths[index:]) for index in range(len(widths))]  # fewer scans never narrow the interval


def _trusted_top(measured: Floats, predicted: Floats, half_width: float) -> float:
    """A model reads a fruit beyond its calibration as one at the end, so the end has no margin.

    But where many fruit lie at the end, as at zero, half of them are rightly read a little past it.
    """
    top, span = float(measured.max()), float(np.ptp(measured))
    crowd = max(int(np.sum(measured >= top - span / 1000)), int(np.sum(predicted > top)) - 1)
    if crowd < max(3, CROWD * len(measured)):
        return top
    return top + min(2 * half_width, MOST_MARGIN * span)


def trusted_range(measured: Floats, predicted: Floats, half_width: float) -> tuple[float, float]:
    """From each fruit's laboratory value and held-out reading."""
    return -_trusted_top(-measured, -predicted, half_width), _trusted_top(measured, predicted, half_width)


def _most_within_fruit(samples: Samples, scores: Floats, measure: Callable[[Floats], float]) -> float | None:
    """A limit for how much one fruit's scans differ by this measure, if enough fruit have several."""
    found = [measure(scores[rows]) for rows in samples.fruit_rows if len(rows) > 1]
    if len(found) < LEAST_REPLICATED:
        return None
    # Not from the largest: a few of the training fruit may themselves be two under one name.
    margin = 1.75 + 10 / len(found)  # a small set has seen less
    return float(max(margin * np.quantile(found, 0.9), 1.25 * np.quantile(found, 0.97)))


def _sharpness(scores: Floats, labels: Ints) -> float:
    """The factor that makes softmax(scores) the best probabilities; finite even for perfect scores."""
    count, classes = scores.shape
    doubt = 1 / (count + 2)
    truth = np.eye(classes)[labels] * (1 - doubt) + doubt / classes
    factors = np.geomspace(0.01, 100, 81) / (scores.std(axis=1).mean() or 1)
    fits = [np.vdot(truth, np.log(softmax(scores * factor) + 1e-300)) for factor in factors]
    return float(factors[np.argmax(fits)])


def _class_set(samples: Samples, scores: Floats) -> ClassSet:
    labels = samples.fruit_mean(samples.y).astype(np.intp)
    rule = ClassSet([], [])
    for means in _means_by_scan_count(samples, scores):
        rule.sharpness.append(_sharpness(means, labels))
        of_truth = softmax(means * rule.sharpness[-1])[np.arange(len(labels)), labels]
        # Each class too: over all fruit, a rare class could be missed every time within the 10%.
        ranked = [np.sort(of_truth[rows]) for rows in rows_by_code(labels)]
        # One fruit of a class may always be missed, as its label may be wrong.
        floors = [float(each[max(1, len(each) - _rank(len(each)))]) for each in ranked if len(each) > 1]
        rule.floors.append(min(PLAUSIBLE, -conformal(-of_truth), *floors))
    seen = _most_within_fruit(samples, scores * rule.sharpness[0], dissent)
    return replace(rule, dissent_limit=max(seen or 0, LEAST_DISSENT))


def _screen(samples: Samples, scores: Floats, target: Target) -> Screen:
    wanted = list(target.must_catch)
    sharpness = _sharpness(scores, samples.labels)
    suspicion = Screen(wanted, sharpness, 0).suspicion(scores)
    positives = [rows for rows in samples.fruit_rows if samples.labels[rows[0]] in wanted]
    # Judged on one scan a fruit, so the miss rate holds however few points an operator takes.
    ranked = np.sort([suspicion[rows[0]] for rows in positives])
    rank = floor(target.miss_rate * (len(ranked) + 1))
    # Too few positives to prove that rate: stay well below the faintest of them.
    threshold = ranked[rank - 1] if rank else ranked[0] / 2
    return Screen(wanted, sharpness, min(float(threshold), 0.5))


def fit_rule(samples: Samples, scores: Floats, target: Target) -> Rule:
    if target.must_catch:
        return _screen(samples, scores, target)
    if samples.classes:
        return _class_set(samples, scores)
    scatter = _most_within_fruit(samples, scores, lambda own: float(own.std()))
    widths = half_widths(samples, scores[:, 0])
    trusted = trusted_range(samples.fruit_mean(samples.y), samples.fruit_mean(scores[:, 0]), widths[0])
    return Interval(widths, trusted, scatter=scatter)
