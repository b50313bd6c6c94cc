"""An order to run a bundle or to withdraw it, and how far a device has come with it."""

from typing import Annotated, Literal

import msgspec

MOST_CHUNKS = 700  # 68 MB; their digests still fit one message
Counter = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
DeploymentState = Literal["receiving", "staged", "running", "withdrawn", "refused"]


class Order(msgspec.Struct, frozen=True, kw_only=True):
    to: str  # a device's name, or "_groups/" and a group's
    counter: Counter  # must rise, for each target; a device's clock cannot be trusted to tell an old order
    target: str  # what the model measures, which picks the model that it replaces
    bundle: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]  # its digest
    withdraw: bool = False  # go back to the model before this bundle
    chunks: Annotated[list[str], msgspec.Meta(max_length=MOST_CHUNKS)] = []  # each one's SHA-256, in hex


class Deployment(msgspec.Struct, frozen=True, kw_only=True):
    """How far a device has come with the last genuine order for one target."""

    target: str
    counter: Counter
    bundle: str
    state: DeploymentState
    reason: str = ""
