"""The [store] section of the configuration."""

from typing import Annotated, Literal

import msgspec

Count = Annotated[int, msgspec.Meta(ge=1)]
Sends = Literal["nothing", "readings", "spectra"]  # what a broker is to get, and so retention must spare


class StoreSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    reserve_mb: Annotated[float, msgspec.Meta(ge=10)] = 200
    """Grading stops when only this much disk is free."""
    warn_hours: Annotated[float, msgspec.Meta(gt=0)] = 24
    """An alarm comes when there is room for fewer hours of scanning."""
    # Retention counts fruit, not days, because the clock may be wrong. Unset, nothing is ever deleted.
    keep_spectra: Count | None = None
    """Keep the scans of only this many fruit."""
    keep_fruit: Count | None = None
    """Keep only this many fruit, with their readings."""
