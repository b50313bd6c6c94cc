"""Whole emulated instruments: a spectrometer on USB, its lamp, and whatever is put in the beam."""

from collections.abc import Callable
from typing import Literal

from ripelight.clock import Clock
from ripelight.emulator.detector import FLAME_S, QE_PRO, Detector
from ripelight.emulator.fruit import GRANULATION, RESIDUES, Fruit, Orchard
from ripelight.emulator.instruments import Faults, FlameS, QEPro, Unit
from ripelight.emulator.scene import Scene, glow
from ripelight.emulator.usb import EmulatedUsb
from ripelight.hardware.spectrometer import Spectrometer, SpectrometerSettings
from ripelight.scan.settings import ScanSettings
from ripelight.spectra.arrays import Floats

Fault = Literal["daylight", "lamp_fading", "lamp_dead", "hang", "unplug", "short_frame"]
Things = dict[str, Floats | float]

_CHECK_SEED = 1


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


def pomelo_rig(clock: Clock, seed: int = 0, integration_ms: float = 10.0) -> Rig:
    """A Flame-S looking through whole pomelos. A shorter exposure gets a lamp that much stronger."""
    wavelengths = FLAME_S.wavelengths
    lamp = 1.1e8 / integration_ms * glow(wavelengths, 3000, 860)
    scene = Scene(clock, lamp, daylight=150 * glow(wavelengths, 5800, 860))
    standard = 3.6e-4
    settings = ScanSettings(quantity="counts", integration_ms=integration_ms, white_level=standard)
    unit = FlameS("EMU-FLAME", Detector(FLAME_S, seed), scene, clock)
    check = Orchard(wavelengths, _CHECK_SEED).pomelo("none").view()
    things: Things = {"nothing": 1.0, "cap": 0.0, "white": standard, "check_sample": check}
    return Rig(unit, scene, clock, settings, things, tuple(GRANULATION), Orchard(wavelengths, seed).pomelo)


def melon_rig(clock: Clock, seed: int = 0) -> Rig:
    """A QE Pro with a reflectance probe on melon rind."""
    wavelengths = QE_PRO.wavelengths
    scene = Scene(clock, 8000 * glow(wavelengths, 3100, 520), daylight=500 * glow(wavelengths, 5800, 520))
    unit = QEPro("EMU-QEPRO", Detector(QE_PRO, seed), scene, clock)
    check = Orchard(wavelengths, _CHECK_SEED).melon("none").view()
    things: Things = {"nothing": 0.006, "cap": 0.0, "white": 1.0, "check_sample": check}
    return Rig(unit, scene, clock, ScanSettings(boxcar=4), things, RESIDUES, Orchard(wavelengths, seed).melon)
