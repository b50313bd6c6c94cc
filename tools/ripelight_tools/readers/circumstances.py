"""What a file says of each fruit's lot, time and position, as a device would have stored them."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ripelight.errors import InputError
from ripelight.spectra.arrays import Ints
from ripelight.store.moments import read_moment
from ripelight_tools.data.columns import DAY, column_key, origin_kind
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.dates import read_days
from ripelight_tools.data.numbers import number

_TITLES = {
    "product": "product|产品",
    "operator": "operator|操作员",
    "latitude": "(gps)?lat(itude)?(deg)?|纬度",
    "longitude": "(gps)?(lon|long|lng|longitude)(deg)?|经度",
}
_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)? ?([ap]m)?", re.IGNORECASE)
_DATED = re.compile(r"date|datum|日期")


class Circumstances(NamedTuple):
    lot: str
    grower: str
    block: str
    operator: str
    product: str
    time: float | None  # seconds since 1970
    position: tuple[float, float] | None


def circumstances(dataset: Dataset, fruit: Sequence[Ints]) -> tuple[list[Circumstances], list[str]]:
    """For each fruit's rows; and a sentence on whatever could not be read."""
    columns: dict[str, list[list[str]]] = {}
    for name, cells in dataset.columns.items():
        titled = (kind for kind, titles in _TITLES.items() if re.fullmatch(titles, column_key(name)))
        if (kind := next(titled, None) or origin_kind(name)) and any(cells):
            own = [next(filter(None, (cells[row] for row in rows)), "") for rows in fruit]
            picked = kind == "harvest" and _DATED.search(column_key(name))
            columns.setdefault("picked" if picked else kind, []).append(own)

    def first(*kinds: str) -> list[str]:
        return next((columns[kind][0] for kind in kinds if kind in columns), [""] * len(fruit))

    notes: list[str] = []
    times: list[float | None] = [None] * len(fruit)
    try:
        times = (
            _times(columns.get(DAY, []))
            or _times([*columns.get("picked", []), *columns.get(DAY, [])])
            or times
        )
    except InputError as error:
        notes.append(f"The fruit get the present time, and not the file's: {error}.")
    degrees = list(zip(first("latitude"), first("longitude"), strict=True))
    positions = [_position(*pair) for pair in degrees]
    if odd := [pair for pair, found in zip(degrees, positions, strict=True) if any(pair) and not found]:
        notes.append(
            f"{len(odd)} fruit get no position, as theirs is not in decimal degrees: {', '.join(odd[0])}."
        )
    labels = first("lot", "batch"), first("grower"), first("block"), first("operator"), first("product")
    return [Circumstances(*each) for each in zip(*labels, times, positions, strict=True)], notes


def _position(north: str, east: str) -> tuple[float, float] | None:
    latitude, longitude = number(north), number(east)
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 180:
        return None
    return latitude, longitude


def _times(columns: list[list[str]]) -> list[float | None]:
    """From a column of moments, or one of dates and perhaps one of times of day."""
    clocks = [cells for cells in columns if all(_CLOCK.fullmatch(cell) for cell in cells if cell)]
    dated = [cells for cells in columns if cells not in clocks]
    if not dated:
        return []
    cells = max(dated, key=lambda cells: ":" in "".join(cells))
    parts = {cell: _day_and_clock(cell) for cell in cells if cell}
    days = dict(zip(parts, read_days([day for day, _ in parts.values()], lambda _: "a date"), strict=True))
    # A bare date gets noon, which is the same day in nearly every zone.
    typed = [
        cell and f"{days[cell]} {parts[cell][1] or clock or '12:00'}"
        for cell, clock in zip(cells, clocks[0] if clocks else [""] * len(cells), strict=True)
    ]
    seconds = {
        text: datetime.fromisoformat(read_moment(text, end=False)).timestamp()
        for text in dict.fromkeys(typed)
        if text
    }
    return [seconds.get(text) for text in typed]


def _day_and_clock(cell: str) -> tuple[str, str]:
    if serial := re.fullmatch(r"(\d{5})(\.\d*[1-9]\d*)", cell):  # a spreadsheet's time is a day's fraction
        return serial[1], str(timedelta(seconds=min(round(float(serial[2]) * 86_400), 86_399)))
    found = re.fullmatch(r"(.*?)(?:[T ]|(?<=日))(\d\d?:\d\d.*)", cell)
    return (found[1], found[2]) if found else (cell, "")
