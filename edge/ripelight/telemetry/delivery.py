"""Emptying the outbox. A reading leaves it only when the broker has accepted it."""

import logging
import math
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

import msgspec

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.notices import Code, notice
from ripelight.store import changes, lab, outbox, queries, runs
from ripelight.store.encoding import WAVELENGTHS, pack
from ripelight.store.records import StoredReading
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store
from ripelight.telemetry.connection import OVER_QUOTA, BrokerError, Connection, advice
from ripelight.telemetry.messages import (
    MOST_RESENT,
    LabMessage,
    ReadingMessage,
    Scan,
    Spectra,
    lab_digest,
    topic,
)
from ripelight.telemetry.pace import Pace
from ripelight.telemetry.settings import MqttSettings

log = logging.getLogger(__name__)

RETRY_S = 10.0  # before readings that were passed over are offered again
_PAGE = 200
_IN_FLIGHT_BYTES = 64_000  # so that the status does not queue for long on a slow link
_SILENCE_S = 120.0
_RECORD_S = 0.5  # acceptances are noted in bulk; a crash before that only repeats them
_REFUSALS = 20  # so many in a row mean that the topic is refused, not the message
_HEADER_BYTES = 10
_SURELY_FITS = 2048  # bytes; a smaller message is never blamed for a lost connection
_HANG_UPS = 2  # on one message, before its size is blamed
_TOO_LARGE_S = 600.0  # how long that size is then avoided


class Delivery:
    def __init__(
        self, store: Store, db: Database, settings: MqttSettings, device: str, alarms: Alarms
    ) -> None:
        self._store, self._db, self._alarms = store, db, alarms
        self._settings, self._device = settings, device
        self._topic = topic(settings.prefix, device, "reading")
        self._stream = store.health().stream
        self.sent_through = outbox.sent_through(db)
        other_names = runs.under_other_names(db, device)
        self._scanned_by = {token: name for token, (name, _) in other_names.items()}
        self.inherited = sum(count for _, count in other_names.values())
        self._lab_changes, self._lab_digest = 0, ""
        self._page: deque[StoredReading] = deque()
        # The store's thread adds what it has just committed, which saves reading that back.
        self.committed: deque[StoredReading] = deque(maxlen=2 * _PAGE)
        self._cursor = 0
        self._in_flight: dict[int, tuple[StoredReading, int]] = {}  # by message id, with its size
        self._in_flight_bytes = 0
        self._heard_at = 0.0
        self._accepted: list[int] = []
        self._recording: deque[tuple[Future[None], list[int]]] = deque()
        self._unsettled: set[int] = set()  # sent, and still in the outbox
        self._record_at = self._paused_until = 0.0
        self._rewind_at = math.inf
        self._passed_over: set[Code] = set()  # the alarms raised in this pass through the outbox
        self._refusals = 0
        self._pace = Pace(settings.max_per_s)
        self._suspects: set[int] = set()  # in flight when a connection ended; they go again one by one
        self._hang_ups = 0
        self._too_large, self._too_large_until = 0, 0.0

    @property
    def unrecorded(self) -> int:
        """Accepted readings that the store still counts as waiting."""
        return len(self._accepted) + sum(
            len(seqs) for done, seqs in tuple(self._recording) if not done.done()
        )

    def answered(self, link: Connection) -> bool:
        return not self._in_flight.keys().isdisjoint(link.answers)

    def wait_s(self, now: float) -> float:
        """How soon `step` is due if nothing arrives."""
        if now < self._pace.send_at:
            return min(self._pace.send_at - now, 0.2)
        return 0.2 if self._unsettled or self._rewind_at < math.inf else 1.0

    def lab_state(self) -> tuple[int, str]:
        """How many laboratory changes there are, and the digest of the last."""
        for change in lab.changes(self._db, self._lab_changes, -1):
            self._lab_changes, self._lab_digest = self._lab_changes + 1, lab_digest(self._lab_digest, change)
        return self._lab_changes, self._lab_digest

    def step(self, link: Connection, now: float) -> None:
        self._take_answers(link, now)
        if not self._in_flight:
            self._heard_at = now
        elif now - self._heard_at > _SILENCE_S:  # a cloud broker past its rate limit drops them unanswered
            raise BrokerError(self._settings, f"readings went unanswered for {_SILENCE_S:.0f} s")
        while self._recording and self._recording[0][0].done():
            self._unsettled.difference_update(self._recording.popleft()[1])
        if now >= self._record_at or len(self._accepted) >= 10 * _PAGE:
            self.record(now)
        with link.batch():
            self._fill_window(link, now)

    def _fill_window(self, link: Connection, now: float) -> None:
        # While the store cannot note acceptances, memory would grow with each one.
        while now >= max(self._paused_until, self._pace.send_at) and len(self._unsettled) < 50 * _PAGE:
            window = 1 if self._suspects else max(link.window - 1, 1)  # one place is kept for the status
            if (
                len(self._in_flight) >= min(window, self._pace.window)
                or self._in_flight_bytes >= _IN_FLIGHT_BYTES
            ):
                break
            if (reading := self._next(now)) is None:
                break
            self._send(link, reading, now)

    def finish(self, link: Connection, deadline: float) -> None:
        """Go on until nothing is in flight, or the time is up."""
        self.step(link, time.monotonic())
        while self._in_flight and time.monotonic() < deadline:
            link.poll(0.05)
            self.step(link, time.monotonic())

    def record(self, now: float) -> None:
        if seqs := self._accepted:
            self._accepted = []
            self._recording.append((self._store.submit(lambda db: outbox.remove(db, seqs)), seqs))
            self._record_at = now + _RECORD_S

    def resend(self, ranges: list[tuple[int, int]], now: float) -> None:
        self.record(now)
        with suppress(InputError):  # the store is at fault and says so; the collector will ask again
            self._store.call(lambda db: outbox.put_back(db, ranges, MOST_RESENT))
        self._rewind_at = now

    def send_lab(self, link: Connection, after: int, now: float) -> None:
        """Send what fits one message. It needs no outbox: the collector asks until it has them all."""
        message = LabMessage(device=self._device, stream=self._stream, after=after, values=[])
        self._answer(link, message, "values", lab.changes(self._db, after, _PAGE), now)

    def send_changes(self, link: Connection, after: int, now: float) -> int:
        """Likewise, and say how many went. They share the topic, so no access rule needs to name them."""
        follow = changes.last(self._db, after)[1]
        message = LabMessage(
            device=self._device, stream=self._stream, after=0, values=[], changes_follow=follow
        )
        return self._answer(link, message, "changes", changes.after(self._db, after, 2 * _PAGE), now)

    def _answer(
        self, link: Connection, empty: LabMessage, field: str, items: Sequence[object], now: float
    ) -> int:
        while items:
            payload = msgspec.json.encode(msgspec.structs.replace(empty, **{field: items}))
            if len(payload) <= self._largest(link, now):
                where = topic(self._settings.prefix, self._device, "lab")
                if refusal := link.deliver(where, payload):
                    log.warning("The broker refused %s (%s); %s.", where, refusal, advice(refusal))
                return 0 if refusal else len(items)
            items = items[: len(items) // 2]
        return 0

    def interrupted(self, link: Connection, now: float) -> None:
        """The connection ended. A broker that states no limit does that to an oversized message."""
        self._take_answers(link, now)
        self.record(now)
        lost = {reading.seq: size for reading, size in self._in_flight.values()}
        if link.over_quota:
            self._pace.over_quota(now, len(lost))
        elif len(lost) == 1 and lost.keys() <= self._suspects:
            self._hang_ups += 1
            if self._hang_ups >= _HANG_UPS and (size := max(lost.values())) > _SURELY_FITS:
                self._too_large, self._too_large_until, self._hang_ups = size, now + _TOO_LARGE_S, 0
        self._suspects.update(lost)
        self._unsettled.difference_update(lost)
        self._in_flight.clear()
        self._in_flight_bytes = 0
        self._paused_until, self._refusals = 0.0, 0
        self._rewind()

    def _take_answers(self, link: Connection, now: float) -> None:
        for mid in [mid for mid in link.answers if mid in self._in_flight]:
            (reading, size), refusal = self._in_flight.pop(mid), link.answers.pop(mid)
            seq = reading.seq
            self._in_flight_bytes -= size
            self._heard_at = now
            if seq in self._suspects:
                self._suspects.remove(seq)
                self._hang_ups = 0
            if refusal is None:
                self._accepted.append(seq)
                self.sent_through = max(self.sent_through, seq)
                self._refusals = 0
                self._pace.accepted()
                self._alarms.clear(Code.broker_quota)
                continue
            self._unsettled.remove(seq)
            if refusal in OVER_QUOTA:  # no fault of this reading, which goes again first
                self._page.appendleft(reading)
                if self._pace.over_quota(now, len(self._in_flight) + 1) > RETRY_S:
                    self._alarms.set(notice(Code.broker_quota))
                continue
            self._pass_over(Code.broker_refuses, now, cause=refusal)
            self._refusals += 1
            if self._refusals >= _REFUSALS:
                self._paused_until = now + RETRY_S

    def _pass_over(self, code: Code, now: float, **values: str | float) -> None:
        self._alarms.set(notice(code, **values))
        self._passed_over.add(code)
        self._rewind_at = min(self._rewind_at, now + RETRY_S)

    def _rewind(self) -> None:
        self._page.clear()
        self.committed.clear()
        self._passed_over.clear()
        self._cursor, self._rewind_at = 0, math.inf

    def _next(self, now: float) -> StoredReading | None:
        while not self._page:
            if page := self._next_page():
                self._cursor = page[-1].seq
                self._page.extend(reading for reading in page if reading.seq not in self._unsettled)
            elif now >= self._rewind_at:
                self._rewind()
            else:
                if not self._in_flight:
                    self._suspects.clear()
                    for code in {Code.broker_refuses, Code.message_too_large} - self._passed_over:
                        self._alarms.clear(code)
                return None
        return self._page.popleft()

    def _next_page(self) -> list[StoredReading]:
        if self._cursor >= self._store.health().last_seq:
            return []
        recent = [self.committed.popleft() for _ in range(len(self.committed))]
        page = [reading for reading in recent if reading.seq > self._cursor]
        if page and (page[0].seq, page[-1].seq) == (self._cursor + 1, self._cursor + len(page)):
            return page
        return outbox.waiting(self._db, self._cursor, _PAGE)

    def _largest(self, link: Connection, now: float) -> int:
        """The largest payload to send."""
        packet = min(self._settings.max_kb * 1024, link.largest_packet)
        limit = packet - len(self._topic.encode()) - _HEADER_BYTES
        if now < self._too_large_until:
            return min(limit, self._too_large * 9 // 10)  # other messages differ from it by a few bytes
        return limit

    def _send(self, link: Connection, reading: StoredReading, now: float) -> None:
        limit = self._largest(link, now)
        message = ReadingMessage(
            **msgspec.structs.asdict(reading),
            device=self._device,
            stream=self._stream,
            scanned_by=self._scanned_by.get(reading.id.partition("-")[0]),
        )
        payload = msgspec.json.encode(message)
        if len(payload) > limit:
            self._suspects.discard(reading.seq)
            self._pass_over(Code.message_too_large, now, size=len(payload))
            return
        if self._settings.spectra and (spectra := self._spectra(reading)):
            whole = msgspec.json.encode(msgspec.structs.replace(message, spectra=spectra))
            if len(whole) <= limit:
                payload = whole
            else:
                self._alarms.set(notice(Code.spectra_too_large, size=len(whole)))
        self._in_flight[link.publish(self._topic, payload)] = reading, len(payload)
        self._pace.sent(now)
        self._in_flight_bytes += len(payload)
        self._unsettled.add(reading.seq)

    def _spectra(self, reading: StoredReading) -> Spectra | None:
        if not queries.is_first_reading(self._db, reading):
            return None
        usable = [scan for scan in queries.scans(self._db, reading.fruit_id) if scan.spectrum is not None]
        if not usable:
            return None
        return Spectra(
            quantity=usable[0].setup.quantity,
            wavelengths=bytes(pack(usable[0].setup.wavelengths, WAVELENGTHS) or b""),
            scans=[
                Scan(
                    values=bytes(pack(s.spectrum) or b""),
                    integration_ms=s.setup.integration_ms,
                    colour=bytes(pack(s.colour) or b"") or None,
                )
                for s in usable
            ],
        )
