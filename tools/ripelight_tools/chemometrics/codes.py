"""Rows that share a code, such as the scans of a fruit or the fruit of a day."""

import numpy as np

from ripelight.spectra.arrays import Ints


def rows_by_code(codes: Ints) -> list[Ints]:
    """The row numbers of each code, in ascending order of code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
