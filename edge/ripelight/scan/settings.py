"""The [scan] section: how frames become a spectrum."""

from typing import Annotated, Literal

import msgspec

Milliseconds = Annotated[float, msgspec.Meta(gt=0, le=10_000)]
Minutes = Annotated[float, msgspec.Meta(gt=0, le=10_080)]


class ScanSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    quantity: Literal["reflectance", "transmittance", "absorbance", "counts"] = "reflectance"
    """What the models are given."""
    integration_ms: Milliseconds | None = None
    """The exposure. Unset, it is that of a model on counts, or makes the white fill 80% of the range."""
    longest_ms: Milliseconds = 500.0
    """The longest automatic exposure."""
    frames: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10
    """The frames averaged in a scan, which may last 10 s at most."""
    boxcar: Annotated[int, msgspec.Meta(ge=0, le=50)] = 0
    """The pixels averaged on each side."""
    dark_minutes: Minutes = 30.0
    """How long a dark reference lasts."""
    white_minutes: Minutes = 60.0
    """How long a white reference lasts."""
    white_level: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0
    """What the white standard reflects or transmits."""

    def __post_init__(self) -> None:
        if (self.integration_ms or self.longest_ms) * self.frames > 10_000:
            raise ValueError("`frames` times the exposure must not exceed 10 seconds")
