"""An instrument that plays recorded spectra back through the driver.

The spectra carry their own instrument's noise and sampling, so this one adds neither. It speaks the QE
Pro's protocol, whose frames hold 32 bits a pixel, and has one ideal pixel for each point of the file.
"""

from dataclasses import replace

import msgspec
import numpy as np

from ripelight.clock import Clock
from ripelight.emulator.detector import Detector, Sensor
from ripelight.emulator.instruments import QEPro
from ripelight.emulator.rig import Rig
from ripelight.emulator.scene import Scene
from ripelight.hardware.spectrometer import FrameSource, Instrument
from ripelight.scan.settings import ScanSettings
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity, converter

_WHITE = 2.0**22  # counts; float32 holds four times as many exactly
_FULL_SCALE = 2.0**31
_EXPOSURE_MS = 10.0  # what the detector runs at, whatever exposure the file states


class _AsRecorded:
    """Frames from `detector`, under the file's axis and exposure. No wavelength polynomial fits every file."""

    def __init__(self, detector: FrameSource, axis: Floats) -> None:
        self._detector, self._axis = detector, axis
        self.discard, self.close = detector.discard, detector.close
        self.read, self.read_timed = detector.read, detector.read_timed
        self.instrument: Instrument | None = None
        self.integration_ms = _EXPOSURE_MS

    @property
    def is_open(self) -> bool:
        return self._detector.is_open

    @property
    def stuck(self) -> bool:
        return self._detector.stuck

    def open(self) -> Instrument:
        known = self._detector.open()
        self._detector.expose(_EXPOSURE_MS)
        self.instrument = replace(known, wavelengths=self._axis, dark_pixels=(), full_scale=_FULL_SCALE)
        return self.instrument

    def expose(self, milliseconds: float) -> float:
        self.integration_ms = milliseconds
        return milliseconds


class ReplayRig(Rig):
    def __init__(
        self,
        clock: Clock,
        spectra: Floats,
        wavelengths: Floats | None,
        quantity: Quantity,
        integration_ms: float | None = None,
    ) -> None:
        """Scans come out in the file's own quantity. A file without an axis gets the points' numbers."""
        points = spectra.shape[1]
        self._shares = converter(quantity, "transmittance")(spectra) if quantity == "absorbance" else spectra
        typical = float(np.median(np.abs(self._shares).max(axis=1))) or 1.0
        # Counts are played as they are; for any other quantity the white stands for a typical peak.
        self._white_level = _WHITE if quantity == "counts" else typical
        lowest = max(float(self._shares.min()) / self._white_level, -2.0)  # derivatives go below zero
        sensor = Sensor(
            axis=(0, 1), pixels=points, full_scale=_FULL_SCALE, offset=round(max(-lowest, 0) * _WHITE)
        )
        lamp = np.full(points, _WHITE / _EXPOSURE_MS)
        scene = Scene(clock, lamp, daylight=lamp / 10)
        settings = ScanSettings(frames=1, integration_ms=integration_ms or _EXPOSURE_MS)
        super().__init__(
            QEPro("EMU-REPLAY", Detector(sensor, 0), scene, clock),
            scene,
            clock,
            msgspec.structs.replace(settings, quantity=quantity, white_level=self._white_level),
            things={"nothing": 0.0, "cap": 0.0, "white": 1.0},
        )
        axis = sensor.wavelengths if wavelengths is None else wavelengths
        self.spectrometer = _AsRecorded(self.spectrometer, axis)

    def play(self, row: int) -> None:
        """Put one of the spectra in the beam."""
        self.scene.place(self._shares[row].astype(np.float64) / self._white_level)
