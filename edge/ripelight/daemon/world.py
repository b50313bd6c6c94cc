"""Everything outside the computer, emulated and wired as a configuration describes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ripelight.clock import Clock
from ripelight.daemon.config import Config
from ripelight.emulator.laboratory import Laboratory, Truth
from ripelight.emulator.operator import Operator
from ripelight.emulator.pins import EmulatedPins
from ripelight.emulator.recorded import recorded_rig
from ripelight.emulator.rig import Rig, melon_rig, pomelo_rig
from ripelight.hardware.spectrometer import Spectrometer, SpectrometerSettings
from ripelight.scan.device import Device
from ripelight.store.records import FruitRecord
from ripelight.store.writer import Store

if TYPE_CHECKING:
    from ripelight.emulator.belt import EmulatedBelt

_BELT_MM_PER_S = 500.0
_BELT_EVERY_S = 0.5


class World:
    def __init__(
        self, config: Config, clock: Clock, rig: Rig | None = None, count: int | None = None
    ) -> None:
        """`rig` takes the place of the one that [emulator] names. A belt stops feeding after `count`."""
        self._config, self._clock, self._count = config, clock, count
        self.rig = rig = rig or _rig(config, clock)
        self.config = config
        if config.emulator and config.emulator.spectra:  # they are already exposed and smoothed
            products = {name: replace(product, scan=None) for name, product in config.products.items()}
            self.config = replace(config, scan=None, products=products)
        self.pins = EmulatedPins(clock)
        self.belt: EmulatedBelt | None = None
        if config.lamp:
            rig.scene.warm_up_s = config.lamp.warm_up_s
            self.pins.lines[config.lamp.pin.line].watchers.append(
                lambda edge: rig.scene.switch_lamp(edge.active)
            )

    @contextmanager
    def running(self, device: Device) -> Iterator[None]:
        """Bring fruit to the device, by belt or by hand."""
        settings, belt = self._config.emulator, self._config.belt
        if settings and settings.laboratory and isinstance(device.store, Store):
            device.store = Laboratory(device.store, settings.laboratory, self._truth)
        if settings and belt:
            from ripelight.emulator.belt import EmulatedBelt

            speed = belt.set_speed.mm_per_s if belt.set_speed else _BELT_MM_PER_S
            self.belt = EmulatedBelt(
                self.rig,
                self.pins,
                self._clock,
                belt,
                mm_per_s=speed,
                fruit_per_s=min(1 / (settings.every_s or _BELT_EVERY_S), speed / (1.2 * belt.longest_mm)),
                count=self._count,
                seed=settings.seed,
            )
            end = self.belt.close
        elif settings and settings.every_s:
            end = self._clock.repeat(
                Operator(self.rig, device, settings.every_s, settings.seed).step, "operator"
            )
        else:
            end = self._clock.repeat(Operator(self.rig, device).assist, "operator")
        try:
            yield
        finally:
            end()

    def _truth(self, record: FruitRecord) -> Truth | None:
        if not self.belt:
            return self.rig.fruit.truth if self.rig.fruit else None
        scan = record.scans[0]
        if scan.counts is None or scan.setup.dark is None:
            return None
        return self.belt.carried_as(scan.counts - scan.setup.dark).truth


def _rig(config: Config, clock: Clock) -> Rig:
    assert config.emulator
    if config.emulator.spectra:
        return recorded_rig(clock, config.emulator.spectra, config.emulator.targets, config.scan)
    if config.emulator.fruit == "melon":
        rig = melon_rig(clock, config.emulator.seed, config.emulator.spectrometer)
    else:
        exposure = config.scan and config.scan.integration_ms
        rig = pomelo_rig(clock, config.emulator.seed, exposure or 10.0, config.emulator.spectrometer)
    # The section's other settings describe the real instrument.
    rig.spectrometer = Spectrometer(
        SpectrometerSettings(linearise=config.spectrometer.linearise), clock, rig.usb
    )
    return rig
