"""White and dark correction of a cube: (raw - dark) / (white - dark)."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ripelight.cubes.envi import Cube, cube_name, open_cube
from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats, Ints
from ripelight.spectra.quantity import Quantity
from ripelight.spectra.white import White

Window = tuple[slice, slice, slice | Ints]  # lines, samples, bands

# As cameras name them. "white_peach_1" is a fruit.
_KIND, _REF = r"(white[-_ ]?dark|dark[-_ ]?white|white|dark)", r"[-_ ]?ref(?:erence)?"
_NAME = re.compile(rf"{_KIND}(?:{_REF}(?:[-_ ].*)?)?|.*[-_ ]{_KIND}{_REF}", re.IGNORECASE)


def is_reference(header: Path) -> bool:
    return bool(_NAME.fullmatch(cube_name(header)))


def is_spare(header: Path) -> bool:
    """Whether a cube in a folder is no fruit of its own: a reference, or a camera's result of a capture."""
    if header.parent.name.lower() == "results":
        for capture in header.parent.parent.glob("[cC]apture/*.[hH][dD][rR]"):
            is_its = re.search(rf"(^|[-_ ]){re.escape(cube_name(capture))}($|[-_ ])", cube_name(header))
            if is_its and _beside(capture, "white"):
                return True
    return is_reference(header)


def _beside(header: Path, kind: str) -> Path | None:
    """The reference that a camera saved with this cube, or else for its whole folder."""
    if is_reference(header):
        return None
    own = re.sub("[-_ ]", "", cube_name(header).lower())
    titles = f"{kind}ref", f"{kind}reference"
    names = [
        *(f"{title}{own}" for title in titles),
        *(f"{own}{title}" for title in titles),
        kind,
        *titles[::-1],
    ]
    patterns = "[wWdD]*.[hH][dD][rR]", f"{glob.escape(cube_name(header))}?*.[hH][dD][rR]"
    others = (other for pattern in patterns for other in header.parent.glob(pattern))
    found = {
        re.sub("[-_ ]", "", cube_name(other).lower()): other
        for other in sorted(others, key=lambda other: other.name.endswith(header.name))
        if is_reference(other)
    }
    return next((found[name] for name in names if name in found), None)


class _Reference:
    """One with the cube's own shape corrects pixel by pixel; any other is averaged to one line."""

    def __init__(self, path: Path, cube: Cube) -> None:
        self.cube = own = open_cube(path)
        if own.shape[1:] != cube.shape[1:]:
            raise InputError(
                f"{own.header}: the reference has {own.shape[1]} samples x {own.shape[2]} bands, "
                f"but {cube.header} has {cube.shape[1]} x {cube.shape[2]}"
            )
        if not (own.wavelengths is None or cube.wavelengths is None) and not np.allclose(
            own.wavelengths, cube.wavelengths, rtol=0, atol=0.1
        ):
            raise InputError(f"{own.header}: the reference has other wavelengths than {cube.header}")
        self.line: Floats | None = None
        if own.shape != cube.shape or own.shape[0] == 1:
            # Laid out as the cube's lines are, since arithmetic across layouts is several times slower.
            total = np.zeros(own.shape[1:], order="C" if cube.interleave == "bip" else "F")
            for lines, bands in own.blocks():
                total[:, bands] += own.pixels()[lines, :, bands].sum(axis=0, dtype=float)
            self.line = (total / own.shape[0]).astype(np.float32)

    def __getitem__(self, window: Window) -> Floats:
        if self.line is not None:
            return self.line[window[1:]]
        values: Floats = self.cube.pixels()[window].astype(np.float32)
        return values


class Corrected:
    """A cube as reflectance if it has a white, and else as it is, less any dark. Unusable values are NaN."""

    def __init__(self, cube: Cube, white: Path | None = None, dark: Path | None = None) -> None:
        self.cube = cube
        self.white, self.dark = white or _beside(cube.header, "white"), dark or _beside(cube.header, "dark")
        self._scale = cube.number("reflectance scale factor")
        self._is_result = bool(self._scale) or (
            cube.dtype.kind == "f" and cube_name(cube.header).lower().startswith("reflectance")
        )
        if (self._is_result or cube.is_library) and not white:  # the camera's software has corrected it
            self.white, self.dark = None, dark
        self._white = _Reference(self.white, cube) if self.white else None
        self._dark = _Reference(self.dark, cube) if self.dark else None
        self._ignored = cube.number("data ignore value")
        self._white_dark, self._gain = self._dark, 1.0
        if self._white:
            self._match_exposure(self._white)
            self._check_white(self._white)

    def _match_exposure(self, white: _Reference) -> None:
        """A white is often exposed for less, so that it does not clip. It then needs a dark of its own."""
        own, its = self.cube.exposure, white.cube.exposure
        beside = white.cube.header.with_name(self.cube.header.name)  # as if the cube lay by its white
        if path := _beside(beside, "whitedark") or _beside(beside, "darkwhite"):
            self._white_dark = _Reference(path, self.cube)
        if not (own and its and abs(own / its - 1) > 0.01):
            return
        if not self._dark:
            unit = " ms" if self.cube.integration_ms else ""
            raise InputError(
                f"{self.white}: exposed for {its:g}{unit}, but {self.cube.header} for {own:g}{unit}; "
                "they can be compared only with a dark reference"
            )
        self._gain = own / its

    def _check_white(self, white: _Reference) -> None:
        lines, _, bands = self.cube.shape
        middle = (slice(lines // 2, lines // 2 + 1), slice(None), slice(bands // 2, bands // 2 + 1))
        if self._white_dark and white[middle].mean() <= self._white_dark[middle].mean():
            raise InputError(f"{self.white}: the white is no brighter than the dark; are they swapped?")

    @property
    def quantity(self) -> Quantity:
        if self.white or self._is_result:
            return "reflectance"
        return "unknown" if self.cube.dtype.kind == "f" or self.cube.is_library else "counts"

    def white_light(self) -> White | None:
        """The white's own spectrum, over a few lines."""
        cube = self.cube
        if not self._white or cube.wavelengths is None:
            return None
        span = self.full_scale((slice(None, None, -(-cube.shape[0] // 16)), slice(None), slice(None)))
        light = np.nan_to_num(span.reshape(-1, cube.shape[2]), posinf=0, neginf=0).mean(axis=0, dtype=float)
        return White.of(cube.wavelengths, light / self._gain, self._white.cube.integration_ms)

    def less_dark(self, raw: NDArray[Any], window: Window) -> Floats:
        """`raw`, which is that window of the cube, less the dark."""
        values: Floats = raw.astype(np.float32)  # keeps the file's layout, which a subtraction would not
        if self._dark:
            values -= self._dark[window]
        if self._ignored is not None:
            values[raw == self._ignored] = np.nan
        return values

    def full_scale(self, window: Window) -> Floats:
        """What a reflectance of 1 reads above the dark; it broadcasts to the window."""
        if self._white:
            span = self._white[window] - (self._white_dark[window] if self._white_dark else 0)
            return span * self._gain if self._gain != 1 else span
        return np.full(self.cube.shape[2], self._scale or 1, np.float32)[window[2]]

    def correct(self, raw: NDArray[Any], window: Window) -> Floats:
        values = self.less_dark(raw, window)
        if self._white or self._scale:
            span = self.full_scale(window)
            values *= np.divide(1, span, out=np.full_like(span, np.nan), where=span > 0)
        return values

    def images(self, bands: Sequence[int], step: int = 1) -> Floats:
        """Some bands, at every `step`th pixel, as (lines, samples, bands)."""
        lines, samples, _ = self.cube.shape
        images = np.empty((-(-lines // step), -(-samples // step), len(bands)), np.float32)
        wanted = np.array(bands)
        for block, span in self.cube.blocks():
            inside = (wanted >= span.start) & (wanted < span.stop)
            first = -(-block.start // step)
            if inside.any() and first * step < block.stop:
                window = (slice(first * step, block.stop, step), slice(None, None, step), wanted[inside])
                values = self.correct(self.cube.pixels()[window], window)
                images[first : first + len(values), :, inside] = values
        return images
