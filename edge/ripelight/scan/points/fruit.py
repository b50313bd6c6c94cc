"""The fruit in hand: its points so far, and whether the first was one press too many on the last fruit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ripelight.model.reading import SUSPECTED, Reading
from ripelight.notices import Notice
from ripelight.products.grader import Grader
from ripelight.spectra.arrays import Floats
from ripelight.store.records import ScanRecord

_STRAY_S = 30.0  # a first press this soon after a fruit's last may still be on that fruit
_FEWEST = 3  # points: with fewer, nothing shows how much one fruit's differ
_MARGIN = 2.0


def shows_residue(readings: Sequence[Reading]) -> bool:
    """A residue was seen, as opposed to not ruled out."""
    return any(reading.value == SUSPECTED and reading.plausible for reading in readings)


@dataclass(frozen=True)
class Finished:
    at: float
    residue: bool
    spectra: Floats


@dataclass
class InHand:
    before: Finished | None = None  # the last fruit, if it was read
    points: list[ScanRecord] = field(default_factory=list)
    refusals: list[Notice] = field(default_factory=list)  # of the next point
    stray: bool = False  # its only press so far may have been on the last fruit
    _doubts_first: bool = False

    @property
    def begun(self) -> bool:
        return bool(self.points or self.refusals)

    @property
    def spectra(self) -> Floats:
        return np.array([point.spectrum for point in self.points])

    def note_press(self, at: float, *, announced: bool, residue: bool = False) -> None:
        """Call it before the point or refusal is added. A fruit is `announced` by a name given beforehand."""
        before = self.before
        follows = before and at - before.at < _STRAY_S and (before.residue or not residue)
        self.stray = bool(follows) and not (self.begun or announced)
        if not self.begun:
            self._doubts_first = self.stray and not residue  # a point with a residue is never dropped

    def drop_stray_point(self) -> bool:
        """Leave the first point out if it stands well apart, and is far more like the last fruit."""
        if not (self._doubts_first and self.before and len(self.points) >= _FEWEST):
            return False
        shapes, earlier = _shapes(self.spectra), _shapes(self.before.spectra)
        first, rest = shapes[0], shapes[1:]
        apart = np.linalg.norm(first - rest.mean(axis=0))
        scatter = np.linalg.norm(rest - rest.mean(axis=0), axis=1).max()
        if apart <= _MARGIN * max(scatter, np.linalg.norm(first - earlier.mean(axis=0))):
            return False
        self.points, self._doubts_first = self.points[1:], False
        return True

    def refused(self, grader: Grader, why: Notice) -> list[Reading]:
        """One positive point makes the fruit suspect, whatever became of the others."""
        refusals = grader.refuse(why.code, why.text)
        partial = grader.read(self.spectra) if self.points else refusals
        return [seen if shows_residue([seen]) else no for seen, no in zip(partial, refusals, strict=True)]


def _shapes(spectra: Floats) -> Floats:
    """Without their level, which depends on how the probe was seated."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    shapes: Floats = centred / (centred.std(axis=1, keepdims=True) + 1e-12)
    return shapes
