"""Training from start to finish: validate, calibrate, pack, and score the packed bundle."""

import hashlib
from contextlib import ContextDecorator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from msgspec.structs import replace as changed
from threadpoolctl import threadpool_limits

from ripelight.files import replacing
from ripelight.model.bundle import Bundle, Checks, Conditions, Provenance, Validation, pack
from ripelight.model.predictors import BandNetwork, Member, Network, blend
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.readers.whites import usual_whites
from ripelight_tools.training.guard import fit_guard
from ripelight_tools.training.method import Method
from ripelight_tools.training.rules import MustCatch, fit_rule, scans_per_fruit
from ripelight_tools.training.scoring import (
    held_out_readings,
    read_samples,
    reading_figures,
    summarise,
)
from ripelight_tools.training.task import Task, stated_quantity
from ripelight_tools.training.temperature import insensitive_to_temperature, known_range
from ripelight_tools.training.validation import Validated, cross_validate, figures, has_skill
from ripelight_tools.training.verdict import headline_after_test

_on_one_thread: ContextDecorator = threadpool_limits.wrap(1)


@dataclass(frozen=True)
class Trained:
    task: Task
    model: Model  # as loaded back from `data`
    data: bytes
    validated: Validated
    excess: Floats  # each training row's out-of-fold guard distance, as a multiple of its limit
    fitted: dict[str, float]  # figures on the very fruit it was fitted to
    test_readings: list[Reading]

    def save(self, path: Path) -> None:
        save(self.data, path)


def save(data: bytes, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def make_checks(members: list[Member], x: Floats) -> Checks:
    rows = x[np.linspace(0, len(x) - 1, 3).astype(int)]
    spread = float(np.ptp(blend(members, x[:: -(-len(x) // 50)])))
    scores = blend(members, rows)
    # int8 kernels may differ by a step between processors; float arithmetic by far less.
    share = 0.03 if any(isinstance(member.predictor, Network | BandNetwork) for member in members) else 1e-4
    return Checks(rows=rows, scores=scores, tolerance=share * spread + 1e-9 * float(np.abs(scores).max()))


def _conditions(task: Task) -> Conditions:
    dataset, samples = task.dataset, task.train
    return Conditions(
        input="images" if samples.image_shape else "spectrum+colour" if samples.colour else "spectrum",
        points=samples.spectra.shape[1] // int(np.prod(samples.image_shape)),
        wavelengths=samples.wavelengths,
        quantity=stated_quantity(dataset),
        image_shape=samples.image_shape,
        instruments=task.instruments,
        # Only a model on counts depends on the exposure.
        integration_ms=dataset.integration_ms if dataset.quantity == "counts" else None,
        temperature_c=known_range(samples),
        needs_temperature=samples.needs_temperature,
        scans_per_fruit=scans_per_fruit(samples),
        cube=dataset.cube,
        whites=usual_whites(dataset),
    )


@_on_one_thread
def train(
    task: Task,
    method: Method,
    *,
    name: str,
    seed: int = 0,
    unit: str = "",
    must_catch: MustCatch | None = None,
) -> Trained:
    samples = task.train
    if must_catch:
        must_catch.indices(samples.classes)  # a misspelt class should not cost a whole training
    validated = cross_validate(insensitive_to_temperature(method), samples, seed)
    rule = fit_rule(samples, validated.held_out, must_catch)
    guard, excess = fit_guard(samples, seed)
    merit = figures(samples, validated.held_out)
    merit |= reading_figures(rule, samples, held_out_readings(rule, samples, validated.held_out))
    del merit["refused"]  # only the guard refuses
    skilled = has_skill(samples, validated.held_out)
    bundle = Bundle(
        name=name,
        target=task.target,
        unit=unit,
        classes=list(samples.classes),
        simulated=task.dataset.simulated,
        conditions=_conditions(task),
        members=validated.members,
        guard=guard,
        rule=rule,
        validation=Validation(
            fruit=len(samples.fruit_rows),
            figures=merit,
            skilled=skilled,
            summary=summarise(merit, skilled, unit),
        ),
        provenance=Provenance(
            method=", ".join(filter(None, (validated.description, validated.form))),
            data=Path(task.dataset.source).name,
            data_digest=hashlib.sha256(samples.x.tobytes() + samples.y.tobytes()).hexdigest()[:16],
            seed=seed,
            version=version("ripelight"),
        ),
        checks=make_checks(validated.members, samples.x),
    )
    readings = []
    if task.test is not None:
        readings = read_samples(Model.from_bytes(pack(bundle), name), task.test)
        found = reading_figures(rule, task.test, readings)
        summary = headline_after_test(bundle, task.test, readings)
        bundle = changed(bundle, validation=changed(bundle.validation, test_figures=found, summary=summary))
    data = pack(bundle)
    model = Model.from_bytes(data, name)
    fitted = figures(samples, blend(model.bundle.members, samples.x))
    return Trained(task, model, data, validated, excess, fitted, readings)
