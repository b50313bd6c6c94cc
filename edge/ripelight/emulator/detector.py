"""Light in, raw counts out: offset, dark current, non-linearity, noise and saturation."""

from dataclasses import dataclass, replace

import numpy as np

from ripelight.spectra.arrays import Floats

_NOISE_FRAMES = 16  # noise is drawn once, and each frame takes a stretch from a random place


@dataclass(frozen=True, kw_only=True)
class Sensor:
    axis: tuple[float, ...]  # nm as a polynomial in the pixel number, lowest power first
    pixels: int
    masked: tuple[int, ...] = ()
    full_scale: float
    offset: float
    dark_current: float = 0.0  # counts a millisecond
    read_noise: float = 0.0
    counts_per_electron: float = 0.0
    nonlinearity: float = 0.0  # the response is 1 + this * counts

    @property
    def wavelengths(self) -> Floats:
        return np.polyval(self.axis[::-1], np.arange(self.pixels, dtype=np.float64))

    def resized(
        self, pixels: int, full_scale: float, masked: tuple[int, ...], nm: tuple[float, float] | None = None
    ) -> "Sensor":
        """Another detector behind the same grating, or over `nm`. It bends by 4% at full scale."""
        stretch, gain = (self.pixels - 1) / (pixels - 1), full_scale / self.full_scale
        axis = tuple(term * stretch**power for power, term in enumerate(self.axis))
        return replace(
            self,
            axis=(nm[0], (nm[1] - nm[0]) / (pixels - 1)) if nm else axis,
            pixels=pixels,
            masked=masked,
            full_scale=full_scale,
            offset=self.offset * gain,
            dark_current=self.dark_current * gain,
            read_noise=self.read_noise * gain,
            counts_per_electron=self.counts_per_electron * gain,
            nonlinearity=-0.04 / full_scale,
        )


FLAME_S = Sensor(
    axis=(562.03, 0.2667, 5.22e-7),  # to 1110 nm, as on the pomelo line
    pixels=2048,
    masked=tuple(range(21)),
    full_scale=65535,
    offset=2400,
    dark_current=0.12,
    read_noise=35,
    counts_per_electron=0.9,
    nonlinearity=-6e-7,
)
QE_PRO = Sensor(
    axis=(347.65, 0.8012, -3.792e-5),  # to 1142 nm, as in the melon probe
    pixels=1044,
    masked=(0, 1, 2, 3, 1040, 1041, 1042, 1043),
    full_scale=200_000,
    offset=1500,
    dark_current=0.02,
    read_noise=3,
    counts_per_electron=0.2,
)


class Detector:
    def __init__(self, sensor: Sensor, seed: int) -> None:
        self.sensor = sensor
        self._random = np.random.default_rng(seed)
        self._noise = self._random.standard_normal(_NOISE_FRAMES * sensor.pixels)
        self._open = np.ones(sensor.pixels)
        self._open[list(sensor.masked)] = 0
        # The same warm pixels in every run, as on one real instrument.
        self._dark_current = sensor.dark_current * np.random.default_rng(0).lognormal(0, 0.6, sensor.pixels)
        self._last: tuple[Floats, float, Floats, Floats] | None = None

    def counts(self, light: Floats, milliseconds: float) -> Floats:
        """One frame, for `light` in counts a millisecond at each pixel."""
        sensor = self.sensor
        if not self._last or self._last[0] is not light or self._last[1] != milliseconds:
            charge = np.minimum(
                (light * self._open + self._dark_current) * milliseconds, 2 * sensor.full_scale
            )
            mean = sensor.offset + 0.5 + charge / (1 - sensor.nonlinearity * charge)  # the cast rounds down
            spread = np.sqrt(sensor.read_noise**2 + sensor.counts_per_electron * np.abs(charge))
            self._last = light, milliseconds, mean, spread
        start = int(self._random.random() * (len(self._noise) - sensor.pixels))
        frame = self._noise[start : start + sensor.pixels] * self._last[3]
        frame += self._last[2]
        return np.minimum(np.maximum(frame, 0, out=frame), sensor.full_scale, out=frame)
