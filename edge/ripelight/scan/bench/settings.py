"""The [cubes] section: a hyperspectral camera's software saves cubes in a folder."""

from pathlib import Path
from typing import Annotated

import msgspec


class BenchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    folder: Path
    """Where the camera saves cubes. Subfolders are read too."""
    white: Path | None = None
    """The white reference, if it is not beside each cube."""
    dark: Path | None = None
    """The dark reference, likewise."""
    instrument: str | None = None
    """The camera's serial number, if its headers have none."""
    settle_s: Annotated[float, msgspec.Meta(ge=0, le=600)] = 2.0
    """A cube of full size is read once it has not changed for this long."""
