"""The scan loop: commands and the cycle's own work, one at a time on one thread."""

import math
from collections.abc import Callable

from ripelight import systemd
from ripelight.errors import InputError
from ripelight.scan.commands import (
    CheckSample,
    CloseLot,
    Command,
    Discard,
    NameFruit,
    Scan,
    SetTemperature,
    StartLot,
    Stop,
)
from ripelight.scan.cycle import Cycle
from ripelight.scan.device import Device
from ripelight.store import lots
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store

_PATIENCE_S = 3600 + 300  # for the next fruit of a counted run: the longest warm-up, and references


class ScanLoop:
    def __init__(self, device: Device, cycle: Cycle, store: Store, between_fruit: Callable[[], None]) -> None:
        self._device, self._cycle, self._store = device, cycle, store
        self._between_fruit = between_fruit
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

    def _change_lot(self, job: Callable[[Database], object]) -> None:
        self._cycle.in_turn(lambda: self._store.submit(job))

    def _obey(self, command: Command) -> None:
        device, labels = self._device, self._device.labels
        match command:
            case StartLot(name):
                now = device.clock.wall()
                self._change_lot(lambda db: lots.start(db, name, now))
            case CloseLot():
                now = device.clock.wall()
                self._change_lot(lambda db: lots.close(db, now))
            case NameFruit(name) if not name.strip():
                labels.withdraw_name()
            case NameFruit(name) if device.status.cycle == "points":
                if self._cycle.busy and labels.name() not in ("", name.strip()):
                    self._cycle.handle(Discard())  # another name: the operator has moved to another fruit
                labels.offer_name(name.strip())
                if self._cycle.busy:
                    labels.hold_name()
            case SetTemperature(celsius):
                labels.type_temperature(celsius)
            case CheckSample():
                self._cycle.handle(Discard())
                device.status.checking = True
            case Stop() | NameFruit():
                pass
            case _:
                if isinstance(command, Discard) and not self._cycle.busy:
                    device.status.checking = False
                self._cycle.handle(command)
