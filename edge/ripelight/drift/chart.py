"""A control chart of single values, whose first points set its limits."""

import statistics
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

FEWEST, MOST = 5, 10  # points in the baseline
EARLIEST = 10 * MOST  # points among which it is looked for
WIDEST = 3  # tolerances: a baseline that would set wider limits is refused
# Student's t for three sigma (99.73%), by the baseline's size: so few points tell the spread only roughly.
_T = {5: 6.620, 6: 5.507, 7: 4.904, 8: 4.530, 9: 4.277, 10: 4.094}
_RUN = 4


class Limits(NamedTuple):
    centre: float
    reach: float  # to either side


def set_limits(earliest: Sequence[float], tolerance: float, widest: float = inf) -> Limits | None:
    """None until enough points agree. A change within `tolerance` is too small to matter.

    Limits that reached further than `widest` would pass a real fault, so such a baseline is refused.
    """
    baseline: list[float] = []
    limits = None
    for count, value in enumerate(earliest, 1):
        if not limits:
            baseline = agreeing(earliest[:count], widest)
        elif abs(value - limits.centre) <= limits.reach:  # an outlier must not widen the limits that catch it
            baseline.append(value)
        if (size := len(baseline)) >= FEWEST:
            reach = _T[size] * statistics.stdev(baseline) * (1 + 1 / size) ** 0.5
            if limits or reach <= widest:
                limits = Limits(statistics.fmean(baseline), min(max(reach, tolerance), widest))
        if limits and size == MOST:
            break
    return limits


def usual_tolerance(earliest: Sequence[float]) -> float:
    """Each point brings its own, often a part of its value, so one bad scan must not decide it."""
    return statistics.median(earliest[:FEWEST])


def agreeing(points: Sequence[float], widest: float) -> list[float]:
    """Those of the latest points that lie near their median."""
    median = statistics.median(latest := points[-MOST:])
    return [value for value in latest if abs(value - median) <= widest / 2]


def has_drifted(latest: Sequence[float], limits: Limits) -> bool:
    """The last point is outside the limits, or the last four are all over half way to the same one."""
    run = [value - limits.centre for value in latest[-_RUN:]]
    return abs(run[-1]) > limits.reach or min(run) > limits.reach / 2 or max(run) < -limits.reach / 2
