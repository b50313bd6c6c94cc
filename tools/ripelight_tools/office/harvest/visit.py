"""What one day's fruit say of a block."""

from datetime import date
from typing import NamedTuple


class Visit(NamedTuple):
    day: date
    fruit: int
    mean: float
    spread: float | None  # their standard deviation; one fruit has none
    day_error: float = 0.0  # the model's bias between days, as a standard deviation, where it is known
