"""The devices' control charts, drawn by the device's own rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from ripelight.csv_output import rounded
from ripelight.drift.chart import EARLIEST, WIDEST, Limits, has_drifted, set_limits, usual_tolerance
from ripelight_tools.fleet.tables import FleetDatabase, in_chunks

_SHOWN = 60
_POINTS = "SELECT time, value, details FROM checks WHERE device = ? AND series = ? ORDER BY time"
# The earliest points set the limits, and the latest are shown.
_ENDS = (
    f"SELECT 0, * FROM ({_POINTS} LIMIT {EARLIEST}) AS earliest "
    f"UNION ALL SELECT 1, * FROM ({_POINTS} DESC LIMIT {_SHOWN}) AS latest ORDER BY 2"
)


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


def charts(db: FleetDatabase, devices: Sequence[str]) -> list[Chart]:
    """For each thing that a device charts, the series with the latest point."""
    query = "SELECT device, subject, name, unit, series, max(time) FROM checks WHERE device IN ({}) "
    rows = in_chunks(db, query + "GROUP BY 1, 2, 3, 4, 5 ORDER BY 6", devices)
    latest = {tuple(row[:3]): tuple(row) for row in rows}
    found = []
    for device, subject, name, unit, series, _ in sorted(latest.values()):
        points = db.rows(_ENDS, [device, series] * 2)
        first, last = ([point for point in points if point[0] == end] for end in (0, 1))
        tolerance = usual_tolerance([msgspec.json.decode(p[3]).get("tolerance", 0) for p in first])
        limits = set_limits([p[2] for p in first], tolerance, WIDEST * tolerance)
        found.append(Chart(device, subject, name, unit, [p[1] for p in last], [p[2] for p in last], limits))
    return found


def chart_rows(found: Sequence[Chart]) -> Iterator[Sequence[object]]:
    yield "device", "subject", "name", "unit", "time", "value", "centre", "reach", "drifted"
    for chart in found:
        for time, value in zip(chart.times, chart.values, strict=True):
            yield *chart[:4], time, *map(rounded, (value, *(chart.limits or (None, None)))), chart.drifted
