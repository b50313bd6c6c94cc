"""The [screen] section of the configuration."""

from ipaddress import IPv4Address
from typing import Annotated

import msgspec

USUAL_PORT = 8330


class ScreenSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    listen: str = "127.0.0.1"
    """An IPv4 address of this machine, or `0.0.0.0` for all."""
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    """Unset, it is 8330, or on loopback any free port if that is taken."""

    def __post_init__(self) -> None:
        try:
            IPv4Address(self.listen)
        except ValueError:
            raise ValueError(
                f"listen: {self.listen!r} is not an IPv4 address; 127.0.0.1 is this machine alone, and "
                "0.0.0.0 every network"
            ) from None

    @property
    def on_network(self) -> bool:
        return not IPv4Address(self.listen).is_loopback
