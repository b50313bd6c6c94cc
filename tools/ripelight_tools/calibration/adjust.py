"""Correcting a model's bias or slope from a few fruit."""

import dataclasses
from dataclasses import dataclass
from typing import ClassVar, Unpack, cast

import numpy as np
from msgspec.structs import replace
from scipy import special

from ripelight.errors import InputError
from ripelight.model.bundle import Adjustment, Errors
from ripelight.model.decision import COVERAGE, Interval
from ripelight.model.runtime import Model
from ripelight_tools.calibration.correction import Line, best_line
from ripelight_tools.calibration.derive import derive, follow, settled, with_error
from ripelight_tools.calibration.result import Result
from ripelight_tools.calibration.trial import Trial, grouped, pooled, try_model
from ripelight_tools.data.dataset import Column
from ripelight_tools.data.names import listed
from ripelight_tools.prediction import ModelLike
from ripelight_tools.readers.load import Data, ReadOptions
from ripelight_tools.training.errors import split_errors
from ripelight_tools.training.figures import Figures
from ripelight_tools.training.scoring import read_samples, simulated_warning
from ripelight_tools.training.seen import marks_of

LEAST = 5
TELLING = 10  # fewer fruit say less of the spread of values or errors than the calibration does


def _correction(trial: Trial, rule: Interval, line: Line) -> tuple[str, Adjustment]:
    """What was corrected, and how."""
    bundle, (measured, _), (slope, offset, _, share) = trial.model.bundle, trial.pairs, line
    count, rmse = len(measured), max(line.rmse, trial.non_detect_error(slope, offset))
    # A few fruit may show that errors have grown, but cannot show that they have shrunk.
    half_width = special.stdtrit(max(count, TELLING) - 2, (1 + COVERAGE) / 2) * rmse
    growth = max(1.0, half_width / max(rule.half_widths[-1], 1e-12))
    corrected = replace(
        rule,
        slope=rule.slope * slope,
        offset=rule.offset * slope + offset,
        trusted=(min(rule.trusted[0], float(measured.min())), max(rule.trusted[1], float(measured.max()))),
        half_widths=[float(width * growth) for width in rule.half_widths],
    )
    change = f"value {offset:+.4g}" if slope == 1 else f"{slope:.4g} x value {offset:+.4g}"
    change += f" ({share:.0%} of their mean error, as the rest may be chance)" * (share < 0.995)
    where, before = trial.where, trial.figures.rmse
    event = f"adjusted{where} to {change} with {count} fruit: their RMSE goes from {before:.3g} to {rmse:.3g}"
    known = bundle.validation.figures["rmse"]
    if count >= TELLING:
        validation = with_error(bundle, max(rmse, known), measured)
    else:
        both = np.average(np.square([rmse, known]), weights=[count, TELLING]) ** 0.5
        validation = with_error(bundle, max(float(both), known))
    validation = replace(validation, errors=_errors(validation.errors, trial, line))
    return event, Adjustment(rule=corrected, guard=follow(bundle.guard, trial), validation=validation)


def _errors(old: Errors | None, trial: Trial, line: Line) -> Errors | None:
    """What a lot's limits need. The bundle may be used on later days, so their bias stays allowed for."""
    if old is None:
        return None
    measured, _ = trial.pairs
    found = split_errors(measured, measured + line.errors)
    if line.slope != 1:
        old = replace(
            old, slope=found.slope, intercept=found.intercept, residual=max(old.residual, found.residual)
        )
    chance = line.share**2 * old.within / len(measured)  # of the correction itself, which every fruit shares
    return replace(
        old,
        between=None if old.between is None else old.between + chance,
        residual_between=None if old.residual_between is None else old.residual_between + chance,
    )


def _held_out(trial: Trial, adjusted: Model, line: Line) -> Trial:
    """The trial as the adjusted model reads it, with each fruit's value from a line that never saw it."""
    model = adjusted.on(trial.instrument)
    readings = read_samples(model, trial.samples)
    for at, value in zip(trial.given, (trial.pairs[0] + line.errors).tolist(), strict=True):
        if (seen := readings[at]).low is not None and seen.high is not None:
            shift = value - cast(float, seen.value)
            readings[at] = replace(seen, value=value, low=seen.low + shift, high=seen.high + shift)
    return dataclasses.replace(trial, model=model, readings=readings)


def _new_fruit(trials: list[Trial], source: str) -> tuple[list[Trial], list[str]]:
    """Fruit that the model has learned from would hide its bias, or correct it twice."""
    if not (known := [trial.names[at] for trial in trials for at in np.flatnonzero(trial.seen)]):
        return trials, []
    trials = [trial.only(~trial.seen) for trial in trials if not trial.seen.all()]
    note = (
        f"Left out {len(known)} fruit that the model was already trained or adjusted on: {listed(known, 5)}."
    )
    if (most := max((len(trial.given) for trial in trials), default=0)) < LEAST:
        raise InputError(f"{source}: {most} new fruit are too few to adjust by; use {LEAST} or more. {note}")
    return trials, [note]


@dataclass(frozen=True, repr=False, kw_only=True)
class Adjusted(Result):
    """Its figures and predictions are those after the correction, with each fruit left out of it."""

    title: ClassVar = "adjustment"
    about: ClassVar = "These figures are after the correction, with each fruit left out of it in turn."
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
    """Correct a model's bias or slope on each instrument, as far as its fruit bear that out.

    The arguments are as for `validate`.
    """
    given = {"target": target, "fruit": fruit, "temperature": temperature}
    parent, dataset, trials = try_model(model, data, given, options, verbose)
    trials, notes = _new_fruit(trials, dataset.source)
    proven, lines, events, said = {}, {}, [], []
    for trial in trials:
        bundle, where = trial.model.bundle, trial.where
        if not isinstance(bundle.rule, Interval):
            raise InputError(
                f"model {bundle.name} gives classes, which have no bias or slope; train it again"
            )
        if len(trial.given) < LEAST:
            said.append(f"Nothing changes{where}: {len(trial.given)} fruit are too few to adjust by.")
        elif line := best_line(trial, dataset.source):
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
        used = np.vstack([trial.samples.x for trial in trials if trial.instrument in lines])
        seen = marks_of(used, parent.bundle.provenance.seen)
        packed = derive(parent, settled(parent, dataset, trials, proven), dataset, events, seen)
        new = Model.from_bytes(packed, parent.bundle.name)
        after = [_held_out(t, new, lines[t.instrument]) if t.instrument in lines else t for t in trials]
    return Adjusted(
        parent=parent,
        packed=packed,
        objection="" if packed else "these fruit support no correction",
        before=pooled(trials),
        figures=pooled(after),
        by_instrument={trial.instrument: trial.figures for trial in after},
        groups=grouped(after),
        rows=[row for trial in after for row in trial.rows()],
        details=[
            *notes,
            "Before adjusting:",
            *(text for trial in trials for text in trial.lines()),
            *simulated_warning(parent.bundle),
        ],
        summary="\n".join(said),
    )
