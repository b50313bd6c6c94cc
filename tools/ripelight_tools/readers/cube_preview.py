"""The picture that `--preview` saves while a cube is read: where its fruit were found."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patheffects import withStroke

from ripelight.cubes.fruit import Fruit, colour_bands, mask_band
from ripelight.cubes.masks import Patch
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.files import replacing

_LONGEST_SIDE = 900  # pixels of the cube that a picture shows
# Class names are the user's: they may be Chinese, and a dollar sign starts no formula.
_HAN = ("Noto Sans CJK", "Source Han Sans", "WenQuanYi", "Microsoft YaHei", "PingFang", "Hiragino Sans GB")
_FONTS = sorted(name for name in fontManager.get_font_names() if name.startswith(_HAN))
TEXT: dict[str, Any] = {"parse_math": False, "fontfamily": ["DejaVu Sans", *_FONTS[:1]]}


def extent_of(top: float, left: float, shape: Sequence[int], step: int) -> tuple[float, float, float, float]:
    return left, left + shape[1] * step, top + shape[0] * step, top


def show_bands(axes: Axes, source: Corrected, bands: list[int], brightness: float = 1.0) -> None:
    lines, samples, _ = source.cube.shape
    step = max(lines, samples) // _LONGEST_SIDE + 1
    image = np.nan_to_num(source.images(bands, step), posinf=0, neginf=0)
    image = np.clip(image / max(float(np.percentile(image, 99.5)), 1e-9), 0, 1) ** 0.7 * brightness
    axes.imshow(image.repeat(3 // len(bands), axis=2), extent=extent_of(0, 0, image.shape, step))
    axes.set(xlim=(0, samples), ylim=(lines, 0), xlabel="sample", ylabel="line")


def cube_figure(source: Corrected, panels: int) -> tuple[Figure, list[Axes]]:
    lines, samples, _ = source.cube.shape
    width = 11 / panels if lines <= samples else max(3.5, min(11 / panels, 7 * samples / lines))
    figure = Figure((width * panels, min(9, width * lines / samples + 1)), layout="compressed")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def label_fruit(axes: Axes, patch: Patch, text: str) -> None:
    line, sample = patch.centre
    edge = [withStroke(linewidth=2.5, foreground="black")]
    axes.text(sample, line, text, color="white", ha="center", va="center", path_effects=edge, **TEXT)


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower() or "png", dpi=110, bbox_inches="tight")


def draw_masks(source: Corrected, settings: CubeSettings, fruit: Sequence[Fruit], path: Path) -> None:
    cube, band = source.cube, mask_band(source.cube, settings)
    hues = colour_bands(cube, settings)
    figure, panels = cube_figure(source, 2 if hues else 1)
    if hues:
        show_bands(panels[0], source, hues)
        panels[0].set_title("Colour")
    axes = panels[-1]
    show_bands(axes, source, [band])
    where = f"band {band + 1}" if cube.wavelengths is None else f"{cube.wavelengths[band]:.0f} nm"
    axes.set_title(f"{len(fruit)} fruit found at {where}" + (" (simulated)" if cube.simulated else ""))
    for number, patch in enumerate((one.patch for one in fruit), 1):
        if patch is None:
            continue
        for part in patch.thirds() if settings.regions else [patch]:
            step = max(part.mask.shape) // 300 + 1
            mask = np.pad(part.mask[::step, ::step], 1)
            extent = extent_of(part.top - step, part.left - step, mask.shape, step)
            axes.contour(mask, [0.5], colors="#ff7f0e", linewidths=1.5, extent=extent, origin="upper")
        label_fruit(axes, patch, str(number))
    save_figure(figure, path)
