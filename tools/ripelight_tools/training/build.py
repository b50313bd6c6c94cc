"""From an evaluated method to its bundle: fit the guard, pack, and read the test fruit as a device would."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from msgspec.structs import replace as changed

from ripelight.files import replacing
from ripelight.model.bundle import Bundle, Checks, Conditions, Provenance, Validation, pack
from ripelight.model.predictors import BandNetwork, Member, Network, blend
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.stated import stated_quantity
from ripelight_tools.readers.whites import usual_whites
from ripelight_tools.training.blind_spots import without_blind_spots
from ripelight_tools.training.cluster import one_thread
from ripelight_tools.training.evaluation import Evaluation
from ripelight_tools.training.figures import confusion, of_readings
from ripelight_tools.training.preparation import TrainingData
from ripelight_tools.training.rules import scans_per_fruit
from ripelight_tools.training.scoring import read_samples
from ripelight_tools.training.seen import marks_of
from ripelight_tools.training.temperature import known_range
from ripelight_tools.training.verdict import headline, headline_after_test


@dataclass(repr=False)
class Built:
    evaluation: Evaluation
    model: Model  # as loaded back from `packed`
    packed: bytes
    excess: Floats  # each training row's out-of-fold guard distance, as a multiple of its limit
    test_readings: list[Reading]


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


def _conditions(data: TrainingData) -> Conditions:
    dataset, samples = data.dataset, data.train
    return Conditions(
        input="images" if samples.image_shape else "spectrum+colour" if samples.colour else "spectrum",
        points=samples.spectra.shape[1] // int(np.prod(samples.image_shape)),
        wavelengths=samples.wavelengths,
        quantity=stated_quantity(dataset),
        image_shape=samples.image_shape,
        instruments=data.instruments,
        # Only a model on counts depends on the exposure.
        integration_ms=dataset.integration_ms if dataset.quantity == "counts" else None,
        temperature_c=known_range(samples),
        needs_temperature=samples.needs_temperature,
        scans_per_fruit=scans_per_fruit(samples),
        cube=dataset.cube,
        whites=usual_whites(dataset),
    )


def build(evaluation: Evaluation, name: str, unit: str = "") -> Built:
    data, rule, seed = evaluation.data, evaluation.rule, evaluation.seed
    samples = data.train
    assert rule is not None, "a bundle's rule is set on the folds"
    guard, excess = data.guard(seed)
    with one_thread():
        guard = without_blind_spots(
            guard, samples, evaluation.folds, evaluation.held_out, evaluation.members, rule
        )
        checks = make_checks(evaluation.members, samples.x)
    bundle = Bundle(
        name=name,
        target=data.target.name,
        unit=unit,
        classes=list(samples.classes),
        simulated=data.dataset.simulated,
        conditions=_conditions(data),
        members=evaluation.members,
        guard=guard,
        rule=rule,
        validation=Validation(
            fruit=len(samples.fruit_rows),
            figures=evaluation.figures.given(),
            skilled=evaluation.skilled,
            summary=headline(evaluation.figures, evaluation.skilled, unit, days=data.days),
            left_out=data.days.kind,
            errors=evaluation.errors,
            confusion=confusion(samples, evaluation.held_out).counts.tolist() if samples.classes else [],
        ),
        provenance=Provenance(
            method=", ".join(filter(None, (evaluation.description, evaluation.form))),
            data=Path(data.dataset.source).name,
            data_digest=hashlib.sha256(samples.x.tobytes() + samples.y.tobytes()).hexdigest()[:16],
            seed=seed,
            version=version("ripelight"),
            seen=marks_of(samples.x),
        ),
        checks=checks,
    )
    readings = []
    if data.test is not None:
        readings = read_samples(Model.from_bytes(pack(bundle), name), data.test)
        found = of_readings(rule, data.test, readings).given()
        summary = headline_after_test(bundle, data.test, readings, data.days)
        bundle = changed(bundle, validation=changed(bundle.validation, test_figures=found, summary=summary))
    packed = pack(bundle)
    return Built(evaluation, Model.from_bytes(packed, name), packed, excess, readings)
