"""The devices' control charts, drawn by the device's own rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from ripelight.drift.chart import MOST, Limits, has_drifted, set_limits
from ripelight_tools.fleet.tables import FleetDatabase

_SHOWN = 60


class Chart(NamedTuple):
    device: str
    subject: str  # sample or white
    name: str
    unit: str
    times: list[str]
    values: list[float]
    limits: Limits | None

    @property
    def drifted(self) -> bool:
        return self.limits is not None and has_drifted(self.values, self.limits)


def charts(db: FleetDatabase, device: str) -> list[Chart]:
    """For each thing that it charts, the series with the latest point."""
    latest = {
        (subject, name): (series, unit)
        for subject, name, series, unit, _ in db.rows(
            "SELECT subject, name, series, unit, max(time) FROM checks WHERE device = ? "
            "GROUP BY 1, 2, 3, 4 ORDER BY 5",
            [device],
        )
    }
    found = []
    for (subject, name), (series, unit) in sorted(latest.items()):
        query = (
            "SELECT time, value, details FROM checks WHERE device = ? AND series = ? ORDER BY time {} LIMIT ?"
        )
        first = db.rows(query.format(""), [device, series, 3 * MOST])
        last = db.rows(query.format("DESC"), [device, series, _SHOWN])[::-1]
        limits = set_limits([row[1] for row in first], msgspec.json.decode(first[0][2]).get("tolerance", 0))
        found.append(Chart(device, subject, name, unit, [r[0] for r in last], [r[1] for r in last], limits))
    return found


def chart_rows(found: Sequence[Chart]) -> Iterator[Sequence[object]]:
    yield "device", "subject", "name", "unit", "time", "value", "centre", "reach", "drifted"
    for chart in found:
        for point in zip(chart.times, chart.values, strict=True):
            yield *chart[:4], *point, *(chart.limits or (None, None)), chart.drifted
