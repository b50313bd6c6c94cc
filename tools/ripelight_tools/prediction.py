"""Running a bundle on a data set."""

from collections import defaultdict
from dataclasses import replace

from ripelight.errors import InputError
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model, Reader, Source
from ripelight.spectra.arrays import Floats, Ints
from ripelight_tools.dataset import Dataset
from ripelight_tools.readers.conditions import exposures, serials
from ripelight_tools.readers.temperatures import read_temperatures
from ripelight_tools.readers.whites import check_whites
from ripelight_tools.training.naming import name_fruit
from ripelight_tools.training.samples import rows_by_code
from ripelight_tools.training.task import stated_quantity
from ripelight_tools.training.temperature import fruit_temperatures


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


def fruit_of(
    model: Model, dataset: Dataset, fruit_column: str | None, temperature_column: str | None
) -> tuple[list[str], list[Ints], list[float | None]]:
    """Each fruit's name, rows and temperature, in the order of the input."""
    names, fruit = name_fruit(dataset, fruit_column)
    rows, needs = rows_by_code(fruit), model.bundle.conditions
    degrees = read_temperatures(dataset, temperature_column, strict=needs.temperature_c is not None)
    return names, rows, fruit_temperatures(degrees, rows, needs)


def predict(
    model: Model, dataset: Dataset, fruit_column: str | None = None, temperature_column: str | None = None
) -> list[tuple[str, Reading]]:
    """Each fruit's name and reading, in the order of the input."""
    names, rows, temperatures = fruit_of(model, dataset, fruit_column, temperature_column)
    # A file may hold several instruments. The model may know only some, and correct each in its own way.
    serial = serials(dataset)
    readers = {each: bind(model, replace(dataset, instrument=each or None)) for each in set(serial)}
    fruit_by_serial = defaultdict(list)
    for fruit, own in enumerate(rows):
        used = sorted({serial[row] for row in own})
        fruit_by_serial[max(used, key=lambda each: readers[each].standing_doubt)].append(fruit)
    readings: dict[int, Reading] = {}
    for each, chosen in fruit_by_serial.items():
        reader, groups = readers[each], [rows[n] for n in chosen]
        found = reader.read_many(_scans(dataset), groups, [temperatures[n] for n in chosen], dataset.colour)
        readings.update(zip(chosen, check_whites(reader, dataset, groups, found), strict=True))
    return [(name, readings[fruit]) for fruit, name in enumerate(names)]
