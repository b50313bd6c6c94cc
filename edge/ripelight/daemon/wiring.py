"""The device process: its parts put together from a configuration, and taken apart in reverse."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Self

from ripelight import systemd
from ripelight.alarms import Alarms
from ripelight.clock import Clock
from ripelight.daemon.config import Config
from ripelight.daemon.observer import Observer
from ripelight.daemon.products import Catalogue, ProductSwitch
from ripelight.daemon.supervisor import Supervisor
from ripelight.drift.watch import DriftWatch
from ripelight.drift.white import watch_whites
from ripelight.emulator.pins import EmulatedPins
from ripelight.hardware.lamp import Lamp
from ripelight.hardware.lock import hardware_lock
from ripelight.hardware.panel import Event, Panel
from ripelight.hardware.pin_drivers import open_pins
from ripelight.hardware.pins import OutputPin, Pins, find_pins
from ripelight.hardware.serial_port import LineReader
from ripelight.hardware.spectrometer import Spectrometer
from ripelight.hardware.thermometer import Thermometer
from ripelight.products.deployment import ModelUpdater
from ripelight.products.grader import Grader
from ripelight.scan.commands import LONGEST_NAME, ClearName, Command, NameFruit, Scan, StartLot, Stop
from ripelight.scan.cycle import Cycle
from ripelight.scan.device import Device
from ripelight.scan.labels import Labels
from ripelight.scan.loop import ScanLoop
from ripelight.scan.lots import LotKeeper, take_up_product
from ripelight.scan.points.signals import result_signal
from ripelight.scan.refusals import Refused
from ripelight.scan.scanner import Scanner
from ripelight.scan.settings import ScanSettings
from ripelight.status import Status
from ripelight.store.recovery import needs_repair
from ripelight.store.writer import Store

if TYPE_CHECKING:
    from ripelight.daemon.world import World
    from ripelight.screen.server import ScreenServer
    from ripelight.telemetry.publisher import Publisher

_REPAIR_S = 6 * 3600


def make_catalogue(config: Config, updater: ModelUpdater, world: "World | None") -> Catalogue:
    if world:
        return Catalogue(world.config, updater, world.rig.scan_settings)
    return Catalogue(config, updater, ScanSettings())


def make_scanner(config: Config, clock: Clock, alarms: Alarms, world: "World | None") -> Scanner:
    """It has yet to be given a product's settings."""
    spectrometer = world.rig.spectrometer if world else Spectrometer(config.spectrometer, clock)
    return Scanner(spectrometer, ScanSettings(), clock, alarms)


@contextmanager
def _opening(scanner: Scanner | None) -> Iterator[None]:
    """Open the spectrometer during the block, since its driver spends that time asleep."""

    def connect() -> None:
        with suppress(Refused):  # an alarm tells of it, and the cycle tries again
            if scanner:
                scanner.connect()

    (thread := threading.Thread(target=connect, daemon=True)).start()
    try:
        yield
    finally:
        thread.join()


class Daemon:
    """`with Daemon(config, clock) as daemon: daemon.loop.run()`. However that ends, every output is off."""

    def __init__(self, config: Config, clock: Clock, world: "World | None" = None) -> None:
        if config.emulator and not world:
            from ripelight.daemon.world import World

            world = World(config, clock)
        self.config, self.clock, self.world = config, clock, world
        self.alarms = Alarms()
        self.publisher: Publisher | None = None
        self._parts = ExitStack()
        with self._parts:  # if one part cannot be made, those before it are closed
            pins = self._open_pins()
            sends = config.mqtt.sends if config.mqtt else "nothing"
            if needs_repair(config.data_dir):  # the store copies the database, and a card is slow
                systemd.notify(f"EXTEND_TIMEOUT_USEC={_REPAIR_S * 10**6}")
            self.store = self._parts.enter_context(
                Store(config.data_dir, config.store, self.alarms, sends=sends, device=config.name)
            )
            self.updater = self._parts.enter_context(
                ModelUpdater(config.data_dir, config.model_files, self.alarms)
            )
            self.device = self._make_device(pins)
            self.scanner = None if config.cubes else self._make_scanner()
            self.products = ProductSwitch(
                make_catalogue(config, self.updater, world), self.device, self.scanner
            )
            self.products.select(take_up_product(self.store, self.products.names, clock.wall()))
            with _opening(self.scanner):
                self.drift = self._parts.enter_context(
                    closing(DriftWatch(self.device, self.store, self.scanner))
                )
                self.observer = Observer(
                    self.device, self.store, self.drift, self.scanner, self.products.catalogue
                )
                self._connect_broker()
            self.panel = self._open_panel()
            self.lamp = Lamp(config.lamp, pins, clock) if config.lamp else None
            if world:
                self._parts.enter_context(world.running(self.device))
            self.cycle = self._parts.enter_context(closing(self._make_cycle()))
            self.products.on_grading = lambda grading: setattr(self.cycle, "grading", grading)
            self.lots = LotKeeper(self.device, self.cycle, self.store, self.products)
            self.loop = ScanLoop(self.device, self.cycle, self.lots, self.products.tend)
            self._open_serial_devices()
            self._parts.enter_context(closing(Supervisor(self.loop, self.device, self.panel, self.lamp)))
            self.products.try_all()
            self.cycle.step()
            self.screen = self._open_screen()
            self._parts = self._parts.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    def _open_pins(self) -> Pins:
        """First of all, since a killed run may have left the lamp or a gate on."""
        wired = [pin for _, pin in find_pins(self.config)]
        if self.world or not wired:  # a cube bench may have nothing wired
            pins: Pins = self.world.pins if self.world else EmulatedPins(self.clock)
        else:
            self._parts.enter_context(hardware_lock())
            pins = open_pins(self.config.pins, self.clock)
        self._parts.callback(pins.close)
        for pin in wired:
            if isinstance(pin, OutputPin):
                pins.output(pin)
        return pins

    def _make_device(self, pins: Pins) -> Device:
        config, thermometer = self.config, None
        if config.thermometer:
            thermometer = Thermometer(config.thermometer, self.clock, self.alarms)
            self._parts.callback(thermometer.close)
        labels = Labels(self.clock, thermometer)
        return Device(
            clock=self.clock,
            pins=pins,
            alarms=self.alarms,
            status=Status(device=config.name, cycle=config.cycle, emulated=self.world is not None),
            grader=Grader([], labels.temperature),
            labels=labels,
            store=self.store,
        )

    def send(self, command: Command) -> bool:
        """As `Device.send`, but a lot that cannot be started raises InputError."""
        if isinstance(command, StartLot):
            self.lots.check(command)
        return self.device.send(command)

    def _connect_broker(self) -> None:
        if mqtt := self.config.mqtt:
            from ripelight.telemetry.publisher import Publisher, device_state

            config, snapshot = self.config, self.observer.snapshot
            publisher = Publisher(
                self.store, mqtt, config.name, self.alarms, lambda: device_state(snapshot()), self.updater
            )
            self.publisher, self.observer.link = self._parts.enter_context(publisher), publisher.health

    def _open_panel(self) -> Panel:
        def tell(event: Event) -> None:
            self.device.send(Scan() if event == "press" else Stop(event))

        panel = Panel(self.config.panel, self.device.pins, self.clock, tell)
        self._parts.callback(panel.close)
        return panel

    def _make_scanner(self) -> Scanner:
        scanner = make_scanner(self.config, self.clock, self.alarms, self.world)
        watch_whites(scanner.whites, self.device.grader, self.store, self.clock)
        return self._parts.enter_context(closing(scanner))

    def _make_cycle(self) -> Cycle:
        config, device = self.config, self.device
        grading = self.products.catalogue.grading(device.status.product)
        if config.cubes:
            from ripelight.scan.bench.cycle import BenchCycle

            return BenchCycle(config.cubes, grading, device, config.data_dir)
        assert self.lamp
        assert self.scanner
        if config.belt:
            from ripelight.scan.belt.cycle import BeltCycle

            return BeltCycle(config.belt, grading, device, self.scanner, self.lamp)
        from ripelight.scan.points.cycle import PointCycle

        assert config.points
        cycle = PointCycle(config.points, device, self.scanner, self.lamp, grading, show := self.panel.show)
        if self.panel.can_show:
            self.store.listeners.append(lambda stored: show(result_signal(stored, cycle.last_grading)))
        return cycle

    def _open_screen(self) -> "ScreenServer | None":
        if self.clock.virtual:  # nobody can watch such a run
            return None
        from ripelight.screen.actions import Controls
        from ripelight.screen.server import ScreenServer

        demo = None
        if world := self.world:
            from ripelight.screen.demo import Demo

            demo = Demo(world.rig, world.belt)
        controls = Controls(self.observer.snapshot, self.send, self.store, self.drift, demo)
        return self._parts.enter_context(closing(ScreenServer(self.config.screen, controls)))

    def _open_serial_devices(self) -> None:
        config, device, labels = self.config, self.device, self.device.labels
        if config.barcode:
            naming = StartLot if config.barcode.names == "lot" else NameFruit

            def heard(code: str) -> None:
                device.send(naming(code[:LONGEST_NAME], barcode=True))

            def lost() -> None:
                device.send(ClearName(barcode=True))  # by the queue, to follow any code still waiting there

            reader = LineReader("barcode", config.barcode, self.alarms, heard, lost)
            self._parts.callback(reader.close)
        if config.gps:
            reader = LineReader("gps", config.gps, self.alarms, labels.gps.hear, labels.gps.forget)
            self._parts.callback(reader.close)
