"""Knowing again the scans that a bundle was made from, which can say nothing of its error."""

import numpy as np

from ripelight.model.bundle import Bundle
from ripelight.spectra.arrays import Bools, Floats

POINTS, MOST = 6, 2000  # kept of a scan, and scans kept of one data set
ALIKE = 1e-3  # of the spread between scans: less than their noise, and more than saving them again rounds off


def _points(rows: Floats) -> Floats:
    return rows[:, np.linspace(0, rows.shape[1] - 1, POINTS + 2).astype(int)[1:-1]]


def marks_of(rows: Floats, earlier: Floats | None = None) -> Floats:
    """For `Provenance.seen`."""
    marks = _points(rows[:: -(-len(rows) // MOST)]).astype(np.float32)
    return marks if earlier is None else np.vstack([earlier, marks])


def was_seen(bundle: Bundle, rows: Floats) -> Bools:
    """Of rows as the model takes them."""
    marks, own = marks_of(bundle.checks.rows, bundle.provenance.seen), _points(rows)
    reach = ALIKE * marks.std(axis=0) + 1e-6 * np.abs(marks).max(axis=0)
    lead = reach.argmax()
    marks = marks[marks[:, lead].argsort()]
    starts = np.searchsorted(marks[:, lead], own[:, lead] - reach[lead])
    ends = np.searchsorted(marks[:, lead], own[:, lead] + reach[lead], "right")
    return np.array(
        [
            (np.abs(marks[start:end] - row) <= reach).all(axis=1).any()
            for row, start, end in zip(own, starts, ends, strict=True)
        ],
        bool,
    )
