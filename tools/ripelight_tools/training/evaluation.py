"""The one evaluation of a method, for `train` and `compare`.

A method is cross-validated as a whole, so that the error accounts for every choice it makes.
"""

import random
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from math import nan
from time import perf_counter

import numpy as np

from ripelight.model.bundle import Errors
from ripelight.model.decision import Rule
from ripelight.model.guard import DOUBT
from ripelight.model.predictors import Member, blend
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.metrics import Confusion
from ripelight_tools.data.folds import training_masks, validation_folds
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import INT8, Fit, Method
from ripelight_tools.methods.tuning import some_fruit
from ripelight_tools.progress import progress
from ripelight_tools.training.cluster import one_thread
from ripelight_tools.training.errors import held_out_errors
from ripelight_tools.training.figures import Figures, confusion, of_readings, of_scores
from ripelight_tools.training.preparation import TrainingData
from ripelight_tools.training.rules import fit_rule
from ripelight_tools.training.scoring import held_out_readings
from ripelight_tools.training.temperature import fit_at_all_temperatures

RMSE_COST = 1.05  # the most that quantizing may cost
ACCURACY_COST = 0.01
_one_by_one = threading.Lock()  # a cluster's worker runs fits in threads, however few jobs are asked for


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    name: str
    data: TrainingData
    seed: int
    members: list[Member]  # fitted on all training samples
    description: str
    folds: Ints  # by training row
    held_out: Floats  # each row's scores from the fit that never saw it, on the device's runtime
    rule: Rule | None  # set on those scores; None, and they are NaN, if the method was fitted only once
    form: str  # of a network: INT8, or the fallback that was needed; else ""
    forms: dict[str, Figures]  # of a network: each form's cross-validated figures
    figures: Figures  # cross-validated
    errors: Errors | None  # of a number, in the folds
    fitted: Figures  # on the very fruit it was fitted to
    test: Figures  # of the test fruit that the guard does not refuse
    confusion: Confusion | None  # of the test fruit, or else of the folds
    skilled: bool
    seconds: float


def evaluate(
    method: Method, data: TrainingData, seed: int = 0, *, once: bool = False, share: float = 1
) -> Evaluation:
    """The same seed gives every method the same folds.

    `once` spares the folds if there are test fruit. With a `share`, each fit sees only that much of its
    fruit, and is judged on the same ones as ever.
    """
    start, train = perf_counter(), data.train
    test, unusual = _guarded_test(data, seed)
    once = once and test is not None
    folds = validation_folds(train, seed, runs=data.days.runs)
    masks = training_masks(folds)[: 0 if once else None]
    with one_thread(), _restoring_globals():
        fit, held_out = cross_validate(method, train, masks, seed, share)
        merit = {} if once else {form: of_scores(train, scores) for form, scores in held_out.items()}
        form = next(iter(held_out)) if once else _affordable_form(train, _forms(fit), merit)
        members, seen = _forms(fit)[form], train.take(some_fruit(train, share, seed))
        rule = None if once else fit_rule(train, held_out[form], data.target)
        unseen = [] if once else [(train, held_out[form])]
        unseen += [] if test is None else [(test, blend(members, test.x))]
        return Evaluation(
            name=method.name,
            data=data,
            seed=seed,
            members=members,
            description=fit.description,
            folds=folds,
            held_out=held_out[form],
            rule=rule,
            form=form,
            forms=merit if form else {},
            figures=Figures() if once else _figures(rule, *unseen[0]),
            errors=None if once or train.classes else held_out_errors(train, held_out[form]),
            fitted=of_scores(seen, blend(members, seen.x)),
            test=Figures() if test is None else _figures(rule, *unseen[-1], unusual),
            confusion=confusion(*unseen[-1]) if train.classes else None,
            skilled=has_skill(*unseen[0]),
            seconds=perf_counter() - start,
        )


@contextmanager
def _restoring_globals() -> Iterator[None]:
    """Keras seeds the caller's random numbers, LIBSVM draws from them, and methods filter warnings."""
    plain, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with warnings.catch_warnings():
            yield
    finally:
        random.setstate(plain)
        np.random.set_state(numpys)  # noqa: NPY002


def _guarded_test(data: TrainingData, seed: int) -> tuple[Samples | None, Bools | None]:
    """The test fruit that a bundle would give a value, and which of their rows it would doubt."""
    if data.test is None:
        return None, None
    with np.errstate(all="ignore"):
        codes = np.array(data.guard(seed)[0].judge(data.test.x))
    kept = ~np.isin(data.test.fruit, data.test.fruit[~np.isin(codes, ["", DOUBT])])
    return data.test.take(kept) or None, codes[kept] == DOUBT


def _figures(rule: Rule | None, samples: Samples, scores: Floats, unusual: Bools | None = None) -> Figures:
    found = of_scores(samples, scores)
    if rule is not None:
        found |= of_readings(rule, samples, held_out_readings(rule, samples, scores, unusual))
    return replace(found, refused=nan)  # only the guard refuses


def has_skill(samples: Samples, scores: Floats) -> bool:
    """Whether held-out scores beat guessing by three standard errors, and by enough to matter."""
    fruit, found = len(samples.fruit_rows), of_scores(samples, scores)
    if samples.classes:
        # By shuffling, as the normal approximation fails where a class is rare.
        true, called = samples.fruit_mean(samples.y), samples.fruit_mean(scores).argmax(axis=1)
        shuffle, right = np.random.default_rng(0).permutation, np.sum(true == called)
        return found.kappa > 0.1 and sum(np.sum(true == shuffle(called)) >= right for _ in range(2000)) <= 3
    return found.r2 > max(0.1, float(np.tanh(3 / np.sqrt(max(fruit - 3, 1)))) ** 2)


def _forms(fit: Fit) -> dict[str, list[Member]]:
    return {INT8 if fit.fallbacks else "": fit.members, **fit.fallbacks}


def _fit_fold(
    method: Method, samples: Samples, mask: Bools, seed: int, share: float
) -> dict[str, Floats] | Fit:
    """Each form's scores for the rows left out; or, with none left out, the fit itself."""
    with nullcontext() if method.threads else _one_by_one, one_thread():
        part = samples if mask.all() else samples.take(mask)
        part = part.take(some_fruit(part, share, seed)) if share < 1 else part
        fit = fit_at_all_temperatures(method, part, seed)
        if mask.all():
            return fit
        return {form: blend(members, samples.x[~mask]) for form, members in _forms(fit).items()}


def cross_validate(
    method: Method, samples: Samples, masks: Bools, seed: int, share: float = 1
) -> tuple[Fit, dict[str, Floats]]:
    """The fit to all samples; and, by form, each row's scores from the fit to the mask that leaves it out."""
    from joblib import Parallel, delayed  # late, as it sets an environment variable

    everything = np.ones(len(samples), bool)
    jobs = [delayed(_fit_fold)(method, samples, mask, seed, share) for mask in [everything, *masks]]
    running = Parallel(-1 if method.threads else 1, prefer="threads", return_as="generator")(jobs)
    fit, *parts = progress(running, method.name, "fit", total=len(jobs))
    held_out = {form: np.full(samples.targets.shape, nan) for form in _forms(fit)}
    for mask, part in zip(masks, parts, strict=True):
        for form, scores in held_out.items():
            scores[~mask] = part[form]
    return fit, held_out


def _affordable_form(samples: Samples, forms: dict[str, list[Member]], merit: dict[str, Figures]) -> str:
    """The first form that costs little against the last, both in the folds and in the final network."""
    *quantized, exact = forms
    if not quantized:
        return exact
    reference = blend(forms[exact], samples.x)
    for form in quantized:
        final = blend(forms[form], samples.x)
        if samples.classes:
            lost = of_scores(samples, reference).accuracy - of_scores(samples, final).accuracy
            if max(lost, merit[exact].accuracy - merit[form].accuracy) <= ACCURACY_COST + 1e-9:
                return form
        else:
            rounding = np.sqrt(np.mean(samples.fruit_mean(final - reference) ** 2))
            rmse = merit[exact].rmse
            if max(merit[form].rmse, np.hypot(rmse, rounding)) <= RMSE_COST * rmse:
                return form
    return exact
