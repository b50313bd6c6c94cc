"""Names for the array types used throughout, and the cheapest form of one row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def unwrapped(rows: NDArray[Any]) -> NDArray[Any]:
    """A lone row as a vector. Its sums are then scalars, whose arithmetic costs a tenth of an array's."""
    return rows[0] if len(rows) == 1 else rows
