"""The collector's loop: take messages, commit them, acknowledge them, and ask for what is missing."""

import logging
import threading
import time

import msgspec

from ripelight.errors import InputError
from ripelight.store.encoding import iso_time
from ripelight.telemetry.connection import BrokerError, Connection, advice
from ripelight.telemetry.messages import ResendMessage, topic
from ripelight.telemetry.settings import BrokerSettings
from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet.change_sync import ChangeRequests
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.gaps import Gaps, size
from ripelight_tools.fleet.intake import Intake
from ripelight_tools.fleet.lab_sync import LabRequests
from ripelight_tools.fleet.tables import FleetDatabase

log = logging.getLogger(__name__)

ROUND_S = 1.0  # between searches for gaps
_BATCH = 1000
_GATHER_S = 0.1
_LAST_RETRY_S = 10.0
_FIGURES_S, _FIGURES_SHARE = 0.25, 0.2  # for lots' figures: at one go, and of all the collector's time
_LAST_FIGURES_S = 5.0


class Collector:
    def __init__(
        self, broker: BrokerSettings, location: str, *, shared: bool, round_s: float = ROUND_S
    ) -> None:
        self._broker, self._location, self._shared, self._round_s = broker, location, shared, round_s
        self.stopping = threading.Event()
        self.listening = threading.Event()

    def run(self) -> None:
        """Until `stopping` is set. A wrong database is an error at the start; an outage is waited out."""
        with opened(self._location, create=True):
            pass
        pause, told = 0.0, ""
        while not self.stopping.wait(pause):
            try:
                with opened(self._location, write=True) as db:
                    self._connect(db)
            except InputError as error:
                if self.listening.is_set() or str(error) != told:
                    log.warning("%s. Trying again.", told := str(error))
                pause = 0.2 if self.listening.is_set() else min(2 * pause + 0.2, _LAST_RETRY_S)
                self.listening.clear()

    def _connect(self, db: FleetDatabase) -> None:
        # A lone collector has the broker keep its messages while it is away. One of several must not:
        # the broker would go on dealing it a share of them.
        name = f"ripelight-collector-{db.identity()}"
        readings = topic(self._broker.prefix, "+", "reading")
        client_id = "" if self._shared else name
        with Connection(self._broker, client_id, manual_ack=True, keep_session=not self._shared) as link:
            link.confirm(link.subscribe(f"$share/{name}/{readings}" if self._shared else readings), readings)
            # Statuses are not shared, because a shared subscription is sent no retained messages.
            for kind in ("lab", "status"):
                link.confirm(link.subscribe(everyone := topic(self._broker.prefix, "+", kind)), everyone)
            log.info("Collecting from %s into %s.", self._broker.broker, db.name)
            self.listening.set()
            self._collect(link, db)

    def _collect(self, link: Connection, db: FleetDatabase) -> None:
        intake, gaps, lab, changes = Intake(db), Gaps(db), LabRequests(db), ChangeRequests(db)
        review_at = figure_at = time.monotonic() + self._round_s
        while not self.stopping.is_set():
            try:
                link.poll(0 if link.messages else min(self._round_s, 0.5))
                enough = time.monotonic() + _GATHER_S
                while len(link.messages) < _BATCH and time.monotonic() < enough and link.poll(0.002):
                    pass
            except BrokerError:
                self._store(link, intake)  # a broker that lost its memory will not send these again
                raise
            self._store(link, intake)
            if time.monotonic() >= review_at:
                self._review(link, intake, gaps, lab, changes)
                review_at = time.monotonic() + self._round_s
            if (began := time.monotonic()) >= figure_at:
                lot_figures.refresh(db, _FIGURES_S)
                figure_at = began + max(self._round_s, (time.monotonic() - began) / _FIGURES_SHARE)
        lot_figures.refresh(db, _LAST_FIGURES_S)  # nothing else renews those that other tools read

    def _store(self, link: Connection, intake: Intake) -> None:
        if messages := link.take():
            intake.store(messages, iso_time(time.time()))
            with link.batch():
                for message in messages:
                    link.acknowledge(message)

    def _review(
        self, link: Connection, intake: Intake, gaps: Gaps, lab: LabRequests, changes: ChangeRequests
    ) -> None:
        requests = {}
        for device, status in intake.statuses.items():
            if health := status.health:
                ranges = gaps.review(device, health, online=status.online)
                lab_after = lab.review(device, health, online=status.online)
                after = changes.review(device, health, online=status.online)
                if ranges or lab_after is not None or after is not None:
                    requests[device] = ResendMessage(
                        stream=health.stream, ranges=ranges, lab_after=lab_after, changes_after=after
                    )
        gaps.save()
        for device, request in requests.items():
            wanted = f"{size(request.ranges)} readings again" if request.ranges else "laboratory values"
            if request.ranges or request.lab_after is not None:  # asking for changes to lots is no news
                log.info("Asking %s for %s.", device, wanted)
            where = topic(self._broker.prefix, device, "resend")
            if refusal := link.deliver(where, msgspec.json.encode(request)):
                log.warning("The broker refused %s (%s); %s.", where, refusal, advice(refusal))
