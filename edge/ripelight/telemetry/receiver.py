"""Taking deployments from the broker. Nothing is fetched until its order has proved genuine and new."""

from dataclasses import dataclass, field

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.notices import Code, notice
from ripelight.products.deployment import ModelUpdater
from ripelight.products.orders import Order, slot_key
from ripelight.telemetry.connection import Connection
from ripelight.telemetry.orders import chunk_digest, claimed, group_address, order_topic, verify
from ripelight.telemetry.settings import MqttSettings

_STALLED_S = 60.0


@dataclass
class _Download:
    order: Order
    topic: str
    ask_at: float = 0.0
    chunks: dict[int, bytes] = field(default_factory=dict)


class Receiver:
    def __init__(self, settings: MqttSettings, device: str, updater: ModelUpdater, alarms: Alarms) -> None:
        self._settings, self._updater, self._alarms = settings, updater, alarms
        self._addresses = [device, *map(group_address, settings.groups)]
        self._downloads: dict[str, _Download] = {}  # by slot

    def connect(self, link: Connection) -> None:
        for address in self._addresses:
            link.answer(link.subscribe(f"{self._settings.prefix}/{address}/deploy/+"))
        for download in self._downloads.values():
            download.ask_at = 0.0

    def step(self, link: Connection, now: float) -> None:
        """Subscribing, or subscribing again, makes the broker send the retained chunks."""
        for download in self._downloads.values():
            if now >= download.ask_at:
                download.ask_at = now + _STALLED_S
                link.answer(link.subscribe(f"{download.topic}/+"))

    def receive(self, link: Connection, topic: str, payload: bytes, now: float) -> None:
        parent, _, last = topic.rpartition("/")
        if not payload:  # a retained message was cleared
            return
        if any(parent == f"{self._settings.prefix}/{address}/deploy" for address in self._addresses):
            self._take_order(link, topic, payload)
        for download in list(self._downloads.values()):
            if download.topic == parent:
                self._take_chunk(link, download, last, payload, now)

    def _take_order(self, link: Connection, topic: str, payload: bytes) -> None:
        try:
            # The broker repeats its retained orders at each connection, so an old one is no cause for alarm.
            if not self._updater.is_new(order := claimed(payload)):
                return
            verify(payload, self._settings.deploy_keys)
            if topic != order_topic(self._settings.prefix, order.to, order.target, order.product):
                raise InputError(f"it was signed for {order.to}")
        except InputError as error:
            self._alarms.set(notice(Code.order_refused, cause=str(error)))
            return
        self._updater.announce(order)
        self._alarms.clear(Code.order_refused)
        if superseded := self._downloads.pop(slot_key(order.product, order.target), None):
            link.unsubscribe(f"{superseded.topic}/+")
        if order.withdraw:
            self._updater.offer(order, b"")
        else:
            self._downloads[slot_key(order.product, order.target)] = _Download(order, topic)

    def _take_chunk(
        self, link: Connection, download: _Download, place: str, chunk: bytes, now: float
    ) -> None:
        order = download.order
        number = next((n for n in range(len(order.chunks)) if str(n) == place), None)
        if number is None or chunk_digest(chunk) != order.chunks[number]:
            return
        download.chunks[number] = chunk
        download.ask_at = now + _STALLED_S
        if len(download.chunks) == len(order.chunks):
            del self._downloads[slot_key(order.product, order.target)]
            link.unsubscribe(f"{download.topic}/+")
            self._updater.offer(order, b"".join(chunk for _, chunk in sorted(download.chunks.items())))
