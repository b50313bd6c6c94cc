"""Running sums of a lot's readings. They add up, so a summary never needs the readings themselves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ripelight.lots.lot import Limits

# A reading's model, target, unit, whether it is emulated or simulated, status and value.
Counted = tuple[str, str, str, bool, str, float | str | None]


class Tally(NamedTuple):
    """Of the readings that agree in the first six fields."""

    model: str
    target: str
    unit: str
    simulated: bool
    status: str
    name: str  # of a class; "" for numbers
    n: int
    total: float
    squares: float
    judged: int  # against the present specification; fewer than n if some were deleted first
    within: int


def tally(readings: Iterable[Counted], specification: Mapping[str, Limits]) -> list[Tally]:
    sums: dict[tuple[str, str, str, bool, str, str], list[float]] = defaultdict(lambda: [0.0] * 4)
    for model, target, unit, simulated, status, value in readings:
        name, number = (value, 0.0) if isinstance(value, str) else ("", value or 0.0)
        own = sums[model, target, unit, bool(simulated), status, name]
        own[0] += 1
        own[1] += number
        own[2] += number * number
        own[3] += target in specification and specification[target].admit(value)
    return [
        Tally(*kind, int(n), total, squares, int(n), int(within))
        for kind, (n, total, squares, within) in sums.items()
    ]
