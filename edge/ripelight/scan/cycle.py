"""A cycle is one way of taking fruit through the device: points, belt or cubes."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ripelight.products.lanes import GradingSettings
from ripelight.scan.commands import Discard, Reference, Scan

CycleCommand = Scan | Reference | Discard


class Change(NamedTuple):
    """Something that must fall between two fruit, such as a new lot."""

    after_recording: Callable[[], object]
    after_grading: Callable[[], object] | None = None  # puts another product to work

    def make(self) -> None:
        if self.after_grading:
            self.after_grading()
        self.after_recording()


class Cycle(Protocol):
    """Built as `SomeCycle(its settings, device, ...)`, and called from the scan loop's thread alone."""

    grading: GradingSettings  # of the product that runs

    @property
    def busy(self) -> bool:
        """A fruit is partly scanned, so that models must not change."""

    def step(self) -> float:
        """Do the work that is due; return the seconds until more is, at most about one.

        A command or `device.wake()` brings the next call forward. Each return feeds the watchdog.
        """

    def handle(self, command: CycleCommand) -> None: ...

    def in_turn(self, change: Change) -> None:
        """Make a change once the fruit that came before it is done. Changes keep their order."""

    def close(self) -> None:
        """Record any fruit in hand as refused, make the changes that wait, and let go of the hardware."""
