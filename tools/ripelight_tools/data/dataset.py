"""Spectra with their descriptive columns, as every reader returns them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError, unknown_name
from ripelight.non_detects import non_detect
from ripelight.spectra.arrays import Bools, Floats, Ints
from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.numbers import clean_columns, number

if TYPE_CHECKING:
    import pandas as pd

Column = str | ArrayLike | None  # as a caller gives one: its name, one value a row, or one for all


def as_cells(values: Iterable[object]) -> list[str]:
    """A program's values as a table's cells."""
    cells = []
    for value in values:
        cell = "" if value is None else str(value).strip()
        if cell in ("nan", "NaT", "<NA>"):
            cell = ""
        cells.append(cell.removesuffix(".0") if isinstance(value, float | np.floating) else cell)
    return cells


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Rows under named columns."""

    source: str  # the file or folder, for messages
    columns: dict[str, list[str]]  # cells, stripped; "" is missing; numbers have a decimal point
    places: list[str]  # where each row stands ("line 7", "a.txt"), for messages
    warnings: list[str] = field(default_factory=list)  # what was left out or is in doubt

    def __len__(self) -> int:
        return len(self.places)

    def find(self, name: str) -> str | None:
        """A column's name as the file spells it, whatever the letter case."""
        alike = (known for known in self.columns if known.casefold() == name.strip().casefold())
        return name if name in self.columns else next(alike, None)

    def column(self, name: str) -> list[str]:
        if (known := self.find(name)) is None:
            raise InputError(f"{self.source}: {unknown_name('column', name, self.columns)}")
        return self.columns[known]

    def some_places(self, rows: Ints) -> str:
        return ", ".join(self.places[row] for row in rows[:5]) + (", ..." if len(rows) > 5 else "")

    def numbers(self, name: str) -> Floats:
        """A column of numbers, with NaN for an empty cell or a result below a limit."""
        values = [number(cell) for cell in self.column(name)]
        for value, cell, place in zip(values, self.column(name), self.places, strict=True):
            if cell and value is None and not non_detect(cell, among_numbers=True):
                raise InputError(f"{self.source}, {place}: {name} is {cell!r}, which is not a number")
        return np.array(values, float)


@dataclass(frozen=True, kw_only=True, repr=False)
class Dataset(Sheet):
    spectra: Floats  # one finite row a scan
    wavelengths: Floats | None  # nm, strictly ascending; None if the file has no such axis
    id_column: str | None = None  # the column that names the fruit, if one plainly does
    quantity: Quantity = "unknown"
    instrument: str | None = None  # serial number
    integration_ms: float | None = None
    simulated: bool = False
    colour: Floats | None = None  # nine colour moments a row, from cubes
    cube: CubeSettings | None = None  # how the spectra were taken from cubes, if they were
    images: Floats | None = None  # from cubes of a lit spot: (scans, bands, height, width)
    notes: list[str] = field(default_factory=list)  # how the file was understood, in sentences
    index: "pd.Index | None" = None  # of the DataFrame that it was read from

    def __repr__(self) -> str:
        axis = "" if self.wavelengths is None else " from {:g} to {:g} nm".format(*self.wavelengths[[0, -1]])
        shape = f"{len(self)} scans of {self.spectra.shape[1]} points{axis}"
        return f"<Dataset of {self.source}: {shape}, quantity {self.quantity}, columns {list(self.columns)}>"

    def to_frame(self) -> "pd.DataFrame":
        """One row a scan: the descriptive columns, as numbers where they all are, and then the spectrum."""
        import pandas as pd

        described = {
            name: self.numbers(name)
            if name != self.id_column and all(number(cell) is not None for cell in set(cells) - {""})
            else cells
            for name, cells in self.columns.items()
        }
        return pd.concat(
            [pd.DataFrame(described), pd.DataFrame(self.spectra, columns=self.wavelengths)], axis=1
        )

    def with_column(self, name: str, values: ArrayLike) -> Self:
        """The data set with a column added or replaced, one value a row. None and NaN are missing."""
        given = np.asarray(values) if hasattr(values, "shape") else np.array(values, object)
        if given.shape not in ((len(self),), (len(self), 1)):
            raise InputError(f"{self.source} has {len(self)} rows, but {name} has the shape {given.shape}")
        # pandas would pair them by label and scikit-learn by position, so neither can be taken for granted.
        labels = list(getattr(values, "axes", [()])[0])
        if self.index is not None and labels != list(self.index) and set(labels) == set(self.index):
            raise InputError(
                f"{self.source} and {name} have the same index in different orders; "
                "put both in one order, or pass .to_numpy() to pair them as they stand"
            )
        column, _ = clean_columns({self.find(name) or name: as_cells(given.ravel())}, ".", self.source)
        return replace(self, columns=self.columns | column)

    def with_values(self, **given: Column) -> tuple[Self, list[str | None]]:
        """The data set with a column for whatever is given as values, and the name of each one's column."""
        names: list[str | None] = []
        for key, values in given.items():
            if not isinstance(values, str | None):
                key = f"given {key}"  # so that none replaces a column of the data
                self = self.with_column(key, np.full(len(self), values) if np.isscalar(values) else values)
            names.append(values if isinstance(values, str | None) else key)
        return self, names

    def take(self, rows: Ints | Bools) -> Self:
        kept = np.arange(len(self))[rows]
        return replace(
            self,
            spectra=self.spectra[kept],
            columns={name: [cells[row] for row in kept] for name, cells in self.columns.items()},
            places=[self.places[row] for row in kept],
            colour=None if self.colour is None else self.colour[kept],
            images=None if self.images is None else self.images[kept],
            index=None if self.index is None else self.index[kept],
        )
