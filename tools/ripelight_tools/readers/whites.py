"""The whites that a data set's scans were divided by, where its files tell."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from ripelight.errors import InputError
from ripelight.model.reading import Reading
from ripelight.model.runtime import Reader, Source
from ripelight.model.white import calibration_shade, check_white
from ripelight.spectra.arrays import Ints
from ripelight.spectra.white import WHITE_COLUMN, White
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.stated import serials


def _row_whites(data: Dataset) -> list[White | None]:
    parse = cache(White.parse)
    try:
        return [parse(cell) if cell else None for cell in data.columns.get(WHITE_COLUMN, [""] * len(data))]
    except ValueError as error:
        raise InputError(
            f"{data.source}: the column {WHITE_COLUMN} is damaged ({error}); delete it"
        ) from error


def usual_whites(data: Dataset) -> dict[str, White]:
    """For each instrument, a white as bright as the better ones of its scans."""
    found: dict[str, list[White]] = defaultdict(list)
    for serial, white in zip(serials(data), _row_whites(data), strict=True):
        if white:
            found[serial].append(white)
    return {
        serial: sorted(whites, key=lambda white: max(white.light))[int(np.rint(0.9 * (len(whites) - 1)))]
        for serial, whites in found.items()
    }


def check_whites(
    reader: Reader, data: Dataset, fruit: Sequence[Ints], readings: list[Reading]
) -> list[Reading]:
    """Each fruit's reading, in doubt if it depends on a white that is unlike the calibration's."""
    if not reader.model.bundle.conditions.whites:
        return readings
    shade = cache(partial(calibration_shade, reader.model.bundle))
    serial, whites = serials(data), _row_whites(data)
    source = Source(wavelengths=data.wavelengths, quantity=data.quantity)
    scans = data.spectra if data.images is None else data.images
    checked = []
    for reading, rows in zip(readings, fruit, strict=True):
        colour = None if data.colour is None else data.colour[rows]
        for used in {(serial[row], whites[row]) for row in rows}:
            reading = check_white(reading, shade(*used), reader, source, scans[rows], colour)
        checked.append(reading)
    return checked
