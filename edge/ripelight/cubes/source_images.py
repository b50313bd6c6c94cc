"""From a cube of fruit under a small disc of light to one small picture a band, for the apple method.

How light spreads past the edge of the disc tells absorption from scattering. Under flood light there is no
such edge, and the picture depends on their ratio alone.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ripelight.cubes.references import Corrected, Window
from ripelight.spectra.arrays import Floats

SIDE = 30  # pixels of a picture, from the source's centre outward
EDGE = 15  # where in it the source's edge lies, whatever the camera's scale
SMALLEST_RADIUS = 5  # camera pixels
FAINTEST_GLOW = 2e-3  # of the lit disc's brightness
GLINT = 1.2  # times that brightness


class Spot(NamedTuple):
    """In camera pixels, of which the first spans 0 to 1."""

    row: float
    column: float
    radius: float


def brightest_patch(picture: Floats) -> Spot:
    """The centre of what is over half as bright as the brightest part, and the radius of a disc as large."""
    # The least of three neighbours each way, so that hot pixels and glints count for nothing.
    solid = picture
    for _ in range(2):
        padded = np.pad(solid, ((1, 1), (0, 0)), "edge")
        solid = np.minimum(np.minimum(padded[:-2], padded[2:]), solid).T
    excess = np.minimum(picture, solid.max()) - solid.max() / 2
    rows, columns = np.nonzero((excess > 0) & (solid > solid.max() / 8))
    if not len(rows):
        return Spot(0, 0, 0)
    row, column = (float(np.average(at + 0.5, weights=excess[rows, columns])) for at in (rows, columns))
    return Spot(row, column, float(np.sqrt(len(rows) / np.pi)))


def _ring_levels(picture: Floats, row: float, column: float) -> Callable[[float, float], float]:
    """The median brightness between two distances from a place."""
    rows, columns = np.ogrid[: picture.shape[0], : picture.shape[1]]
    distance = np.hypot(rows + 0.5 - row, columns + 0.5 - column)

    def level(inner: float, outer: float) -> float:
        ring = picture[(distance >= inner) & (distance < outer)]
        return float(np.median(ring)) if ring.size else np.nan

    return level


def find_source(picture: Floats) -> Spot | None:
    """The lit disc, if its whole edge and the glow beyond are in view."""
    patch = brightest_patch(picture)
    if spot := _as_source(picture, patch):
        return spot
    # The brightest patch may be a glint in the disc, so look again with it cut down to what is round it.
    around = _ring_levels(picture, patch.row, patch.column)(patch.radius + 1, patch.radius + 3)
    return _as_source(picture, brightest_patch(np.fmin(picture, around)))


def _as_source(picture: Floats, patch: Spot) -> Spot | None:
    row, column, rough = patch
    if rough < SMALLEST_RADIUS:
        return None
    level = _ring_levels(picture, row, column)
    # The glow moves the half-bright contour, but not the place where brightness falls fastest.
    edges = rough * np.linspace(0.6, 1.4, 2 * min(round(rough / 2.5), 12) + 1)
    levels = np.array([level(inner, outer) for inner, outer in pairwise(edges)])
    falls = -np.diff(levels)
    if not falls.max() > 0:
        return None
    radius = float(np.average(edges[1:-1], weights=np.maximum(falls - falls.max() / 3, 0)))

    lit, inside, outside, near, far = (
        level(radius * inner, radius * outer)
        for inner, outer in ((0, 0.5), (0.7, 0.85), (1.15, 1.3), (1.45, 1.65), (1.85, 2.05))
    )
    # A whole fruit under flood light is a disc too, but it ends in a background, not in a slow fade.
    glows = near - far > max(FAINTEST_GLOW * lit, 0.15 * far, 0.08 * (outside - near))
    sharp = inside - outside > max(0.2 * lit, 2.1 * (outside - near)) and inside > 0.7 * lit
    reach = min(max(centre, size - centre) for centre, size in zip((row, column), picture.shape, strict=True))
    whole = min(row, column, picture.shape[0] - row, picture.shape[1] - column) > radius
    return Spot(row, column, radius) if glows and sharp and whole and reach >= radius * SIDE / EDGE else None


def folding(centre: float, radius: float, size: int) -> Floats:
    """(SIDE, size): each picture pixel as a mean of camera pixels, on both sides of the centre."""
    edges = np.arange(SIDE + 1)[:, None] * radius / EDGE
    starts = np.arange(size) - centre
    covered = np.clip(edges - starts, 0, 1) - np.clip(-edges - starts, 0, 1)
    weights = np.diff(covered, axis=0).astype(np.float32)
    shares: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    return shares


def _blocks(source: Corrected) -> Iterator[tuple[Window, Floats]]:
    """The cube less its dark, in pieces of (bands, lines, samples)."""
    for lines, bands in source.cube.blocks():
        window = (lines, slice(None), bands)
        yield window, source.less_dark(source.cube.pixels()[window], window).transpose(2, 0, 1)


def survey(source: Corrected) -> Floats:
    """The sum of all bands."""
    picture = np.zeros(source.cube.shape[:2])
    for (lines, _, _), values in _blocks(source):
        picture[lines] += values.sum(axis=0, where=np.isfinite(values))
    return picture


def middle(spot: Spot) -> Window:
    """A square well inside the lit disc, in all bands."""
    lines, samples = (
        slice(max(int(at - spot.radius / 3), 0), int(at + spot.radius / 3) + 1) for at in spot[:2]
    )
    return lines, samples, slice(None)


def pictures(source: Corrected, spot: Spot) -> Floats:
    """(bands, SIDE, SIDE), in the file's order of bands, as a share of the white at the spot's middle.

    A white under the same spot is dark outside it, so it cannot correct pixel by pixel.
    """
    height, width, depth = source.cube.shape
    down, across = folding(spot.row, spot.radius, height), folding(spot.column, spot.radius, width)
    sums, weights = np.zeros((2, depth, SIDE, SIDE), np.float32)
    for (lines, _, bands), values in _blocks(source):
        known = np.isfinite(values)
        sums[bands] += down[:, lines] @ np.where(known, values, 0) @ across.T
        weights[bands] += down[:, lines] @ known.astype(np.float32) @ across.T
    white = source.full_scale(middle(spot))
    weights *= np.median(np.reshape(white, (-1, depth)), axis=0)[:, None, None]
    return np.divide(sums, weights, out=np.zeros_like(sums), where=weights > 0)


def fault(stack: Floats) -> str:
    """The code of what makes a cube's pictures useless, or "". Without a lit disc they are black."""
    if not stack.any():
        return "no_source_edge"
    picture = stack.sum(axis=0)
    # The median of the whole disc, which a glint at its centre cannot raise.
    return "glint" if picture.max() > GLINT * _ring_levels(picture, 0, 0)(0, 0.7 * EDGE) else ""
