"""An Ocean Optics spectrometer that gives fresh raw frames, and can be opened again after any fault."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol, TypeVar

import msgspec
import numpy as np

from ripelight.clock import Clock
from ripelight.hardware.spectrometer_driver import CDriver, Driver, PythonDriver
from ripelight.spectra.arrays import Floats

T = TypeVar("T")

_FIRST_MS = 10.0
_FIRST_READS = 3  # a USB2000 can fail twice before its first frame
_OPEN_SECONDS = 10.0
_QE_PRO_FULL_SCALE = 200_000.0  # pyseabreeze states the converter's range, which the detector never fills


class SpectrometerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    backend: Literal["pyseabreeze", "cseabreeze"] = "pyseabreeze"
    serial: str | None = None  # by default the first one found
    stale_frames: Annotated[int, msgspec.Meta(ge=1, le=20)] = 1  # dropped after any change
    full_scale: Annotated[float, msgspec.Meta(gt=0)] | None = None  # for a detector that clips early


@dataclass(frozen=True, kw_only=True)
class Instrument:
    model: str
    serial: str
    wavelengths: Floats
    full_scale: float
    shortest_ms: float
    longest_ms: float
    dark_pixels: tuple[int, ...]
    nonlinearity: tuple[float, ...]
    emulated: bool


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
        self._emulated = emulator is not None
        in_c = settings.backend == "cseabreeze" and not self._emulated
        self._driver: Driver = CDriver() if in_c else PythonDriver(emulator)
        self._serial = settings.serial
        self._device: Any = None
        self._feature: Any = None
        self._clear_buffer: Callable[[], None] | None = None
        self._pixels = 0
        self._read_seconds = 0.0
        self._read_at = 0.0  # when the last frame came
        self.instrument: Instrument | None = None  # stays known while the device is away
        self.integration_ms = _FIRST_MS

    @property
    def is_open(self) -> bool:
        return self._device is not None

    @property
    def stuck(self) -> bool:
        return self._driver.stuck

    def open(self) -> Instrument:
        """Open the device, in the free-running mode and with the exposure that it last had."""
        if self.stuck:
            raise SpectrometerError("spectrometer_stuck")
        self.instrument = self._guarded(self._open, _OPEN_SECONDS + _FIRST_READS * self._read_seconds)
        self._serial = self.instrument.serial  # references and models are for this one only
        return self.instrument

    def expose(self, milliseconds: float) -> float:
        """Set the nearest exposure that the device has, and return it."""
        assert self.instrument
        wanted = min(max(milliseconds, self.instrument.shortest_ms), self.instrument.longest_ms)
        if wanted != self.integration_ms:
            running = self.integration_ms
            self._guarded(lambda: self._set_exposure(wanted), self._read_seconds)
            self._clock.sleep(running / 1000)  # or the next read may time out behind the old exposure
            self.discard()
        return wanted

    def discard(self) -> None:
        """Drop whatever was measured before now. The detector runs freely, and a QE Pro keeps a queue."""
        if self._clear_buffer:
            self._guarded(self._clear_buffer, self._read_seconds)
        for _ in range(self._settings.stale_frames):
            self.read()

    def read(self) -> Floats:
        """The next frame, in raw counts."""
        return self._guarded(self._read, self._read_seconds)

    def read_timed(self) -> tuple[Floats, float, float]:
        """A frame, and two times between which all its light arrived."""
        if self._clear_buffer:
            self._guarded(self._clear_buffer, self._read_seconds)
        began = self._clock.monotonic() - self.integration_ms / 1000
        if not self._clear_buffer:  # after a pause, the frame that waits may be as old as the one before
            began = min(began, self._read_at)
        return self.read(), began, self._read_at

    def close(self, reset: bool = False) -> None:
        device, self._device, self._feature = self._device, None, None
        if device is not None:
            with suppress(Exception):
                self._driver.close(device, reset)

    def _guarded(self, work: Callable[[], T], seconds: float) -> T:
        try:
            return self._driver.call(work, seconds)
        except SpectrometerError:
            raise
        except Exception as error:  # the driver lets USB, value, type and runtime errors through
            self.close(reset=True)
            raise SpectrometerError(_code(error, self.stuck), str(error) or type(error).__name__) from error

    def _open(self) -> Instrument:
        self._device = self._find()
        self._feature = self._device.f.spectrometer  # kept, since every `.f` builds a class
        self._feature.set_trigger_mode(0)
        instrument = self._describe(self._device)
        if self._playback:
            instrument = self._playback.describe(instrument)
        self._pixels = len(instrument.wavelengths)
        self._set_exposure(min(max(self.integration_ms, instrument.shortest_ms), instrument.longest_ms))
        self._clear_buffer = self._driver.buffer_clearer(self._device) if _is_qe_pro(self._device) else None
        if self._clear_buffer:
            self._clear_buffer()
        for _ in range(_FIRST_READS - 1):
            with suppress(Exception):
                self._read()
                return instrument
            self._driver.drain(self._device)
        self._read()
        return instrument

    def _find(self) -> Any:
        failure: Exception | None = None
        for device in self._driver.devices():
            faulty = False
            try:
                self._driver.open(device)
                if self._serial in (None, device.serial_number):
                    return device
            except Exception as error:
                # A reset may clear a fault, but would break another program's hold on the device.
                failure, faulty = error, type(error).__name__ != "USBTransportDeviceInUse"
            with suppress(Exception):
                self._driver.close(device, reset=faulty)
        raise failure or SpectrometerError("spectrometer_missing", self._serial or "")

    def _describe(self, device: Any) -> Instrument:
        shortest, longest = self._feature.get_integration_time_micros_limits()
        full_scale = _QE_PRO_FULL_SCALE if _is_qe_pro(device) else self._feature.get_maximum_intensity()
        # Some entries of the driver's table wrap the list of dark pixels in another.
        dark_pixels = np.ravel(self._feature.get_electric_dark_pixel_indices())
        return Instrument(
            model=device.model,
            serial=device.serial_number,
            wavelengths=np.asarray(self._feature.get_wavelengths(), dtype=np.float64),
            full_scale=self._settings.full_scale or full_scale,
            shortest_ms=shortest / 1000,
            longest_ms=longest / 1000 - 1,  # the stated maximum is itself refused
            dark_pixels=tuple(int(pixel) for pixel in dark_pixels),
            nonlinearity=_nonlinearity(device),
            emulated=self._emulated,
        )

    def _set_exposure(self, milliseconds: float) -> None:
        running = self._playback.exposure_ms(milliseconds) if self._playback else milliseconds
        self._feature.set_integration_time_micros(round(running * 1000))
        self.integration_ms = milliseconds
        self._read_seconds = 1 + 2 * running / 1000

    def _read(self) -> Floats:
        frame: Floats = self._feature.get_intensities()
        if len(frame) != self._pixels:
            raise ValueError(f"a frame of {len(frame)} pixels, not {self._pixels}")
        self._read_at = self._clock.monotonic()
        return frame


def _is_qe_pro(device: Any) -> bool:
    return device.model in ("QEPRO", "QE-PRO")


def _nonlinearity(device: Any) -> tuple[float, ...]:
    feature = device.f.nonlinearity_coefficients
    try:
        coefficients = tuple(map(float, feature.get_nonlinearity_coefficients())) if feature else ()
    except Exception:  # blank slots, or a model that lacks the command
        return ()
    # The response is near 1 at low counts; anything else is an unprogrammed memory.
    return coefficients if len(coefficients) > 1 and 0.5 < coefficients[0] < 1.5 else ()


def _code(error: Exception, stuck: bool) -> str:
    if stuck:
        return "spectrometer_stuck"
    if isinstance(error, ImportError) or type(error).__name__ == "NoBackendError":
        return "spectrometer_driver"
    return "spectrometer_denied" if getattr(error, "errno", None) == 13 else "spectrometer_failed"
