"""Referenced spectra from a spectrometer that may come and go. The caller switches the lamp."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

import msgspec
import numpy as np

from ripelight.alarms import Alarms
from ripelight.clock import Clock
from ripelight.hardware.spectrometer import Instrument, Spectrometer, SpectrometerError
from ripelight.hardware.spectrometer_driver import COOLER_TOLERANCE
from ripelight.model.runtime import Source
from ripelight.notices import Code, notice
from ripelight.scan.exposure import expose_for_white
from ripelight.scan.refusals import Refused
from ripelight.scan.settings import ScanSettings
from ripelight.scan.standards import FADING, LEAST_COUNTS, LEAST_WHITE, OUTSHONE, WhiteJudge, check_dark
from ripelight.spectra.arrays import Floats
from ripelight.spectra.frames import bands, peak, saturated
from ripelight.spectra.referencing import Correction, Referencing
from ripelight.store.records import ScanRecord, Setup

T = TypeVar("T")

_FIRST_RETRY_S, _LAST_RETRY_S = 0.25, 8.0
_PING_S = 1.0  # also the longest wait before looking for one that is unplugged
_LEAST_FILL = 0.25  # of full scale, by a white at the longest automatic exposure
_DAYLIGHT = 0.005  # of the white
_LEAST_REFLECTANCE, _MOST_REFLECTANCE = 0.02, 1.3


class _Reference(NamedTuple):
    raw: Floats
    milliseconds: float
    expires: float
    peak: float


class _Ready(NamedTuple):
    setup: Setup
    referencing: Referencing
    white: Floats  # its outline; infinite where the lamp gives too little to compare with


class Scanner:
    """Every method that measures raises Refused when it cannot."""

    def __init__(
        self,
        spectrometer: Spectrometer,
        settings: ScanSettings,
        clock: Clock,
        alarms: Alarms,
        fixed_ms: float | None = None,
    ) -> None:
        """`fixed_ms` is the exposure of a model on counts; it holds if the settings give none."""
        self.settings = settings
        self.fixed_ms = settings.integration_ms or fixed_ms
        self.whites = WhiteJudge()
        self._spectrometer = spectrometer
        self._clock = clock
        self._alarms = alarms
        self._dark: _Reference | None = None
        self._white: _Reference | None = None
        self._ready: _Ready | None = None
        self._failure: Refused | None = None
        self._retry_at = self._pinged_at = 0.0
        self._retry_s = _FIRST_RETRY_S
        self._celsius = self._dark_celsius = 0.0  # of a cooled detector: now, and at the dark reference

    @property
    def instrument(self) -> Instrument | None:
        """None until it has been opened once."""
        return self._spectrometer.instrument

    @property
    def expires(self) -> float | None:
        """When the first of the references runs out; None while one is missing."""
        return min(self._dark.expires, self._white.expires) if self._dark and self._white else None

    def connect(self) -> Instrument:
        """Cheap while the spectrometer is open; otherwise tries again, less and less often."""
        spectrometer = self._spectrometer
        if not spectrometer.is_open:
            if self._failure and self._clock.monotonic() < self._retry_at:
                raise self._failure.with_traceback(None)
            self._guarded(self._open)
            if self._failure:
                self._alarms.clear(self._failure.code)
            self._failure = None
        elif self.fixed_ms and self.fixed_ms != spectrometer.integration_ms:  # another product's
            self._guarded(self._expose)
        assert spectrometer.instrument
        return spectrometer.instrument

    def stand_by(self, *, ping: bool = True) -> Instrument:
        """As `connect`, between scans: it watches a cooler, and a `ping` notices a pulled cable."""
        instrument, now = self.connect(), self._clock.monotonic()
        if now - self._pinged_at >= _PING_S:
            self._pinged_at = now
            if ping:
                self._guarded(self._spectrometer.ping)
            self._watch_cooler()
        return instrument

    def use(self, settings: ScanSettings, fixed_ms: float | None) -> None:
        """Take another product's settings. The references stay only if it would take the same ones."""

        def taking(scan: ScanSettings, milliseconds: float | None) -> object:
            exposure = milliseconds or ("at most", scan.longest_ms)
            return exposure, scan.frames, scan.white_level, scan.dark_minutes, scan.white_minutes

        if taking(settings, fixed_ms) != taking(self.settings, self.fixed_ms):
            self.forget()
        self.settings, self.fixed_ms = settings, fixed_ms
        white = None if self.needs() else self._white
        self._white = self._ready = None
        if white:
            with suppress(Refused):  # it must also pass against this product's calibration
                self._take_up_white(white)

    def source(self) -> Source:
        """What models are bound to."""
        self.connect()
        return self.source_for(self.settings, self.fixed_ms)

    def source_for(self, settings: ScanSettings, fixed_ms: float | None) -> Source:
        instrument = self.instrument
        assert instrument
        return Source(
            wavelengths=instrument.wavelengths,
            quantity=settings.quantity,
            instrument=None if instrument.emulated else instrument.serial,
            real=not instrument.emulated,
            integration_ms=fixed_ms,
        )

    def needs(self, within: float = 0.0) -> Literal["dark", "white"] | None:
        """The reference to take next, counting those that run out `within` so many seconds."""
        then = self._clock.monotonic() + within
        if not self._dark or then >= self._dark.expires:
            return "dark"
        if not self._white or then >= self._white.expires:
            return "white"
        return "dark" if self._dark.milliseconds != self._white.milliseconds else None

    def forget(self) -> None:
        self._dark = self._white = self._ready = None

    def trust_next_white(self) -> None:
        """Another lamp or standard has been fitted, so earlier whites say nothing."""
        self.whites.forget()
        self._alarms.clear(Code.earlier_whites_dim)
        self._alarms.clear(Code.lamp_fading)

    def take_dark(self) -> None:
        """With no light on the detector."""
        full_scale = self.connect().full_scale
        raw, _ = self._guarded(self._average)
        check_dark(raw, full_scale)
        self._watch_cooler()
        self._dark_celsius = self._celsius
        self._dark = self._reference(raw, self.settings.dark_minutes)
        self._prepare()

    def take_white(self, still_valid: Callable[[], bool] = lambda: True) -> None:
        """With the lamp on the standard. If this changes the exposure, a new dark is needed."""
        instrument, spectrometer = self.connect(), self._spectrometer
        if not self._dark:
            raise Refused(Code.dark_expired)
        if not self.fixed_ms:
            self._white = self._ready = None  # it belongs to the old exposure
            offset = float(np.median(self._dark.raw))
            self._guarded(lambda: expose_for_white(spectrometer, offset, self.settings.longest_ms))
        raw, clipped = self._guarded(self._average)
        if not still_valid():
            return
        # If this one fails, the lamp may be why, and so the old one is in doubt too.
        self._white = self._ready = None
        if clipped:
            raise Refused(Code.white_saturated)
        if not self.fixed_ms and peak(raw) < _LEAST_FILL * instrument.full_scale:
            raise Refused(Code.white_dim)
        self._take_up_white(self._reference(raw, self.settings.white_minutes))

    def _take_up_white(self, white: _Reference) -> None:
        instrument, settings, raw = self.instrument, self.settings, white.raw
        assert instrument
        assert self._dark
        light = Referencing(self._correction("counts"), self._dark.raw, raw).light(raw)
        setup = f"{instrument.serial} {len(raw)} {settings.quantity} {self.fixed_ms} {settings.white_level}"
        self.whites.accept(light, instrument.wavelengths, white.milliseconds, setup, instrument.serial)
        if self.whites.lamp_level < FADING:
            self._alarms.set(notice(Code.lamp_fading, percent=100 * self.whites.lamp_level))
        else:
            self._alarms.clear(Code.lamp_fading)
        if self.whites.earlier_share < OUTSHONE and settings.quantity != "counts":  # counts use no white
            self._alarms.set(notice(Code.earlier_whites_dim, percent=100 * self.whites.earlier_share))
        else:
            self._alarms.clear(Code.earlier_whites_dim)
        self._white = white
        self._prepare()

    def check_daylight(self) -> None:
        """With the probe on the fruit and the lamp still off."""
        ready = self._begin()
        raw, _ = self._guarded(lambda: self._average(1))
        stray = bands(ready.referencing.light(raw))
        limit = max(_DAYLIGHT * float(ready.white[np.isfinite(ready.white)].max()), 2 * LEAST_COUNTS)
        if stray.max() > limit:
            raise Refused(Code.daylight)
        if stray.min() < -limit:  # darker than the dark, which therefore was none
            self._dark = self._ready = None
            raise Refused(Code.dark_expired)

    def scan(self) -> ScanRecord:
        """With the lamp on the fruit."""
        ready = self._begin()
        raw, clipped = self._guarded(self._average)
        if clipped:
            raise Refused(Code.saturated, ScanRecord(setup=ready.setup, counts=raw))
        return self._measure(ready, raw)

    def discard(self) -> None:
        """Before `frame`, whenever the light has been switched."""
        self.connect()
        self._guarded(self._spectrometer.discard)

    def frame(self) -> tuple[Floats, float, float]:
        """One raw frame and the times that bound its light, for callers that choose frames themselves."""
        self.connect()
        return self._guarded(self._spectrometer.read_timed)

    def shows_light(self, frame: Floats) -> bool:
        """Whether a raw frame is clearly brighter than the dark."""
        return not self._dark or peak(frame) > self._dark.peak + LEAST_WHITE

    def combine(self, frames: Floats) -> ScanRecord:
        """The scan that some unsaturated frames make."""
        return self._measure(self._references(), frames.mean(axis=0).astype(np.float32))

    def close(self) -> None:
        self._spectrometer.close()

    def _open(self) -> None:
        self._spectrometer.open()
        self._expose()

    def _expose(self) -> None:
        if self.fixed_ms and self._spectrometer.expose(self.fixed_ms) != self.fixed_ms:
            self._spectrometer.close()
            raise self._failed(Refused(Code.exposure_impossible, milliseconds=self.fixed_ms))

    def _watch_cooler(self) -> None:
        if not (cooler := self._guarded(self._spectrometer.read_cooler)):
            return
        self._celsius = cooler.celsius
        if abs(cooler.celsius - self._dark_celsius) > COOLER_TOLERANCE:  # the dark current has moved with it
            self.forget()
        if cooler.warm:
            self._alarms.set(notice(Code.spectrometer_warm, celsius=cooler.celsius, aim=cooler.aim))
        else:
            self._alarms.clear(Code.spectrometer_warm)

    def _guarded(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except SpectrometerError as error:
            raise self._failed(Refused(Code[error.code], cause=error.detail)) from None

    def _failed(self, failure: Refused) -> Refused:
        now = self._clock.monotonic()
        if now > self._retry_at + 2 * _LAST_RETRY_S:  # it has worked for a while since the last fault
            self._retry_s = _FIRST_RETRY_S
        self._retry_at, self._retry_s = now + self._retry_s, min(2 * self._retry_s, _LAST_RETRY_S)
        if failure.code is Code.spectrometer_missing:  # looking disturbs nothing
            self._retry_at = min(self._retry_at, now + _PING_S)
        if self._failure and self._failure.code != failure.code:
            self._alarms.clear(self._failure.code)
        self._alarms.set(failure.notice)
        self._failure = failure
        return failure

    def _references(self) -> _Ready:
        if missing := self.needs():
            raise Refused(Code[f"{missing}_expired"])
        assert self._ready
        return self._ready

    def _begin(self) -> _Ready:
        self.connect()
        return self._references()

    def _average(self, frames: int | None = None) -> tuple[Floats, bool]:
        """The mean of fresh frames, and whether any of them was saturated."""
        spectrometer, frames = self._spectrometer, frames or self.settings.frames
        assert spectrometer.instrument
        full_scale = spectrometer.instrument.full_scale
        spectrometer.discard()
        total = spectrometer.read()
        clipped = saturated(total, full_scale)
        for _ in range(frames - 1):
            frame = spectrometer.read()
            clipped = clipped or saturated(frame, full_scale)
            total += frame
        return (total / frames if frames > 1 else total).astype(np.float32), clipped

    def _measure(self, ready: _Ready, raw: Floats) -> ScanRecord:
        light = ready.referencing.light(raw)
        outline = bands(light)
        code = Code.no_light if max(map(abs, outline.tolist())) < LEAST_COUNTS else None
        if not code and self.settings.quantity == "reflectance":
            reflectance = (outline / ready.white).max() * self.settings.white_level
            if reflectance < _LEAST_REFLECTANCE:
                code = Code.no_fruit
            elif reflectance > _MOST_REFLECTANCE:
                code, self._white, self._ready = Code.brighter_than_white, None, None
        if code:
            raise Refused(code, ScanRecord(setup=ready.setup, counts=raw))
        return ScanRecord(setup=ready.setup, counts=raw, spectrum=ready.referencing.spectrum(light))

    def _reference(self, raw: Floats, minutes: float) -> _Reference:
        return _Reference(
            raw, self._spectrometer.integration_ms, self._clock.monotonic() + 60 * minutes, peak(raw)
        )

    def _correction(self, quantity: Literal["counts"] | None = None) -> Correction:
        instrument, settings = self.instrument, self.settings
        assert instrument
        return Correction(
            quantity=quantity or settings.quantity,
            dark_pixels=instrument.dark_pixels,
            nonlinearity=instrument.nonlinearity,
            boxcar=settings.boxcar,
            white_level=settings.white_level,
        )

    def _prepare(self) -> None:
        if not (self._dark and self._white):
            return
        instrument, correction = self.instrument, self._correction()
        assert instrument
        referencing = Referencing(correction, self._dark.raw, self._white.raw)
        white = bands(referencing.light(self._white.raw))
        setup = Setup(
            instrument=instrument.serial,
            wavelengths=instrument.wavelengths,
            quantity=correction.quantity,
            integration_ms=self._white.milliseconds,
            dark=self._dark.raw,
            white=self._white.raw,
            details=msgspec.to_builtins(correction),
        )
        self._ready = _Ready(setup, referencing, np.where(white >= 0.1 * white.max(), white, np.inf))
