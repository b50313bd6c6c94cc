"""The [points] section: a fruit is scanned at a few points, one press each."""

from typing import Annotated, Literal

import msgspec


class PointSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    kind: Literal["probe", "press-bench"] = "probe"
    """A press-bench keeps its lamp on between points."""
    count: Annotated[int, msgspec.Meta(ge=1, le=100)] = 4
    """The points on each fruit."""
    scans: Annotated[int, msgspec.Meta(ge=1, le=4)] = 2
    """The scans averaged into one point."""
    retakes: Annotated[int, msgspec.Meta(ge=0, le=20)] = 2
    """Further tries at a refused point."""
    give_up_s: Annotated[float, msgspec.Meta(ge=5, le=3600)] = 120
    """A partly scanned fruit is given up after this long, as the next press may be on another."""
