"""Where the scanned fruit hung, for the map and for a GIS."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from shapely.geometry import mapping

from ripelight.csv_output import rounded
from ripelight_tools.fleet.tables import FleetDatabase, chunks
from ripelight_tools.office.harvest.blocks import Measure
from ripelight_tools.office.harvest.forecast import Forecast, forecast_rows
from ripelight_tools.office.harvest.outlines import Outline, Outlines
from ripelight_tools.office.harvest.stored import NO_LOT
from ripelight_tools.office.ledger import Delivery
from ripelight_tools.office.names import spelling_key


class Place(NamedTuple):
    longitude: float
    latitude: float
    fruit_id: str
    fruit: str
    lot_id: str
    time: str
    status: str
    value: float


def places(db: FleetDatabase, measure: Measure, lot_ids: Sequence[str], most: int = 2**62) -> list[Place]:
    """Of the fruit that count, the newest first."""
    found: list[Place] = []
    for marks, ids in chunks(lot_ids):
        found += map(
            Place._make,
            db.rows(
                f"SELECT {', '.join(Place._fields)} FROM readings WHERE lot_id IN ({marks}) "
                "AND latitude IS NOT NULL AND longitude IS NOT NULL AND value IS NOT NULL AND target = ? "
                "AND (emulated OR simulated) = ? AND NOT void AND cause = '' ORDER BY time DESC LIMIT ?",
                [*ids, measure.target, measure.simulated, most - len(found)],
            ),
        )
    return found


def forecast_of(outline: Outline, forecasts: Iterable[Forecast]) -> Forecast | None:
    names = spelling_key(outline.block), spelling_key(f"{outline.grower}/{outline.block}")
    return next((each for each in forecasts if spelling_key(each.block) in names), None)


def geojson(
    measure: Measure,
    found: Sequence[Place],
    deliveries: Mapping[str, Delivery],
    outlines: Outlines,
    forecasts: Sequence[Forecast],
) -> dict[str, Any]:
    """A point a fruit, and each outline with its block's forecast."""
    features = []
    around = outlines.around([place.longitude for place in found], [place.latitude for place in found])
    for place, outline in zip(found, around, strict=True):
        lot = deliveries[place.lot_id].lot if place.lot_id in deliveries else NO_LOT
        block = lot.block or (outline.block if outline else "")
        whose = {"value": rounded(place.value), "lot": lot.name, "grower": lot.grower, "block": block}
        facts: dict[str, object] = (
            dict(zip(Place._fields[2:], place[2:], strict=True)) | whose | measure._asdict()
        )
        features.append(_feature({"type": "Point", "coordinates": place[:2]}, facts))
    for outline in outlines.all:
        facts = {"block": outline.block, "grower": outline.grower}
        if forecast := forecast_of(outline, forecasts):
            header, row = forecast_rows([forecast])
            facts = dict(zip(map(str, header), row, strict=True)) | facts | measure._asdict()
        features.append(_feature(mapping(outline.area), facts))
    return {"type": "FeatureCollection", "features": features}


def _feature(geometry: object, properties: Mapping[str, object]) -> dict[str, object]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}
