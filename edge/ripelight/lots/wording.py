"""A lot's specification and verdict as sentences, in English or Chinese."""

import math
from collections.abc import Mapping
from typing import Literal

from ripelight.lots.lot import Limits, Lot, Specification
from ripelight.lots.summary import LotSummary, ModelSummary
from ripelight.lots.verdict import Verdict
from ripelight.lots.words import CHINESE, SENTENCES
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.model.target_names import target_key

Language = Literal["en", "zh"]


class Words:
    def __init__(self, language: Language) -> None:
        self.chinese = language == "zh"

    def __call__(self, english: str, **values: object) -> str:
        return (SENTENCES[english] if self.chinese else english).format(**values)

    def name(self, name: str) -> str:
        """Of a target, a class or a lane."""
        if name in (SUSPECTED, NOT_DETECTED):
            return self("suspected") if name == SUSPECTED else self("not detected")
        return CHINESE.get(name, name) if self.chinese else name


def percent(share: float) -> str:
    """One fruit in a thousand is not 0%."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def number(value: float, uncertainty: float) -> str:
    """With the decimals that its uncertainty warrants."""
    decimals = 1 - math.floor(math.log10(uncertainty or abs(value) / 10 or 1) + 0.3)
    return f"{value:.{min(max(decimals, 0), 8)}f}"


def _limits_text(t: Words, target: str, limits: Limits, unit: str) -> str:
    target = t.name(target)
    if limits.classes:
        return t("{target} {classes}", target=target, classes=t(" or ").join(map(t.name, limits.classes)))
    low, high = (end is not None and f"{end:g} {unit}".strip() for end in (limits.low, limits.high))
    if low and high:
        return t("{target} from {low} to {high}", target=target, low=f"{limits.low:g}", high=high)
    return (
        t("{target} at least {low}", target=target, low=low)
        if low
        else t("{target} at most {high}", target=target, high=high)
    )


def specification_words(wanted: Specification, units: Mapping[str, str], language: Language) -> str:
    """`units` are by target. It is empty if there is no specification."""
    t, units = Words(language), {target_key(target): unit for target, unit in units.items()}
    means, shares = [], []
    for target, limits in wanted.restricted.items():
        text = _limits_text(t, target, limits, units.get(target_key(target), ""))
        if wanted.basis == "mean" and not limits.classes:
            means.append(t("mean {limits}", limits=text))
        else:
            shares.append(text)
    if shares:
        share = f"{100 * wanted.share:g}%"
        means.append(t("{share} of the fruit with {limits}", share=share, limits=t(" and ").join(shares)))
    return t("; ").join(means)


def _headline(t: Words, verdict: Verdict) -> str:
    match verdict.outcome:
        case "meets":
            return t("Meets the specification")
        case "does_not_meet":
            return t("Does not meet the specification")
        case "suspected":
            return t("Residue suspected in {n} fruit", n=verdict.suspected)
        case "not_detected":
            return t("No residue detected in {n} fruit", n=verdict.not_detected)
        case "more_fruit":
            return t("Not settled: scan about {n} more fruit", n=verdict.more_fruit)
        case "laboratory":
            return t("Not settled: get laboratory values for {n} fruit", n=verdict.lab_values)


def verdict_text(lot: Lot, summary: LotSummary, language: Language) -> tuple[str, list[str]]:
    """A headline, and the sentences that belong with it."""
    t, verdict = Words(language), summary.verdict
    if verdict is None:
        return t("No specification"), [t("Set a specification to get a verdict.")]
    wanted = specification_words(lot.specification, {m.target: m.unit for m in summary.models}, language)
    screened = any(model.screen for model in summary.models)
    said = {
        t("Specification: {wanted}.", wanted=wanted): wanted,
        t("Send the suspected fruit to a laboratory."): verdict.suspected,
        t("Residue was not detected in {n} fruit.", n=verdict.not_detected): (
            verdict.not_detected and verdict.outcome != "not_detected"
        ),
        t("This is only a screening. It does not show that the lot is free of residue."): screened,
        t("Pick them at random among the doubted and refused fruit."): verdict.of_doubted,
        t("Scan about {n} more fruit as well.", n=verdict.more_fruit): (
            verdict.outcome == "laboratory" and verdict.more_fruit
        ),
        t("The lot lies so close to the limit that even this may not settle it."): verdict.close,
        t(
            "This assumes that the model has no bias on this day, which is not known."
        ): verdict.assumes_no_bias,
    }
    return _headline(t, verdict), [sentence for sentence, holds in said.items() if holds]


def limits_note(model: ModelSummary, language: Language) -> str:
    """What one target's limits take in."""
    t = Words(language)
    if model.withheld:
        return t("Too many fruit were doubted or refused to give limits.")
    if model.bias == "measured":
        return t("Corrected by {n} laboratory values.", n=model.lab_values)
    if model.bias == "included":
        return t("The limits include the model's bias between days.")
    return t("The model's bias between days is not known, and the limits leave it out.")
