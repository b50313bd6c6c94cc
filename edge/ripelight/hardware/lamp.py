"""A halogen lamp: it needs time to settle, and it must never be left burning."""

import logging
import threading
from typing import Annotated

import msgspec

from ripelight import systemd
from ripelight.clock import Clock
from ripelight.hardware.pins import OutputPin, Pins

log = logging.getLogger(__name__)

SPECTROMETER_AWAY_S = 5.0  # one that is back by then does not cost a new warm-up
_AFTERGLOW_S = 2.0  # of a large filament; a small one cools as fast as it warms
_GRACE_S = 2.0  # for a busy machine to come round to `guard`


class LampSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # A probe's lamp burns for seconds and a station's for a shift, so neither time has a default.
    pin: OutputPin
    """The output to the lamp's driver."""
    warm_up_s: Annotated[float, msgspec.Meta(ge=0, le=3600)]
    """About 1 for a probe (10 at most), and 600 for a station."""
    longest_on_s: Annotated[float, msgspec.Meta(gt=0, le=7 * 86400)]
    """The lamp always goes off after this long. Give a station more than a shift."""

    def __post_init__(self) -> None:
        if self.longest_on_s <= self.warm_up_s:
            raise ValueError(
                "longest_on_s must be more than warm_up_s, or the lamp goes off before it is warm"
            )


class Lamp:
    def __init__(self, settings: LampSettings, pins: Pins, clock: Clock) -> None:
        self.settings = settings
        self._output = pins.output(settings.pin)
        self._clock = clock
        self._lit_at: float | None = None
        self._lock = threading.RLock()
        self._watchdog_s = systemd.watchdog_s()
        self._watched = False

    def on(self) -> None:
        with self._lock:
            if not self.lit:
                self._lit_at = self._clock.monotonic()
                self._watch()
                self._output.set(True)

    def off(self) -> None:
        with self._lock:
            self._output.set(False)
            self._lit_at = None
            self._watch()

    def darken(self) -> None:
        """Switch off, and wait out the afterglow, which would spoil a dark reference."""
        if self.lit:
            self.off()
            self._clock.sleep(min(self.settings.warm_up_s, _AFTERGLOW_S))

    def guard(self) -> None:
        """Enforce the longest on-time. The daemon calls this from a thread that no driver can block."""
        with self._lock:
            if self.on_for() > self.settings.longest_on_s:
                self.off()
                log.warning("The lamp reached lamp.longest_on_s and was switched off.")
            self._watch()

    @property
    def lit(self) -> bool:
        self.guard()
        return self._lit_at is not None

    def on_for(self) -> float:
        lit_at = self._lit_at
        return 0.0 if lit_at is None else self._clock.monotonic() - lit_at

    def warm_in(self) -> float:
        """Seconds until the light is steady: the whole warm-up while the lamp is off."""
        self.guard()
        return max(round(self.settings.warm_up_s - self.on_for(), 6), 0.0)

    def _watch(self) -> None:
        """Bring systemd's watchdog forward to the lamp's limit, in case the whole process freezes."""
        if usual := self._watchdog_s:
            left = self.settings.longest_on_s - self.on_for() + _GRACE_S
            near = self._lit_at is not None and left < usual
            if near or self._watched:
                systemd.set_watchdog(max(left, _GRACE_S) if near else usual)
            self._watched = near
