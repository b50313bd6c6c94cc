"""The day on which the wanted share of a block's fruit will pass, or why none can be given."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum
from functools import cache, cached_property
from statistics import NormalDist

from scipy.special import fdtri

from ripelight.csv_output import rounded
from ripelight_tools.data.names import natural_key
from ripelight_tools.office.harvest.line import Line, Z, fit, flattens
from ripelight_tools.office.harvest.visit import Visit

HEADER = ("block", "visits", "mean", "gain_per_week", "ready", "earliest", "latest", "note")
HORIZON = 56  # days past the last visit; a longer pause between visits ends a season
_FEWEST, _MOST, _RECENT_DAYS = 3, 5, 28  # more than five visits count only if all are this recent
_FURTHEST = 3650  # days; where a gain is barely sure, one limit runs off the calendar


class Note(Enum):
    passes = "The last visit already passes."
    just_passes = "The last visit passes, but by less than its error."
    passed = "The line has passed the limit, though the last visit has not."
    few_visits = "A date needs three visits."
    no_minimum = "No minimum is set."
    no_spread = "One value a visit does not show how the fruit vary."
    no_gain = "The gain's 90% limits include zero."
    falling = "The value is falling."
    far_off = "It is more than eight weeks past the last visit."
    flattening = "The gain is slowing, so only the last three visits count."
    past = "It has not been visited in the last eight weeks of these data."
    doubted = "Visits with too many doubted or refused fruit are left out."
    clock = "A device's clock had not been set, so check the visits' dates."


@dataclass(frozen=True, kw_only=True)
class Forecast:
    block: str
    visits: Sequence[Visit]  # of the last season, in order
    fitted: Sequence[Visit] = ()  # those under the line
    line: Line | None = None  # in days after the last of those
    wanted: float | None = None  # the mean at which the share passes
    passing: float | None = None  # the share at the last visit
    ready: date | None = None
    earliest: date | None = None
    latest: date | None = None
    notes: tuple[Note, ...] = ()

    @property
    def gain_per_week(self) -> float | None:
        return 7 * self.line.slope if self.line else None

    @cached_property
    def rank(self) -> tuple[object, ...]:
        """Those that pass come first, then those with a date, then the nearest to passing."""
        short = math.inf if self.wanted is None else self.wanted - self.visits[-1].mean
        return Note.passes not in self.notes, self.ready or date.max, short, natural_key(self.block)

    def but(self, note: Note) -> "Forecast":
        return replace(self, notes=(*self.notes, note))


def forecast(block: str, visits: Sequence[Visit], least: float | None, share: float) -> Forecast:
    season = _last_season(sorted(visits, key=lambda visit: visit.day))
    found = Forecast(block=block, visits=season)
    if not all(visit.clock_ok for visit in season):
        found = found.but(Note.clock)
    if len(sound := [visit for visit in season if not visit.doubted]) < len(season):
        found = found.but(Note.doubted)
    if not sound:
        return found
    last = sound[-1]
    window = sound[-max(_MOST, sum((last.day - visit.day).days <= _RECENT_DAYS for visit in sound)) :]
    spread, freedom = _spread(window)
    z = NormalDist().inv_cdf(share)
    # One model reads every visit, so more visits do not lessen its part of the spread's error.
    wanted_error = z * math.hypot(spread / math.sqrt(2 * freedom), last.spread_error) if freedom else 0.0
    if least is not None and (freedom or not z):
        found = replace(found, wanted=least + z * spread)
        if spread:
            found = replace(found, passing=1 - NormalDist(last.mean, spread).cdf(least))
        if (room := last.mean - least - z * spread) >= 0:
            error = math.hypot(spread / math.sqrt(last.fruit), last.day_error, wanted_error)
            found = found.but(Note.passes if room >= Z * error else Note.just_passes)
    if len(window) < _FEWEST:
        return found.but(Note.few_visits)

    days = [float((visit.day - last.day).days) for visit in window]
    means = [visit.mean for visit in window]
    known = [spread**2 / visit.fruit + visit.day_error**2 for visit in window]
    if len(window) > _FEWEST and flattens(days, means, known):
        found = found.but(Note.flattening)
        days, means, known = days[-_FEWEST:], means[-_FEWEST:], known[-_FEWEST:]
    found = replace(found, fitted=window[-len(days) :], line=(line := fit(days, means, known)))
    if found.wanted is None:
        return found.but(Note.no_minimum if least is None else Note.no_spread)
    if line.slope <= line.slope_reach + 1e-9 * abs(line.level):
        return found.but(Note.falling if line.slope < -line.slope_reach - 1e-9 else Note.no_gain)
    crossing = line.crossing(found.wanted, wanted_error)
    if round(crossing[0]) > HORIZON:
        return found.but(Note.far_off)
    if crossing[0] <= 0 and last.mean < found.wanted:
        found = found.but(Note.passed)
    if crossing[0] < days[0] - HORIZON:  # the line says no more of the distant past than of the future
        return found
    ready, earliest, latest = (
        last.day + timedelta(round(min(max(day, -_FURTHEST), _FURTHEST))) for day in crossing
    )
    return replace(found, ready=ready, earliest=earliest, latest=latest)


def ranked(blocks: Mapping[str, Sequence[Visit]], least: float | None, share: float) -> list[Forecast]:
    return in_order([forecast(name, own, least, share) for name, own in blocks.items()])


def in_order(forecasts: Sequence[Forecast]) -> list[Forecast]:
    """By readiness. A block that passed in an earlier season is not ready in this one, and comes last."""
    start = max(each.visits[-1].day for each in forecasts) - timedelta(HORIZON)
    ordered = sorted(forecasts, key=lambda each: each.rank)
    past = [each.but(Note.past) for each in ordered if each.visits[-1].day < start]
    return [each for each in ordered if each.visits[-1].day >= start] + past


def forecast_rows(forecasts: Sequence[Forecast]) -> Iterator[Sequence[object]]:
    yield HEADER
    for each in forecasts:
        figures = rounded(each.visits[-1].mean), rounded(each.gain_per_week)
        note = " ".join(note.value for note in each.notes)
        yield each.block, len(each.visits), *figures, each.ready, each.earliest, each.latest, note


def _last_season(visits: list[Visit]) -> list[Visit]:
    starts = (at for at in range(1, len(visits)) if (visits[at].day - visits[at - 1].day).days > HORIZON)
    return visits[max(starts, default=0) :]


def _spread(visits: Sequence[Visit]) -> tuple[float, int]:
    """Pooled, with its degrees of freedom: back from the last visit, until one is plainly different."""
    squares, freedom = 0.0, 0
    for visit in reversed(visits):
        if visit.spread is None:
            continue
        own = visit.fruit - 1
        if squares:
            ratio = visit.spread**2 * freedom / squares
            if not 1 / _most_f(freedom, own) < ratio < _most_f(own, freedom):
                break
        squares, freedom = squares + own * visit.spread**2, freedom + own
    return math.sqrt(squares / freedom) if freedom else 0.0, freedom


@cache
def _most_f(above: int, below: int) -> float:
    """A ratio of variances that chance passes once in a thousand."""
    return float(fdtri(above, below, 0.999))
