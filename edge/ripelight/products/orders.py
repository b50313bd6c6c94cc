"""An order to run a bundle or to withdraw it, and how far a device has come with it."""

from typing import Annotated, Literal

import msgspec

from ripelight.errors import InputError, unknown_name
from ripelight.model.target_names import target_key

MOST_CHUNKS = 700  # 68 MB; their digests still fit one message
Counter = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
DeploymentState = Literal["receiving", "staged", "running", "withdrawn", "refused"]


class Order(msgspec.Struct, frozen=True, kw_only=True):
    to: str  # a device's name, or "_groups/" and a group's
    counter: Counter  # must rise, for each slot; a device's clock cannot be trusted to tell an old order
    target: str  # what the model measures, which picks the model that it replaces
    bundle: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]  # its digest
    product: str = ""  # may be left out for a device that has only one
    withdraw: bool = False  # go back to the model before this bundle
    chunks: Annotated[list[str], msgspec.Meta(max_length=MOST_CHUNKS)] = []  # each one's SHA-256, in hex


def slot_key(product: str, target: str) -> str:
    """Names the place of one model on a device, in whichever spelling of its target."""
    return f"{product}/{target_key(target)}" if product else target_key(target)


def check_addressed(product: str, products: list[str]) -> None:
    """A guess among a device's products could evict another cultivar's model."""
    if not product and len(products) > 1:
        raise InputError(f"it has several products; choose one with --product: {', '.join(products)}")
    if product and product not in products:
        raise InputError(unknown_name("product", product, filter(None, products)))


class Deployment(msgspec.Struct, frozen=True, kw_only=True):
    """How far a device has come with the last genuine order for one target of one product."""

    target: str
    counter: Counter
    bundle: str
    state: DeploymentState
    reason: str = ""
    product: str = ""

    @property
    def key(self) -> str:
        return slot_key(self.product, self.target)
