"""The light that reaches an emulated spectrometer: a halogen lamp, what lies in its beam, and daylight."""

import math
from collections.abc import Callable

import numpy as np

from ripelight.clock import Clock
from ripelight.spectra.arrays import Floats

_HC_OVER_K = 1.4388e7  # nm kelvin
_COLD_SHORTFALL = 0.12


def glow(wavelengths: Floats, kelvin: float, best_nm: float) -> Floats:
    """A hot body as a silicon detector sees it through a grating that favours `best_nm`. Its peak is 1."""
    photons = wavelengths**-4 / np.expm1(_HC_OVER_K / (wavelengths * kelvin))
    seen = photons * np.exp(-(((wavelengths - best_nm) / 330) ** 2)) / (1 + np.exp((wavelengths - 1040) / 35))
    spectrum: Floats = seen / seen.max()
    return spectrum


class Scene:
    def __init__(self, clock: Clock, lamp: Floats, daylight: Floats) -> None:
        """`lamp` and `daylight` are in counts a millisecond."""
        self._clock = clock
        self.lamp = lamp
        self._daylight = daylight
        self.warm_up_s = 0.0  # after which the lamp is within 0.1%
        self._lit_at: float | None = None
        self._shut = False
        self._health = 1.0
        self._leak = 0.0
        self._sample: Floats | float = 0.0
        self._standard: Floats | float | None = None
        self._steady: Floats | None = None
        # A belt: the sample between two times.
        self.moving: Callable[[float, float], Floats | float] | None = None
        self.changes = 0  # each one leaves a stale frame in the instrument

    def switch_lamp(self, on: bool) -> None:
        if on != (self._lit_at is not None):
            self._lit_at = self._clock.monotonic() if on else None
            self._changed()

    def shut(self, closed: bool) -> None:
        self._shut = closed
        self._changed()

    def place(self, sample: Floats | float) -> None:
        """Put something in the beam: the share of the lamp's light that it sends on, at each pixel."""
        self._sample = sample
        self._changed()

    def insert(self, standard: Floats | float | None) -> None:
        """Swing a standard into the beam, besides whatever is there; None takes it out."""
        self._standard = standard
        self._changed()

    def age_lamp(self, health: float) -> None:
        """1 is a new lamp, 0 a dead one."""
        self._health = health
        self._changed()

    def leak(self, share: float) -> None:
        self._leak = share
        self._changed()

    def light(self, began: float, ended: float) -> Floats:
        """Counts a millisecond at each pixel. While nothing changes it is the same array."""
        if (steady := self._steady) is not None:
            return steady
        changes, lit_at = self.changes, self._lit_at
        level, warming = 0.0 if lit_at is None or self._shut else self._health, False
        if lit_at is not None and (age := max(ended - lit_at, 0.0)) < self.warm_up_s:
            level, warming = level * (1 - _COLD_SHORTFALL * math.exp(-5 * age / self.warm_up_s)), True
        light = self.lamp * (self.moving(began, ended) if self.moving else self._sample) * level
        if self._standard is not None:
            light *= self._standard
        if self._leak and not self._shut:
            light += self._leak * self._daylight
        if not (warming or self.moving) and changes == self.changes:
            self._steady = light
        return light

    def _changed(self) -> None:
        self.changes += 1
        self._steady = None
