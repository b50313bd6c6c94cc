"""From messages to rows. A repeat changes nothing; what cannot be understood is kept aside."""

import hashlib
import logging
import operator
import re
from collections.abc import Sequence
from datetime import datetime

import msgspec
import numpy as np

from ripelight.lots.changes import Entry, LotClosed, LotHeld, LotStarted
from ripelight.store import lab
from ripelight.store.encoding import WAVELENGTHS, unpack
from ripelight.store.runs import TOKEN_LENGTH, TOKEN_LETTERS
from ripelight.telemetry.connection import Message
from ripelight.telemetry.messages import Health, LabMessage, ReadingMessage, Spectra, StatusMessage
from ripelight.telemetry.settings import NAME_PATTERN
from ripelight_tools.fleet import lots
from ripelight_tools.fleet.change_sync import take_entries
from ripelight_tools.fleet.lab_sync import take_changes
from ripelight_tools.fleet.tables import FleetDatabase, Row, as_json

log = logging.getLogger(__name__)

_MOST_HELD = 20_000_000  # fruit of one run in one lot
_KEPT_BYTES = 256 * 1024
_ID = re.compile(f"([{TOKEN_LETTERS}]{{{TOKEN_LENGTH}}})-[0-9]+")
_decode_reading = msgspec.json.Decoder(ReadingMessage).decode
_plain_columns = operator.attrgetter(
    *("fruit", "fruit_id", "model", "bundle"),
    *("target", "unit", "status", "low", "high", "code", "reason", "lane", "temperature_c", "latitude"),
    *("longitude", "instrument", "emulated", "simulated"),
)


def decode(arrival: Message) -> ReadingMessage | LabMessage | StatusMessage:
    """Raises ValueError. A broker's access rules vouch for the topic, so the payload must agree with it."""
    *_, device, kind = arrival.topic.split("/")
    message: ReadingMessage | LabMessage | StatusMessage
    try:
        if kind == "reading":
            message = _decode_reading(arrival.payload)
            datetime.fromisoformat(message.time)
            if message.scanned_by is not None and not re.match(NAME_PATTERN, message.scanned_by):
                raise ValueError("scanned_by is not a device's name")
            if message.spectra:
                _check_spectra(message.spectra)
        elif kind == "lab":
            # PostgreSQL cannot hold a null character, and one in a name must not hold up all that follows.
            message = msgspec.json.decode(arrival.payload.replace(rb"\u0000", rb"\ufffd"), type=LabMessage)
            for entry in message.changes:
                _check_entry(entry)
            if not all(lab.is_target(entry.target, stored=True) for entry in message.values):
                raise ValueError("a laboratory value has a reserved name")
        else:
            message = msgspec.json.decode(arrival.payload, type=StatusMessage)
            if message.health:
                datetime.fromisoformat(message.health.time)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error
    if message.device != device:
        raise ValueError(f"it claims to come from {message.device!r}")
    return message


def _check_entry(entry: Entry) -> None:
    times: list[str | None] = [entry.time]
    match entry.change:
        case LotStarted(lot):
            times += [lot.started, lot.closed]
        case LotClosed(_, closed):
            times.append(closed)
        case LotHeld(_, _, first, last) if not 0 <= last - first < _MOST_HELD:
            raise ValueError("a lot's range of fruit is impossible")
    for time in times:
        if time is not None:
            datetime.fromisoformat(time)


def _check_spectra(spectra: Spectra) -> None:
    axis = unpack(spectra.wavelengths, WAVELENGTHS)
    if len(axis) < 2 or not np.all(np.diff(axis) > 0):
        raise ValueError("its wavelengths do not ascend")
    if any(len(unpack(scan.values)) != len(axis) for scan in spectra.scans):
        raise ValueError("a spectrum and its wavelengths differ in length")
    if any(scan.colour and len(unpack(scan.colour)) != 9 for scan in spectra.scans):
        raise ValueError("a colour does not have nine moments")


class Intake:
    def __init__(self, db: FleetDatabase) -> None:
        self._db = db
        self.statuses: dict[str, StatusMessage] = {}  # the last committed of each device
        self._owners: dict[str, Row] = {}  # the table `runs`, as far as it was needed

    def store(self, arrivals: Sequence[Message], now: str) -> None:
        """Return only when everything is committed."""
        try:
            statuses, owners = dict(self.statuses), dict(self._owners)
            with self._db.transaction():
                self._db.hold_lots(alone=any(arrival.topic.endswith("/lab") for arrival in arrivals))
                self._write(arrivals, statuses, owners, now)
            self.statuses, self._owners = statuses, owners
        except self._db.refusals as error:
            if len(arrivals) == 1:
                with self._db.transaction():
                    self._set_aside(arrivals[0], error, now)
                return
            self.store(arrivals[: len(arrivals) // 2], now)
            self.store(arrivals[len(arrivals) // 2 :], now)

    def _write(
        self,
        arrivals: Sequence[Message],
        statuses: dict[str, StatusMessage],
        owners: dict[str, Row],
        now: str,
    ) -> None:
        messages: list[ReadingMessage | LabMessage] = []
        for arrival in sorted(arrivals, key=lambda arrival: arrival.topic):
            if not arrival.payload and arrival.topic.endswith("/status"):  # cleared: the device is retired
                statuses.pop(device := arrival.topic.split("/")[-2], None)
                self._db.rows("DELETE FROM devices WHERE device = ?", [device])
                continue
            try:
                message = decode(arrival)
            except ValueError as error:
                self._set_aside(arrival, error, now)
                continue
            if isinstance(message, StatusMessage):
                statuses[message.device] = self._status(message, statuses.get(message.device), arrival, now)
            else:
                messages.append(message)
        self._take(messages, owners, now)

    def take(self, messages: Sequence[ReadingMessage | LabMessage], now: str) -> None:
        """Commit messages that came through no broker."""
        with self._db.transaction():
            self._db.hold_lots(alone=True)
            self._take(messages, {}, now)

    def _take(
        self, messages: Sequence[ReadingMessage | LabMessage], owners: dict[str, Row], now: str
    ) -> None:
        self._readings([message for message in messages if isinstance(message, ReadingMessage)], owners, now)
        for message in messages:
            if isinstance(message, LabMessage) and message.values:
                take_changes(self._db, message)
            if isinstance(message, LabMessage) and message.changes:
                take_entries(self._db, message)

    def _readings(self, messages: Sequence[ReadingMessage], owners: dict[str, Row], now: str) -> None:
        """A run has one owner for good, so what a cloned card repeats is stored once."""
        tokens = [_token(message) for message in messages]
        claims = {
            token: (token, message.scanned_by or message.device, message.stream)
            for token, message in zip(tokens[::-1], messages[::-1], strict=True)
            if token and token not in owners
        }
        self._db.add("runs", list(claims.values()))
        for token in claims:
            owners[token] = self._db.rows("SELECT device, stream FROM runs WHERE token = ?", [token])[0]
        readings: list[Row] = []
        holders: dict[str, tuple[str, str]] = {}
        met: dict[str, Row] = {}
        relayed: list[Row] = []
        scans: list[Row] = []
        axes: dict[str, bytes] = {}
        for token, message in zip(tokens, messages, strict=True):
            sender = message.device, message.stream
            device, stream = owners.get(token, sender)
            if (device, stream) != sender:
                relayed.append((*sender, message.seq, message.id))
            value = (None, message.value) if isinstance(message.value, str) else (message.value, None)
            whose = device, message.id
            if (lot_id := message.lot_id or lots.by_name(device, message.lot)) not in holders:
                held, name = lots.holder(self._db, lot_id)
                holders[lot_id] = held, name or message.lot
            lot_id, lot = holders[lot_id]
            if lot_id and (lot_id not in met or message.time < met[lot_id][3]):
                met[lot_id] = lot_id, device, lot, message.time
            first = *whose, stream, message.seq, message.time, message.clock_ok, lot
            last = as_json(message.plausible), now, lot_id, message.cause, message.void
            readings.append((*first, *_plain_columns(message), *value, *last))
            if spectra := message.spectra:
                axes[axis := _digest(spectra.wavelengths)] = spectra.wavelengths
                scans += [
                    (*whose, at, axis, spectra.quantity, s.integration_ms, s.colour, s.values)
                    for at, s in enumerate(spectra.scans)
                ]
        self._db.add("readings", readings)
        lots.meet(self._db, met.values())
        lots.apply_corrections(self._db, {message.fruit_id for message in messages})
        self._db.add("relayed", relayed)
        self._db.add("axes", list(axes.items()))
        self._db.add("scans", scans)

    def _status(
        self, new: StatusMessage, old: StatusMessage | None, arrival: Message, now: str
    ) -> StatusMessage:
        # A retained copy of what is stored already is no sign of life.
        health_kept = "coalesce(excluded.health, devices.health)"
        unchanged = f"? AND devices.online = excluded.online AND devices.health = {health_kept}"
        self._db.rows(
            "INSERT INTO devices VALUES (?, ?, ?, ?) ON CONFLICT (device) DO UPDATE SET "
            f"online = excluded.online, health = {health_kept}, "
            f"seen = CASE WHEN {unchanged} THEN devices.seen ELSE excluded.seen END",
            [new.device, new.online, now, new.health and as_json(new.health), arrival.retained],
        )
        health = new.health or (old and old.health)  # a last will has none
        if health and not (
            old
            and old.health
            and (old.online, _logged_state(old.health)) == (new.online, _logged_state(health))
        ):
            self._db.add("health_changes", [(new.device, health.time, new.online, now, as_json(health))])
        return msgspec.structs.replace(new, health=health)

    def _set_aside(self, arrival: Message, error: Exception, now: str) -> None:
        cause = ascii(str(error))[1:-1][:500]
        log.warning("Set aside a message on %s: %s", arrival.topic, cause)
        digest = _digest(arrival.topic.encode() + arrival.payload)
        self._db.add("set_aside", [(digest, now, arrival.topic, cause, arrival.payload[:_KEPT_BYTES])])


def _token(message: ReadingMessage) -> str:
    """Empty for an id that Ripelight did not make, which may be unique only within its device."""
    return found[1] if (found := _ID.fullmatch(message.id)) else ""


def _logged_state(health: Health) -> object:
    return [alarm.code for alarm in health.alarms], health.models, health.deployments


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
