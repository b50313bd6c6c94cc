"""Making a bundle from another, which it names as its parent."""

import numpy as np
from msgspec.structs import asdict, replace

from ripelight.model.bundle import Adjustment, Bundle, Validation, pack
from ripelight.model.guard import DOUBT, Guard, View, features, split_parts
from ripelight.model.predictors import blend
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight.spectra.steps import apply_steps
from ripelight_tools.calibration.trial import Trial, unnamed_instrument
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.readers.whites import usual_whites
from ripelight_tools.training.figures import Figures
from ripelight_tools.training.verdict import headline

MOST_DOUBTED = 0.2  # if more of the proven fruit are doubted, the bundle moves to them
FEWEST_DOUBTED = 3  # fruit; one or two of five are doubted by chance


def derive(
    parent: Model, bundle: Bundle, dataset: Dataset, events: list[str], seen: Floats | None = None
) -> bytes:
    """The file of a bundle that was made from `parent` with `dataset`. It keeps its name."""
    made = replace(bundle.provenance, parent=parent.digest, history=[*bundle.provenance.history, *events])
    made = made if seen is None else replace(made, seen=seen)
    data = pack(replace(bundle, provenance=made, simulated=bundle.simulated or dataset.simulated))
    Model.from_bytes(data, bundle.name)  # what cannot load must not be written
    return data


def settled(parent: Model, dataset: Dataset, trials: list[Trial], proven: dict[str, Adjustment]) -> Bundle:
    """The bundle, at home on each instrument with what was proven there, which no other instrument gets."""
    bundle, known = parent.bundle, parent.bundle.conditions.instruments
    changed = {
        serial: new
        for serial, new in proven.items()
        if new.rule is not (old := parent.on(serial).bundle).rule or new.guard is not old.guard
    }
    only_guard = "" in changed and changed[""].rule is bundle.rule  # which changes no instrument's values
    if changed and len(trials) == 1 and not bundle.adjustments and (len(known) <= 1 or only_guard):
        # One instrument's model stays that, so it also reads the files that name no instrument.
        [(serial, new)] = changed.items()
        bundle, known = replace(bundle, **asdict(new)), [] if serial else known
    elif "" in changed:
        raise unnamed_instrument(parent, dataset)
    else:
        bundle = replace(bundle, adjustments=bundle.adjustments | changed)
    whites = {serial: white for serial, white in usual_whites(dataset).items() if serial in proven}
    instruments = list(dict.fromkeys([*known, *filter(None, proven)]))
    needs = replace(bundle.conditions, instruments=instruments, whites=bundle.conditions.whites | whites)
    degrees = np.concatenate([trial.temperatures for trial in trials])
    doubted = sum(bool(needs.temperature_doubt(each)) for each in degrees)
    if needs.temperature_c and not bundle.adjustments and doubted > MOST_DOUBTED * len(degrees):
        # A correction that was found at these temperatures would be wrong at the old ones.
        span = [*degrees, *(needs.temperature_c if bundle.rule is parent.bundle.rule else ())]
        needs = replace(needs, temperature_c=(float(min(span)), float(max(span))))
    return replace(bundle, conditions=needs)


def with_error(bundle: Bundle, rmse: float, measured: Floats | None = None) -> Validation:
    """The validation of a number's model whose error has become `rmse`, on these fruit or else its own."""
    old = bundle.validation
    own = old.figures["rpd"] * old.figures["rmse"]
    spread = own if measured is None else max(float(measured.std(ddof=1)), 1e-12)
    figures = Figures(rmse=rmse, r2=1 - (rmse / spread) ** 2, rpd=spread / rmse)
    # A lot whose fruit are all alike gets a poor RPD, but takes no skill from the model.
    skilled = old.skilled and (rmse / max(own, spread)) ** 2 < 0.9
    on = f"on fruit like those it {'learned from' if measured is None else 'was adjusted to'}"
    summary = headline(figures, skilled, bundle.unit, on)
    summary += " The error on a new day is unknown." * (skilled and not old.left_out)
    if errors := old.errors:
        more = max(rmse**2 - old.figures["rmse"] ** 2, 0)
        errors = replace(errors, within=errors.within + more, residual=errors.residual + more)
    return replace(
        old, figures=figures.given(), test_figures={}, skilled=skilled, summary=summary, errors=errors
    )


def widened(view: View, spectra: Floats) -> View:
    """The view, with limits that admit these few spectra and others like them."""
    t2, q, _ = view.space.distances(split_parts(apply_steps(view.steps, spectra)))
    return replace(view, t2=max(view.t2, 1.5 * float(t2.max())), q=max(view.q, 1.5 * float(q.max())))


def _centred(view: View, spectra: Floats) -> View:
    parts = split_parts(apply_steps(view.steps, spectra))
    mean_shape = parts.shape.mean(axis=0)
    centre = features((parts.shape - mean_shape) @ view.space.components.T, parts).mean(axis=0)
    return widened(replace(view, space=replace(view.space, mean_shape=mean_shape, centre=centre)), spectra)


def follow(guard: Guard, trial: Trial) -> Guard:
    """If the guard doubts these proven fruit, move it to them. It then doubts the old kind in their place."""
    spectra, least = trial.spectra, max(MOST_DOUBTED, FEWEST_DOUBTED / len(trial.given))
    rows = trial.samples.x[np.concatenate([trial.samples.fruit_rows[at] for at in trial.given])]
    codes = guard.judge(rows, blend(trial.model.bundle.members, rows))
    if codes.count(DOUBT) / len(codes) < least:
        return guard
    whole, *details = (_centred(view, spectra) for view in (guard.whole, *guard.details))
    if shift := guard.shift:
        read = shift.read(spectra)
        limit = max(shift.limit, 1.5 * float(np.abs(read - read.mean()).max()))
        shift = replace(shift, zero=shift.zero + float(read.mean()), limit=limit)
    # So few fruit cannot say where each class now lies.
    return replace(guard, whole=whole, details=details, shift=shift, classes=None)
