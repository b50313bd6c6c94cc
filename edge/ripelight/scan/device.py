"""What a cycle needs of the device around it."""

import queue
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ripelight.alarms import Alarms
from ripelight.clock import Clock
from ripelight.hardware.pins import Pins
from ripelight.lots.calibration import Calibration
from ripelight.model.reading import Reading
from ripelight.notices import Notice
from ripelight.products.grader import Grader
from ripelight.scan.commands import Command, Scan
from ripelight.scan.labels import Labels
from ripelight.status import Status
from ripelight.store.records import FruitRecord, ScanRecord

_MOST_COMMANDS = 100


class Sink(Protocol):
    """The store, as the scan loop sees it."""

    def add(self, record: FruitRecord, *, wait: bool = False) -> None: ...

    def obstacle(self) -> Notice | None: ...


@dataclass(kw_only=True)
class Device:
    clock: Clock
    pins: Pins
    alarms: Alarms
    status: Status
    grader: Grader
    labels: Labels
    store: Sink
    # Takes a check sample, and returns whether it must be scanned again.
    on_check: Callable[[Sequence[ScanRecord], list[Reading]], bool] = lambda scans, readings: False
    commands: queue.SimpleQueue[Command | None] = field(default_factory=queue.SimpleQueue)

    def send(self, command: Command) -> bool:
        """Ask for something, from any thread. False if it is dropped."""
        if self.commands.qsize() >= _MOST_COMMANDS:
            return False
        if isinstance(command, Scan):
            # A second press must not take the next reference or point before the probe has been moved.
            if self.status.scanning:
                return False
            self.status.scanning = True
        self.commands.put(command)
        return True

    def wake(self) -> None:
        """Have the cycle's `step` called now, from any thread."""
        if self.commands.empty():
            self.commands.put(None)

    def obstacle(self) -> Notice | None:
        """Why nothing may be graded now. Ask before each fruit."""
        return self.store.obstacle()

    def record_check(self, scans: Sequence[ScanRecord], readings: list[Reading]) -> None:
        """A check that did not pass goes on, or the sample would next be taken for a fruit."""
        self.status.checking = bool(self.on_check(scans, readings))

    def record(
        self,
        scans: Sequence[ScanRecord],
        readings: list[Reading],
        lane: str = "",
        name: str = "",
        source: str = "",
        cause: str = "",  # why it is to be run again
        calibrations: list[Calibration] | None = None,  # if other models may have come to run since
    ) -> None:
        """Hand a finished fruit to the store, with all that is known of it."""
        latitude, longitude = self.labels.gps.position() or (None, None)
        record = FruitRecord(
            time=self.clock.wall(),
            clock_ok=self.clock.synchronised(),
            monotonic=self.clock.monotonic(),
            emulated=self.status.emulated,
            readings=readings,
            scans=list(scans),
            name=name,
            lane=lane,
            temperature_c=self.labels.temperature(),
            latitude=latitude,
            longitude=longitude,
            source=source,
            cause=cause,
            calibrations=self.grader.calibrations if calibrations is None else calibrations,
        )
        self.store.add(record, wait=self.clock.virtual)  # no fruit moves on meanwhile
        self.status.fruit += 1
