"""Quantiles and confidence limits, without SciPy: for one look at a sample, and for a look at every fruit."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
MANY = 1000  # degrees of freedom, of an error whose size is taken as known
_MOST = 10**10  # fruit; a mean near zero can ask for any number
_LARGE = 200  # degrees of freedom past which the expansions are good to four digits


def solve(rising: Callable[[float], float], wanted: float, low: float, high: float, steps: int = 45) -> float:
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < wanted else (low, middle)
    return low


@lru_cache(512)
def student_t(freedom: int, tail: float = TAIL) -> float:
    """The half-width of a mean's interval, in standard errors."""
    if freedom > _LARGE:  # Fisher's expansion
        z = NormalDist().inv_cdf(1 - tail)
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)

    def within(angle: float) -> float:
        """P(|t| < sqrt(freedom) tan(angle)), which is a finite series in the cosine."""
        odd, cosine = freedom % 2, math.cos(angle)
        total, term = 0.0, cosine**odd
        for power in range(odd, freedom - 1, 2):
            total += term
            term *= cosine**2 * (power + 1) / (power + 2)
        total *= math.sin(angle)
        return (angle + total) * 2 / math.pi if odd else total

    return math.sqrt(freedom) * math.tan(solve(within, 1 - 2 * tail, 0, math.pi / 2))


def _cube_root_rule(freedom: float, z: float) -> float:
    """Wilson and Hilferty's quantile of chi-square, over its degrees of freedom."""
    variance = 2 / (9 * freedom)
    return max(1 - variance + z * math.sqrt(variance), 0.01) ** 3


@lru_cache(512)
def chi_square(freedom: int, probability: float) -> float:
    if freedom > _LARGE:
        return freedom * _cube_root_rule(freedom, NormalDist().inv_cdf(probability))

    def below(value: float) -> float:
        """The series of the lower incomplete gamma function."""
        shape, half = freedom / 2, value / 2
        total, term = 0.0, math.exp(shape * math.log(half) - half - math.lgamma(shape + 1))
        while term > 1e-14 * total:
            total, shape = total + term, shape + 1
            term *= half / shape
        return total

    return solve(below, probability, 0, 2 * freedom + 10)


def share_limits(share: float, count: float, z: float = Z) -> tuple[float, float]:
    """Wilson's interval, which stays honest when none or all of the fruit are of a kind."""
    middle = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    half = z * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    return max(0.0, min(share, middle - half)), min(1.0, max(share, middle + half))


def count_for_mean(spread: float, precision: float) -> int:
    """The fewest fruit whose mean is known to plus or minus `precision`."""
    count = max(2, math.ceil(min(Z * spread / precision, _MOST**0.5) ** 2))
    while count < _MOST and student_t(count - 1) * spread / math.sqrt(count) > precision:
        count += 1
    return count


def count_for_share(share: float, precision: float) -> int:
    """The fewest fruit for which both of a share's limits are within `precision` of it."""
    # Wilson's limit q satisfies (q - share)^2 = Z^2 q (1 - q) / count.
    return max(
        math.ceil(Z**2 * max(q * (1 - q), 0) / precision**2) for q in (share - precision, share + precision)
    )


def normal_below(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


class OneLook:
    """95% limits, as a lot's figures show them."""

    def lasting(self, freedom: int = MANY) -> float:
        """In standard errors, the reach of an error that more fruit do not lessen."""
        return student_t(freedom)

    def mean(self, count: float) -> float:
        """In standard errors, the reach of a mean of so many fruit."""
        return student_t(max(round(count) - 1, 1))

    def variance(self, count: float) -> tuple[float, float]:
        """What a variance is multiplied by to give its limits."""
        freedom = max(round(count) - 1, 1)
        return freedom / chi_square(freedom, 1 - TAIL), freedom / chi_square(freedom, TAIL)

    def share(self, share: float, count: float) -> tuple[float, float]:
        return share_limits(share, count)


class EveryLook(OneLook):
    """Limits for a verdict. Each is crossed at most 5% of the time, however often the operator looks."""

    _RISK = 0.05
    _LASTING_TAIL = 0.035  # such an error is drawn once a lot, but sampling must have some of the risk
    _SHARPEST = 10  # the mixture's scale; its limits are at their closest at about six times as many fruit
    # How a better lot's failures may compare with those that are allowed, and the weight of each guess.
    _BETTER = ((0.1, 0.8), (0.3, 0.06), (0.5, 0.06), (0.7, 0.04), (0.85, 0.02), (0.95, 0.02))

    def _z(self, count: float) -> float:
        """Robbins's normal mixture."""
        ratio = count / self._SHARPEST
        return math.sqrt((1 + 1 / ratio) * (math.log1p(ratio) - 2 * math.log(2 * self._RISK)))

    def lasting(self, freedom: int = MANY) -> float:
        return student_t(freedom, self._LASTING_TAIL)

    def mean(self, count: float) -> float:
        freedom = max(count - 1, 3)  # Gleason's t for a given z
        return math.sqrt(freedom * math.expm1(self._z(count) ** 2 * (freedom - 1.5) / (freedom - 1) ** 2))

    def variance(self, count: float) -> tuple[float, float]:
        freedom, z = max(count - 1, 1), self._z(count)
        return 1 / _cube_root_rule(freedom, z), 1 / _cube_root_rule(freedom, -z)

    def share(self, share: float, count: float) -> tuple[float, float]:
        """The low limit is the best lot against which a mixture of better ones has odds of 20 to 1."""
        passed, failed = share * count, (1 - share) * count

        def log_odds(failing: float) -> float:
            terms = [
                math.log(weight)
                + failed * math.log(part)
                + passed * math.log1p(failing * (1 - part) / (1 - failing))
                for part, weight in self._BETTER
            ]
            return max(terms) + math.log(sum(math.exp(term - max(terms)) for term in terms))

        failing = solve(log_odds, -math.log(self._RISK), 1 - share, 1, 16) if share else 1
        return 1 - failing, share_limits(share, count, self._z(count))[1]


ONE_LOOK, EVERY_LOOK = OneLook(), EveryLook()
