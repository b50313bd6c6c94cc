"""Correcting a model's bias or slope from a few fruit, where they prove it wrong."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy import special

from ripelight.errors import InputError
from ripelight.model.bundle import Adjustment
from ripelight.model.decision import COVERAGE, Interval
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.dataset import Dataset
from ripelight_tools.training.scoring import simulated_warning
from ripelight_tools.training.significance import ALPHA, slope_and_error
from ripelight_tools.upkeep.derive import derive, follow, settled, with_error
from ripelight_tools.upkeep.trial import Trial, try_model

LEAST = 10
STEEPEST = 5  # a slope beyond this, or its inverse, is a change of unit and no drift


def _line(measured: Floats, predicted: Floats, with_slope: bool) -> tuple[float, float, float]:
    """The correction's slope and offset, and its leave-one-out RMSE."""
    centred = predicted - predicted.mean()
    slope = float(centred @ measured / (centred @ centred)) if with_slope else 1.0
    offset = float(measured.mean() - slope * predicted.mean())
    leverage = 1 / len(measured) + (centred**2 / (centred @ centred) if with_slope else 0)
    errors = (slope * predicted + offset - measured) / (1 - leverage)
    return slope, offset, float(np.sqrt(np.mean(errors**2)))


def _correction(trial: Trial, rule: Interval, source: str) -> tuple[str, Adjustment] | None:
    """What was corrected, and how; or None if the fruit show nothing to correct."""
    bundle, (measured, predicted) = trial.model.bundle, trial.pairs
    count = len(measured)
    if far := trial.far_misses():  # they would drag the line, and dropping them would hide failures
        raise InputError(f"{source}: {far} If they are right, train again with such fruit")
    lines = [_line(measured, predicted, False)] if "bias" in trial.failed else []
    if "slope" in trial.failed:
        slope, error = slope_and_error(measured, predicted)
        # A slope fitted where predictions and truth hardly correlate would flatten every reading to the mean.
        if slope > special.stdtrit(count - 2, 1 - ALPHA) * error:
            lines.append(_line(measured, predicted, True))
    if not lines:
        return None
    slope, offset, rmse = min(lines, key=lambda line: line[2])
    if not 1 / STEEPEST < slope < STEEPEST:
        raise InputError(
            f"{source}: the laboratory values change {slope:.3g} times as fast as the readings; "
            f"check that they are {bundle.target} in the model's unit"
        )
    rmse = max(rmse, trial.non_detect_error(slope, offset))
    # A few fruit may show that errors have grown, but cannot show that they have shrunk.
    half_width = special.stdtrit(count - 2, (1 + COVERAGE) / 2) * rmse
    growth = max(1.0, half_width / max(rule.half_widths[-1], 1e-12))
    corrected = replace(
        rule,
        slope=rule.slope * slope,
        offset=rule.offset * slope + offset,
        trusted=(min(rule.trusted[0], float(measured.min())), max(rule.trusted[1], float(measured.max()))),
        half_widths=[float(width * growth) for width in rule.half_widths],
    )
    change = f"value {offset:+.4g}" if slope == 1 else f"{slope:.4g} x value {offset:+.4g}"
    where, before = trial.where, trial.figures.rmse
    event = f"adjusted{where} to {change} with {count} fruit: their RMSE goes from {before:.3g} to {rmse:.3g}"
    validation = with_error(bundle, max(rmse, bundle.validation.figures["rmse"]), measured)
    return event, Adjustment(rule=corrected, guard=follow(bundle.guard, trial.spectra), validation=validation)


@dataclass(frozen=True)
class Adjusted:
    trials: list[Trial]
    data: bytes | None  # the new bundle, if there was anything to correct
    lines: list[str]  # what was done on each instrument

    def __str__(self) -> str:
        warning = simulated_warning(self.trials[0].model.bundle)
        return "\n".join([*map(str, self.trials), *warning, *self.lines])


def adjust(
    model: Model,
    dataset: Dataset,
    target: str | None = None,
    fruit: str | None = None,
    temperature: str | None = None,
) -> Adjusted:
    trials = try_model(model, dataset, target, fruit, temperature)
    if (most := max(len(trial.given) for trial in trials)) < LEAST:
        raise InputError(
            f"{dataset.source}: {most} fruit are too few to adjust by; use {LEAST} or more an instrument"
        )
    proven, events, lines = {}, [], []
    for trial in trials:
        bundle, where = trial.model.bundle, trial.where
        if not isinstance(bundle.rule, Interval):
            raise InputError(
                f"model {bundle.name} gives classes, which have no bias or slope; train it again"
            )
        if len(trial.given) < LEAST:
            lines.append(f"Nothing changes{where}: {len(trial.given)} fruit are too few to adjust by.")
        elif found := _correction(trial, bundle.rule, dataset.source):
            event, proven[trial.instrument] = found
            events.append(event)
            lines += [f"A{event[1:]}.", found[1].validation.summary]
        elif trial.failed:
            lines.append(f"These fruit support no correction{where}. Yet it fails on them: train again.")
        else:
            proven[trial.instrument] = Adjustment(
                rule=bundle.rule, guard=bundle.guard, validation=bundle.validation
            )
            lines.append(f"These fruit support no correction{where}, and the model holds as it is.")
    if not events:
        return Adjusted(trials, None, lines)
    bundle = settled(model, dataset, trials, proven)
    return Adjusted(trials, derive(model, bundle, dataset, events), lines)
