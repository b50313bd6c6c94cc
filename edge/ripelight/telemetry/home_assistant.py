"""Home Assistant's MQTT discovery: a sensor for each target, and for the device's health.

The sensors read a topic of their own. The readings' topic also carries backlogs and repeats, which Home
Assistant would show as fruit of this moment.
"""

import hashlib
import logging
import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from ripelight.model.runtime import Model
from ripelight.store.records import StoredReading
from ripelight.telemetry.connection import Connection, advice
from ripelight.telemetry.messages import topic

log = logging.getLogger(__name__)

BIRTH = "homeassistant/status"  # it says "online" here when it starts
_EVERY_S = 1.0
_HEALTH: dict[str, dict[str, str]] = {
    "lane": {"name": "Lane"},
    "alarms": {"name": "Alarms"},
    "backlog": {"name": "Readings waiting", "state_class": "measurement", "entity_category": "diagnostic"},
}


def _key(target: str) -> str:
    """An id may hold only ASCII letters, digits, _ and -, and a target may be any text."""
    return "reading_" + hashlib.sha256(target.encode()).hexdigest()[:8]


class HomeAssistant:
    def __init__(self, prefix: str, device: str) -> None:
        self._prefix, self._device = prefix, device
        self._node = re.sub(r"[^\w-]", "_", device)
        self._sensors = dict(_HEALTH)
        self._announced: dict[str, dict[str, str]] = {}
        self._fruit: dict[str, float | str | None] = {}
        self._sent: dict[str, Any] | None = None
        self._send_at = -math.inf
        self._warned = False

    def note(self, stored: list[StoredReading]) -> None:
        """From the store's thread. A sensor cannot show doubt, so a doubted value is unknown."""
        last = [reading for reading in stored if reading.fruit_id == stored[-1].fruit_id]
        values = {_key(r.target): r.value if r.status == "ok" and not r.cause else None for r in last}
        self._fruit = {**values, "lane": last[0].lane or None}

    def announce(self, link: Connection, models: Iterable[Model], *, emulated: bool) -> None:
        sensors = dict(_HEALTH)
        for bundle in (model.bundle for model in models):
            sensor = {"name": bundle.target + " (simulated)" * (bundle.simulated or emulated)}
            if not (bundle.classes or bundle.screen):
                sensor["state_class"] = "measurement"
                sensor |= {"unit_of_measurement": bundle.unit} if bundle.unit else {}
            sensors[_key(bundle.target)] = sensor
        for key in self._sensors.keys() - sensors.keys():
            self._publish(link, self._config_topic(key), b"")
        for key, sensor in sensors.items():
            if self._announced.get(key) != sensor:
                self._publish(link, self._config_topic(key), self._config(key, sensor))
        self._sensors = self._announced = sensors

    def forget(self) -> None:
        """The broker or Home Assistant has restarted, and may have lost what was announced."""
        self._announced, self._sent = {}, None

    def step(self, link: Connection, now: float, alarms: list[str], backlog: int) -> None:
        health = {"alarms": " ".join(alarms)[:255] or "none", "backlog": backlog}  # the longest state
        state = {**dict.fromkeys(self._sensors), **self._fruit, **health}
        if state != self._sent and now >= self._send_at:
            self._publish(link, topic(self._prefix, self._device, "latest"), msgspec.json.encode(state))
            self._sent, self._send_at = state, now + _EVERY_S

    def _config_topic(self, key: str) -> str:
        return f"homeassistant/sensor/{self._node}/{key}/config"

    def _config(self, key: str, sensor: dict[str, str]) -> bytes:
        identity = f"{self._prefix}/{self._device}"
        return msgspec.json.encode(
            {
                **sensor,
                "unique_id": f"{identity}/{key}",
                "state_topic": topic(self._prefix, self._device, "latest"),
                "value_template": f"{{{{ value_json.get('{key}') }}}}",
                "availability_topic": topic(self._prefix, self._device, "status"),
                "availability_template": "{{ 'online' if value_json.online else 'offline' }}",
                "device": {"identifiers": [identity], "name": self._device, "manufacturer": "Ripelight"},
            }
        )

    def _publish(self, link: Connection, where: str, payload: bytes) -> None:
        if (refusal := link.deliver(where, payload, retain=True)) and not self._warned:
            log.warning("The broker refused %s (%s); %s.", where, refusal, advice(refusal))
            self._warned = True
