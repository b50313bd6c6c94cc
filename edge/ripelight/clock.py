"""Time, passed in. Ages and deadlines use `monotonic`: a Pi's wall clock jumps when the network arrives."""

import ctypes
import math
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_TIME_ERROR = 5  # what adjtimex(2) returns until something has synchronised the clock
_TIMEX_BYTES = 512  # more than struct timex on any platform; all zero, it only reads
_ASK_EVERY_S = 0.1  # asking for each fruit would hand the interpreter lock to another thread
_LEAST_PAUSE_S = 1e-6  # so that virtual time always moves on


class Clock:
    """The machine's own time."""

    virtual = False

    def __init__(self) -> None:
        self._correction: float | None = None
        self._adjtimex = ctypes.CDLL(None).adjtimex if sys.platform == "linux" else None
        self._is_set, self._ask_at = False, -math.inf

    def monotonic(self) -> float:
        """Seconds on the clock that also stamps pin edges."""
        return time.monotonic()

    def wall(self) -> float:
        """Seconds since 1970, UTC."""
        if self._correction is None or self._system_synchronised():
            return time.time()
        return self.monotonic() + self._correction

    def synchronised(self) -> bool:
        """Whether `wall` is known to be right."""
        return self._correction is not None or self._system_synchronised()

    def correct(self, wall: float) -> None:
        """Take the time from a GPS. It counts for as long as the system's clock is unset."""
        self._correction = wall - self.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))

    def take(self, items: queue.SimpleQueue[T], seconds: float) -> T | None:
        """The next item, or None if none comes in time."""
        try:
            return items.get(timeout=max(seconds, 0.0))
        except queue.Empty:
            return None

    def repeat(self, work: Callable[[], float], name: str) -> Callable[[], None]:
        """Call `work` in the background, each time after the seconds it returned. Returns what ends that."""
        ended = threading.Event()

        def run() -> None:
            while not ended.wait(work()):
                pass

        def end() -> None:
            ended.set()
            thread.join()

        thread = threading.Thread(target=run, name=name, daemon=True)
        thread.start()
        return end

    def _system_synchronised(self) -> bool:
        if self._adjtimex is None:
            return False
        if (now := time.monotonic()) >= self._ask_at:
            state = int(self._adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)))
            self._is_set, self._ask_at = 0 <= state < _TIME_ERROR, now + _ASK_EVERY_S
        return self._is_set


class VirtualClock(Clock):
    """Waiting takes no time: `monotonic` moves only by waiting. For tests, replay and `demo --count`.

    Background work runs inside the waits, in order and on time, so that a run can be repeated exactly.
    """

    virtual = True

    def __init__(self) -> None:
        super().__init__()
        self._now = 1000.0
        self._due: dict[Callable[[], float], float] = {}

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._advance(seconds, lambda: True)

    def take(self, items: queue.SimpleQueue[T], seconds: float) -> T | None:
        self._advance(seconds, items.empty)
        return None if items.empty() else items.get()

    def repeat(self, work: Callable[[], float], name: str) -> Callable[[], None]:
        def end() -> None:
            self._due.pop(work, None)

        self._due[work] = self._now
        return end

    def _advance(self, seconds: float, waiting: Callable[[], bool]) -> None:
        end, due = self._now + max(seconds, 0.0), self._due
        while waiting():
            work = min(due, key=due.__getitem__, default=None)
            if work is None or due[work] > end:
                self._now = max(self._now, end)
                return
            self._now = max(self._now, due[work])
            due[work] = math.inf  # in case it waits itself
            pause = work()
            if work in due:
                due[work] = self._now + max(pause, _LEAST_PAUSE_S)
