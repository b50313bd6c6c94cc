"""The outlier guard: is this spectrum like the ones that the model learned from?

A spectrum is split into its shape (mean 0, deviation 1), its size and its level. Q is the part of the
shape that the calibration's principal components do not span. T2 is the Mahalanobis distance of the
component scores, size and level together. Both are taken of the spectrum and of its second derivative, where
a new cultivar shows first. Past any limit a reading is doubted. It is refused only when the spectrum is
grossly different, since a drifted instrument still gives useful values.
"""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from ripelight.spectra.arrays import Bools, Floats, Ints, unwrapped
from ripelight.spectra.steps import TINY, Step, apply_steps

DOUBT = "unlike_calibration"
FLAT = 1e-7  # a deviation below this share of the level is rounding


class Parts(NamedTuple):
    shape: Floats
    size: Floats  # the standard deviation along the row
    level: Floats  # the mean, in units of that size

    @property
    def magnitude(self) -> Floats:
        """The root mean square."""
        return self.size * np.sqrt(1 + self.level**2)

    def take(self, rows: Bools) -> "Parts":
        return Parts(*(part[rows] for part in self))


def split_parts(x: Floats) -> Parts:
    """Of rows, or of one spectrum as a vector. The distances and their excess take either too."""
    points = x.shape[-1]
    mean = np.add.reduce(x, -1) / points
    shape = x - mean[..., None]
    size = np.sqrt(np.vecdot(shape, shape) / points) + TINY
    shape *= (1 / size)[..., None]
    return Parts(shape, size, mean / size)


def features(scores: Floats, parts: Parts) -> Floats:
    """What T2 is taken of. On these scales, a brighter spectrum moves along a straight line."""
    return np.concatenate((scores, np.array([np.log(parts.size), np.arcsinh(parts.level)]).T), axis=-1)


class Distances(NamedTuple):
    t2: Floats
    q: Floats  # mean square of the residual shape
    shape: Floats  # mean square difference from the mean shape


class Space(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where the calibration's spectra lie."""

    mean_shape: Floats
    components: Floats  # (components, points), orthonormal
    centre: Floats  # of the features
    whitening: Floats

    def residuals(self, shapes: Floats) -> Floats:
        """Q alone."""
        return self._project(shapes)[1]

    def _project(self, shapes: Floats) -> tuple[Floats, Floats, Floats]:
        points = len(self.mean_shape)
        difference = shapes - self.mean_shape
        scores = difference.dot(self.components.T)
        total = np.vecdot(difference, difference)
        return scores, (total - np.vecdot(scores, scores)) / points, total / points

    def distances(self, parts: Parts) -> Distances:
        scores, q, total = self._project(parts.shape)
        white = (features(scores, parts) - self.centre).dot(self.whitening)
        return Distances(np.vecdot(white, white), q, total)


class View(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One way of looking at spectra, with its limits."""

    steps: list[Step]
    space: Space
    t2: float
    q: float

    def excess(self, distances: Distances) -> Floats:
        """The larger of T2 and Q, as a multiple of its limit."""
        larger: Floats = np.maximum(distances.t2 / self.t2, distances.q / self.q)
        return larger


class Shift(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A gauge of how far the wavelengths have moved. A sharp model feels a shift long before Q does."""

    weights: Floats
    zero: float
    limit: float
    steps: list[Step] = []  # to the instrument on which it was made

    def of(self, shapes: Floats) -> Floats:
        return shapes @ self.weights - self.zero

    def read(self, x: Floats) -> Floats:
        return self.of(split_parts(unwrapped(apply_steps(self.steps, x))).shape)


class ClassSpaces(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where each class's spectra lie (after SIMCA). A new cultivar may lie between two, and so within all."""

    steps: list[Step]
    spaces: dict[int, Space]  # of the classes that had enough fruit
    limits: dict[int, float]  # of Q

    def admit(self, x: Floats, called: Ints) -> Any:
        shapes, labels = split_parts(unwrapped(apply_steps(self.steps, x))).shape, unwrapped(called)
        admitted: Any = True
        for label in self.spaces.keys() & called.tolist():
            admitted &= (labels != label) | (self.spaces[label].residuals(shapes) <= self.limits[label])
        return admitted


class Guard(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    whole: View  # the spectrum as it is
    details: list[View]
    refuse_q: float
    refuse_shape: float
    sizes: tuple[float, float]  # outside these two ranges a spectrum is refused
    magnitudes: tuple[float, float]
    shift: Shift | None = None
    classes: ClassSpaces | None = None

    def judge(self, rows: Floats, scores: Floats | None = None) -> list[str]:
        """For each row "", DOUBT, or the code of a refusal. Rows that are not finite make NumPy warn.

        With the model's `scores`, a row must also resemble the class that they name.
        """
        x = rows[:, : len(self.whole.space.mean_shape)]  # without colour
        parts = split_parts(unwrapped(x))
        distances = self.whole.space.distances(parts)
        admitted = self.whole.excess(distances) <= 1
        for view in self.details:
            detail = view.space.distances(split_parts(unwrapped(apply_steps(view.steps, x))))
            admitted &= view.excess(detail) <= 1
        if shift := self.shift:
            admitted &= np.abs(shift.read(x) if shift.steps else shift.of(parts.shape)) <= shift.limit
        if self.classes and scores is not None:
            admitted &= self.classes.admit(x, scores.argmax(axis=1))
        columns = (parts.size, parts.level, parts.magnitude, distances.q, distances.shape, admitted)
        table: list[Any] = [columns] if len(x) == 1 else np.transpose(columns).tolist()
        codes = []
        for row, (size, level, magnitude, q, forward, usual) in enumerate(table):
            if not size < np.inf:
                code = "not_finite"
            elif size <= 2 * TINY or abs(level) > 1 / FLAT:
                code = "no_signal"
            elif not usual and self._backwards(np.atleast_2d(parts.shape)[row], forward):
                code = "reversed"
            elif not usual and (q > self.refuse_q or forward > self.refuse_shape):
                code = "wrong_sample"
            elif not (
                self.sizes[0] <= size <= self.sizes[1]
                and self.magnitudes[0] <= magnitude <= self.magnitudes[1]
            ):
                code = "wrong_scale"
            else:
                code = "" if usual else DOUBT
            codes.append(code)
        return codes

    def _backwards(self, shape: Floats, forward: float) -> bool:
        """Whether the mirror image is far nearer to the mean shape than the spectrum, which is `forward`."""
        difference = shape[::-1] - self.whole.space.mean_shape
        mirrored = difference @ difference / len(shape)
        return bool(mirrored < forward / 2 and mirrored < self.refuse_shape)
