"""Running a bundle on a data set."""

from collections import defaultdict
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Unpack

import numpy as np

from ripelight.errors import InputError
from ripelight.model.bundle import Conditions
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model, Reader, Source
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.columns import id_rank
from ripelight_tools.data.dataset import Column, Dataset
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.numbers import number
from ripelight_tools.data.stated import exposures, serials, stated_quantity
from ripelight_tools.progress import talking
from ripelight_tools.readers.load import Data, ReadOptions, read_with
from ripelight_tools.readers.temperatures import read_temperatures
from ripelight_tools.readers.whites import check_whites
from ripelight_tools.report.fruit_table import beside, descriptive
from ripelight_tools.training.temperature import fruit_temperatures

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 100_000  # values scored at once; each step of a model makes a copy of them


class HoldsModel(Protocol):
    """The result of `train`, `adjust` or `transfer`, or what `ripelight.load` returns."""

    @property
    def model(self) -> Model: ...


ModelLike = str | PathLike[str] | Model | HoldsModel


def as_model(model: ModelLike) -> Model:
    if isinstance(model, str | PathLike):
        return Model.load(model)
    found = getattr(model, "model", model)
    if not isinstance(found, Model):
        raise InputError(
            f"the model must be a bundle's path or a trained result, not a {type(model).__name__}"
        )
    return found


def _scans(dataset: Dataset) -> Floats:
    return dataset.spectra if dataset.images is None else dataset.images


def bind(model: Model, dataset: Dataset) -> Reader:
    source = Source(
        wavelengths=dataset.wavelengths,
        quantity=stated_quantity(dataset),
        instrument=dataset.instrument,
    )
    try:
        for exposure in exposures(dataset):
            reader = model.bind(replace(source, integration_ms=exposure))
        reader.rows(_scans(dataset)[:1], None if dataset.colour is None else dataset.colour[:1])
    except InputError as error:
        raise InputError(f"{dataset.source}: {error}") from error
    return reader


def model_rows(model: Model, dataset: Dataset) -> Floats:
    """The scans as the model takes them."""
    return bind(model, dataset).rows(_scans(dataset), dataset.colour)


class Fruit(NamedTuple):
    name: str
    rows: Ints
    celsius: float | None
    instrument: str | None


def fruit_of(
    model: Model | None, dataset: Dataset, fruit_column: str | None, temperature_column: str | None
) -> list[Fruit]:
    """The fruit in the order of the input."""
    names, codes = name_fruit(dataset, fruit_column)
    rows, serial = rows_by_code(codes), serials(dataset)
    needs = model.bundle.conditions if model else Conditions(points=0, wavelengths=None, quantity="unknown")
    degrees = read_temperatures(dataset, temperature_column, strict=needs.temperature_c is not None)
    fruit = []
    for name, own, celsius in zip(names, rows, fruit_temperatures(degrees, rows, needs), strict=True):
        used = sorted({serial[row] for row in own})
        if len(used) > 1 and model and model.bundle.adjustments:
            raise InputError(
                f"{dataset.source}: fruit {name!r} was scanned on several instruments, which the model "
                "corrects differently; give it a name for each"
            )
        # One scan from an instrument that the model does not know puts the fruit in doubt.
        instrument = max(used, key=lambda each: (each not in ("", *needs.instruments), each))
        fruit.append(Fruit(name, own, celsius, instrument or None))
    return fruit


def _read_on(reader: Reader, dataset: Dataset, fruit: list[Fruit]) -> list[Reading]:
    """The readings of some of the data's fruit, without scoring the others' scans."""
    rows = [each.rows for each in fruit]
    if len(used := np.sort(np.concatenate(rows))) < len(dataset):
        dataset, rows = dataset.take(used), [np.searchsorted(used, own) for own in rows]
    found = reader.read_many(_scans(dataset), rows, [each.celsius for each in fruit], dataset.colour)
    return check_whites(reader, dataset, rows, found)


def read_fruit(
    model: Model, dataset: Dataset, fruit_column: str | None = None, temperature_column: str | None = None
) -> list[tuple[str, Reading]]:
    """Each fruit's name and reading, in the order of the input."""
    fruit = fruit_of(model, dataset, fruit_column, temperature_column)
    # A file may hold several instruments. The model may know only some, and correct each in its own way.
    by_instrument = defaultdict(list)
    for at, each in enumerate(fruit):
        by_instrument[each.instrument].append(at)
    readings: dict[int, Reading] = {}
    step = _BATCH * len(fruit) // _scans(dataset).size + 1
    for instrument, numbers in by_instrument.items():
        reader = bind(model, replace(dataset, instrument=instrument))
        for start in range(0, len(numbers), step):
            some = numbers[start : start + step]
            readings.update(zip(some, _read_on(reader, dataset, [fruit[n] for n in some]), strict=True))
    return [(each.name, readings[at]) for at, each in enumerate(fruit)]


def reading_columns(
    model: ModelLike,
    data: Data,
    fruit: Column = None,
    temperature: Column = None,
    **options: Unpack[ReadOptions],
) -> tuple[dict[str, list[Any]], dict[str, list[str]]]:
    """`predict`'s table, without pandas: its own columns, and the data's descriptive ones."""
    loaded = as_model(model)
    given = {"fruit": fruit, "temperature": temperature}
    dataset, named = read_with(data, options, given, cube=loaded.bundle.conditions.cube, compact=True)
    names, readings = zip(*read_fruit(loaded, dataset, *named), strict=True)
    note = "Model trained on simulated fruit." if loaded.bundle.simulated else ""
    fields = ("status", "value", "low", "high", "reason", "code", "plausible")
    columns = {"fruit": list(names)} | {
        field: [getattr(each, field) for each in readings] for field in fields
    }
    reasons = {reason: f"{reason} {note}".strip() for reason in set(columns["reason"])}
    columns["reason"] = [reasons[reason] for reason in columns["reason"]]
    if len(names) == len(dataset):
        return columns, {name: dataset.columns[name] for name in descriptive(dataset)}
    rows = [own.tolist() for own in rows_by_code(name_fruit(dataset, named[0])[1])]
    return columns, {name: _by_fruit(dataset.columns[name], rows) for name in descriptive(dataset)}


def _by_fruit(cells: list[str], rows: list[list[int]]) -> list[str]:
    """Where a fruit's scans differ, its cell lists them all."""
    return ["; ".join(dict.fromkeys(filter(None, map(cells.__getitem__, own)))) for own in rows]


def predict(
    model: ModelLike,
    data: Data,
    *,
    fruit: Column = None,
    temperature: Column = None,
    verbose: bool = False,
    **options: Unpack[ReadOptions],
) -> "pd.DataFrame":
    """Read spectra with a bundle's path or a trained result: one row a fruit, in the order of the input.

    `data` and the other keywords are `read`'s. `fruit` and `temperature` (°C) are each a column's name, or
    one value a row, or one for all. The columns are the command's (`fruit`, `status`, `value`, `low`, `high`
    and `reason`), then the reason's `code` and the `plausible` classes. A refused fruit has no value.
    The data's descriptive columns follow.
    """
    import pandas as pd

    loaded = as_model(model)
    with talking(verbose):
        own, others = reading_columns(loaded, data, fruit, temperature, **options)
    table = pd.DataFrame(beside(own, others))
    for name in table.columns[len(own) :]:
        values = {cell: number(cell) for cell in set(table[name])}
        if not id_rank(name) and any(values) and all(v is not None for cell, v in values.items() if cell):
            table[name] = table[name].map(values).astype(float)
    numbers = ("low", "high") if loaded.bundle.classes else ("value", "low", "high")
    return table.astype(dict.fromkeys(numbers, float))
