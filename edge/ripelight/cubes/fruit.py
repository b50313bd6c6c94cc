"""From a cube to each fruit's spectra and colour. Training and the bench share this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ripelight.cubes.envi import Cube
from ripelight.cubes.masks import MOST_FRUIT, Patch, find_fruit, find_threshold
from ripelight.cubes.references import Corrected
from ripelight.cubes.settings import CubeSettings
from ripelight.cubes.source_images import SIDE, find_source, middle, pictures, survey
from ripelight.errors import InputError
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.axis import one_detector_each
from ripelight.spectra.frames import FULL_SCALES

COLOUR_NAMES = tuple(
    f"{hue}_{moment}" for hue in ("red", "green", "blue") for moment in ("mean", "sd", "skew")
)
_MASK_NM = 800.0  # fruit of any colour is bright here
_NEAR_NM = 30.0
_MOST_CLIPPED = 0.1  # of a fruit's pixels in any band; glare clips a few


class NoFruit(InputError):
    """The cube is sound, but nothing in it can be told from the background."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Fruit:
    name: str
    patch: Patch | None  # None for a lit spot
    spectra: Floats  # one row, or one for each region; by ascending wavelength
    colour: Floats | None = None  # nine moments a row, if the camera sees colour
    images: Floats | None = None  # of a lit spot: (1, bands, height, width)
    saturated: bool = False

    @property
    def scans(self) -> Floats:
        """What a model reads."""
        return self.spectra if self.images is None else self.images


def band_order(cube: Cube) -> Ints:
    return np.arange(cube.shape[2]) if cube.wavelengths is None else one_detector_each(cube.wavelengths)


def ascending_wavelengths(cube: Cube) -> Floats | None:
    return None if cube.wavelengths is None else cube.wavelengths[band_order(cube)]


def nearest_band(cube: Cube, nm: float) -> int | None:
    if cube.wavelengths is None:
        return None
    band = int(np.abs(cube.wavelengths - nm).argmin())
    return band if abs(cube.wavelengths[band] - nm) <= _NEAR_NM else None


def colour_bands(cube: Cube, settings: CubeSettings) -> list[int]:
    """The red, green and blue bands, or none if the camera lacks one."""
    bands = [band for nm in settings.colour_nm if (band := nearest_band(cube, nm)) is not None]
    return bands if len(bands) == 3 else []


def mask_band(cube: Cube, settings: CubeSettings) -> int:
    band = nearest_band(cube, settings.mask_nm or _MASK_NM)
    if band is None and settings.mask_nm:
        raise InputError(
            f"{cube.header}: the mask needs a band near {settings.mask_nm:g} nm, and there is none"
        )
    # The first quarter of a short-wave infrared camera's range lies before water's deep bands.
    return int(band_order(cube)[cube.shape[2] // 4]) if band is None else band


def locate(source: Corrected, settings: CubeSettings) -> list[Patch]:
    """Where the fruit are, in reading order."""
    cube = source.cube
    image = source.images([mask_band(cube, settings)])[..., 0]
    threshold = find_threshold(image) if settings.threshold is None else settings.threshold
    if threshold is None:
        raise NoFruit(f"{cube.header}: no fruit stands out from the background; give a threshold")
    if source.quantity == "counts" and 0 < threshold < 1:
        raise InputError(
            f"{cube.header}: it holds counts, but the threshold {threshold:g} needs a white reference"
        )
    mask = image > threshold
    del image  # a cube of few bands has large ones
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    if settings.threshold is None and border.mean() > 0.9:
        raise NoFruit(f"{cube.header}: the background is brighter than the fruit; use a dark tray")
    found = find_fruit(mask)
    if not found:
        raise NoFruit(f"{cube.header}: no fruit is brighter than the threshold {threshold:.3g}")
    if len(found) > MOST_FRUIT:
        raise NoFruit(f"{cube.header}: over {MOST_FRUIT} specks pass the threshold {threshold:.3g}; raise it")
    return found


def measure(source: Corrected, settings: CubeSettings, name: str) -> list[Fruit]:
    """Each fruit of a cube. Several are called name_1, name_2..., in reading order."""
    cube = source.cube
    if settings.images:
        return [_lit_spot(source, name)]
    found = locate(source, settings)
    hues = colour_bands(cube, settings)
    parts = [part for patch in found for part in (patch.thirds() if settings.regions else [patch])]
    totals = [_Totals(cube.shape[2], hues) for _ in parts]
    for index, _, bands, mask, raw, values in windows(source, parts):
        totals[index].add(bands, mask, raw, values)
    each = len(parts) // len(found)
    fruit = []
    for number, patch in enumerate(found):
        own = totals[number * each : (number + 1) * each]
        fruit.append(
            Fruit(
                name=name if len(found) == 1 else f"{name}_{number + 1}",
                patch=patch,
                spectra=np.array([total.means() for total in own])[:, band_order(cube)],
                colour=np.array([total.moments() for total in own]) if hues else None,
                saturated=any(total.saturated for total in own),
            )
        )
    return fruit


def _lit_spot(source: Corrected, name: str) -> Fruit:
    """Without the edge of a spot the pictures stay black, and a model refuses them."""
    cube = source.cube
    images, totals = np.zeros((1, len(band_order(cube)), SIDE, SIDE), np.float32), _Totals(cube.shape[2], [])
    if spot := find_source(survey(source)):
        images[0] = pictures(source, spot)[band_order(cube)]
        raw = cube.pixels()[middle(spot)]
        totals.add(slice(0, cube.shape[2]), np.ones(raw.shape[:2], bool), raw, raw.astype(np.float32))
    spectra = images[..., : SIDE // 4, : SIDE // 4].mean(axis=(2, 3))
    return Fruit(name=name, patch=None, spectra=spectra, images=images, saturated=totals.saturated)


def windows(
    source: Corrected, parts: Sequence[Patch]
) -> Iterator[tuple[int, slice, slice, Bools, NDArray[Any], Floats]]:
    """In one pass, each piece of a patch: its index, lines, bands, mask, and raw and corrected values."""
    for lines, bands in source.cube.blocks():
        pixels = source.cube.pixels()
        for index, part in enumerate(parts):
            tall, wide = part.box
            start, stop = max(tall.start, lines.start), min(tall.stop, lines.stop)
            if start < stop:
                window = (slice(start, stop), wide, bands)
                raw, mask = pixels[window], part.mask[start - part.top : stop - part.top]
                yield index, window[0], bands, mask, raw, source.correct(raw, window)


class _Totals:
    """Running sums over one patch's pixels."""

    def __init__(self, bands: int, hues: list[int]) -> None:
        self._hues = hues
        self._sums, self._counts = np.zeros(bands), np.zeros(bands)
        self._powers = np.zeros((len(hues), 3))
        self._peak, self._clipped = 0, np.zeros(bands)

    def add(self, bands: slice, mask: Bools, raw: NDArray[Any], values: Floats) -> None:
        with np.errstate(invalid="ignore"):
            by_line = np.matmul(mask[:, None, :].astype(np.float32), values)
        sums, counts = by_line.sum(axis=(0, 1), dtype=float), np.count_nonzero(mask)
        if not np.isfinite(sums).all():  # dead pixels of the camera, or masked ones
            usable = mask[..., None] & np.isfinite(values)
            sums, counts = values.sum(axis=(0, 1), dtype=float, where=usable), usable.sum(axis=(0, 1))
        self._sums[bands] += sums
        self._counts[bands] += counts
        for powers, band in zip(self._powers, self._hues, strict=True):
            if bands.start <= band < bands.stop:
                hue = values[..., band - bands.start][mask].astype(float)
                hue = hue[np.isfinite(hue)]
                powers += hue.sum(), hue @ hue, hue @ (hue * hue)
        if raw.dtype.kind != "f" and (peak := int(raw.max())) >= self._peak:
            if peak > self._peak:
                self._peak, self._clipped[:] = peak, 0
            if peak in FULL_SCALES:
                self._clipped[bands] += (raw == peak).sum(axis=(0, 1), where=mask[..., None])

    @property
    def saturated(self) -> bool:
        return bool(np.any(self._clipped > _MOST_CLIPPED * self._counts))

    def means(self) -> Floats:
        """A band in which the white shows no light has no reflectance. Cameras write 0 there, as we do."""
        return self._sums / np.maximum(self._counts, 1)

    def moments(self) -> Floats:
        """For each hue: the mean, the standard deviation, and the cube root of the third moment."""
        mean, square, cube = (self._powers / np.maximum(self._counts[self._hues], 1)[:, None]).T
        variance = np.maximum(square - mean**2, 0)
        third = cube - 3 * mean * variance - mean**3
        return np.column_stack([mean, np.sqrt(variance), np.cbrt(third)]).ravel()
