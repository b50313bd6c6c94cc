"""Confirming a bundle on new fruit, and approving it for the instruments that measured them."""

from dataclasses import dataclass
from typing import ClassVar, Unpack

import numpy as np

from ripelight.model.bundle import Adjustment
from ripelight.model.runtime import Model
from ripelight_tools.calibration.derive import derive, follow, settled
from ripelight_tools.calibration.result import Result
from ripelight_tools.calibration.trial import Trial, grouped, pooled, try_model
from ripelight_tools.data.dataset import Column, Dataset
from ripelight_tools.data.days import Days
from ripelight_tools.data.names import listed
from ripelight_tools.prediction import ModelLike
from ripelight_tools.readers.load import Data, ReadOptions
from ripelight_tools.training.scoring import simulated_warning
from ripelight_tools.training.significance import Finding
from ripelight_tools.training.verdict import MOST_REFUSED, headline_after_test

LEAST_TO_APPROVE = 20


def _objection(trial: Trial) -> str:
    """Why the bundle cannot be approved on this evidence, if it cannot."""
    bundle = trial.model.bundle
    if not bundle.validation.skilled:
        return "the model is no better than guessing"
    if known := [trial.names[at] for at in np.flatnonzero(trial.seen)]:
        also = f"it fails on {' and '.join(trial.failed)}, though " * bool(trial.failed)
        return (
            f"{also}it was trained or adjusted on {len(known)} of these very fruit ({listed(known, 5)}), "
            "which flatter it; use new ones, or choose them with --where or --exclude"
        )
    if failed := trial.failed:
        mend = "Try `ripelight adjust`" if {"bias", "slope"} & set(failed) else "Train again with these fruit"
        return f"it fails on {' and '.join(failed)}. {mend}"
    if trial.figures.refused > MOST_REFUSED:
        return f"it refuses {trial.figures.refused:.0%} of them"
    if len(trial.given) < LEAST_TO_APPROVE:
        return f"no test fails, but {len(trial.given)} fruit prove little; use {LEAST_TO_APPROVE} or more"
    return "" if trial.findings else "a screen can only be validated with positive fruit"


def _approved(parent: Model, dataset: Dataset, trials: list[Trial]) -> bytes:
    """The same model, at home on these instruments and this kind of fruit."""
    proven, events = {}, []
    for trial in trials:
        bundle = trial.model.bundle
        guard = follow(bundle.guard, trial)
        proven[trial.instrument] = Adjustment(rule=bundle.rule, guard=guard, validation=bundle.validation)
        events.append(f"validated{trial.where} with {len(trial.given)} fruit")
    return derive(parent, settled(parent, dataset, trials, proven), dataset, events)


@dataclass(frozen=True, repr=False, kw_only=True)
class Validated(Result):
    """Only a confirmed bundle can be saved, and is then approved for these instruments and fruit."""

    title: ClassVar = "validation"
    findings: dict[str, list[Finding]]  # the significance tests, by instrument

    @property
    def confirmed(self) -> bool:
        return not self.objection


def validate(
    model: ModelLike,
    data: Data,
    target: Column = None,
    *,
    fruit: Column = None,
    temperature: Column = None,
    verbose: bool = False,
    **options: Unpack[ReadOptions],
) -> Validated:
    """Test a model on new fruit with laboratory values, each instrument by itself.

    `model` is a bundle's path or an earlier result, and `data` and the options are as for `read`. `target`,
    `fruit` and `temperature` are each a column's name or one value a row; `target` defaults to the model's.
    """
    given = {"target": target, "fruit": fruit, "temperature": temperature}
    parent, dataset, trials = try_model(model, data, given, options, verbose)
    objection = "; ".join(
        f"on {trial.instrument} " * (len(trials) > 1) + why for trial in trials if (why := _objection(trial))
    )
    summary = f"Not confirmed: {objection}."
    if not objection:
        worst = max(trials, key=lambda trial: trial.figures.loss)
        days = Days(kind) if (kind := worst.model.bundle.validation.left_out) else None
        summary = f"Confirmed. {headline_after_test(worst.model.bundle, worst.samples, worst.readings, days)}"
    return Validated(
        parent=parent,
        packed=None if objection else _approved(parent, dataset, trials),
        objection=objection,
        figures=pooled(trials),
        by_instrument={trial.instrument: trial.figures for trial in trials},
        findings={trial.instrument: trial.findings for trial in trials},
        groups=grouped(trials),
        rows=[row for trial in trials for row in trial.rows()],
        details=[*(line for trial in trials for line in trial.lines()), *simulated_warning(parent.bundle)],
        summary=summary,
    )
