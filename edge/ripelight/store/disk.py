"""How long the disk will last."""

import shutil
from collections import deque
from pathlib import Path

from ripelight.notices import Code, Notice, notice
from ripelight.store.settings import StoreSettings

_SAMPLE_S = 60  # long enough that the write-ahead log's own growth is not taken for a trend
_SAMPLES = 30


def free_mb(folder: Path) -> float:
    return shutil.disk_usage(folder).free / 1e6


class DiskWatch:
    """Forecasts from the minutes in which fruit were stored, so that a pause does not clear the warning."""

    def __init__(self, settings: StoreSettings) -> None:
        self._settings = settings
        self._last: tuple[float, float, int] | None = None
        self._use: deque[tuple[float, float]] = deque(maxlen=_SAMPLES)
        self.free_mb = 0.0
        self.hours_left: float | None = None

    def observe(self, now: float, free: float, used: float, fruit: int) -> Notice | None:
        """The alarm that holds, given the MB free on the disk and used by the database."""
        self.free_mb = free
        if self._last is None:
            self._last = now, used, fruit
        then, used_then, fruit_then = self._last
        if now - then >= _SAMPLE_S:
            if fruit > fruit_then:
                self._use.append((now - then, used - used_then))
            self._last = now, used, fruit
        seconds, grown = (sum(sample[part] for sample in self._use) for part in (0, 1))
        room = max(free - self._settings.reserve_mb, 0.0)
        self.hours_left = room / grown * seconds / 3600 if grown > 0 else None
        if room == 0:
            return notice(Code.disk_full, free_mb=round(free))
        if self.hours_left is not None and self.hours_left < self._settings.warn_hours:
            return notice(Code.disk_low, hours=int(self.hours_left), free_mb=round(free))
        if room < self._settings.reserve_mb:  # something else may be filling it
            return notice(Code.disk_nearly_full, free_mb=round(free))
        return None
