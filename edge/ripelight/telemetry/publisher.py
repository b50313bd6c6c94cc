"""The device's link to its broker: a thread that connects, delivers, reports health and listens."""

import logging
import math
import random
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Self

import msgspec

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.notices import Code, notice
from ripelight.products.deployment import ModelUpdater
from ripelight.snapshot import LinkHealth, Snapshot
from ripelight.store import changes, runs
from ripelight.store.database import read_database
from ripelight.store.encoding import iso_time
from ripelight.store.records import StoredReading
from ripelight.store.writer import Store
from ripelight.telemetry.connection import OVER_QUOTA, BrokerError, Connection
from ripelight.telemetry.delivery import Delivery
from ripelight.telemetry.home_assistant import BIRTH, HomeAssistant
from ripelight.telemetry.messages import (
    MOST_RUNS,
    DeviceState,
    Health,
    ModelInfo,
    ProductModels,
    ResendMessage,
    StatusMessage,
    topic,
)
from ripelight.telemetry.receiver import Receiver
from ripelight.telemetry.settings import MqttSettings

log = logging.getLogger(__name__)

_FIRST_RETRY_S, _LAST_RETRY_S = 0.2, 15.0
_STEADY_S = 5.0  # a connection that lasted this long was no failure
_LAST_READINGS_S = 1.0
_CLOSE_S = 5.0


def device_state(snapshot: Snapshot) -> DeviceState:
    """The part of a snapshot that goes into the status message."""
    return DeviceState(
        emulated=snapshot.emulated,
        models=[ModelInfo(model.name, model.digest) for model in snapshot.models],
        product=snapshot.product,
        products=[
            ProductModels(product.name, [ModelInfo(model.name, model.digest) for model in product.models])
            for product in snapshot.products
        ],
        details={
            "cycle": snapshot.cycle,
            "instrument": snapshot.instrument,
            "prompt": snapshot.prompt and snapshot.prompt.code,
            "fruit": snapshot.fruit,
            "fruit_per_minute": snapshot.fruit_per_minute and round(snapshot.fruit_per_minute, 1),
            "lanes": snapshot.lanes,
            "fail_safe": snapshot.fail_safe,
            "lamp_counts": snapshot.lamp_counts,
        },
    )


def connect_device(settings: MqttSettings, device: str, *, beside_daemon: bool = False) -> Connection:
    """The daemon's connection. Beside a running one it takes another client id, or the broker drops that."""
    will = msgspec.json.encode(StatusMessage(device=device, online=False))
    client_id = f"ripelight-{device}" + "-doctor" * beside_daemon
    return Connection(settings, client_id, will=(topic(settings.prefix, device, "status"), will))


class Publisher:
    def __init__(
        self,
        store: Store,
        settings: MqttSettings,
        device: str,
        alarms: Alarms,
        describe: Callable[[], DeviceState],
        updater: ModelUpdater | None = None,
    ) -> None:
        self._updater = updater
        self._receiver = (
            Receiver(settings, device, updater, alarms) if updater and settings.deploy_keys else None
        )
        self._store, self._settings, self._device = store, settings, device
        self._alarms, self._describe = alarms, describe
        self._db = read_database(store.folder)
        self._delivery = Delivery(store, self._db, settings, device, alarms)
        self._connected = self._draining = False
        self._changes_sent = 0  # by `drain`
        self._closing = threading.Event()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._home = HomeAssistant(settings.prefix, device) if settings.home_assistant else None
        store.listeners.append(self._stored)
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Send the last fruit and say goodbye, without waiting for a backlog. Close the store next."""
        with suppress(InputError):  # the store is at fault, and says so itself
            self._store.flush()
        self._store.listeners.remove(self._stored)
        self._closing.set()
        self._wake()
        self._thread.join(_CLOSE_S if self._connected else 0.2)

    def health(self) -> LinkHealth:
        backlog = self._store.health().backlog - self._delivery.unrecorded
        return LinkHealth(connected=self._connected, backlog=max(backlog, 0))

    def drain(self, timeout_s: float) -> bool:
        """Wait until the broker has accepted everything, or nothing more for `timeout_s`.

        The changes to lots go unasked, since the device will be gone before a collector asks for them.
        """
        self._store.flush()
        self._draining = True
        least, deadline = math.inf, 0.0
        while left := self._store.health().backlog + self._store.health().changes - self._changes_sent:
            if left < least:
                least, deadline = left, time.monotonic() + timeout_s
            if time.monotonic() > deadline:
                break
            self._wake()
            time.sleep(0.005)
        self._draining = False
        return not self._store.health().backlog

    def _stored(self, readings: list[StoredReading]) -> None:
        if self._home:
            self._home.note(readings)
        if self._connected:  # else they could be corrected long before they are sent
            self._delivery.committed.extend(readings)
        self._wake()

    def _wake(self) -> None:
        with suppress(OSError):  # a full buffer wakes the thread just as well
            self._wake_writer.send(b"!")

    def _topic(self, kind: str) -> str:
        return topic(self._settings.prefix, self._device, kind)

    def _run(self) -> None:
        pause = 0.0
        # The pause is random so that a fleet does not come back all at once.
        while not self._closing.wait(pause * random.uniform(0.5, 1)):
            began = time.monotonic()
            try:
                with connect_device(self._settings, self._device) as link:
                    self._serve(link)
            except Exception as error:  # whatever it was, delivery must go on
                if not isinstance(error, BrokerError):
                    log.exception("The link to the broker failed")
                cause = error.cause if isinstance(error, BrokerError) else repr(error)
                self._alarms.set(notice(Code.broker_down, cause=cause))
            steady = time.monotonic() - began > _STEADY_S
            pause = _FIRST_RETRY_S if steady else min(max(2 * pause, _FIRST_RETRY_S), _LAST_RETRY_S)
        self._db.close()
        self._wake_reader.close()
        self._wake_writer.close()

    def _serve(self, link: Connection) -> None:
        try:
            self._alarms.clear(Code.broker_down)
            link.answer(link.subscribe(self._topic("resend")))
            if self._receiver:
                self._receiver.connect(link)
            if self._home:
                self._home.forget()
                link.answer(link.subscribe(BIRTH))
            reported = self._urgent_state()
            self._report(link, online=True)
            self._connected = True
            link.wake_on(self._wake_reader)
            self._exchange(link, reported)
            self._delivery.finish(link, time.monotonic() + _LAST_READINGS_S)
            self._report(link, online=False)
        finally:
            self._connected = False
            self._delivery.interrupted(link, time.monotonic())

    def _exchange(self, link: Connection, reported: object) -> None:
        report_at = time.monotonic() + self._settings.status_s
        while not self._closing.is_set():
            now = time.monotonic()
            for message in link.take():
                if message.topic == self._topic("resend"):
                    self._resend(link, message.payload, now)
                elif self._home and message.topic == BIRTH:
                    self._home.forget()
                    report_at = now
                elif self._receiver:
                    self._receiver.receive(link, message.topic, message.payload, now)
            if self._receiver:
                self._receiver.step(link, now)
            self._delivery.step(link, now)
            if self._home:
                self._home.step(link, now, [a.code for a in self._alarms.active()], self.health().backlog)
            if self._draining:
                self._delivery.record(now)
                if (sent := self._changes_sent) < (last := self._store.health().changes):
                    count = self._delivery.send_changes(link, sent, now)
                    self._changes_sent = min(sent + count, last) if count else last  # refused: give up
            if (state := self._urgent_state()) != reported or now >= report_at:
                self._report(link, online=True)
                reported, report_at = state, now + self._settings.status_s
            elif not (link.messages or self._delivery.answered(link)):  # awaiting an answer let some in
                link.poll(min(self._delivery.wait_s(now), report_at - now))

    def _urgent_state(self) -> object:
        """What is reported at once when it changes."""
        deployed = self._updater and (self._updater.deployments, id(self._updater.models))
        stored = self._store.health()
        return [alarm.code for alarm in self._alarms.active()], deployed, stored.lab_changes, stored.changes

    def _resend(self, link: Connection, payload: bytes, now: float) -> None:
        try:
            request = msgspec.json.decode(payload, type=ResendMessage)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            log.warning("Ignored a malformed request to send again: %s", error)
            return
        if request.stream != self._store.health().stream:
            return
        if request.ranges:
            self._delivery.resend(request.ranges, now)
        if request.lab_after is not None:
            self._delivery.send_lab(link, request.lab_after, now)
        if request.changes_after is not None:
            self._delivery.send_changes(link, request.changes_after, now)

    def _report(self, link: Connection, *, online: bool) -> None:
        stored = self._store.health()
        # Before the models, so that a deployment is never "running" beside the model that it replaced.
        deployments = list(self._updater.deployments.values()) if self._updater else []
        lab_changes, lab_digest = self._delivery.lab_state()
        change_count, changes_digest = changes.last(self._db)
        health = Health(
            **msgspec.structs.asdict(self._describe()),
            time=iso_time(time.time()),
            every_s=self._settings.status_s,
            alarms=self._alarms.active(),
            stream=stored.stream,
            first_seq=stored.first_seq,
            last_seq=stored.last_seq,
            sent_through=self._delivery.sent_through,
            backlog=self.health().backlog,
            lab_changes=lab_changes,
            free_mb=round(stored.free_mb),
            hours_left=stored.hours_left and round(stored.hours_left, 1),
            groups=self._settings.groups,
            takes_orders=self._receiver is not None,
            deployments=deployments,
            runs=runs.newest(self._db, MOST_RUNS),
            inherited=self._delivery.inherited,
            lab_digest=lab_digest,
            changes=change_count,
            changes_digest=changes_digest,
        )
        payload = msgspec.json.encode(StatusMessage(device=self._device, online=online, health=health))
        refusal = link.deliver(self._topic("status"), payload, retain=True)
        raised = refusal and (Code.status_quota if refusal in OVER_QUOTA else Code.status_refused)
        for code in (Code.status_quota, Code.status_refused):
            if code is raised:
                self._alarms.set(notice(code, cause=str(refusal)))
            else:
                self._alarms.clear(code)
        if self._home and online:
            models = chain.from_iterable(self._updater.models.values()) if self._updater else ()
            self._home.announce(link, models, emulated=health.emulated)
