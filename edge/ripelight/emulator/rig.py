"""Whole emulated instruments: a spectrometer on USB, its lamp, and whatever is put in the beam."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ripelight.clock import Clock
from ripelight.emulator.detector import FLAME_S, QE_PRO, Detector, Sensor
from ripelight.emulator.fruit import GRANULATION, RESIDUES, Fruit, Orchard
from ripelight.emulator.instruments import Faults, Unit, design, make_unit
from ripelight.emulator.scene import Scene, glow
from ripelight.emulator.usb import EmulatedUsb
from ripelight.hardware.ocean_models import OceanModel, find_model
from ripelight.hardware.spectrometer import Spectrometer, SpectrometerSettings
from ripelight.scan.settings import ScanSettings
from ripelight.spectra.arrays import Floats

Fault = Literal["daylight", "lamp_fading", "lamp_dead", "hang", "unplug", "short_frame"]
Things = dict[str, Floats | float]

_CHECK_SEED = 1
_USUAL = {"FLAMES": (FLAME_S, "EMU-FLAME"), "QEPRO": (QE_PRO, "EMU-QEPRO")}


class Rig:
    def __init__(
        self,
        unit: Unit,
        scene: Scene,
        clock: Clock,
        scan_settings: ScanSettings,
        things: Things,
        kinds: tuple[str, ...] = (),
        grow: Callable[[str], Fruit] | None = None,
    ) -> None:
        """`things` are the share of the light that each passes on. `grow` makes a fruit of a kind."""
        self.unit = unit
        self.scene = scene
        self.scan_settings = scan_settings
        self.usb = EmulatedUsb(unit)
        self.spectrometer = Spectrometer(SpectrometerSettings(), clock, self.usb)
        self.things = things
        self.kinds = kinds
        self.grow = grow
        self.fruit: Fruit | None = None
        self.fault: Fault | None = None
        self.present("nothing")

    @property
    def choices(self) -> tuple[str, ...]:
        return (*self.things, *self.kinds)

    def present(self, choice: str) -> Fruit | None:
        """Put one of `choices` in the beam. Of a kind of fruit, it is a new one each time."""
        self.presented = choice
        self.fruit = self.grow(choice) if self.grow and choice in self.kinds else None
        self.scene.place(self.fruit.view() if self.fruit else self.things[choice])
        return self.fruit

    def turn(self) -> None:
        """Show another side of the same fruit."""
        if self.fruit:
            self.scene.place(self.fruit.view())

    def cause(self, fault: Fault) -> None:
        """It lasts until `mend`, except for a short frame, which comes once."""
        self.fault = fault
        match fault:
            case "daylight":
                self.scene.leak(1.0)
            case "lamp_fading":
                self.scene.age_lamp(0.86)
            case "lamp_dead":
                self.scene.age_lamp(0.0)
            case "hang":
                self.unit.faults.silent = True
            case "unplug":
                self.unit.unplug()
            case "short_frame":
                self.unit.faults.short_frames += 1

    def mend(self) -> None:
        self.fault = None
        self.unit.faults = Faults()
        self.unit.plug_in()
        self.scene.leak(0.0)
        self.scene.age_lamp(1.0)


def pomelo_rig(clock: Clock, seed: int = 0, integration_ms: float = 10.0, model: str | None = None) -> Rig:
    """A Flame-S looking through whole pomelos. A shorter exposure gets a lamp that much stronger."""
    optics = _Optics(model, "FLAMES")
    scene = Scene(clock, optics.glow(1.1e8 / integration_ms, 3000, 860), daylight=optics.glow(150, 5800, 860))
    standard = 3.6e-4
    settings = ScanSettings(quantity="counts", integration_ms=integration_ms, white_level=standard)
    check = Orchard(optics.wavelengths, _CHECK_SEED).pomelo("none").view()
    things: Things = {"nothing": 1.0, "cap": 0.0, "white": standard, "check_sample": check}
    grow = Orchard(optics.wavelengths, seed).pomelo
    return Rig(optics.unit(seed, scene, clock), scene, clock, settings, things, tuple(GRANULATION), grow)


def melon_rig(clock: Clock, seed: int = 0, model: str | None = None) -> Rig:
    """A QE Pro with a reflectance probe on melon rind."""
    optics = _Optics(model, "QEPRO")
    scene = Scene(clock, optics.glow(8000, 3100, 520), daylight=optics.glow(500, 5800, 520))
    check = Orchard(optics.wavelengths, _CHECK_SEED).melon("none").view()
    things: Things = {"nothing": 0.006, "cap": 0.0, "white": 1.0, "check_sample": check}
    grow = Orchard(optics.wavelengths, seed).melon
    return Rig(optics.unit(seed, scene, clock), scene, clock, ScanSettings(boxcar=4), things, RESIDUES, grow)


class _Optics:
    """A model in the place of a rig's usual one: it covers the same range, and is filled as far."""

    def __init__(self, name: str | None, usual: str) -> None:
        self._model = model = find_model(name or usual)
        self._sensor, self._serial = _USUAL[usual]
        self._gain = 1.0
        if model.driver != usual:
            sensor = _fitted(self._sensor, model)
            self._gain = sensor.full_scale / self._sensor.full_scale
            self._sensor, self._serial = sensor, f"EMU{model.driver}"
        self.wavelengths = self._sensor.wavelengths

    def glow(self, counts_per_ms: float, kelvin: float, best_nm: float) -> Floats:
        # An infrared detector is given the outline that a silicon one sees.
        seen = np.linspace(450, 1000, self._sensor.pixels) if self._model.infrared_nm else self.wavelengths
        return self._gain * counts_per_ms * glow(seen, kelvin, best_nm)

    def unit(self, seed: int, scene: Scene, clock: Clock) -> Unit:
        return make_unit(self._model, self._serial, Detector(self._sensor, seed), scene, clock)


def _fitted(sensor: Sensor, model: OceanModel) -> Sensor:
    own = design(model)
    full_scale = model.full_scale or own.full_scale
    return sensor.resized(model.pixels or own.values, full_scale, own.dark_pixels, model.infrared_nm)
