"""Sending a bundle to devices, and hearing what became of it."""

import math
import time
from pathlib import Path
from typing import Literal, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ripelight.errors import InputError, unknown_name
from ripelight.model.runtime import Model
from ripelight.products.orders import MOST_CHUNKS, Order, check_addressed, slot_key
from ripelight.telemetry.connection import Connection
from ripelight.telemetry.messages import ModelInfo, StatusMessage
from ripelight.telemetry.orders import (
    CHUNK_BYTES,
    LARGEST_CHUNK_BYTES,
    chunk_digest,
    group_address,
    list_topic,
    listed_names,
    order_topic,
)
from ripelight_tools.fleet.overview import StatusFeed
from ripelight_tools.fleet.signing import sign

_TOPIC_BYTES = 1024
_FETCHING = "fetching it"
_REFUSAL_S = 3.0  # an alarm that outlasts this, after the order, was not left over from an earlier one
_LIST_S = 2.0  # for a retained message to follow its subscription
_FETCH_S = 2.0  # a device that has not got the chunks by then may be unable to fetch them


class Outcome(NamedTuple):
    kind: Literal["done", "failed", "later", "waiting"]
    text: str


def prepare(
    path: Path, to: str, counter: int, *, withdraw: bool, product: str = "", size: int = LARGEST_CHUNK_BYTES
) -> tuple[Order, list[bytes]]:
    """`size` is the largest chunk that the broker takes."""
    if path.stat().st_size > size * MOST_CHUNKS:
        raise InputError(f"{path}: a deployed bundle may have {size * MOST_CHUNKS / 1e6:.0f} MB at most")
    content = path.read_bytes()
    model = Model.from_bytes(content, str(path))
    if not withdraw and not model.bundle.validation.skilled:
        raise InputError(
            f"{path}: in validation this model was no better than guessing, so it is not deployed"
        )
    size = min(size, max(CHUNK_BYTES, math.ceil(len(content) / MOST_CHUNKS)))
    chunks = [] if withdraw else [content[start : start + size] for start in range(0, len(content), size)]
    order = Order(
        to=to,
        counter=counter,
        target=model.bundle.target,
        product=product,
        bundle=model.digest,
        withdraw=withdraw,
        chunks=[chunk_digest(chunk) for chunk in chunks],
    )
    return order, chunks


def chunk_size(link: Connection) -> int:
    return min(LARGEST_CHUNK_BYTES, max(link.largest_packet - _TOPIC_BYTES, _TOPIC_BYTES))


def send(link: Connection, prefix: str, order: Order, chunks: list[bytes], key: Ed25519PrivateKey) -> None:
    """All is retained, for devices that are offline. The order goes last, when its chunks are in place."""
    topic = order_topic(prefix, order.to, order.target, order.product)
    if link.retains:
        _send_chunks(link, topic, chunks, retain=True)
    link.check(link.deliver(topic, sign(order, key), retain=True), topic)


def _send_chunks(link: Connection, topic: str, chunks: list[bytes], *, retain: bool) -> None:
    for number, chunk in enumerate(chunks):
        link.check(link.deliver(f"{topic}/{number}", chunk, retain=retain), f"{topic}/{number}")


def add_to_list(link: Connection, prefix: str, order: Order) -> None:
    """For a broker that would not hand the order to a device's wildcard when that device comes back."""
    where = list_topic(prefix, order.to)
    link.confirm(link.subscribe(where), where)
    deadline = time.monotonic() + _LIST_S
    while not (kept := [m for m in link.messages if m.topic == where]) and time.monotonic() < deadline:
        link.poll(0.1)
    link.unsubscribe(where)
    name = order_topic(prefix, order.to, order.target, order.product).rpartition("/")[2]
    names = [other for other in (listed_names(kept[-1].payload) if kept else []) if other != name]
    link.check(link.deliver(where, "\n".join([*names, name]).encode(), retain=True), where)


class Pusher:
    """Sends the chunks again for each device that waits for them.

    That serves where nothing is retained, and for release 0.1.0 where a wildcard is given nothing.
    """

    def __init__(self, link: Connection, prefix: str, order: Order, chunks: list[bytes]) -> None:
        self._link, self._chunks = link, chunks
        self._topic = order_topic(prefix, order.to, order.target, order.product)
        self._push_at: dict[str, float] = {}

    def serve(self, fetching: list[str]) -> None:
        now = time.monotonic()
        for device in fetching:
            self._push_at.setdefault(device, now + _FETCH_S * self._link.retains)
        if any(self._push_at[device] <= now for device in fetching):
            self._push_at |= dict.fromkeys(fetching, math.inf)
            _send_chunks(self._link, self._topic, self._chunks, retain=False)


def _products(status: StatusMessage) -> dict[str, list[ModelInfo]]:
    """A device of release 0.1.0 lists none, and has one."""
    health = status.health
    listed = {product.name: product.models for product in health.products} if health else {}
    return listed or {"": health.models if health else []}


def outcome(status: StatusMessage, order: Order, *, settled: bool, kept: bool = True) -> Outcome:
    health = status.health
    products = _products(status)
    product = order.product or next(iter(products))
    key = slot_key(product, order.target)
    same = [d for d in health.deployments if d.key == key] if health else []
    progress = max(same, key=lambda deployment: deployment.counter, default=None)
    if progress and progress.counter > order.counter:
        return Outcome("failed", f"it holds a later order; send again with --counter {progress.counter + 1}")
    if progress and progress.counter == order.counter:
        if progress.bundle != order.bundle:
            return Outcome(
                "failed", f"it has used this counter; send again with --counter {order.counter + 1}"
            )
        if progress.state == "refused":
            return Outcome("failed", f"refused: {progress.reason}")
        if progress.state in ("running", "withdrawn") and health:
            models = products.get(product, [])
            runs = "runs " + (", ".join(f"{m.name} ({m.bundle})" for m in models) or "no model")
            if not order.withdraw and order.bundle not in (model.bundle for model in models):
                return Outcome("failed", f"it took the order, but {runs}")
            return Outcome("done", f"{runs} for {product}" if product else runs)
    if not status.online or not health:
        later = (
            "it gets the order when it is back"
            if kept
            else "the broker keeps no orders, so deploy again later"
        )
        return Outcome("later", f"offline; {later}")
    if not health.takes_orders:
        return Outcome("failed", "its configuration has no mqtt.deploy_keys")
    if progress and progress.counter == order.counter:
        return Outcome(
            "waiting", _FETCHING if progress.state == "receiving" else "waiting for a gap between fruit"
        )
    if settled and (alarm := next((a for a in health.alarms if a.code == "order_refused"), None)):
        return Outcome("failed", alarm.text)
    return Outcome("waiting", "no answer yet")


def addressees(feed: StatusFeed, to: str) -> dict[str, StatusMessage]:
    return {
        device: status
        for device, status in sorted(feed.statuses.items())
        if to in (device, *map(group_address, status.health.groups if status.health else ()))
    }


def check_known(feed: StatusFeed, name: str, *, group: bool) -> None:
    """An order for a mistyped name would wait on the broker, for whichever device takes that name later."""
    groups = {group for s in feed.statuses.values() if s.health for group in s.health.groups}
    if name not in (known := groups if group else feed.statuses.keys()):
        raise InputError(
            "nothing was sent: " + unknown_name("group" if group else "device", name, sorted(known))
        )


def check_product(feed: StatusFeed, order: Order) -> None:
    """Every addressee must be able to tell which product is meant. One that is offline tells for itself."""
    for device, status in addressees(feed, order.to).items():
        if status.health:
            try:
                check_addressed(order.product, list(_products(status)))
            except InputError as error:
                raise InputError(f"nothing was sent: {device}: {error}") from error


def await_outcomes(
    feed: StatusFeed, order: Order, seconds: float, pusher: Pusher | None = None, *, kept: bool = True
) -> dict[str, Outcome]:
    """By device, when each addressee that is online has answered or the time is up."""
    began = time.monotonic()
    while True:
        feed.listen(0.1)
        waited = time.monotonic() - began
        outcomes = {
            device: outcome(status, order, settled=waited > _REFUSAL_S, kept=kept)
            for device, status in addressees(feed, order.to).items()
        }
        if waited >= seconds or all(each.kind != "waiting" for each in outcomes.values()):
            return outcomes
        if pusher:
            pusher.serve([device for device, each in outcomes.items() if each.text == _FETCHING])
