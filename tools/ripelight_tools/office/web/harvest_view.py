"""The harvest: blocks ranked by readiness, with one of them in full."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from ripelight.csv_output import rounded
from ripelight.errors import InputError
from ripelight.lots.lot import Specification
from ripelight.store.encoding import local_time
from ripelight_tools.office.harvest import places
from ripelight_tools.office.harvest.blocks import Block, Measure, Sample
from ripelight_tools.office.harvest.forecast import Forecast, Note, forecast, forecast_rows, in_order
from ripelight_tools.office.harvest.goal import read_least, read_share
from ripelight_tools.office.harvest.stored import by_lot_names
from ripelight_tools.office.web import figures
from ripelight_tools.office.web.asking import Asking, Page

_MOST_PLACES = 2500  # more would slow a phone, and hide each other
_SOON = timedelta(14)
_SHOWN_BEFORE, _SHOWN_AFTER = 14, 63  # days about the last visit, on the ranking's calendar


class Goal(NamedTuple):
    least: float | None
    share: float
    problem: str = ""


def harvest(ask: Asking) -> Page:
    outlines = ask.source.outlines()
    samples = ask.source.samples.read(ask.db, ask.by_id, outlines)
    counts = Counter(sample.measure for sample in samples)
    measures = sorted((each for each in counts if each.simulated == ask.simulated), key=lambda m: -counts[m])
    if not measures:
        return Page("harvest_empty", {})
    measure = next((each for each in measures if _key(each) == ask["measure"]), measures[0])
    own = [sample for sample in samples if sample.measure == measure]
    goal, found = _goal(ask, measure, own), ask.source.samples.blocks(measure, own)
    forecasts = in_order([_forecast(block, goal.least, goal.share) for block in found.values()])
    paged = ask.paged(forecasts)
    usual = next((each for each in paged.rows if each.ready and Note.passes not in each.notes), paged.rows[0])
    chosen = next((each for each in forecasts if each.block == ask["block"]), usual)
    today = max(each.visits[-1].day for each in forecasts)

    def whole_map() -> object:
        lot_ids = [key for key, each in ask.by_id.items() if each.lot.product == measure.product]
        scanned = places.places(ask.db, measure, [*lot_ids, ""])
        return places.geojson(measure, scanned, ask.by_id, outlines, forecasts)

    values = {
        "measures": {_key(each): each for each in measures},
        "measure": measure,
        "goal": goal,
        "paged": paged,
        "blocks": found,
        "chosen": chosen,
        "stages": Counter(stage(each, today) for each in forecasts),
        "stage": lambda each: stage(each, today),
        "today": today,
        "along": lambda day: _along(day, today),
        "ticks": [today + timedelta(days) for days in (0, 21, 42)],
        "ripening": figures.ripening(chosen, goal.least, f"{100 * goal.share:g}%", ask.words),
        "map": _map(ask, measure, goal, [found[each.block] for each in (chosen, *paged.rows)], chosen),
        "drifting": _drifting(ask, found[chosen.block]),
        "by_lot_names": by_lot_names(ask.by_id, outlines),
    }
    tables = {"harvest": lambda: forecast_rows(forecasts), "visits": lambda: _visit_rows(found)}
    return Page("harvest", values, tables, whole_map)


@lru_cache(8192)
def _forecast(block: Block, least: float | None, share: float) -> Forecast:
    return forecast(block.name, block.visits, least, share)


def stage(found: Forecast, today: date) -> str:
    """`today` is that of the latest visit to any block."""
    if Note.past in found.notes:
        return "unknown"
    if Note.passes in found.notes:
        return "passes"
    if not found.ready:
        return "unknown"
    return "soon" if found.ready <= today + _SOON else "later"


def _key(measure: Measure) -> str:
    return "/".join(measure[1:])


def _goal(ask: Asking, measure: Measure, samples: Sequence[Sample]) -> Goal:
    """What was typed, or else the specification of the newest lot that has one."""
    given = (ask.by_id[sample.lot_id].lot.specification for sample in samples if sample.lot_id)
    usual = next((each for each in given if each.of(measure.target).low is not None), Specification())
    least, share = usual.of(measure.target).low, 0.5 if usual.basis == "mean" else usual.share
    try:
        least = read_least(ask["min"]) if ask["min"].strip() else least
        return Goal(least, read_share(ask["share"]) if ask["share"].strip() else share)
    except InputError as error:
        return Goal(None, share, ask.words.explain(error))


def _drifting(ask: Asking, block: Block) -> list[str]:
    """The devices of its last visit that have a drift alarm."""
    used = {ask.by_id[sample.lot_id].lot.device for sample in block.last if sample.lot_id}
    alarms = {name: health.alarms for name, health in ask.healths.items() if health and name in used}
    return [device for device, own in alarms.items() if any(a.code.endswith("_drift") for a in own)]


def _along(day: date, today: date) -> float:
    """Where a day stands on the ranking's calendar, in percent."""
    share = ((day - today).days + _SHOWN_BEFORE) / (_SHOWN_BEFORE + _SHOWN_AFTER)
    return round(100 * min(max(share, 0), 1), 1)


def _map(ask: Asking, measure: Measure, goal: Goal, shown: Sequence[Block], chosen: Forecast) -> object:
    """Each block's last visit."""
    since: dict[str, date] = {}
    for block in shown:
        for _, _, lot_id, visit in block.last:
            since[lot_id] = min(visit.day, since.get(lot_id, visit.day))
    scanned = places.places(ask.db, measure, list(since), _MOST_PLACES)
    scanned = [place for place in scanned if local_time(place.time).date() >= since[place.lot_id]]
    outlines = [(each, places.forecast_of(each, [chosen]) is not None) for each in ask.source.outlines().all]
    if not (scanned or outlines):
        return None
    return figures.fruit_map(scanned, outlines, goal.least, ask.tiles)


def _visit_rows(found: dict[str, Block]) -> Iterator[Sequence[object]]:
    yield "block", "grower", "date", "fruit", "mean", "spread", "doubted"
    for name, block in sorted(found.items()):
        for v in sorted(block.visits):
            yield name, block.grower, v.day, v.fruit, rounded(v.mean), rounded(v.spread), v.doubted
