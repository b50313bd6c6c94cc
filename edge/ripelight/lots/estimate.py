"""A figure with its limits, and what further work might do to them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec


class Estimate(msgspec.Struct, frozen=True):
    """There are no limits for a single fruit, nor where too many were doubted or refused."""

    value: float
    low: float | None = None
    high: float | None = None


class Further(NamedTuple):
    """Work that is supposed to be done, and to bear out the present figures."""

    fruit: int = 0
    lab_values: int = 0


NO_FURTHER = Further()


def around(value: float, reaches: Iterable[tuple[float, float]]) -> Estimate:
    """A share whose errors come from several parts, each with its reach below and above."""
    below, above = (math.hypot(*side) for side in zip(*reaches, strict=True))
    return Estimate(value, max(value - below, 0.0), min(value + above, 1.0))


def passing_all(shares: Sequence[Estimate], value: float) -> Estimate:
    """The share that passes several tests, from the share that passes each."""
    value = min(max(value, 1 - sum(1 - share.value for share in shares), 0.0), *(s.value for s in shares))
    limits = [(s.value, s.low, s.high) for s in shares if s.low is not None and s.high is not None]
    if len(limits) < len(shares):
        return Estimate(value)
    whole = around(value, [(middle - low, high - middle) for middle, low, high in limits])
    return Estimate(value, whole.low, min(whole.high or 0.0, *(high for *_, high in limits)))
