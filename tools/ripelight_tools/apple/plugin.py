"""The apple recipe's plug-in: pictures in place of spectra, and the other inputs that its rows compare."""

from collections import Counter
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from ripelight.cubes.source_images import SIDE, fault
from ripelight.errors import InputError
from ripelight.notices import Code
from ripelight.spectra.arrays import Floats
from ripelight_tools.apple.samples import AppleSamples
from ripelight_tools.apple.settings import FineTuning
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.groups import MIN_FRUIT
from ripelight_tools.data.samples import Samples
from ripelight_tools.methods.method import Fit, Method
from ripelight_tools.methods.pipeline import Pipeline
from ripelight_tools.methods.tuning import Parameters
from ripelight_tools.report.tables import Table
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import TrainingData, prepare

Edges = Annotated[list[float], msgspec.Meta(min_length=1, max_length=8)]


class AppleCnn(FineTuning, frozen=True):
    def __call__(self, samples: Samples, seed: int) -> Fit:
        from ripelight_tools.apple.quality import fit_apple  # loads Keras

        return fit_apple(self, samples, seed)


class Apples(Parameters, frozen=True):
    """The `[apple]` table."""

    baselines: ClassVar[tuple[str, ...]] = ("spectrum", "optics", "point")
    range_nm: tuple[float, float] = (450, 900)
    most_bands: Annotated[int, msgspec.Meta(ge=5, le=1000)] = 100
    bins: dict[str, Edges] = msgspec.field(default_factory=dict)  # by target

    def __post_init__(self) -> None:
        if not all(low < high for edges in self.bins.values() for low, high in pairwise(edges)):
            raise ValueError("the edges of bins must ascend")

    def prepare(
        self,
        dataset: Dataset,
        options: Options,
        optics: str | Path | None = None,
        point: str | Path | None = None,
        bins: bool = False,
    ) -> TrainingData:
        dataset, notes = _pictures(dataset, options.range or self.range_nm, self.most_bands)
        values = dataset.numbers(options.target)
        edges: tuple[float, ...] = ()
        if options.classes:
            raise InputError("the apple recipe learns a number; --bins grades it into classes")
        if bins:
            dataset, edges = _into_bins(dataset, options.target, values, self.bins)
        data = prepare(dataset, options)
        wavelengths = data.train.wavelengths
        assert wavelengths is not None

        names, fruit = name_fruit(dataset, options.fruit, options.target)
        given = np.isfinite(values)
        counts, sums = (np.bincount(fruit[given], weights, len(names)) for weights in (None, values[given]))
        flesh: Floats = np.full((len(names), len(wavelengths), 2), np.nan)
        if optics:
            from ripelight_tools.apple.optics import read_optics

            flesh, said = read_optics(Path(optics), names, wavelengths)
            notes += said
        else:
            notes.append("Without --optics the network is used as it was pre-trained.")
        lit = None
        if point:
            from ripelight_tools.apple.point_cubes import read_point_cubes

            lit = read_point_cubes(Path(point), names, wavelengths)
            notes.append(f"{np.isfinite(lit[:, 0]).sum()} of {len(names)} apples have a cube in {point}.")

        def extended(part: Samples) -> AppleSamples:
            own = {field.name: getattr(part, field.name) for field in fields(part)}
            return AppleSamples(
                **own,
                flesh=flesh[part.fruit],
                measured=sums[part.fruit] / counts[part.fruit],
                point=None if lit is None else lit[part.fruit],
                edges=edges,
            )

        test = None if data.test is None else extended(data.test)
        return replace(data, train=extended(data.train), test=test, notes=[*notes, *data.notes])

    def baseline(self, data: TrainingData, name: str) -> TrainingData:
        train, test = (part and _as_input(name, part) for part in (data.train, data.test))
        if not train or len(train.fruit_rows) < MIN_FRUIT:
            raise InputError(f"it needs --{name}, covering every band of {MIN_FRUIT} apples or more")
        return replace(data, train=train, test=test or None)

    def appendix(self, method: Method, data: TrainingData, seed: int) -> list[str | Table]:
        """The table of transfer depths."""
        if not (isinstance(method.fit, Pipeline) and isinstance(settings := method.fit.model, AppleCnn)):
            return []
        train = data.train
        assert isinstance(train, AppleSamples)
        known = train.take(np.nansum(train.flesh, axis=(1, 2)) > 0)
        if not len(known) or len(known.fruit_rows) < MIN_FRUIT:
            return [f"The table of transfer depths needs --optics for {MIN_FRUIT} apples or more."]
        from ripelight_tools.apple.transfer import FOLDS, transfer_table

        title = f"The flesh's classes called right, in {FOLDS} folds of {len(known.fruit_rows)} apples:"
        return [title, transfer_table(settings, known, seed)]


def _as_input(name: str, part: Samples) -> Samples | None:
    assert isinstance(part, AppleSamples)
    if name == "spectrum":
        x = part.x.reshape(len(part), -1, SIDE, SIDE)[..., : SIDE // 3, : SIDE // 3].mean(axis=(2, 3))
        return replace(part, x=x, image_shape=())
    if name == "optics":
        x = np.log(part.flesh).swapaxes(1, 2).reshape(len(part), -1)
        other = replace(part, x=x, image_shape=(), wavelengths=None)
    elif part.point is not None:
        other = replace(part, x=part.point, lighting="point")
    else:
        return None
    return other.take(np.isfinite(other.x.sum(axis=1)))


def _pictures(dataset: Dataset, range_nm: tuple[float, float], most_bands: int) -> tuple[Dataset, list[str]]:
    """The data set with pictures for its spectra: of evenly thinned bands, and of sound cubes."""
    images, axis = dataset.images, dataset.wavelengths
    if images is None or axis is None:
        raise InputError(
            f"{dataset.source}: the apple recipe needs ENVI cubes of a lit spot, with their wavelengths; "
            "`ripelight photons apples` writes simulated ones"
        )
    if dataset.quantity == "counts" or np.median(dataset.spectra) > 2:
        raise InputError(
            f"{dataset.source}: the network reads reflectance from 0 to 1; give the cubes' --white"
        )
    faults = [fault(stack) for stack in images]
    if all(faults):
        raise InputError(f"{dataset.source}, {dataset.places[0]}: {Code[faults[0]].value}")
    notes = [
        f"Left out {count} cubes (the first: {dataset.places[faults.index(code)]}). {Code[code].value}"
        for code, count in Counter(filter(None, faults)).items()
    ]
    bands = np.flatnonzero((axis >= min(range_nm)) & (axis <= max(range_nm)))
    if not len(bands):
        raise InputError(f"{dataset.source}: no band lies in {min(range_nm):g} to {max(range_nm):g} nm")
    bands = bands[:: -(-len(bands) // most_bands)]
    thinned = replace(dataset, spectra=images[:, bands], wavelengths=axis[bands], images=None)
    return thinned.take(np.array(faults) == ""), notes


def _into_bins(
    dataset: Dataset, target: str, values: Floats, bins: dict[str, Edges]
) -> tuple[Dataset, tuple[float, ...]]:
    """The recipe's edges for this target, or else its quartiles, as the paper chose its own."""
    stated = [edges for name, edges in bins.items() if name.casefold() in target.casefold()]
    given = values[np.isfinite(values)]
    if not len(given):
        raise InputError(f"{dataset.source}: the column {target} is empty")
    edges = (
        stated[0]
        if stated
        else sorted({float(f"{edge:.3g}") for edge in np.quantile(given, [0.25, 0.5, 0.75])})
    )
    spans = [
        f"under {edges[0]:g}",
        *(f"{low:g} to {high:g}" for low, high in pairwise(edges)),
        f"{edges[-1]:g} or more",
    ]
    # The numbers keep the classes in order.
    names = [f"bin {number}: {span}" for number, span in enumerate(spans, 1)]
    cells = ["" if np.isnan(value) else names[np.digitize(value, edges)] for value in values]
    if empty := [name for name in names if name not in cells]:
        raise InputError(
            f"{dataset.source}: no apple's {target} is in {empty[0]}; set [apple] bins in a recipe"
        )
    own = dataset.column(target)
    columns = {name: cells if column is own else column for name, column in dataset.columns.items()}
    return replace(dataset, columns=columns), tuple(edges)
