"""An instrument that plays recorded spectra back through the driver.

The spectra carry their own instrument's noise and sampling, so this one adds neither. It speaks the QE
Pro's protocol, whose frames hold 32 bits a pixel, and has one ideal pixel for each point of the file.
"""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ripelight.clock import Clock
from ripelight.emulator.detector import Detector, Sensor
from ripelight.emulator.instruments import make_unit
from ripelight.emulator.rig import Rig
from ripelight.emulator.scene import Scene
from ripelight.hardware.ocean_models import MODELS
from ripelight.hardware.spectrometer import Instrument, Spectrometer, SpectrometerSettings
from ripelight.scan.settings import ScanSettings
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity, converter

_WHITE = 2.0**22  # counts; float32 holds four times as many exactly
_FULL_SCALE = 2.0**31
_EXPOSURE_MS = 10.0  # what the detector runs at, whatever exposure the file states


@dataclass(frozen=True)
class _AsRecorded:
    axis: Floats  # given, since a wavelength polynomial cannot describe every file

    def describe(self, found: Instrument) -> Instrument:
        return replace(found, wavelengths=self.axis, dark_pixels=(), full_scale=_FULL_SCALE, shortest_ms=1e-3)

    def exposure_ms(self, stated: float) -> float:
        return _EXPOSURE_MS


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
            make_unit(MODELS["QEPRO"], "EMU-REPLAY", Detector(sensor, 0), scene, clock),
            scene,
            clock,
            msgspec.structs.replace(settings, quantity=quantity, white_level=self._white_level),
            things={"nothing": 0.0, "cap": 0.0, "white": 1.0},
        )
        axis = sensor.wavelengths if wavelengths is None else wavelengths
        self.spectrometer = Spectrometer(SpectrometerSettings(), clock, self.usb, _AsRecorded(axis))

    def play(self, row: int) -> None:
        """Put one of the spectra in the beam."""
        self.scene.place(self.share(row))

    def share(self, row: int) -> Floats:
        """Of the light, that gives this spectrum."""
        share: Floats = self._shares[row].astype(np.float64) / self._white_level
        return share
