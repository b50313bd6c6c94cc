"""Blocks' outlines, from GeoJSON, and which of them a position lies in."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import shapely
from shapely.geometry import shape

from ripelight_tools.data.columns import column_key, origin_kind
from ripelight_tools.errors import Translatable

MOST_BYTES = 20_000_000
_NAMES = ("name", "名称", "title", "label", "id")  # of properties, where none is called block


class Outline(msgspec.Struct, frozen=True):
    block: str
    grower: str
    area: Any  # shapely's, in degrees east and north


class Outlines:
    def __init__(self, outlines: Sequence[Outline] = ()) -> None:
        self.all = sorted(outlines, key=lambda outline: -outline.area.area)
        self._tree = shapely.STRtree([outline.area for outline in self.all])

    def around(self, east: Sequence[float], north: Sequence[float]) -> list[Outline | None]:
        """For each position. Where outlines overlap, the smallest counts."""
        found = np.full(len(east), -1)
        if len(east) and self.all:
            np.maximum.at(found, *self._tree.query(shapely.points(east, north), predicate="intersects"))
        return [self.all[at] if at >= 0 else None for at in found.tolist()]


def read_outlines(data: bytes, source: str) -> Outlines:
    if len(data) > MOST_BYTES:
        raise Translatable(
            "{file}: outlines may take {n} MB at most; simplify them", file=source, n=MOST_BYTES // 10**6
        )
    try:
        found = msgspec.json.decode(data.decode("utf-8-sig"), type=dict[str, Any])
        outlines = [
            _outline(feature, file=source, n=at)
            for at, feature in enumerate(found.get("features", [found]), 1)
            if (feature["geometry"] or {}).get("type") in ("Polygon", "MultiPolygon")
        ]
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        shapely.errors.ShapelyError,
    ) as error:
        raise Translatable(
            "{file}: not GeoJSON features in UTF-8 ({cause})", file=source, cause=error
        ) from None
    if not outlines:
        raise Translatable(
            "{file}: it has no polygons; draw each block as one, with a property 'block'", file=source
        )
    return Outlines(outlines)


def _outline(feature: dict[str, Any], **place: object) -> Outline:
    given = {
        key: str(value).strip()
        for key, value in (feature.get("properties") or {}).items()
        if value is not None and str(value).strip()
    }
    names = [value for key, value in given.items() if origin_kind(key) == "block"]
    names += [value for wanted in _NAMES for key, value in given.items() if column_key(key) == wanted]
    if not names:
        raise Translatable("{file}, feature {n}: it needs a property 'block' or 'name'", **place)
    area = shapely.force_2d(shape(feature["geometry"]))
    west, south, east, north = area.bounds
    if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
        raise Translatable(
            "{file}, feature {n}: these are not degrees of longitude and latitude; export it as EPSG:4326",
            **place,
        )
    growers = (value for key, value in given.items() if origin_kind(key) == "grower")
    return Outline(names[0], next(growers, ""), shapely.make_valid(area, method="structure"))
