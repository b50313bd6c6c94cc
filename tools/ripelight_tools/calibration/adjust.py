"""Correcting a model's bias or slope from a few fruit, where they prove it wrong."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple, Unpack, cast

import numpy as np
from msgspec.structs import replace
from scipy import special

from ripelight.errors import InputError
from ripelight.model.bundle import Adjustment
from ripelight.model.decision import COVERAGE, Interval
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.calibration.derive import derive, follow, settled, with_error
from ripelight_tools.calibration.result import Result
from ripelight_tools.calibration.trial import Trial, pooled, try_model
from ripelight_tools.data.dataset import Column
from ripelight_tools.prediction import ModelLike
from ripelight_tools.readers.load import Data, ReadOptions
from ripelight_tools.training.figures import Figures
from ripelight_tools.training.scoring import read_samples, simulated_warning
from ripelight_tools.training.significance import ALPHA, slope_and_error

LEAST = 10
STEEPEST = 5  # a slope beyond this, or its inverse, is a change of unit and no drift


class _Line(NamedTuple):
    slope: float
    offset: float
    errors: Floats  # of each fruit, when the line is fitted to the others

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))


def _line(measured: Floats, predicted: Floats, with_slope: bool) -> _Line:
    centred = predicted - predicted.mean()
    slope = float(centred @ measured / (centred @ centred)) if with_slope else 1.0
    offset = float(measured.mean() - slope * predicted.mean())
    leverage = 1 / len(measured) + (centred**2 / (centred @ centred) if with_slope else 0)
    return _Line(slope, offset, (slope * predicted + offset - measured) / (1 - leverage))


def _best_line(trial: Trial, source: str) -> _Line | None:
    """None if the fruit show nothing to correct."""
    measured, predicted = trial.pairs
    if far := trial.far_misses():  # they would drag the line, and dropping them would hide failures
        raise InputError(f"{source}: {far} If they are right, train again with such fruit")
    lines = [_line(measured, predicted, False)] if "bias" in trial.failed else []
    if "slope" in trial.failed:
        slope, error = slope_and_error(measured, predicted)
        # A slope fitted where predictions and truth hardly correlate would flatten every reading to the mean.
        if slope > special.stdtrit(len(measured) - 2, 1 - ALPHA) * error:
            lines.append(_line(measured, predicted, True))
    line = min(lines, key=lambda each: each.rmse, default=None)
    if line and not 1 / STEEPEST < line.slope < STEEPEST:
        raise InputError(
            f"{source}: the laboratory values change {line.slope:.3g} times as fast as the readings; "
            f"check that they are {trial.model.bundle.target} in the model's unit"
        )
    return line


def _correction(trial: Trial, rule: Interval, line: _Line) -> tuple[str, Adjustment]:
    """What was corrected, and how."""
    bundle, (measured, _), (slope, offset, _) = trial.model.bundle, trial.pairs, line
    count, rmse = len(measured), max(line.rmse, trial.non_detect_error(slope, offset))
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


def _held_out(trial: Trial, adjusted: Model, line: _Line) -> Trial:
    """The trial as the adjusted model reads it, with each fruit's value from a line that never saw it."""
    model = adjusted.on(trial.instrument)
    readings = read_samples(model, trial.samples)
    for at, value in zip(trial.given, (trial.pairs[0] + line.errors).tolist(), strict=True):
        if (seen := readings[at]).low is not None and seen.high is not None:
            shift = value - cast(float, seen.value)
            readings[at] = replace(seen, value=value, low=seen.low + shift, high=seen.high + shift)
    return dataclasses.replace(trial, model=model, readings=readings)


@dataclass(frozen=True, repr=False, kw_only=True)
class Adjusted(Result):
    """Its figures and predictions are those after the correction, with each fruit left out of it."""

    before: Figures

    @property
    def changed(self) -> bool:
        """If not, there is nothing to save."""
        return not self.objection


def adjust(
    model: ModelLike,
    data: Data,
    target: Column = None,
    *,
    fruit: Column = None,
    temperature: Column = None,
    verbose: bool = False,
    **options: Unpack[ReadOptions],
) -> Adjusted:
    """Correct a model's bias or slope on each instrument whose fruit prove it wrong.

    The arguments are as for `validate`.
    """
    given = {"target": target, "fruit": fruit, "temperature": temperature}
    parent, dataset, trials = try_model(model, data, given, options, verbose)
    if (most := max(len(trial.given) for trial in trials)) < LEAST:
        raise InputError(
            f"{dataset.source}: {most} fruit are too few to adjust by; use {LEAST} or more an instrument"
        )
    proven, lines, events, said = {}, {}, [], []
    for trial in trials:
        bundle, where = trial.model.bundle, trial.where
        if not isinstance(bundle.rule, Interval):
            raise InputError(
                f"model {bundle.name} gives classes, which have no bias or slope; train it again"
            )
        if len(trial.given) < LEAST:
            said.append(f"Nothing changes{where}: {len(trial.given)} fruit are too few to adjust by.")
        elif line := _best_line(trial, dataset.source):
            event, proven[trial.instrument] = _correction(trial, bundle.rule, line)
            lines[trial.instrument] = line
            events.append(event)
            said.append(f"A{event[1:]}. {proven[trial.instrument].validation.summary}")
        elif trial.failed:
            said.append(f"These fruit support no correction{where}. Yet it fails on them: train again.")
        else:
            proven[trial.instrument] = Adjustment(
                rule=bundle.rule, guard=bundle.guard, validation=bundle.validation
            )
            said.append(f"These fruit support no correction{where}, and the model holds as it is.")
    packed, after = None, trials
    if events:
        packed = derive(parent, settled(parent, dataset, trials, proven), dataset, events)
        new = Model.from_bytes(packed, parent.bundle.name)
        after = [_held_out(t, new, lines[t.instrument]) if t.instrument in lines else t for t in trials]
    return Adjusted(
        parent=parent,
        packed=packed,
        objection="" if packed else "these fruit support no correction",
        before=pooled(trials),
        figures=pooled(after),
        by_instrument={trial.instrument: trial.figures for trial in after},
        rows=[row for trial in after for row in trial.rows()],
        details=[
            "Before adjusting:",
            *(text for trial in trials for text in trial.lines()),
            *simulated_warning(parent.bundle),
        ],
        summary="\n".join(said),
    )
