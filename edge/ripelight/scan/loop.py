"""The scan loop: commands and the cycle's own work, one at a time on one thread."""

import math
from collections.abc import Callable

from ripelight import systemd
from ripelight.errors import InputError
from ripelight.scan.barcodes import BarcodeQuestion
from ripelight.scan.commands import (
    CheckSample,
    ClearName,
    CloseLot,
    Command,
    Discard,
    KeepFruit,
    NameFruit,
    Scan,
    SetTemperature,
    StartLot,
    Stop,
)
from ripelight.scan.cycle import Change, Cycle
from ripelight.scan.device import Device
from ripelight.scan.lots import LotKeeper

_PATIENCE_S = 3600 + 300  # for the next fruit of a counted run: the longest warm-up, and references


class ScanLoop:
    def __init__(
        self, device: Device, cycle: Cycle, lots: LotKeeper, between_fruit: Callable[[], None]
    ) -> None:
        self._device, self._cycle, self._lots = device, cycle, lots
        self._between_fruit = between_fruit
        self._question = BarcodeQuestion(device, cycle)
        self._code = ""  # the last name, if a barcode gave it
        self.turned_at: float | None = None  # when it last came round; None unless it is running

    def run(self, until: Callable[[], bool] = lambda: False) -> Stop | None:
        """Returns the Stop that ended it, if one did."""
        device, clock, fed_at = self._device, self._device.clock, -math.inf
        command: Command | None = None
        try:
            while True:
                self.turned_at = now = clock.monotonic()
                if now - fed_at >= 1:  # only a loop that comes round feeds the watchdog
                    systemd.notify("WATCHDOG=1")
                    fed_at = now
                if isinstance(command, Stop):
                    return command
                if command:
                    self._obey(command)
                if not self._cycle.busy:
                    self._between_fruit()
                pause = self._cycle.step()
                if code := self._question.release():
                    self._obey(code)
                if isinstance(command, Scan):
                    device.status.scanning = False  # only now does the prompt say what the next press does
                if until():
                    return None
                command = clock.take(device.commands, pause)
        finally:
            self.turned_at = None

    def run_for(self, count: int) -> Stop | None:
        """Run until so many fruit are done. Nobody is there to mend a fault, so one ends the run."""
        device, status = self._device, self._device.status
        done, done_at = status.fruit, device.clock.monotonic()

        def finished() -> bool:
            nonlocal done, done_at
            if status.fruit > done:
                done, done_at = status.fruit, device.clock.monotonic()
            elif device.clock.monotonic() - done_at > _PATIENCE_S:
                why = status.problem or status.prompt
                raise InputError(f"stopped after {done} fruit: {why.text if why else 'no fruit came'}")
            if obstacle := device.obstacle():
                raise InputError(obstacle.text)
            return done >= count

        return self.run(finished)

    def _obey(self, command: Command) -> None:
        labels, status = self._device.labels, self._device.status
        match command:
            case StartLot(barcode=barcode):
                asks = barcode and self._cycle.busy
                if not (asks and self._question.holds(command, own=self._lots.is_open(command))):
                    self._lots.start(command)
            case CloseLot():
                self._lots.close()
            case NameFruit(name, barcode) if name.strip() and status.cycle == "points":
                # A code that comes late still names the fruit in hand, unless that has a name already.
                own = labels.name == name.strip() or not (labels.name or status.stray)
                if not (barcode and self._question.holds(command, own=own)):
                    labels.name, self._code = name.strip(), name.strip() if barcode else ""
            case KeepFruit():
                self._question.drop()
            case ClearName(barcode) if not barcode or (labels.name == self._code and not self._cycle.busy):
                labels.name = ""
            case SetTemperature(celsius):
                labels.type_temperature(celsius)
            case CheckSample() if not status.checking and status.cycle != "cubes":
                if self._cycle.busy:
                    self._cycle.in_turn(Change(self._begin_check))
                else:
                    self._begin_check()
            case Stop() | NameFruit() | ClearName() | CheckSample():
                pass
            case _:
                self._cycle.handle(command)
                if isinstance(command, Discard):
                    status.checking = False

    def _begin_check(self) -> None:
        status = self._device.status
        status.checking, status.check, status.problem = True, None, None
