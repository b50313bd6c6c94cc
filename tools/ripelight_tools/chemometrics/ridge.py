"""Ridge regression as a Bayesian model: the evidence for every penalty, and its held-out scores.

The evidence (MacKay 1992) uses every row at once, so on few fruit it chooses more steadily than folds do.
"""

import numpy as np
from scipy.linalg import lapack

from ripelight.model.predictors import Linear
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight_tools.chemometrics.axes import strong_axes
from ripelight_tools.chemometrics.codes import rows_by_code

PENALTIES = np.geomspace(1e-10, 10, 34)  # as shares of a centred row's mean square length


class Evidence:
    """With `day`, the rows of each share a random offset, whose variance is `offsets` times the noise's."""

    def __init__(self, x: Floats, y: Floats, day: Ints | None = None, offsets: float = 0) -> None:
        self._y, self._days = y, list[Ints]()
        self._ones = np.ones(len(x))  # the bias's column, once the noise is white
        if day is not None and offsets:
            self._days = rows_by_code(day)
            for own in self._days:
                self._ones[own] = (1 + offsets * len(own)) ** -0.5
        shares = self._ones**2 / (self._ones @ self._ones)
        self.x_mean, self._y_mean = shares @ x, shares @ y
        rows, self._wanted = self._scale_days(x - self.x_mean, 1), self._scale_days(y - self._y_mean, 1)
        self._rows, self._wide = rows, len(x) < x.shape[1]
        self._gram = rows @ rows.T if self._wide else rows.T @ rows
        self.penalties = PENALTIES * (np.trace(self._gram) / len(x) or 1)

    def _scale_days(self, values: Floats, power: int) -> Floats:
        """Shrink each day's mean, which makes the noise white; a power of -1 undoes that."""
        if not self._days:
            return values
        scaled = values.copy()
        for rows in self._days:
            scaled[rows] += (self._ones[rows[0]] ** power - 1) * values[rows].mean(axis=0)
        return scaled

    def costs(self) -> Floats:
        """For each penalty, the squared error that its evidence amounts to."""
        squares = np.zeros(len(self.penalties))
        for wanted in self._wanted.T:
            vector = wanted if self._wide else self._rows.T @ wanted
            forms, growth = _shifted(self._gram, vector, self.penalties)
            squares += self.penalties * forms if self._wide else np.maximum(wanted @ wanted - forms, 0)
        freedom = len(self._y) - 1
        costs: Floats = squares / freedom * np.exp(growth / freedom)
        return costs


def _shifted(gram: Floats, vector: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """For each penalty p: vector @ inv(gram + p) @ vector, and the log determinant of 1 + gram / p.

    Both follow from the pivots of a tridiagonal form whose first axis is the vector's, which takes a fifth
    of the time of the eigenvectors.
    """
    size = len(gram) + 2  # a border for the vector, and an empty one, as LAPACK's wrapper needs two rows
    bordered = np.zeros((size, size))
    bordered[0, 1:-1], bordered[1:-1, 1:-1] = vector, gram
    _, diagonal, beside, _, _ = lapack.dsytrd(bordered.T, lower=True, lwork=32 * size, overwrite_a=True)
    pivots = np.array([lapack.dpttrf(diagonal[:0:-1] + p, beside[:0:-1])[0] for p in penalties])
    return beside[0] ** 2 / pivots[:, -1], np.log(pivots / penalties[:, None]).sum(axis=1)


class RidgePath(Evidence):
    """One decomposition gives the fit for any penalty on the summed squares. The bias is spared."""

    def __init__(self, x: Floats, y: Floats, day: Ints | None = None, offsets: float = 0) -> None:
        super().__init__(x, y, day, offsets)
        strengths, axes = strong_axes(self._gram, 1e-14)
        self.strengths, self._axes = strengths[: len(x) - 1], axes[:, : len(x) - 1]
        self._known_scores = self._axes if self._wide else None
        if self._wide:
            self._along = self._axes.T @ self._wanted
        else:
            self._along = self._axes.T @ (self._rows.T @ self._wanted) / np.sqrt(self.strengths)[:, None]

    def _scores(self) -> Floats:
        """The rows along each principal axis, to a length of 1."""
        if self._known_scores is None:  # before Python 3.12, `cached_property` would make other threads wait
            self._known_scores = self._rows @ (self._axes / np.sqrt(self.strengths))
        return self._known_scores

    def components(self, count: int) -> Floats:
        """(columns, count): the first principal axes."""
        axes = self._axes[:, :count]
        return self._rows.T @ (axes / np.sqrt(self.strengths[:count])) if self._wide else axes

    def linear(self, penalty: float) -> Linear:
        shrunk = self._along / (self.strengths + penalty)[:, None]
        if self._wide:
            weights = self._rows.T @ (self._axes @ shrunk)
        else:
            weights = self._axes @ (shrunk * np.sqrt(self.strengths)[:, None])
        return Linear(weights, self._y_mean - self.x_mean @ weights)

    def settled(self, penalty: float) -> Floats:
        """For each column, the share of its weight that the data settle, and not the penalty."""
        shares = self.strengths / (self.strengths + penalty)
        return self.components(len(shares)) ** 2 @ shares

    def held_out(self, masks: Bools, penalty: float) -> Floats:
        """Each row's scores from the fit to the mask that leaves it out. No mask may divide a day."""
        kept = self.strengths / (self.strengths + penalty)
        errors = self._wanted - self._scores() @ (self._along * kept[:, None])
        root = np.column_stack([self._scores() * np.sqrt(kept), self._ones / np.linalg.norm(self._ones)])
        for out in ~masks:  # the hat matrix is root @ root.T, and its block corrects the fitted errors
            own = root[out]
            if len(own) <= own.shape[1]:
                errors[out] = np.linalg.solve(np.eye(len(own)) - own @ own.T, errors[out])
            else:
                errors[out] += own @ np.linalg.solve(np.eye(own.shape[1]) - own.T @ own, own.T @ errors[out])
        return self._y - self._scale_days(errors, -1)
