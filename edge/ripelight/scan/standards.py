"""Telling a real dark or white reference from whatever else was in front of the optics."""

from collections.abc import Callable

import numpy as np

from ripelight.notices import Code
from ripelight.scan.refusals import Refused
from ripelight.spectra.arrays import Floats
from ripelight.spectra.frames import bands, saturated
from ripelight.spectra.white import ALIKE, LIT, Shade, White

LEAST_COUNTS = 30.0  # above the dark, in a band's mean: less cannot be told from noise and drift
FADING = 0.9
OUTSHONE = 0.95  # a little beyond what a lamp varies by
_WEAK = 0.8  # a ratio makes up for a dim lamp, but a soiled or false standard looks just the same
_DARK_FLATNESS = 0.01  # of full scale
LEAST_WHITE = 1000.0
_SHAPE_TOLERANCE = 0.15
_REFITTED = "refitted"  # a key among the best whites, so that it is kept with them
_CHLOROPHYLL_NM = (630.0, 675.0, 730.0)
_CHLOROPHYLL_DIP = 0.7


def check_dark(raw: Floats, full_scale: float) -> None:
    """Any light has a shape across the detector; darkness is flat."""
    if saturated(raw, full_scale) or np.ptp(bands(raw)) > _DARK_FLATNESS * full_scale:
        raise Refused(Code.not_dark)


class WhiteJudge:
    """Holds each white against the calibration's and the brightest so far. Nothing outshines the real one."""

    def __init__(self) -> None:
        self.best: dict[str, list[float]] = {}  # outlines in counts a millisecond, by instrument and settings
        self.on_change: Callable[[], object] = lambda: None
        self.calibrated: Callable[[str], White | None] = lambda serial: None
        self.counts_per_ms: float | None = None  # these four are of the last white that passed
        self.lamp_level = 1.0
        self.shade: Shade | None = None
        self.earlier_share = 1.0  # of its light that the whites before had, if nothing else vouched for them

    def forget(self) -> None:
        """The lamp or the standard is another, so neither earlier whites nor the calibration's apply."""
        self.best = {_REFITTED: []}
        self.on_change()

    def accept(
        self, light: Floats, wavelengths: Floats, milliseconds: float, setup: str, serial: str = ""
    ) -> None:
        """Raise unless `light`, in counts above the dark, can be the white standard."""
        nm, outline = bands(wavelengths), bands(light) / milliseconds
        brightness = float(outline.max())
        if brightness * milliseconds < LEAST_WHITE:
            raise Refused(Code.white_dim)
        if _shows_chlorophyll(light, wavelengths):
            raise Refused(Code.not_white)
        best = np.array(self.best.get(setup, outline))
        expected = [best]
        if _REFITTED not in self.best and (known := self.calibrated(serial)) and known.timed:
            expected.append(np.interp(nm, known.nm, known.light))
        level = min(_level(outline, each) for each in expected)
        if level < _WEAK:
            raise Refused(Code.lamp_weak, percent=100 * level)
        outshines = brightness >= best.max() and _shares(outline, best).min() >= ALIKE
        self.earlier_share = float(_shares(best, outline).min()) if outshines and len(expected) == 1 else 1.0
        if outshines:
            expected[0], self.best = outline, {**self.best, setup: outline.tolist()}
            self.on_change()
        shades = filter(None, (White.of(nm, outline, 1).shade(White.of(nm, each, 1)) for each in expected))
        self.shade = min(shades, key=lambda shade: shade.share.min(), default=None)
        self.counts_per_ms, self.lamp_level = brightness, level


def _shares(outline: Floats, expected: Floats) -> Floats:
    lit = expected > LIT * expected.max()
    shares: Floats = outline[lit] / expected[lit]
    return shares


def _level(outline: Floats, expected: Floats) -> float:
    """A white's light as a share of the expected one's. Raises if it is darker and of another shape."""
    shares = _shares(outline, expected)
    if shares.min() < FADING and np.ptp(shares) > _SHAPE_TOLERANCE * shares.max():
        raise Refused(Code.not_white)
    return float(outline.max() / expected.max())


def _shows_chlorophyll(light: Floats, wavelengths: Floats) -> bool:
    """The one sign of a fruit that needs no earlier white: lamps and standards have no dip at 675 nm."""
    windows = [np.abs(wavelengths - centre) < 8 for centre in _CHLOROPHYLL_NM]
    if not all(window.any() for window in windows):
        return False
    below, dip, above = (float(light[window].mean()) for window in windows)
    return min(below, above) > LEAST_COUNTS and dip < _CHLOROPHYLL_DIP * (below * above) ** 0.5
