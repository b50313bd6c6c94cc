"""What one day's fruit say of a block."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple


class Visit(NamedTuple):
    day: date
    fruit: int
    mean: float
    spread: float | None  # their standard deviation; one fruit has none
    day_error: float = 0.0  # the model's bias between days, as a standard deviation, where it is known
    doubted: bool = False  # too many of its fruit were doubted or refused for a forecast to rest on it
    clock_ok: bool = True  # without a battery, a clock goes on from where it was switched off
    spread_error: float = 0.0  # how wrong the model may have the spread, as a standard deviation


def combined(parts: Sequence[Visit]) -> Visit:
    """Several lots of one block and day. Doubted ones count only if there are no others."""
    parts = [part for part in parts if not part.doubted] or parts
    if len(parts) == 1:
        return parts[0]
    fruit = sum(part.fruit for part in parts)
    mean = sum(part.fruit * part.mean for part in parts) / fruit
    squares = sum((p.fruit - 1) * (p.spread or 0) ** 2 + p.fruit * (p.mean - mean) ** 2 for p in parts)
    day_error = sum(part.fruit * part.day_error for part in parts) / fruit
    spread_error = sum(part.fruit * part.spread_error for part in parts) / fruit
    spread, clock_ok = math.sqrt(squares / (fruit - 1)), all(part.clock_ok for part in parts)
    return Visit(parts[0].day, fruit, mean, spread, day_error, parts[0].doubted, clock_ok, spread_error)
