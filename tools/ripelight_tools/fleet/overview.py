"""Who is online, with which models, backlog and alarms."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from ripelight.telemetry.connection import Connection
from ripelight.telemetry.messages import Health, StatusMessage, topic
from ripelight_tools.fleet import lab_sync
from ripelight_tools.fleet.gaps import missing_by_device
from ripelight_tools.fleet.intake import decode
from ripelight_tools.fleet.tables import FleetDatabase

HEADER = ("device", "state", "reported", "models", "readings", "backlog", "missing", "alarms")
_QUIET_S = 0.2  # nothing marks the end of the retained messages
_LONGEST_S = 5.0
_MISSED_REPORTS = 3
_SLACK_S = 30  # for a slow link, and for clocks that differ


class DeviceRow(NamedTuple):
    device: str
    state: str  # online, offline or silent
    reported: str
    health: Health | None
    missing: int | None = None  # readings that it sent, or lost with its card, and the collector lacks
    lab_missing: bool = False

    def cells(self) -> Sequence[object]:
        if (health := self.health) is None:
            return self.device, self.state, self.reported, "", None, None, None, ""
        models = [f"{model.name} ({model.bundle})" for model in health.models]
        if health.product:
            models = [f"{health.product}: {', '.join(models) or 'none'}"]
        models += [
            f"{d.bundle} {d.state}" for d in health.deployments if d.state not in ("running", "withdrawn")
        ]
        state = self.state + ", emulated" * health.emulated
        alarms = " ".join(alarm.code for alarm in health.alarms)
        counts = health.last_seq - health.inherited, health.backlog, self.missing
        return self.device, state, self.reported, ", ".join(models), *counts, alarms


def from_database(db: FleetDatabase, now: float) -> list[DeviceRow]:
    missing = missing_by_device(db)
    found = []
    for device, online, seen, report in db.rows(
        "SELECT device, online, seen, health FROM devices ORDER BY 1"
    ):
        health = report and msgspec.json.decode(report, type=Health)
        lab_missing = bool(health) and not lab_sync.is_complete(db, device, health)
        state = _state(online, health, seen, now)
        found.append(DeviceRow(device, state, seen, health, missing[device], lab_missing))
    return found


def _state(online: bool, health: Health | None, reported: str, now: float) -> str:
    """A broker that crashes forgets the last wills, so a dead device's status can stay "online"."""
    if not online or health is None:
        return "online" if online else "offline"
    age = now - datetime.fromisoformat(reported).timestamp()
    return "silent" if age > _MISSED_REPORTS * health.every_s + _SLACK_S else "online"


class StatusFeed:
    """The devices' statuses, straight from the broker.

    It is `complete` if the broker handed over those that it kept. AWS IoT Core gives none to a wildcard, and
    some brokers keep none.
    """

    def __init__(self, link: Connection, prefix: str) -> None:
        self._link, self._prefix = link, prefix
        self.complete = self._asked = False
        self.statuses: dict[str, StatusMessage] = {}
        link.confirm(link.subscribe(everyone := topic(prefix, "+", "status")), everyone)
        # A busy broker has dealt with that subscription once it answers another, to which nothing is sent.
        link.answer(link.subscribe(topic(prefix, "_nobody", "status")))
        deadline = time.monotonic() + _LONGEST_S
        while self.listen(_QUIET_S) and time.monotonic() < deadline:
            pass

    def listen(self, seconds: float) -> bool:
        heard = self._link.poll(seconds)
        for message in self._link.take():
            with suppress(ValueError):
                if isinstance(status := decode(message), StatusMessage):
                    self.statuses[status.device] = status
                    self.complete |= message.retained and not self._asked
        return heard

    def gather(self, seconds: float, device: str | None = None) -> None:
        """Wait for reports: for all that come in that time, or until this device's is there."""
        if device and device not in self.statuses:
            self._asked = True
            self._link.answer(self._link.subscribe(topic(self._prefix, device, "status")))
        deadline = time.monotonic() + seconds
        while device not in self.statuses and time.monotonic() < deadline:
            self.listen(_QUIET_S)

    def add(self, rows: Sequence[DeviceRow]) -> None:
        """What a collector knows of the devices that have not been heard."""
        for row in rows:
            status = StatusMessage(device=row.device, online=row.state == "online", health=row.health)
            self.statuses.setdefault(row.device, status)

    def rows(self, now: float) -> list[DeviceRow]:
        """Only the device's own clock says how old a retained status is."""
        found = []
        for device, status in sorted(self.statuses.items()):
            reported = status.health.time if status.health else ""
            state = _state(status.online, status.health, reported, now)
            found.append(DeviceRow(device, state, reported, status.health))
        return found


def table(rows: Sequence[DeviceRow]) -> str:
    """Aligned columns, then each alarm in words, then totals over the real devices."""
    cells = [HEADER, *(["" if cell is None else _printable(cell) for cell in row.cells()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    alarms = [_printable(f"{row.device}: {a.text}") for row in rows if row.health for a in row.health.alarms]
    alarms += [
        f"{_printable(row.device)}: some laboratory values have not arrived."
        for row in rows
        if row.lab_missing
    ]
    real = [row for row in rows if not (row.health and row.health.emulated)]
    total = (
        f"{sum(row.state == 'online' for row in real)} of {len(real)} real devices are online; "
        f"{sum(row.health.backlog for row in real if row.health)} readings wait on them."
    )
    return "\n".join([*lines, "", *alarms, total])


def _printable(value: object) -> str:
    """What a device wrote must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in str(value))
