"""95% confidence limits for a sample's mean, spread and shares, without SciPy."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
_LARGE = 200  # degrees of freedom past which the expansions are good to four digits


def _solve(rising: Callable[[float], float], wanted: float, low: float, high: float) -> float:
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < wanted else (low, middle)
    return low


@lru_cache(256)
def student_t(freedom: int) -> float:
    """The half-width of a mean's interval, in standard errors."""
    if freedom > _LARGE:  # Fisher's expansion
        return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)

    def within(angle: float) -> float:
        """P(|t| < sqrt(freedom) tan(angle)), which is a finite series in the cosine."""
        odd, cosine = freedom % 2, math.cos(angle)
        total, term = 0.0, cosine**odd
        for power in range(odd, freedom - 1, 2):
            total += term
            term *= cosine**2 * (power + 1) / (power + 2)
        total *= math.sin(angle)
        return (angle + total) * 2 / math.pi if odd else total

    return math.sqrt(freedom) * math.tan(_solve(within, 1 - 2 * TAIL, 0, math.pi / 2))


@lru_cache(512)
def chi_square(freedom: int, probability: float) -> float:
    if freedom > _LARGE:  # Wilson and Hilferty's cube root
        variance = 2 / (9 * freedom)
        return freedom * (1 - variance + NormalDist().inv_cdf(probability) * math.sqrt(variance)) ** 3

    def below(value: float) -> float:
        """The series of the lower incomplete gamma function."""
        shape, half = freedom / 2, value / 2
        total, term = 0.0, math.exp(shape * math.log(half) - half - math.lgamma(shape + 1))
        while term > 1e-14 * total:
            total, shape = total + term, shape + 1
            term *= half / shape
        return total

    return _solve(below, probability, 0, 2 * freedom + 10)


def mean_limits(mean: float, spread: float, count: int) -> tuple[float, float]:
    half = student_t(count - 1) * spread / math.sqrt(count)
    return mean - half, mean + half


def spread_limits(spread: float, count: int) -> tuple[float, float]:
    """For a standard deviation, if the values are roughly normal."""
    low, high = (spread * math.sqrt((count - 1) / chi_square(count - 1, p)) for p in (1 - TAIL, TAIL))
    return low, high


def share_limits(share: float, count: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest when none or all of the fruit are of a kind."""
    middle = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * math.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return max(0.0, min(share, middle - half)), min(1.0, max(share, middle + half))


def count_for_mean(spread: float, precision: float) -> int:
    """The fewest fruit whose mean is known to plus or minus `precision`."""
    count = max(2, math.ceil((Z * spread / precision) ** 2))
    while student_t(count - 1) * spread / math.sqrt(count) > precision:
        count += 1
    return count


def count_for_share(share: float, precision: float) -> int:
    """The fewest fruit for which both of a share's limits are within `precision` of it."""
    # Wilson's limit q satisfies (q - share)^2 = Z^2 q (1 - q) / count.
    return max(
        math.ceil(Z**2 * max(q * (1 - q), 0) / precision**2) for q in (share - precision, share + precision)
    )
