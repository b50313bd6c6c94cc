"""Ridge regression as a Bayesian model: one decomposition gives every penalty's evidence and held-out scores.

The evidence (MacKay 1992) uses every row at once, so on few fruit it chooses more steadily than folds do.
"""

from functools import cached_property

import numpy as np

from ripelight.model.predictors import Linear
from ripelight.spectra.arrays import Bools, Floats, Ints

PENALTIES = np.geomspace(1e-10, 10, 34)  # as shares of a centred row's mean square length


class RidgePath:
    """With `day`, the rows of each share a random offset, whose variance is `offsets` times the noise's."""

    def __init__(self, x: Floats, y: Floats, day: Ints | None = None, offsets: float = 0) -> None:
        self._y, self._day = y, None
        self._ones = np.ones(len(x))  # the bias's column, once the noise is white
        if day is not None and offsets:
            self._day = np.unique(day, return_inverse=True)[1]
            self._ones = (1 + offsets * np.bincount(self._day)[self._day]) ** -0.5
        shares = self._ones**2 / (self._ones @ self._ones)
        self.x_mean, self._y_mean = shares @ x, shares @ y
        rows, self._wanted = self._scale_days(x - self.x_mean, 1), self._scale_days(y - self._y_mean, 1)
        self._rows, self._wide = rows, len(x) < x.shape[1]
        strengths, axes = np.linalg.eigh(rows @ rows.T if self._wide else rows.T @ rows)
        kept = np.flatnonzero(strengths > 1e-14 * strengths[-1])[::-1][: len(x) - 1]
        self.strengths, self._axes = strengths[kept], axes[:, kept]
        self.penalties = PENALTIES * (self.strengths.sum() / len(x) or 1)
        if self._wide:
            self._along = self._axes.T @ self._wanted
        else:
            self._along = self._axes.T @ (rows.T @ self._wanted) / np.sqrt(self.strengths)[:, None]

    def _scale_days(self, values: Floats, power: int) -> Floats:
        """Shrink each day's mean, which makes the noise white; a power of -1 undoes that."""
        if self._day is None:
            return values
        sums = np.zeros((self._day.max() + 1, values.shape[1]))
        np.add.at(sums, self._day, values)
        change = (self._ones**power - 1) / np.bincount(self._day)[self._day]
        scaled: Floats = values + change[:, None] * sums[self._day]
        return scaled

    @cached_property
    def _scores(self) -> Floats:
        """The rows along each principal axis, to a length of 1."""
        return self._axes if self._wide else self._rows @ (self._axes / np.sqrt(self.strengths))

    def components(self, count: int) -> Floats:
        """(columns, count): the first principal axes."""
        axes = self._axes[:, :count]
        return self._rows.T @ (axes / np.sqrt(self.strengths[:count])) if self._wide else axes

    def costs(self) -> Floats:
        """For each penalty, the squared error that its evidence amounts to."""
        growth = 1 + self.strengths[:, None] / self.penalties
        squares = np.vecdot(self._along, self._along)
        rest = max(np.vdot(self._wanted, self._wanted) - squares.sum(), 0)
        freedom = len(self._y) - 1
        costs: Floats = (
            (squares @ (1 / growth) + rest) / freedom * np.exp(np.log(growth).sum(axis=0) / freedom)
        )
        return costs

    def linear(self, penalty: int) -> Linear:
        shrunk = self._along / (self.strengths + self.penalties[penalty])[:, None]
        if self._wide:
            weights = self._rows.T @ (self._axes @ shrunk)
        else:
            weights = self._axes @ (shrunk * np.sqrt(self.strengths)[:, None])
        return Linear(weights, self._y_mean - self.x_mean @ weights)

    def held_out(self, masks: Bools, penalty: int) -> Floats:
        """Each row's scores from the fit to the mask that leaves it out. No mask may divide a day."""
        kept = self.strengths / (self.strengths + self.penalties[penalty])
        errors = self._wanted - self._scores @ (self._along * kept[:, None])
        root = np.column_stack([self._scores * np.sqrt(kept), self._ones / np.linalg.norm(self._ones)])
        for out in ~masks:  # the hat matrix is root @ root.T, and its block corrects the fitted errors
            own = root[out]
            if len(own) <= own.shape[1]:
                errors[out] = np.linalg.solve(np.eye(len(own)) - own @ own.T, errors[out])
            else:
                errors[out] += own @ np.linalg.solve(np.eye(own.shape[1]) - own.T @ own, own.T @ errors[out])
        return self._y - self._scale_days(errors, -1)
