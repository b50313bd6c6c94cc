"""Charts, as the JSON that Plotly draws."""

import math
from collections.abc import Sequence
from datetime import timedelta
from html import escape
from typing import Any

import shapely

from ripelight.lots.lot import Limits
from ripelight.lots.summary import ModelSummary
from ripelight.lots.wording import number
from ripelight.spectra.arrays import Floats
from ripelight.store.encoding import local_time
from ripelight_tools.office.devices.charts import Chart
from ripelight_tools.office.harvest.forecast import HORIZON, Forecast
from ripelight_tools.office.harvest.outlines import Outline
from ripelight_tools.office.harvest.places import Place
from ripelight_tools.office.web.asking import Tiles
from ripelight_tools.office.web.words import Words

Figure = dict[str, Any]

_GREEN, _RED, _AMBER, _PALE = "#17603a", "#b3191f", "#e0a400", "rgba(23,96,58,.13)"
_RIPENING = [[0, "#5b2a9d"], [0.35, "#b9a3d6"], [0.5, "#e6dfb8"], [0.65, "#86c49a"], [1, _GREEN]]
_DAYS = {"type": "date", "tickformat": "%m-%d", "hoverformat": "%Y-%m-%d"}
_QUIETLY = {"hoverinfo": "skip", "mode": "lines"}


def _text(text: str) -> str:
    """Plotly reads tags in any text."""
    return escape(text, quote=False)


def _rule(axis: str, at: object, colour: str, dash: str = "dash", label: str = "") -> dict[str, object]:
    """A line across the chart, at a place on one axis."""
    other = "y" if axis == "x" else "x"
    font = {"color": colour, "size": 11}
    ends = {f"{axis}0": at, f"{axis}1": at, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    return ends | {
        "type": "line",
        "line": {"color": colour, "dash": dash, "width": 1.3},
        "label": {"text": _text(label), "font": font, "textposition": "start", "yanchor": "bottom"},
    }


def ripening(forecast: Forecast, least: float | None, share: str, words: Words) -> Figure:
    """The visits, the line with its limits, and the mean that it must reach."""
    visits, data, shapes = forecast.visits, [], []
    if line := forecast.line:
        first, last = forecast.fitted[0].day, forecast.fitted[-1].day
        ahead = (forecast.latest - last).days + 4 if forecast.latest else 7
        days = range((first - last).days, min(max(ahead, 7), HORIZON + 4) + 1)
        x = [last + timedelta(day) for day in days]
        below, above = ([line.at(day) + side * line.reach(day) for day in days] for side in (-1, 1))
        band = {"fill": "toself", "fillcolor": _PALE, "line": {"width": 0}}
        data.append({"x": x + x[::-1], "y": below + above[::-1], **band, **_QUIETLY})
        data.append({"x": x, "y": [*map(line.at, days)], "line": {"color": _GREEN, "width": 1.5}, **_QUIETLY})
        if forecast.ready and x[0] <= forecast.ready:
            shapes.append(_rule("x", forecast.ready, _GREEN, "dot"))
    data.append(
        {
            "x": [visit.day for visit in visits],
            "y": [visit.mean for visit in visits],
            "error_y": {"array": [visit.spread or 0 for visit in visits], "color": "#a4afa7", "width": 0},
            "mode": "markers",
            "marker": {"size": 9, "color": [_AMBER if visit.doubted else _GREEN for visit in visits]},
            "hovertemplate": "%{x}: %{y:.3~r}<extra></extra>",
        }
    )
    if least is not None:
        shapes.append(_rule("y", least, _RED, "solid", words.t("Minimum")))
    if forecast.wanted is not None and forecast.wanted != least:
        shapes.append(
            _rule("y", forecast.wanted, _RED, label=words.t("Mean at which {share} pass", share=share))
        )
    return {"data": data, "layout": {"xaxis": _DAYS, "shapes": shapes}}


def _mercator(longitude: float, latitude: float) -> tuple[float, float]:
    """As charts.js lays tiles under it."""
    north = math.asinh(math.tan(math.radians(min(max(latitude, -85), 85))))
    return longitude / 360 + 0.5, north / math.tau - 0.5


def fruit_map(
    places: Sequence[Place],
    outlines: Sequence[tuple[Outline, bool]],
    least: float | None,
    tiles: Tiles | None,
) -> Figure:
    """Each outline comes with whether it is the chosen block's."""
    data: list[dict[str, object]] = []
    labels = []
    for chosen in (False, True):
        areas = [outline.area for outline, own in outlines if own == chosen]
        rings = shapely.get_exterior_ring(shapely.get_parts(areas)) if areas else []
        corners = [
            c for ring in filter(None, rings) for c in [*(_mercator(*xy) for xy in ring.coords), (None, None)]
        ]
        edge = {"color": _GREEN if chosen else "#a4afa7", "width": 2.5 if chosen else 1}
        data.append({"x": [c[0] for c in corners], "y": [c[1] for c in corners], "line": edge, **_QUIETLY})
    for outline, _ in outlines[:50]:
        x, y = _mercator(outline.area.centroid.x, outline.area.bounds[3])
        style = {"showarrow": False, "yanchor": "bottom", "font": {"size": 10}}
        labels.append({"x": x, "y": y, "text": _text(outline.block), **style})
    spots = [_mercator(place.longitude, place.latitude) for place in places]
    bar = {"thickness": 8, "outlinewidth": 0, "len": 0.7, "orientation": "h", "y": 0, "yanchor": "top"}
    scale = {"colorscale": _RIPENING, "cmid": least, "colorbar": bar}
    data.append(
        {
            "x": [spot[0] for spot in spots],
            "y": [spot[1] for spot in spots],
            "mode": "markers",
            "marker": {"size": 7, "color": [place.value for place in places], **scale},
            "text": [f"{_text(place.fruit)}: {number(place.value, 0)}" for place in places],
            "hoverinfo": "text",
            "customdata": [place.fruit_id for place in places],
        }
    )
    axis = {"visible": False, "fixedrange": False}
    layout = {
        "xaxis": axis,
        "yaxis": axis | {"scaleanchor": "x"},
        "margin": {"l": 4, "r": 28, "t": 12, "b": 4},
        "modebar": {"orientation": "v"},
    }
    return {
        "data": data,
        "layout": layout | {"annotations": labels},
        "map": {"tiles": tiles and tiles.address},
    }


def histogram(model: ModelSummary, limits: Limits) -> Figure:
    bars = model.histogram
    place = {
        "type": "bar",
        "x": [(b.low + b.high) / 2 for b in bars],
        "width": 0.92 * (bars[0].high - bars[0].low),
    }
    counts = {"#5f9f78": [bar.fruit - bar.doubted for bar in bars], _AMBER: [bar.doubted for bar in bars]}
    data = [place | {"y": y, "marker": {"color": colour}, "hoverinfo": "y"} for colour, y in counts.items()]
    ends = [limit for limit in (limits.low, limits.high) if limit is not None]
    # Unseen points, so that a limit beyond the bars does not lie on the axis.
    data.append({"x": ends, "y": [0] * len(ends), "mode": "markers", "opacity": 0, "hoverinfo": "skip"})
    shapes = [_rule("x", end, _RED) for end in ends]
    return {"data": data, "layout": {"barmode": "stack", "shapes": shapes}}


def spectrum(scans: Sequence[tuple[Floats, Floats]]) -> Figure:
    line = {"line": {"color": _GREEN, "width": 1.2}, "opacity": 0.7, **_QUIETLY}
    data = [{"x": nm.round(2).tolist(), "y": values.tolist(), **line} for nm, values in scans]
    return {"data": data, "layout": {"xaxis": {"ticksuffix": " nm"}}}


def control_chart(chart: Chart) -> Figure:
    colours: object = _GREEN
    layout: dict[str, object] = {"xaxis": _DAYS | {"nticks": 5}, "yaxis": {"nticks": 4, "showgrid": False}}
    if chart.limits:
        centre, reach = chart.limits
        colours = [_RED if abs(value - centre) > reach else _GREEN for value in chart.values]
        layout["shapes"] = [
            _rule("y", centre, "#a4afa7", "solid"),
            *(_rule("y", centre + side * reach, _RED) for side in (-1, 1)),
        ]
    trace = {
        "x": [local_time(time).replace(tzinfo=None) for time in chart.times],
        "y": chart.values,
        "mode": "lines+markers",
        "line": {"color": "#a9d3b7", "width": 1.2},
        "marker": {"size": 5, "color": colours},
        "hovertemplate": "%{x}: %{y:.4~r}<extra></extra>",
    }
    return {"data": [trace], "layout": layout}
