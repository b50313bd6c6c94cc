"""Confirming a bundle on new fruit, and approving it for the instruments that measured them."""

from dataclasses import dataclass

import numpy as np

from ripelight.errors import InputError
from ripelight.model.bundle import Adjustment
from ripelight.model.runtime import Model
from ripelight_tools.dataset import Dataset
from ripelight_tools.training.scoring import simulated_warning
from ripelight_tools.training.verdict import MOST_REFUSED, headline_after_test
from ripelight_tools.upkeep.derive import derive, follow, settled
from ripelight_tools.upkeep.trial import Trial, try_model

LEAST_TO_APPROVE = 20


def _objection(trial: Trial) -> str:
    """Why the bundle cannot be approved on this evidence, if it cannot."""
    bundle = trial.model.bundle
    if not bundle.validation.skilled:
        return "the model is no better than guessing"
    if failed := trial.failed:
        mend = "Try `ripelight adjust`" if {"bias", "slope"} & set(failed) else "Train again with these fruit"
        return f"it fails on {' and '.join(failed)}. {mend}"
    # The bundle's checks are a few of its training spectra.
    if any(
        np.isclose(trial.samples.x, row, rtol=1e-6, atol=0).all(axis=1).any() for row in bundle.checks.rows
    ):
        return "it was made from some of these very fruit, which flatter it; use new ones"
    if trial.figures.refused > MOST_REFUSED:
        return f"it refuses {trial.figures.refused:.0%} of them"
    if len(trial.given) < LEAST_TO_APPROVE:
        return f"no test fails, but {len(trial.given)} fruit prove little; use {LEAST_TO_APPROVE} or more"
    return "" if trial.findings else "a screen can only be validated with positive fruit"


@dataclass(frozen=True)
class Validated:
    model: Model
    dataset: Dataset
    trials: list[Trial]

    @property
    def objection(self) -> str:
        """Why the bundle is not confirmed, or "" if it is, on every instrument."""
        several = len(self.trials) > 1
        found = (
            (f"on {each.instrument or 'no named instrument'} " * several, _objection(each))
            for each in self.trials
        )
        return "; ".join(where + objection for where, objection in found if objection)

    def approved(self) -> bytes:
        """The same model, at home on these instruments and this kind of fruit."""
        if self.objection:
            raise InputError(f"{self.dataset.source}: no bundle written: {self.objection}")
        proven, events = {}, []
        for trial in self.trials:
            bundle = trial.model.bundle
            guard = follow(bundle.guard, trial.spectra)
            proven[trial.instrument] = Adjustment(rule=bundle.rule, guard=guard, validation=bundle.validation)
            events.append(f"validated{trial.where} with {len(trial.given)} fruit")
        bundle = settled(self.model, self.dataset, self.trials, proven)
        return derive(self.model, bundle, self.dataset, events)

    def __str__(self) -> str:
        verdict = f"Not confirmed: {self.objection}."
        if not self.objection:
            worst = max(self.trials, key=lambda trial: trial.figures.loss)
            verdict = f"Confirmed. {headline_after_test(worst.model.bundle, worst.samples, worst.readings)}"
        return "\n".join([*map(str, self.trials), *simulated_warning(self.model.bundle), verdict])


def validate(
    model: Model,
    dataset: Dataset,
    target: str | None = None,
    fruit: str | None = None,
    temperature: str | None = None,
) -> Validated:
    return Validated(model, dataset, try_model(model, dataset, target, fruit, temperature))
