"""Moving a bundle to another instrument, with its guard and its intervals."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Unpack

import numpy as np
from msgspec.structs import replace
from scipy import special

from ripelight.errors import InputError
from ripelight.model.bundle import Bundle, Conditions, Validation
from ripelight.model.decision import COVERAGE, ClassSet, Interval, Rule
from ripelight.model.guard import DOUBT, ClassSpaces, Guard, split_parts
from ripelight.model.predictors import Member, blend
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Bools, Floats
from ripelight.spectra.quantity import converter
from ripelight.spectra.steps import Transfer, apply_steps
from ripelight_tools.calibration.derive import derive, widened, with_error
from ripelight_tools.calibration.result import Result
from ripelight_tools.calibration.standardise import Overlap, average, candidate_maps
from ripelight_tools.calibration.trial import named_instruments
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.dataset import Column, Dataset
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.names import listed, natural_key, pair_names
from ripelight_tools.data.samples import Samples
from ripelight_tools.data.stated import stated_quantity
from ripelight_tools.prediction import ModelLike, as_model, model_rows
from ripelight_tools.progress import talking
from ripelight_tools.readers.load import Data, ReadOptions, read_with
from ripelight_tools.readers.selection import ROW_NUMBER
from ripelight_tools.readers.whites import usual_whites
from ripelight_tools.report.groups import Groups, fruit_origins
from ripelight_tools.training.build import make_checks
from ripelight_tools.training.figures import Figures
from ripelight_tools.training.guard import fit_guard
from ripelight_tools.training.junk import flat_rows, wild_rows
from ripelight_tools.training.seen import marks_of

LEAST, MOST = 8, 200  # standards; past the most, more add time and no accuracy
MARGIN_NM = 20
HANDICAP = 1.15  # twenty samples favour a freer map by luck, so each step of freedom must earn this much


@dataclass(frozen=True, repr=False, kw_only=True)
class Transferred(Result):
    """Its figures are those that the new bundle claims. Its predictions are of the held-out standards."""

    title: ClassVar = "transfer"
    about: ClassVar = (
        "These figures hold the new instrument's readings against the old one's, not against a laboratory. "
        "Each sample is read through a map that was fitted without it."
    )


def _folds(count: int, folds: int) -> Iterator[Bools]:
    return (np.arange(count) % folds != fold for fold in range(min(folds, count)))


def _choose(members: list[Member], overlap: Overlap, new: Floats, own: Floats) -> tuple[str, Transfer]:
    """The mean of the three maps under which the model best agrees with itself on held-out standards."""
    wanted = blend(members, own)
    errors = [
        [
            np.sum((blend(members, each.step.apply(new[~kept])) - wanted[~kept]) ** 2)
            * HANDICAP**each.freedom
            for each in candidate_maps(overlap, new[kept], own[kept])
        ]
        for kept in _folds(len(new), 10)
    ]
    maps = list(candidate_maps(overlap, new, own))
    names, _, best = zip(*(maps[index] for index in np.argsort(np.sum(errors, axis=0))[:3]), strict=True)
    return " + ".join(dict.fromkeys(names)), average(best)


def _by_name(dataset: Dataset, rows: Floats, column: str | None) -> dict[str, Floats]:
    names, fruit = name_fruit(dataset, column)
    return {name: rows[each].mean(axis=0) for name, each in zip(names, rows_by_code(fruit), strict=True)}


def _new_conditions(needs: Conditions, destination: Dataset) -> tuple[Conditions, Floats]:
    """What the new bundle will expect, and the destination's spectra in those terms."""
    spectra, axis, quantity = destination.spectra, destination.wavelengths, stated_quantity(destination)
    if axis is not None and needs.wavelengths is not None:
        near = (axis >= needs.wavelengths[0] - MARGIN_NM) & (axis <= needs.wavelengths[-1] + MARGIN_NM)
        if near.sum() < 5:
            raise InputError(f"{destination.source}: its wavelengths hardly overlap the model's")
        spectra, axis = spectra[:, near], axis[near]
    if needs.quantity != "unknown":
        with suppress(InputError):  # if it cannot be converted, the map must bridge that too
            spectra, quantity = converter(quantity, needs.quantity)(spectra), needs.quantity
    return replace(
        needs,
        points=spectra.shape[1],
        wavelengths=axis,
        quantity=quantity,
        instruments=[destination.instrument] if destination.instrument else [],
        whites=usual_whites(destination),
        integration_ms=destination.integration_ms if quantity == "counts" else None,
    ), spectra


def _standards(
    model: Model, source: Dataset, destination: Dataset, spectra: Floats, column: str | None
) -> tuple[list[str], Floats, Floats, list[str]]:
    """The samples' names, their spectra on the new instrument and the model's own, and notes on the rest."""
    named = [bool(column) or each.id_column not in (None, ROW_NUMBER) for each in (source, destination)]
    is_whole = destination.id_column != ROW_NUMBER  # else some were left out, and the rest keep their numbers
    if named[0] != named[1] or (not named[0] and is_whole and len(source) != len(destination)):
        raise InputError(
            f"{source.source} and {destination.source}: samples are paired by name, or else row by row; "
            "give both an id column, or the same rows"
        )
    own, new = _by_name(source, model_rows(model, source), column), _by_name(destination, spectra, column)
    partners = {found[0]: name for name, found in pair_names(own, new).items() if len(found) == 1}
    new = {partners.get(name, name): row for name, row in new.items()}
    names = [name for name in own if name in new and np.isfinite(new[name]).all()]
    if names:
        with np.errstate(all="ignore"):
            codes = model.bundle.guard.judge(np.array([own[name] for name in names]))
        if (known := model.bundle.conditions.instruments) and source.instrument not in (None, *known):
            raise InputError(
                f"{source.source}: --source must be from {' or '.join(known)}, not {source.instrument}"
            )
        # The new bundle will trust whatever is like these, so the old one must be at home with them.
        if codes.count(DOUBT) > len(codes) / 2:
            raise InputError(
                f"{source.source}: the model doubts most of these spectra. Check that --source and "
                "--destination are not swapped; if these are new fruit, validate or adjust it on them first"
            )
        scans = np.array([new[name] for name in names])
        plain = ~(wild_rows(scans) | flat_rows(scans))
        names = [
            name for name, code, good in zip(names, codes, plain, strict=True) if good and code in ("", DOUBT)
        ]
    notes = []
    if lost := sorted((own.keys() | new.keys()) - set(names)):
        notes.append(f"Left out {len(lost)} samples without a usable spectrum on both: {listed(lost)}.")
    if len(names) < LEAST:
        cause = f"{len(names)} samples pair with {source.source}; {LEAST} is the least, and 20 are usual."
        raise InputError(" ".join([f"{destination.source}: {cause}", *notes]))
    names = names[:: -(-len(names) // MOST)]
    return names, np.array([new[name] for name in names]), np.array([own[name] for name in names]), notes


def _moved_guard(guard: Guard, step: Transfer, new: Floats, own: Floats, held_out: Floats) -> Guard:
    """The standards say what is junk on the new instrument; the old views judge the mapped spectrum."""
    each = np.arange(len(new))
    fresh, _ = fit_guard(Samples(x=new, y=np.zeros(len(new)), fruit=each, group=each), 0)
    views = [widened(view, held_out) for view in (guard.whole, *guard.details)]
    # So few standards understate the spread of fruit.
    whole = replace(fresh.whole, t2=3 * fresh.whole.t2, q=3 * fresh.whole.q)
    if shift := guard.shift:
        added = 4 * np.sqrt(np.mean((shift.read(held_out) - shift.read(own)) ** 2))
        shift = replace(shift, steps=[step, *shift.steps], limit=float(np.hypot(shift.limit, added)))
    return replace(
        fresh,
        whole=whole,
        details=[replace(view, steps=[step, *view.steps]) for view in views],
        shift=shift,
        classes=guard.classes and _moved_classes(guard.classes, step, own, held_out),
    )


def _moved_classes(classes: ClassSpaces, step: Transfer, own: Floats, held_out: Floats) -> ClassSpaces:
    """Each limit grows by what the map's error alone adds to a fruit of that class."""
    wanted, got = (split_parts(apply_steps(classes.steps, each)).shape for each in (own, held_out))
    limits = {
        label: classes.limits[label] + float(space.residuals(space.mean_shape + got - wanted).max())
        for label, space in classes.spaces.items()
    }
    return replace(classes, steps=[step, *classes.steps], limits=limits)


def _laboratory(bundle: Bundle, source: Dataset, names: list[str], column: str | None) -> Floats:
    """The standards' laboratory values, or NaN where the source file has none."""
    if bundle.classes or not source.find(bundle.target):
        return np.full(len(names), np.nan)
    known = _by_name(source, source.numbers(bundle.target), column)
    return np.array([known[name] for name in names])


def _moved_rule(
    bundle: Bundle, wanted: Floats, got: Floats, measured: Floats
) -> tuple[Rule, Validation, str]:
    """The rule and the figures, allowing for the held-out disagreement between the two instruments."""
    rule, old = bundle.rule, bundle.validation
    reach = special.stdtrit(len(got) - 1, (1 + COVERAGE) / 2)
    if isinstance(rule, Interval):
        added = float(np.sqrt(np.mean((got - wanted) ** 2))) * abs(rule.slope)
        finding = f"the instruments differ by {added:.3g} (RMS)"
        # Some of that difference is the old instrument's noise, which the model's own error already holds.
        if np.isfinite(errors := got[:, 0] * rule.slope + rule.offset - measured).sum() >= LEAST:
            excess = np.nanmean(errors**2) - old.figures["rmse"] ** 2
            added = float(np.sqrt(np.clip(excess, added**2 / 4, added**2)))
        widths = [float(np.hypot(width, reach * added)) for width in rule.half_widths]
        validation = with_error(bundle, float(np.hypot(old.figures["rmse"], added)))
        return replace(rule, half_widths=widths), validation, finding
    agreement = float(np.mean(got.argmax(axis=1) == wanted.argmax(axis=1)))
    noise = float(np.sqrt(2 * np.var(got - wanted, axis=1, ddof=1).mean()))  # of the gap between two classes
    if isinstance(rule, ClassSet):
        # Noise in the log odds flattens the probabilities (MacKay 1992).
        rule = replace(
            rule, sharpness=[s / (1 + np.pi / 8 * (s * noise) ** 2) ** 0.5 for s in rule.sharpness]
        )
    else:
        rule = replace(
            rule,
            threshold=float(special.expit(special.logit(rule.threshold) - reach * rule.sharpness * noise)),
        )
    finding = f"the instruments agree on {agreement:.0%} of the classes"
    summary = f"On its first instrument: {old.summary} After transfer {finding}."
    validation = replace(old, skilled=old.skilled and agreement >= 0.8, summary=summary, test_figures={})
    return rule, validation, finding


def _agreement(rows: list[dict[str, Any]]) -> tuple[int, Figures]:
    if isinstance(rows[0]["predicted"], str):
        return len(rows), Figures(accuracy=float(np.mean([r["predicted"] == r["on_source"] for r in rows])))
    gaps = np.array([row["predicted"] - row["on_source"] for row in rows])
    return len(rows), Figures(rmse=float(np.sqrt(np.mean(gaps**2))), bias=float(gaps.mean()))


def _grouped(rows: list[dict[str, Any]], destination: Dataset, column: str | None) -> Groups:
    """How well the instruments agree, by the destination's dates and other origins."""
    names, fruit = name_fruit(destination, column)
    partners, place = pair_names([row["fruit"] for row in rows], names), {n: at for at, n in enumerate(names)}
    found = {"instrument": {destination.instrument or "": _agreement(rows)}}
    for title, cells in fruit_origins(destination, fruit).items():
        parts = defaultdict(list)
        for row in rows:
            parts[next((cells[place[name]] for name in partners[row["fruit"]]), "")].append(row)
        found[title] = {value: _agreement(parts[value]) for value in sorted(parts, key=natural_key)}
    return found


def transfer(
    model: ModelLike,
    source: Data,
    destination: Data,
    *,
    fruit: Column = None,
    verbose: bool = False,
    **options: Unpack[ReadOptions],
) -> Transferred:
    """Move a model to another instrument, from samples that both measured.

    `model` is a bundle's path or an earlier result. `source` is from its own instrument, and `destination`
    from the new one. The options are those of `read`, and describe the destination.
    """
    with talking(verbose):
        own, _ = read_with(source, {}, {"fruit": fruit})
        new, (column,) = read_with(destination, options, {"fruit": fruit})
    return _transfer(as_model(model), own, new, column)


def _transfer(model: Model, source: Dataset, destination: Dataset, column: str | None) -> Transferred:
    for each in (source, destination):
        if len(named := named_instruments(each)) > 1:
            raise InputError(f"{each.source} has {', '.join(named)}; a transfer is from one to one")
    if model.bundle.adjustments and not source.instrument:
        raise InputError(f"{source.source}: model {model.bundle.name} needs an instrument column here")
    model = model.on(source.instrument)
    bundle, needs = model.bundle, model.bundle.conditions
    if needs.input != "spectrum":
        raise InputError(
            f"model {bundle.name} reads {needs.input}; only a model of spectra can be transferred"
        )
    conditions, spectra = _new_conditions(needs, destination)
    names, new, own, notes = _standards(model, source, destination, spectra, column)
    if needs.wavelengths is None or conditions.wavelengths is None:
        overlap = Overlap.of(np.linspace(0, 1, conditions.points), np.linspace(0, 1, needs.points))
    else:
        overlap = Overlap.of(conditions.wavelengths, needs.wavelengths)
    method, step = _choose(bundle.members, overlap, new, own)
    held_out = np.empty_like(own)
    for kept in _folds(len(new), 5):  # the choice is made anew in each fold, so this error is honest
        held_out[~kept] = _choose(bundle.members, overlap, new[kept], own[kept])[1].apply(new[~kept])
    scores = blend(bundle.members, own), blend(bundle.members, held_out)
    measured = _laboratory(bundle, source, names, column)
    rule, validation, finding = _moved_rule(bundle, *scores, measured)
    if not validation.skilled:
        notes.append("The instruments agree too little. Check that the samples pair up, or measure more.")
    members = [replace(member, steps=[step, *member.steps]) for member in bundle.members]
    event = f"transferred by {method} with {len(new)} samples: in cross-validation {finding}"
    moved = replace(
        bundle,
        conditions=conditions,
        members=members,
        guard=_moved_guard(bundle.guard, step, new, own, held_out),
        rule=rule,
        validation=validation,
        checks=make_checks(members, new),
    )
    figures, serial = Figures(**validation.figures), destination.instrument or ""
    rows = [
        {
            "fruit": name,
            "instrument": serial,
            "measured": value,
            "predicted": rule.decide(got[None], bundle.classes).value,
            "on_source": bundle.rule.decide(wanted[None], bundle.classes).value,
        }
        for name, value, wanted, got in zip(names, measured, *scores, strict=True)
    ]
    return Transferred(
        parent=model,
        packed=derive(model, moved, destination, [event], marks_of(new)),
        figures=figures,
        by_instrument={serial: figures},
        groups=_grouped(rows, destination, column),
        rows=rows,
        details=[*notes, f"T{event[1:]}."],
        summary=validation.summary,
    )
