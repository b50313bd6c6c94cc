"""Signed orders to run a bundle, or to stop running it. The bundle itself travels in chunks."""

import hashlib
import re
from collections.abc import Sequence
from urllib.parse import quote

import msgspec

from ripelight.errors import InputError
from ripelight.products.orders import Order
from ripelight.telemetry.signature import is_signed

CHUNK_BYTES = 60_000  # Azure Event Grid retains 64 KB at most
LARGEST_CHUNK_BYTES = 96 * 1024  # for a bundle that would have too many; AWS IoT Core takes 128 KB
MOST_LISTED = 100
CONTEXT = b"ripelight order 1\n"  # so that nothing else signed with the key can pass for an order


class OrderMessage(msgspec.Struct, frozen=True):
    """Retained. `order` is an Order as JSON; `signature` is Ed25519 over "ripelight order 1\\n" and that."""

    order: bytes
    signature: bytes


def group_address(group: str) -> str:
    return f"_groups/{group}"  # no device's name starts with an underscore


def order_topic(prefix: str, to: str, target: str, product: str = "") -> str:
    """Chunk n goes to this topic with "/n" added.

    A device of release 0.1.0 knows no products, and refuses an order on a topic that names one.
    """
    return f"{prefix}/{to}/deploy/" + ":".join(quote(part, safe="") for part in (product, target) if part)


def list_topic(prefix: str, to: str) -> str:
    """Names an addressee's orders, for brokers that give a retained message only to its exact topic."""
    return f"{prefix}/{to}/deploy/_orders/list"


def listed_names(payload: bytes) -> list[str]:
    """The last level of each order's topic. The list is not signed: it only says where to look."""
    names = payload.decode(errors="replace").split()
    return [name for name in names if re.fullmatch(r"[\w.~%:-]{1,1000}", name, re.ASCII)][-MOST_LISTED:]


def chunk_digest(chunk: bytes) -> str:
    return hashlib.sha256(chunk).hexdigest()


def claimed(payload: bytes) -> Order:
    """The order in a message, not yet verified."""
    try:
        return msgspec.json.decode(msgspec.json.decode(payload, type=OrderMessage).order, type=Order)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"it is not a signed order ({error})") from error


def verify(payload: bytes, keys: Sequence[str]) -> None:
    """Raise unless one of these public keys signed the message."""
    message = msgspec.json.decode(payload, type=OrderMessage)
    if not is_signed(CONTEXT + message.order, message.signature, keys):
        raise InputError("it is not signed by any of mqtt.deploy_keys")
