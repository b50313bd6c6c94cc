"""From the scores of a fruit's scans to its value. Each rule is calibrated on out-of-fold scores."""

from typing import NamedTuple

import msgspec
import numpy as np

from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.spectra.arrays import Floats

COVERAGE = 0.9
DISAGREE = "scans_disagree"
LEAST_DISSENT = 2.0  # what one scan of two makes by giving odds of 17 to 1 against the fruit's class


class Verdict(NamedTuple):
    value: float | str
    low: float | None = None
    high: float | None = None
    plausible: tuple[str, ...] = ()
    doubt: str = ""


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - np.maximum.reduce(scores, -1)[..., None])
    probabilities: Floats = odds / np.add.reduce(odds, -1)[..., None]
    return probabilities


def dissent(log_odds: Floats) -> float:
    """How firmly a fruit's scans name other classes than their mean does: the RMS of their log odds."""
    against = log_odds.max(axis=1) - log_odds[:, log_odds.sum(axis=0).argmax()]
    return float(np.sqrt(np.mean(against**2)))


class _Rule(msgspec.Struct, frozen=True, tag_field="rule", forbid_unknown_fields=True):
    pass


class Interval(_Rule, tag="interval", frozen=True):
    """The mean of the scans, with a conformal interval."""

    half_widths: list[float]  # for one scan, two scans, ...; the last serves any more
    trusted: tuple[float, float]  # the calibration's range, with a margin at an end where many fruit lie
    slope: float = 1.0  # `adjust` sets these two
    offset: float = 0.0
    scatter: float | None = None  # the most that one fruit's scores deviate; None if training could not tell

    @property
    def scatter_limit(self) -> float:
        """The standard deviation of a fruit's values beyond which its scans disagree."""
        if self.scatter is None:
            # Real fruit vary within by a share of the range; the model's error bounds that on both sides.
            error = self.half_widths[0]
            return min(max((self.trusted[1] - self.trusted[0]) / 8, 0.75 * error), 3 * error)
        # However alike the training scans were, a difference within the model's error does no harm.
        return max(self.scatter * abs(self.slope), self.half_widths[-1] / 2)

    def decide(self, scores: Floats, classes: list[str]) -> Verdict:
        value = float(scores.sum()) / len(scores) * self.slope + self.offset
        half = self.half_widths[min(len(scores), len(self.half_widths)) - 1]
        if len(scores) > 1 and scores.std() * abs(self.slope) > self.scatter_limit:
            values = scores * self.slope + self.offset  # any one of them may be the fruit that was meant
            return Verdict(value, float(values.min()) - half, float(values.max()) + half, doubt=DISAGREE)
        inside = self.trusted[0] <= value <= self.trusted[1]
        return Verdict(value, value - half, value + half, doubt="" if inside else "beyond_range")


class ClassSet(_Rule, tag="class_set", frozen=True):
    """The likeliest class for the mean of the scans, with a conformal set of the plausible ones."""

    sharpness: list[float]  # turns scores into log odds; by number of scans, as for intervals
    floors: list[float]  # a class with at least this probability is plausible
    dissent_limit: float = LEAST_DISSENT  # beyond it, a fruit's scans disagree

    def decide(self, scores: Floats, classes: list[str]) -> Verdict:
        index = min(len(scores), len(self.floors)) - 1
        chances = softmax(scores.sum(axis=0) * (self.sharpness[index] / len(scores))).tolist()
        best = max(chances)
        floor = min(self.floors[index], best)
        kept = {number for number, chance in enumerate(chances) if chance >= floor}
        doubt = "" if len(kept) == 1 else "ambiguous"
        if len(scores) > 1 and dissent(scores * self.sharpness[0]) > self.dissent_limit:
            kept, doubt = kept.union(scores.argmax(axis=1).tolist()), DISAGREE
        plausible = tuple(classes[number] for number in sorted(kept))
        return Verdict(classes[chances.index(best)], plausible=plausible, doubt=doubt)


class Screen(_Rule, tag="screen", frozen=True):
    """A residue screen: one scan over the threshold makes the fruit suspect."""

    must_catch: list[int]  # the classes that must not be missed
    sharpness: float
    threshold: float

    def suspicion(self, scores: Floats) -> Floats:
        """For each scan, the probability of a class that must be caught."""
        chance: Floats = softmax(scores * self.sharpness)[:, self.must_catch].sum(axis=1)
        return chance

    def decide(self, scores: Floats, classes: list[str]) -> Verdict:
        suspicion = self.suspicion(scores)
        worst = int(suspicion.argmax())
        if suspicion[worst] < self.threshold:
            return Verdict(NOT_DETECTED)
        likeliest = max(self.must_catch, key=lambda index: scores[worst, index])
        return Verdict(SUSPECTED, plausible=(classes[likeliest],))


Rule = Interval | ClassSet | Screen
