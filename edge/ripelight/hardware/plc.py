"""A fruit's verdict on its way to a PLC, and whether it got there."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ripelight.model.reading import Reading


@dataclass(eq=False)
class Verdict:
    number: int  # the fruit's, since start-up
    lane: str
    valid_s: float  # after this long the fruit has moved on, and the PLC must not hear of it
    readings: Sequence[Reading] = ()
    diverted: bool = False  # it takes the fail-safe lane whatever it reads
    due: float = field(default_factory=time.monotonic)  # when the fruit was at `at_mm`, in real time
    told: bool = False
    settled: threading.Event = field(default_factory=threading.Event)  # `told` is final

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.due

    @property
    def expired(self) -> bool:
        return self.age_s > self.valid_s

    def settle(self, *, told: bool) -> None:
        self.told = told
        self.settled.set()


class Plc(Protocol):
    """A link that settles every verdict, within seconds. No call but `close` blocks."""

    @property
    def away(self) -> bool: ...

    def send(self, verdict: Verdict) -> None: ...

    def beat(self) -> None:
        """The part of the station that follows the fruit is alive."""

    def close(self) -> None: ...
