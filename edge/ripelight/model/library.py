"""A bundle for Python programs: arrays in, one reading a row out."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ripelight.errors import InputError, unknown_name
from ripelight.model.reading import Reading
from ripelight.model.runtime import Model, Source
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity

SHORTEST_NM = 100  # labels below this number the columns


def _numbers(values: object, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold only numbers, in rows of one length ({error})") from error


def _labelled_axis(spectra: object) -> Floats | None:
    """The wavelengths that head a pandas table, if they do."""
    try:
        axis = np.array(getattr(spectra, "axes", [[]])[-1], dtype=float)
    except (TypeError, ValueError):
        return None
    return axis if len(axis) and axis.min() >= SHORTEST_NM else None


def spectra_and_axis(spectra: ArrayLike, wavelengths: ArrayLike | None) -> tuple[Floats, Floats | None]:
    """One spectrum or a table of them, as rows; and their wavelengths, ascending, if they are known."""
    rows = _numbers(spectra, "the spectra")
    if rows.ndim not in (1, 2) or not rows.shape[-1]:
        raise InputError(f"the spectra have the shape {rows.shape}; give one spectrum, or one in each row")
    rows = np.atleast_2d(rows)
    axis = _labelled_axis(spectra) if wavelengths is None else _numbers(wavelengths, "the wavelengths")
    if axis is None:
        return rows, None
    if axis.shape != rows.shape[1:]:
        raise InputError(f"there are {axis.size} wavelengths for spectra of {rows.shape[1]} points")
    ascending, order = np.unique(axis, return_index=True)
    if len(ascending) < max(len(axis), 2) or not np.isfinite(axis).all():
        raise InputError("the wavelengths must be two or more finite numbers, each given once")
    return (rows if np.array_equal(ascending, axis) else rows[:, order]), ascending


@dataclass(frozen=True, repr=False)
class LoadedModel:
    """What `ripelight.load` returns."""

    model: Model

    @property
    def wavelengths(self) -> Floats | None:
        """In nm: what `read` takes the columns for, unless it is told otherwise."""
        return self.model.bundle.conditions.wavelengths

    @property
    def quantity(self) -> Quantity:
        return self.model.bundle.conditions.quantity

    def __repr__(self) -> str:
        bundle = self.model.bundle
        return f"<Ripelight model {bundle.name}: {bundle.target} from {self.quantity}, {self.model.digest}>"

    def read(
        self,
        spectra: ArrayLike,
        *,
        wavelengths: ArrayLike | None = None,
        quantity: Quantity | None = None,
        temperatures: ArrayLike | Sequence[float | None] | None = None,
        instrument: str | None = None,
        integration_ms: float | None = None,
    ) -> list[Reading]:
        """A reading for each row of `spectra`; a single spectrum is one row.

        The spectra are on the model's own axis and in its quantity, unless `wavelengths` (or a DataFrame's
        columns) and `quantity` say otherwise. `temperatures` is one in °C for all rows, or one for each.
        A spectrum that the model cannot read gets a refused reading; bad arguments raise InputError.
        """
        rows, axis = spectra_and_axis(spectra, wavelengths)
        if quantity is not None and quantity not in get_args(Quantity):
            raise InputError(unknown_name("quantity", str(quantity), get_args(Quantity)))
        degrees = _numbers(temperatures, "the temperatures")  # None becomes NaN, which is unknown
        if degrees.shape not in ((), (len(rows),)):
            raise InputError(f"there are {degrees.size} temperatures for {len(rows)} spectra")
        source = Source(
            wavelengths=axis,
            quantity=quantity or self.quantity,
            instrument=instrument,
            integration_ms=integration_ms,
        )
        reader = self.model.bind(source)
        if not len(rows):
            return []
        each_alone = list(np.arange(len(rows))[:, None])
        return reader.read_many(rows, each_alone, np.broadcast_to(degrees, len(rows)).tolist())


def load(path: str | PathLike[str]) -> LoadedModel:
    """Open a bundle (.rlm) to read spectra with. Raises InputError if it is missing or damaged."""
    return LoadedModel(Model.load(path))
