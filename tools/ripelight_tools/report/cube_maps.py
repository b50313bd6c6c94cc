"""A picture of a model's value across each fruit of a cube."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Patch as Swatch
from scipy.ndimage import uniform_filter

from ripelight.cubes.envi import cube_name
from ripelight.cubes.fruit import band_order, mask_band, windows
from ripelight.cubes.masks import Patch
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError
from ripelight.model.predictors import blend
from ripelight.model.reading import NOT_DETECTED, SUSPECTED, Reading
from ripelight.model.runtime import Model, Reader
from ripelight.model.white import calibration_shade, check_white
from ripelight.notices import Code
from ripelight.scan.bench.grading import model_source
from ripelight.spectra.arrays import Floats
from ripelight_tools.readers.cube_preview import (
    TEXT,
    cube_figure,
    extent_of,
    label_fruit,
    save_figure,
    show_bands,
)
from ripelight_tools.readers.cubes import CubeReader

_CELLS_ACROSS = 36  # a fruit
_BLUR = 7  # cells. Single pixels are far noisier than the means that a model was fitted to.


def paint(
    model: Model, cubes: CubeReader, path: Path, out: Path, celsius: float | None = None
) -> dict[str, Reading]:
    """Draw the map, and return each fruit's reading."""
    source, settings = cubes.open(path), cubes.settings
    if settings.images:
        raise InputError(f"model {model.bundle.name}: it reads one lit spot, so it has nothing to map")
    camera = model_source(source, real=False)
    reader = model.bind(camera)
    shade = calibration_shade(model.bundle, camera.instrument, source.white_light())
    fruit = cubes.measure(source, cube_name(source.cube.header))
    patches = [one.patch for one in fruit if one.patch]
    classes = [NOT_DETECTED, SUSPECTED] if model.bundle.screen else model.bundle.classes
    saturated = model.refusal("cube_saturated", Code.cube_saturated.value)
    readings = {}
    for one in fruit:
        reading = saturated if one.saturated else reader.read(one.spectra, celsius, one.colour)
        readings[one.name] = check_white(reading, shade, reader, camera, one.spectra, one.colour)
    painted = []
    for one, patch, spectra in zip(fruit, patches, cell_spectra(source, patches), strict=True):
        cells = np.full(spectra.shape[:2], np.nan)
        if readings[one.name].status != "refused":
            inside = np.isfinite(spectra).all(axis=2)
            cells[inside] = _values(reader, spectra[inside], one.colour, classes)
        painted.append((patch, readings[one.name], cells, _cell_size(patch)))
    _draw(source, settings, model, painted, classes, out)
    return readings


def _cell_size(patch: Patch) -> int:
    return math.ceil(int(max(patch.mask.shape)) / _CELLS_ACROSS)


def cell_spectra(source: Corrected, patches: Sequence[Patch]) -> list[Floats]:
    """For each patch, the mean spectrum around each square cell; NaN for a cell that is mostly background."""
    steps = [_cell_size(patch) for patch in patches]
    shapes = [
        [-(-size // step) for size in patch.mask.shape] for patch, step in zip(patches, steps, strict=True)
    ]
    totals = [np.zeros((2, *shape, source.cube.shape[2]), np.float32) for shape in shapes]
    for index, lines, bands, mask, _, values in windows(source, patches):
        step, usable = steps[index], mask[..., None] & np.isfinite(values)
        rows = (np.arange(lines.start, lines.stop) - patches[index].top) // step
        for total, amounts in zip(totals[index], (np.where(usable, values, 0), usable), strict=True):
            for row in np.unique(rows):
                strip = amounts[rows == row].sum(axis=0, dtype=np.float32)
                total[row, :, bands] += np.add.reduceat(strip, np.arange(0, len(strip), step))
    spectra = []
    for (sums, counts), step in zip(totals, steps, strict=True):
        near_sums, near_counts = (
            uniform_filter(each, (_BLUR, _BLUR, 1), mode="constant") for each in (sums, counts)
        )
        means = near_sums / np.maximum(near_counts, 1e-3)
        means[counts.max(axis=2) < step * step / 2] = np.nan
        spectra.append(means[..., band_order(source.cube)])
    return spectra


def _values(reader: Reader, spectra: Floats, colour: Floats | None, classes: list[str]) -> list[float]:
    """The guard judged the whole fruit. A cell's shading alone would put it outside the calibration."""
    bundle = reader.model.bundle
    colours = None if colour is None else np.tile(colour.mean(axis=0), (len(spectra), 1))
    with np.errstate(all="ignore"):
        scores = blend(bundle.members, reader.rows(spectra, colours))
    values = [
        bundle.rule.decide(row[None], bundle.classes).value if np.isfinite(row).all() else np.nan
        for row in scores
    ]
    return [classes.index(value) if isinstance(value, str) else value for value in values]


def _draw(
    source: Corrected,
    settings: CubeSettings,
    model: Model,
    painted: Sequence[tuple[Patch, Reading, Floats, int]],
    classes: list[str],
    path: Path,
) -> None:
    """Each fruit comes with its reading, its cells' values or numbers of classes, and the cells' size."""
    figure, (axes,) = cube_figure(source, 1)
    show_bands(axes, source, [mask_band(source.cube, settings)], brightness=0.4)
    values = np.concatenate([cells[np.isfinite(cells)] for _, _, cells, _ in painted])
    palette = colormaps["tab10" if len(classes) <= 10 else "tab20"] if classes else colormaps["viridis"]
    low, high = (-0.5, palette.N - 0.5) if classes or not len(values) else np.percentile(values, [2, 98])
    for patch, reading, cells, step in painted:
        extent = extent_of(patch.top, patch.left, cells.shape, step)
        image = axes.imshow(cells, palette, vmin=low, vmax=high, extent=extent, interpolation="nearest")
        value = f"{reading.value:.3g}" if isinstance(reading.value, float) else reading.value
        label_fruit(
            axes, patch, "\n".join(filter(None, [value, None if reading.status == "ok" else reading.status]))
        )
    bundle = model.bundle
    if classes:
        swatches = [Swatch(color=palette(index), label=name) for index, name in enumerate(classes)]
        for text in axes.legend(handles=swatches, loc="upper left", bbox_to_anchor=(1.01, 1)).get_texts():
            text.set(**TEXT)
    elif len(values):
        figure.colorbar(image, extend="both").set_label(bundle.unit or bundle.target, **TEXT)
    simulated = " (simulated)" if bundle.simulated or source.cube.simulated else ""
    axes.set_title(f"{bundle.target}{simulated}", **TEXT)
    axes.set_xlabel("Colours show the pattern. Only the figure on each fruit is a validated reading.")
    save_figure(figure, path)
