"""The fruit in hand: its points so far, and whether the first was one press too many on the last fruit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ripelight.model.reading import SUSPECTED, Reading
from ripelight.notices import Notice
from ripelight.products.grader import Grader
from ripelight.spectra.arrays import Floats
from ripelight.spectra.frames import bands
from ripelight.store.records import ScanRecord

_STRAY_S = 30.0  # a first press this soon after a fruit's last may still be on that fruit
_FEWEST = 3  # points: with fewer, nothing shows how much one fruit's differ
_MARGIN = 1.5  # times as far from this fruit as from the last, when the pauses round the press are alike
_LEAST_MARGIN = 1.0
_CAUTION = 3.0  # points: the margin is wider while few have shown how they differ
_SHRINKAGE = 0.01  # of their whole variance, for the ways that they have not shown
_BRIEF_S = 1.0  # pauses shorter than this say little
_REMEMBERED = 10  # fruit


def shows_residue(readings: Sequence[Reading]) -> bool:
    """A residue was seen, as opposed to not ruled out."""
    return any(reading.value == SUSPECTED and reading.plausible for reading in readings)


@dataclass(frozen=True)
class Finished:
    at: float
    residue: bool
    outlines: list[Floats]  # of the points of the last few fruit, ending with its own


@dataclass
class InHand:
    before: Finished | None = None  # the last fruit, if it was read
    points: list[ScanRecord] = field(default_factory=list)
    refusals: list[Notice] = field(default_factory=list)  # of the next point
    stray: bool = False  # its only press so far may have been on the last fruit
    _doubts_first: bool = False
    _presses: list[tuple[float, float]] = field(default_factory=list)  # when each began and ended

    @property
    def begun(self) -> bool:
        return bool(self.points or self.refusals)

    @property
    def spectra(self) -> Floats:
        return np.array([point.spectrum for point in self.points])

    def note_press(self, began: float, ended: float, *, announced: bool, residue: bool = False) -> None:
        """Call it before the point or refusal is added. A fruit is `announced` by a name given beforehand."""
        before = self.before
        follows = before and began - before.at < _STRAY_S and (before.residue or not residue)
        self.stray = bool(follows) and not (self.begun or announced)
        if not self.begun:
            self._doubts_first = self.stray and not residue  # a point with a residue is never dropped
        self._presses.append((began, ended))

    def drop_stray_point(self) -> bool:
        """Leave the first point out if it stands apart, and is clearly more like the last fruit than this.

        Distances discount the ways in which points differ round one fruit, as those hide the ones between
        fruit. Changing fruit takes longer than moving round one, so the operator's pauses count too.
        """
        if not (self._doubts_first and self.before and len(self.points) >= _FEWEST):
            return False
        outlines, earlier = _outlines(self.spectra), self.before.outlines
        first, rest = outlines[0], outlines[1:]
        if np.linalg.norm(outlines - rest.mean(axis=0), axis=1).argmax():  # another stands further apart
            return False
        within = np.vstack([points - points.mean(axis=0) for points in (*earlier, rest)])
        scatter = within.T @ within
        scatter += (_SHRINKAGE * np.trace(scatter) + 1e-12) * np.eye(len(scatter))
        offsets = (first - points.mean(axis=0) for points in (rest, earlier[-1]))
        from_this, from_last = (np.sqrt(offset @ np.linalg.solve(scatter, offset)) for offset in offsets)
        (began, ended), (second, _) = self._presses[:2]
        pauses = (began - self.before.at + _BRIEF_S) / (second - ended + _BRIEF_S)
        margin = _MARGIN * (1 + _CAUTION / len(within)) * pauses
        if from_this <= max(margin, _LEAST_MARGIN) * from_last:
            return False
        self.points, self._doubts_first = self.points[1:], False
        return True

    def finished(self, at: float, residue: bool) -> Finished:
        earlier = self.before.outlines if self.before else []
        return Finished(at, residue, [*earlier, _outlines(self.spectra)][-_REMEMBERED:])

    def refused(self, grader: Grader, why: Notice) -> list[Reading]:
        """One positive point makes the fruit suspect, whatever became of the others."""
        refusals = grader.refuse(why.code, why.text)
        partial = grader.read(self.spectra) if self.points else refusals
        return [seen if shows_residue([seen]) else no for seen, no in zip(partial, refusals, strict=True)]


def _outlines(spectra: Floats) -> Floats:
    """Without their level, which depends on how the probe was seated."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    return bands(centred / (centred.std(axis=1, keepdims=True) + 1e-12))
