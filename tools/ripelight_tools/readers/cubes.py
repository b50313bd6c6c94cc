"""Cubes as rows of a data set."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from ripelight.cubes.envi import open_cube
from ripelight.cubes.fruit import (
    COLOUR_NAMES,
    Fruit,
    ascending_wavelengths,
    band_order,
    measure,
)
from ripelight.cubes.masks import REGIONS
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight.spectra.white import WHITE_COLUMN
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.bands import without_bands
from ripelight_tools.readers.conditions import with_columns

SATURATED = "camera_saturated"
_SETTINGS = "cube_settings"  # the column in which they travel through a CSV
_MOST_PIXEL_VALUES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class CubeReader:
    settings: CubeSettings = field(default_factory=CubeSettings)
    white: Path | None = None
    dark: Path | None = None
    preview: Path | None = None  # a folder for pictures of the masks
    pixels: bool = False  # a row for each pixel, in place of one for each fruit

    def open(self, path: Path) -> Corrected:
        return Corrected(open_cube(path), self.white, self.dark)

    def read(self, path: Path, name: str) -> Dataset:
        source = self.open(path)
        cube = source.cube
        # One line is a reference, or a calibration target: it has no picture in which to find fruit.
        has_no_picture = cube.shape[0] == 1 or cube.is_library
        data = _pixels(source) if self.pixels or has_no_picture else self._fruit(source, name)
        stated = {
            "quantity": source.quantity != "unknown" and source.quantity,
            "instrument": cube.instrument,
            "integration_ms": cube.integration_ms and f"{cube.integration_ms:g}",
            "simulated": cube.simulated and "true",
            WHITE_COLUMN: str(source.white_light() or ""),
        }
        lines, samples, bands = cube.shape
        layout = f"{lines} lines x {samples} samples x {bands} bands, {cube.dtype.name}"
        kind = "spectral library" if cube.is_library else f"cube of {layout}, {cube.interleave.upper()}"
        notes = [f"An ENVI {kind}."]
        for kind, reference in (("white", source.white), ("dark", source.dark)):
            notes += [f"Corrected by the {kind} {reference.name}."] if reference else []
        data = replace(data, notes=[*notes, *data.notes])
        return with_columns(data, {column: cell for column, cell in stated.items() if cell})

    def measure(self, source: Corrected, name: str) -> list[Fruit]:
        fruit: list[Fruit] = []
        try:
            fruit += measure(source, self.settings, name)
        finally:  # the picture also shows why no fruit was found
            if self.preview:
                from ripelight_tools.readers.cube_preview import draw_masks

                self.preview.mkdir(parents=True, exist_ok=True)
                draw_masks(source, self.settings, fruit, self.preview / f"{name.replace('/', '_')}.masks.png")
        return fruit

    def _fruit(self, source: Corrected, name: str) -> Dataset:
        fruit = self.measure(source, name)
        each = len(fruit[0].spectra)
        columns = {"fruit": [one.name for one in fruit for _ in range(each)]}
        if each > 1:
            columns["region"] = [*REGIONS] * len(fruit)
        if colours := [one.colour for one in fruit if one.colour is not None]:
            columns |= colour_columns(np.concatenate(colours))
        if self.settings != CubeSettings():
            columns[_SETTINGS] = [msgspec.json.encode(self.settings).decode()] * len(columns["fruit"])
        if any(one.saturated for one in fruit):
            columns[SATURATED] = [str(one.saturated).lower() for one in fruit for _ in range(each)]
        return Dataset(
            source=str(source.cube.header),
            spectra=np.concatenate([one.spectra for one in fruit]),
            wavelengths=ascending_wavelengths(source.cube),
            columns=columns,
            places=[f"fruit {one}" for one in columns["fruit"]],
            cube=self.settings,
            images=fruit[0].images,
        )


def _pixels(source: Corrected) -> Dataset:
    cube = source.cube
    lines, samples, bands = cube.shape
    if lines * samples * bands > _MOST_PIXEL_VALUES:
        raise InputError(f"{cube.header}: a row for each pixel is limited to {_MOST_PIXEL_VALUES:,} values")
    spectra = source.images(band_order(cube).tolist()).reshape(lines * samples, -1).astype(float)
    places = list(np.ndindex(lines, samples))
    data = Dataset(
        source=str(cube.header),
        spectra=spectra,
        wavelengths=ascending_wavelengths(cube),
        columns={
            "image_row": [str(line) for line, _ in places],
            "image_column": [str(at) for _, at in places],
        },
        places=[f"line {line}, sample {sample}" for line, sample in places],
        notes=["Each pixel is a row."],
    )
    if cube.is_library:
        names = [name.strip() for name in cube.fields.get("spectra names", "").split(",")]
        columns = {"name": names} if len(names) == lines and any(names) else {}
        data = replace(data, columns=columns, places=[f"spectrum {n + 1}" for n in range(lines)], notes=[])
    if data.wavelengths is not None and not (empty := np.isnan(spectra).all(axis=0)).all():
        data = without_bands(data, empty)
    usable = np.all(np.isfinite(data.spectra), axis=1)
    if not usable.any():
        raise InputError(f"{cube.header}: no pixel has a value in every band")
    warnings = [f"Left out {np.sum(~usable)} pixels that lack a value in some band."] * (not usable.all())
    return replace(data.take(usable), warnings=[*data.warnings, *warnings])


def colour_columns(colour: Floats) -> dict[str, list[str]]:
    return {name: list(map(repr, cells)) for name, cells in zip(COLOUR_NAMES, colour.T.tolist(), strict=True)}


def with_cube_columns(data: Dataset) -> Dataset:
    """Take the colour moments and the settings from their columns, whether a cube or a CSV gave those."""
    if all(name in data.columns for name in COLOUR_NAMES):
        colour = np.array([[number(cell) for cell in data.columns[name]] for name in COLOUR_NAMES], float).T
        data = replace(data, colour=colour if np.isfinite(colour).all() else None)
    stated = set(data.columns.get(_SETTINGS, []))
    if data.cube is None and len(stated) == 1:
        try:
            data = replace(data, cube=msgspec.json.decode(stated.pop(), type=CubeSettings))
        except msgspec.DecodeError as error:
            raise InputError(f"{data.source}: the column {_SETTINGS} is damaged ({error})") from error
    return data
