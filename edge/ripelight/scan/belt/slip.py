"""Slip, measured: how far the belt seems to run while a fruit goes from the photo-sensor to the beam."""

from collections import deque
from itertools import pairwise
from math import inf, sqrt
from statistics import median
from typing import NamedTuple

from ripelight.scan.belt.settings import BeltSettings
from ripelight.scan.belt.tracker import Passing

_REMEMBERED = 16  # fruit
_STANDARD_ERRORS = 2.5
_LATE = 2.5  # stretches, across two frames; on time they span at most two
_LEAST_BASE_MM = 100.0  # over a shorter way, an error in beam_mm would pass for slip


class _Measure(NamedTuple):
    mm: float
    error: float  # standard, from the length of the frames that it rests on; infinite if it went unseen


class SlipGauge:
    """Gaps flood the detector, so each fruit throws a shadow, whose middle should be the fruit's own.

    Slip is not corrected for: a tape measure's error in `beam_mm` would be multiplied on the way to a gate.
    """

    def __init__(self, settings: BeltSettings) -> None:
        self._settings = settings
        self._frame: tuple[float, float, bool] | None = None
        self._stretches: deque[float] = deque(maxlen=512)  # of frames, for longer than a busy spell
        self._start: _Measure | None = None  # of the shadow that is in the beam
        self._shadows: deque[tuple[_Measure, _Measure]] = deque(maxlen=4)
        self._waiting: deque[Passing] = deque(maxlen=4)
        self._offsets: deque[_Measure] = deque(maxlen=_REMEMBERED)
        self.slip = 0.0  # the share of its way by which a fruit is surely out of place
        self.beam_mm = settings.beam_mm  # as the odometer measures it

    def interrupt(self) -> None:
        """The next frame does not follow on from the last."""
        self._frame = self._start = None
        self._waiting.clear()

    def expect(self, fruit: Passing) -> None:
        """This fruit should just have left the beam."""
        self._waiting.append(fruit)

    def see(self, first: float, last: float, flooded: bool) -> None:
        """Take the next frame: the stretch of belt that should have been in the beam."""
        middle = last - (last - first) / 4  # the stretch is two exposures long, and the light came last
        before, self._frame = self._frame, (first, middle, flooded)
        self._stretches.append(last - first)
        if before and flooded and before[2] and last - before[0] > self._settings.shortest_mm / 2:
            self._shadows.append((_Measure(before[1], inf), _Measure(middle, inf)))  # one may have passed
        elif before and before[2] != flooded:
            # A busy computer fetches a frame late, and the edge may be anywhere in the time that it lost.
            late = (span := last - before[0]) > _LATE * median(self._stretches)
            edge = _Measure((before[1] + middle) / 2, inf if late else span / 8)
            if flooded and self._start:
                self._shadows.append((self._start, edge))
            self._start = None if flooded else edge
        while flooded and self._waiting and self._shadows:
            self._compare(self._waiting.popleft())

    def _compare(self, fruit: Passing) -> None:
        start, end = min(self._shadows, key=lambda ends: abs(ends[0].mm + ends[1].mm - 2 * fruit.middle))
        offset = _Measure((start.mm + end.mm) / 2 - fruit.middle, sqrt(start.error**2 + end.error**2) / 2)
        # Two fruit with no frame between them throw one shadow, which says nothing of either.
        whole = 0.6 < (end.mm - start.mm) / fruit.length < 1.2
        if whole and offset.error < inf and abs(offset.mm) < self._settings.longest_mm:
            self._offsets.appendleft(offset)
            self._judge()

    def _judge(self) -> None:
        """A large slip shows in the last fruit alone, and a small one in the mean of many."""
        offsets = self._offsets
        steps = [abs(one.mm - other.mm) for one, other in pairwise(offsets)]
        scatter = median(steps) if len(steps) >= 5 else 0.0  # lopsided and rolling fruit
        total = variance = surest = 0.0
        for count, offset in enumerate(offsets, 1):
            total += offset.mm
            variance += max(offset.error, scatter) ** 2
            if (sure := (abs(total) - _STANDARD_ERRORS * sqrt(variance)) / count) > surest:
                surest, self.beam_mm = sure, self._settings.beam_mm + total / count
        self.slip = surest / max(self._settings.beam_mm, _LEAST_BASE_MM)
