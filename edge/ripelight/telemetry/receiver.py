"""Taking deployments from the broker. Nothing is fetched until its order has proved genuine and new.

Retained messages are asked for by their exact topics, since AWS IoT Core gives none to a wildcard.
"""

from dataclasses import dataclass, field
from itertools import islice

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.notices import Code, notice
from ripelight.products.deployment import ModelUpdater
from ripelight.products.orders import Order, slot_key
from ripelight.telemetry.connection import Connection
from ripelight.telemetry.orders import (
    chunk_digest,
    claimed,
    group_address,
    list_topic,
    listed_names,
    order_topic,
    verify,
)
from ripelight.telemetry.settings import MqttSettings

_STALLED_S = 60.0
_ASKED_AT_ONCE = 4  # chunks; AWS IoT Core allows a connection 50 subscriptions


@dataclass
class _Download:
    order: Order
    topic: str
    ask_at: float = 0.0
    chunks: dict[int, bytes] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)  # the subscriptions that stand


class Receiver:
    def __init__(self, settings: MqttSettings, device: str, updater: ModelUpdater, alarms: Alarms) -> None:
        self._settings, self._updater, self._alarms = settings, updater, alarms
        self._addresses = [device, *map(group_address, settings.groups)]
        self._downloads: dict[str, _Download] = {}  # by slot
        self._asked: set[str] = set()  # the listed orders that have yet to come

    def connect(self, link: Connection) -> None:
        for address in self._addresses:
            link.answer(link.subscribe(f"{self._settings.prefix}/{address}/deploy/+"))
            link.answer(link.subscribe(list_topic(self._settings.prefix, address)))
        self._asked.clear()
        for download in self._downloads.values():
            download.ask_at = 0.0

    def step(self, link: Connection, now: float) -> None:
        """Subscribing, or subscribing again, makes the broker send a retained chunk."""
        for download in self._downloads.values():
            if link.retains:
                missing = (n for n in range(len(download.order.chunks)) if n not in download.chunks)
                wanted = {f"{download.topic}/{n}" for n in islice(missing, _ASKED_AT_ONCE)}
            else:  # `deploy` sends them when it hears that we wait
                wanted = {f"{download.topic}/+"}
            for topic in download.asked - wanted:
                link.unsubscribe(topic)
            if now >= download.ask_at:
                download.ask_at, download.asked = now + _STALLED_S, set()
            for topic in sorted(wanted - download.asked):
                link.answer(link.subscribe(topic))
            download.asked = wanted

    def receive(self, link: Connection, topic: str, payload: bytes, now: float) -> None:
        parent, _, last = topic.rpartition("/")
        if not payload:  # a retained message was cleared
            return
        for address in self._addresses:
            orders = f"{self._settings.prefix}/{address}/deploy"
            if topic == list_topic(self._settings.prefix, address):
                for listed in (f"{orders}/{name}" for name in listed_names(payload)):
                    self._asked.add(listed)
                    link.answer(link.subscribe(listed))
            elif parent == orders:
                if topic in self._asked:
                    self._asked.remove(topic)
                    link.unsubscribe(topic)
                self._take_order(link, topic, payload)
        for download in list(self._downloads.values()):
            if download.topic == parent:
                self._take_chunk(link, download, last, payload, now)

    def _end(self, link: Connection, order: Order) -> None:
        if download := self._downloads.pop(slot_key(order.product, order.target), None):
            for topic in download.asked:
                link.unsubscribe(topic)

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
        self._end(link, order)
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
            self._end(link, order)
            self._updater.offer(order, b"".join(chunk for _, chunk in sorted(download.chunks.items())))
