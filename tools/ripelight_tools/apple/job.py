"""The apple recipe's work: pictures in place of spectra, and the other inputs that its rows compare."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from ripelight.errors import InputError
from ripelight.notices import Code
from ripelight.spectra.arrays import Floats
from ripelight.spectra.source_images import SIDE, fault
from ripelight_tools.apple.samples import AppleSamples
from ripelight_tools.apple.settings import APPLE_CNN, AppleCnn, AppleSettings
from ripelight_tools.dataset import Dataset
from ripelight_tools.recipes.format import Recipe
from ripelight_tools.recipes.job import Job, Request, plan_spectra
from ripelight_tools.recipes.rows import Row
from ripelight_tools.recipes.tables import show
from ripelight_tools.training.naming import name_fruit
from ripelight_tools.training.samples import Samples
from ripelight_tools.training.task import MIN_FRUIT, Task


@dataclass(frozen=True)
class AppleJob(Job):
    point: Floats | None  # by fruit number

    def task_of(self, row: Row) -> Task:
        if row.input == "scans":
            return self.task
        train, test = (part and self._as_input(row, part) for part in (self.task.train, self.task.test))
        if not train or len(train.fruit_rows) < MIN_FRUIT:
            raise InputError(f"it needs --{row.input}, covering every band of {MIN_FRUIT} apples or more")
        return replace(self.task, train=train, test=test or None)

    def _as_input(self, row: Row, part: Samples) -> Samples | None:
        assert isinstance(part, AppleSamples)
        if row.input == "spectrum":
            x = part.x.reshape(len(part), -1, SIDE, SIDE)[..., : SIDE // 3, : SIDE // 3].mean(axis=(2, 3))
            return replace(part, x=x, image_shape=())
        if row.input == "optics":
            x = np.log(part.flesh[part.fruit]).swapaxes(1, 2).reshape(len(part), -1)
            other = replace(part, x=x, image_shape=(), wavelengths=None)
        elif self.point is not None:
            other = replace(part, x=self.point[part.fruit], lighting="point")
        else:
            return None
        return other.take(np.isfinite(other.x.sum(axis=1)))

    def appendix(self) -> Iterator[str]:
        """The table of transfer depths, if the recipe's own network was among the rows."""
        row, train = self.recipe.row(), self.task.train
        if row.model != APPLE_CNN.name or row not in self.rows:
            return
        assert isinstance(train, AppleSamples)
        known = train.take(np.nansum(train.flesh[train.fruit], axis=(1, 2)) > 0)
        if not len(known) or len(known.fruit_rows) < MIN_FRUIT:
            yield f"\nThe table of transfer depths needs --optics for {MIN_FRUIT} apples or more."
            return
        from ripelight_tools.apple.transfer import FOLDS, transfer_table

        table = transfer_table(AppleCnn(**row.parameters), known, self.seed)
        yield f"\nThe flesh's classes called right, in {FOLDS} folds of {len(known.fruit_rows)} apples:"
        yield f"\n{show(table)}"


def plan_apples(
    recipe: Recipe, settings: AppleSettings, rows: list[Row], dataset: Dataset, request: Request
) -> Job:
    choices = request.choices
    dataset, notes = _pictures(dataset, choices.range_nm or settings.range_nm, settings.most_bands)
    values = dataset.numbers(choices.target)
    edges: tuple[float, ...] = ()
    if choices.classes:
        raise InputError("the apple recipe learns a number; --bins grades it into classes")
    if request.bins:
        dataset, edges = _into_bins(dataset, choices.target, values, settings)
    job = plan_spectra(recipe, rows, dataset, request)
    task, wavelengths = job.task, job.task.train.wavelengths
    assert wavelengths is not None

    names, fruit = name_fruit(dataset, choices.fruit, choices.target)
    given = np.isfinite(values)
    counts, sums = (np.bincount(fruit[given], weights, len(names)) for weights in (None, values[given]))
    flesh: Floats = np.full((len(names), len(wavelengths), 2), np.nan)
    if request.optics:
        from ripelight_tools.apple.optics import read_optics

        flesh, said = read_optics(request.optics, names, wavelengths)
        notes += said
    else:
        notes.append("Without --optics the network is used as it was pre-trained.")
    point = None
    if request.point:
        from ripelight_tools.apple.point_cubes import read_point_cubes

        point = read_point_cubes(request.point, names, wavelengths)
        notes.append(
            f"{np.isfinite(point[:, 0]).sum()} of {len(names)} apples have a cube in {request.point}."
        )

    def extended(part: Samples) -> AppleSamples:
        own = {field.name: getattr(part, field.name) for field in fields(part)}
        return AppleSamples(**own, flesh=flesh, measured=sums / np.maximum(counts, 1), edges=edges)

    test = None if task.test is None else extended(task.test)
    task = replace(task, train=extended(task.train), test=test, notes=[*notes, *task.notes])
    return AppleJob(recipe, job.rows, task, job.screen, job.seed, point)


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
    dataset: Dataset, target: str, values: Floats, settings: AppleSettings
) -> tuple[Dataset, tuple[float, ...]]:
    """The recipe's edges for this target, or else its quartiles, as the paper chose its own."""
    stated = [edges for name, edges in settings.bins.items() if name.casefold() in target.casefold()]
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
    # Classes are kept in alphabetical order, hence the numbers.
    names = [f"bin {number}: {span}" for number, span in enumerate(spans, 1)]
    cells = ["" if np.isnan(value) else names[np.digitize(value, edges)] for value in values]
    if empty := [name for name in names if name not in cells]:
        raise InputError(
            f"{dataset.source}: no apple's {target} is in {empty[0]}; set [apple] bins in a recipe"
        )
    own = dataset.column(target)
    columns = {name: cells if column is own else column for name, column in dataset.columns.items()}
    return replace(dataset, columns=columns), tuple(edges)
