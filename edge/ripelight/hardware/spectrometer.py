"""An Ocean Optics spectrometer that gives fresh raw frames, and can be opened again after any fault."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Protocol, TypeVar

import msgspec
import numpy as np

from ripelight.clock import Clock
from ripelight.hardware.ocean_models import MODELS
from ripelight.hardware.spectrometer_driver import Cooler, Driver, attached
from ripelight.spectra.arrays import Floats

T = TypeVar("T")

_FIRST_MS = 10.0
_FIRST_READS = 3  # a USB2000 can fail twice before its first frame
_RESPONSE = 0.5, 1.5  # a non-linearity polynomial that leaves these is an unprogrammed or misread memory
_TIMED_MS = 10.0, 40.0
_MOST_SUMMED = 20  # more would make one scan take minutes


class SpectrometerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    backend: Literal["pyseabreeze"] = "pyseabreeze"
    """The C back end is not offered, as it could freeze with the lamp on."""
    serial: str | None = None
    """The instrument to open. Unset, it is the first found."""
    stale_frames: Annotated[int, msgspec.Meta(ge=1, le=20)] = 1
    """The frames dropped before each scan."""
    full_scale: Annotated[float, msgspec.Meta(gt=0)] | None = None
    """For a detector that clips early. A count at 95% of it is saturated."""
    linearise: bool = True
    """Correct the detector's non-linearity. Keep it as it was in the calibration."""


@dataclass(frozen=True, kw_only=True)
class Instrument:
    model: str  # a key of MODELS
    serial: str
    wavelengths: Floats
    full_scale: float
    shortest_ms: float
    longest_ms: float
    dark_pixels: tuple[int, ...]
    nonlinearity: tuple[float, ...]
    emulated: bool
    cooler: Cooler | None = None  # as it was at opening
    summed: int = 1  # exposures in each frame, if other software has left it averaging


class SpectrometerError(Exception):
    """The spectrometer is closed after this. `code` is one of the scan's reasons."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(detail or code)
        self.code = code
        self.detail = detail


class Playback(Protocol):
    """For an emulator that plays recorded spectra: what a device's own memory and timing cannot express."""

    def describe(self, found: Instrument) -> Instrument:
        """The instrument that recorded them, given the one that the driver found."""

    def exposure_ms(self, stated: float) -> float:
        """What the detector is to run at, while the spectra count as exposed for `stated`."""


class Spectrometer:
    def __init__(
        self,
        settings: SpectrometerSettings,
        clock: Clock,
        emulator: object = None,
        playback: Playback | None = None,
    ) -> None:
        """`emulator` is a pyusb back end that takes the place of the machine's USB."""
        self._settings = settings
        self._clock = clock
        self._playback = playback
        self._emulator = emulator
        self._serial = settings.serial
        self._driver: Driver | None = None
        self._read_at = 0.0  # when the last frame came
        self._summed = 1
        self.instrument: Instrument | None = None  # stays known while the device is away
        self.integration_ms = _FIRST_MS

    @property
    def is_open(self) -> bool:
        return self._driver is not None

    def open(self) -> Instrument:
        """Open the device, in the free-running mode and with the exposure that it last had."""
        self.instrument = self._guarded(self._open)
        self._serial = self.instrument.serial  # references and models are for this one only
        return self.instrument

    def ping(self) -> None:
        """Raise unless it is still there and answers. No frame is read."""
        self._guarded(lambda: self._opened.device.get_serial_number())

    def read_cooler(self) -> Cooler | None:
        """As it is now; None without one that can be read."""
        cooler = self.instrument.cooler if self.instrument else None
        return cooler and cooler._replace(celsius=self._guarded(lambda: self._opened.celsius()))

    def expose(self, milliseconds: float) -> float:
        """Set the nearest exposure that the device has, and return it."""
        assert self.instrument
        wanted = self._nearest(milliseconds, self.instrument)
        if wanted != self.integration_ms:
            running = self._summed * self.integration_ms
            self._guarded(lambda: self._set_exposure(wanted))
            self._clock.sleep(running / 1000)  # or the next read may time out behind the old exposure
            self.discard()
        return wanted

    def discard(self) -> None:
        """Drop whatever was measured before now. The detector runs freely, and a QE Pro keeps a queue."""
        self._guarded(self._clear_queue)
        for _ in range(self._settings.stale_frames):
            self.read()

    def read(self) -> Floats:
        """The next frame, in raw counts."""
        return self._guarded(self._read)

    def read_timed(self) -> tuple[Floats, float, float]:
        """A frame, and two times between which all its light arrived."""
        self._guarded(self._clear_queue)
        began = self._clock.monotonic() - self._summed * self.integration_ms / 1000
        if not self._model.queue:  # after a pause, the frame that waits may be as old as the one before
            began = min(began, self._read_at)
        return self.read(), began, self._read_at

    def close(self, reset: bool = False) -> None:
        driver, self._driver = self._driver, None
        if driver:
            with suppress(Exception):
                driver.close(reset)

    @property
    def _opened(self) -> Driver:
        if not self._driver:
            raise OSError("it is not open")
        return self._driver

    def _guarded(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except SpectrometerError:
            raise
        except Exception as error:  # the driver lets USB, value, type and runtime errors through
            self.close(reset=True)
            raise SpectrometerError(_code(error), str(error) or type(error).__name__) from error

    def _open(self) -> Instrument:
        self._driver = driver = self._find()
        self._model, self._summed = MODELS[driver.device.model], 1
        self._step_us, self._sent = driver.step_us, driver.feature._spectrum_length
        driver.feature.set_trigger_mode(0)
        instrument = self._describe(driver)
        if self._playback:
            instrument = self._playback.describe(instrument)
            self._sent = len(instrument.wavelengths)
        wanted = self._nearest(self.integration_ms, instrument)
        self._set_exposure(wanted)
        self._clear_queue()
        if len(self._first_frame()) == 2 * self._sent:
            try:
                self._summed = self._count_summed()
            finally:
                self._set_exposure(wanted)
            self._read()
        return replace(instrument, summed=self._summed)

    def _find(self) -> Driver:
        failure: Exception | None = None
        for driver in attached(self._emulator):
            faulty = False
            try:
                driver.open()
                if self._serial in (None, driver.device.serial_number):
                    return driver
            except Exception as error:
                # A reset may clear a fault, but would break another program's hold on the device.
                failure, faulty = error, type(error).__name__ != "USBTransportDeviceInUse"
            with suppress(Exception):
                driver.close(reset=faulty)
        raise failure or SpectrometerError("spectrometer_missing", self._serial or "")

    def _describe(self, driver: Driver) -> Instrument:
        model, feature = self._model, driver.feature
        shortest, longest = feature.get_integration_time_micros_limits()
        full_scale = self._settings.full_scale or model.full_scale or feature.get_maximum_intensity()
        # Some entries of the driver's table wrap the list of dark pixels in another.
        dark_pixels = np.ravel(feature.get_electric_dark_pixel_indices())
        polynomial = driver.nonlinearity() if self._settings.linearise else ()
        return Instrument(
            model=model.driver,
            serial=driver.device.serial_number,
            wavelengths=np.asarray(feature.get_wavelengths(), dtype=np.float64)[: model.pixels],
            full_scale=full_scale,
            shortest_ms=shortest / 1000,
            longest_ms=longest / 1000 - 1,  # the stated maximum is itself refused
            dark_pixels=tuple(int(pixel) for pixel in dark_pixels),
            nonlinearity=polynomial if _is_response(polynomial, full_scale) else (),
            emulated=self._emulator is not None,
            cooler=driver.start_cooler() if model.cooled else None,
        )

    def _nearest(self, milliseconds: float, instrument: Instrument) -> float:
        if self._step_us > 1:
            milliseconds = round(milliseconds * 1000) // self._step_us * self._step_us / 1000
        return min(max(milliseconds, instrument.shortest_ms), instrument.longest_ms)

    def _set_exposure(self, milliseconds: float) -> None:
        running = self._playback.exposure_ms(milliseconds) if self._playback else milliseconds
        self._opened.feature.set_integration_time_micros(round(running * 1000))
        self._opened.allow(2 * (self._summed - 1) * running)
        self.integration_ms = milliseconds

    def _clear_queue(self) -> None:
        if self._model.queue:
            self._opened.clear_queue()

    def _first_frame(self) -> Floats:
        for _ in range(_FIRST_READS - 1):
            with suppress(Exception):
                return self._receive(self._sent, 2 * self._sent)
            self._opened.drain()
        return self._receive(self._sent, 2 * self._sent)

    def _count_summed(self) -> int:
        """How many exposures an ST adds up, once the maker's software has left it averaging.

        The driver has no command to ask or to undo that. But a frame takes that many exposures' time.
        """
        periods = []
        with suppress(OSError):  # so many that a frame timed out
            for milliseconds in _TIMED_MS:
                self._set_exposure(milliseconds)
                times = []
                for _ in range(7):
                    self._receive(2 * self._sent)
                    times.append(self._read_at)
                periods.append(1000 * float(np.median(np.diff(times[1:]))))
            count = (periods[1] - periods[0]) / (_TIMED_MS[1] - _TIMED_MS[0])
            if 2 <= round(count) <= _MOST_SUMMED and abs(count - round(count)) < 0.15:
                return round(count)
        raise ValueError("other software has left it averaging: set its scans to average to 1 there")

    def _receive(self, *lengths: int) -> Floats:
        values: Floats = self._opened.feature.get_intensities()
        if len(values) not in lengths:
            raise ValueError(f"a frame of {len(values)} values, not {lengths[0]}")
        self._read_at = self._clock.monotonic()
        return values

    def _read(self) -> Floats:
        if self._summed > 1:  # the driver splits each 32-bit sum in two
            halves = self._receive(2 * self._sent)
            return (halves[::2] + 65536 * halves[1::2]) / self._summed
        frame = self._receive(self._sent)[: self._model.pixels]
        if junk := self._model.junk:
            frame[:junk] = frame[junk]
        return frame


def _is_response(polynomial: tuple[float, ...], full_scale: float) -> bool:
    if not any(polynomial[1:]):
        return False
    response = np.polyval(polynomial[::-1], np.linspace(0, 0.8 * full_scale, 20))
    return bool(((_RESPONSE[0] < response) & (response < _RESPONSE[1])).all())


def _code(error: Exception) -> str:
    if isinstance(error, ImportError) or type(error).__name__ == "NoBackendError":
        return "spectrometer_driver"
    return "spectrometer_denied" if getattr(error, "errno", None) == 13 else "spectrometer_failed"
