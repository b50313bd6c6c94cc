"""Trying each part of an installation, as the daemon would use it. One fault does not hide the next."""

import os
import socket
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ripelight.alarms import Alarms
from ripelight.clock import Clock
from ripelight.cubes.envi import find_header, open_cube
from ripelight.daemon import link_checks
from ripelight.daemon.config import Config
from ripelight.daemon.products import Catalogue
from ripelight.daemon.wiring import make_catalogue, make_scanner
from ripelight.daemon.world import World
from ripelight.errors import InputError, how_to_install
from ripelight.files import DATABASE_NAME, LOCK_NAME
from ripelight.hardware.checks import check_detector, check_resistors
from ripelight.hardware.lock import hardware_lock
from ripelight.hardware.ocean_models import MODELS
from ripelight.hardware.pin_drivers import open_pins
from ripelight.hardware.pins import OutputPin, Pins, find_pins
from ripelight.hardware.serial_port import SerialSettings
from ripelight.hardware.thermometer import read_celsius
from ripelight.notices import Code
from ripelight.products.deployment import ModelUpdater
from ripelight.scan.belt.settings import ModbusSettings
from ripelight.scan.refusals import Refused
from ripelight.scan.scanner import Scanner
from ripelight.screen.settings import USUAL_PORT
from ripelight.spectra.frames import peak
from ripelight.store import disk, queries
from ripelight.store.database import locked, reading
from ripelight.store.recovery import needs_repair
from ripelight.store.sqlite import is_locked

KERNEL_MODULES = Path("/sys/module")
_LAMP_S = 0.5
_LEAST_LIGHT = 200  # counts; well above a detector's noise
_CHECKED_BYTES = 1 << 30  # reading a larger database whole takes minutes on a card


class Finding(NamedTuple):
    result: Literal["ok", "warn", "FAIL"]
    part: str
    text: str


class _Caution(Exception):
    """The device can run, but someone should look."""


def _try(part: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding("ok", part, check())
    except _Caution as caution:
        return Finding("warn", part, str(caution))
    except (InputError, Refused, OSError, ValueError) as error:
        return Finding("FAIL", part, str(error))
    except ModuleNotFoundError as error:
        return Finding("FAIL", part, how_to_install(error))


def _of(product: str, finding: Finding) -> Finding:
    prefix = f"products.{product}: " if product else ""
    return finding._replace(text=prefix + finding.text.removeprefix(prefix))


class Doctor:
    def __init__(self, config: Config, clock: Clock) -> None:
        self._config, self._clock = config, clock
        self._world = World(config, clock) if config.emulator else None
        self._held = ExitStack()
        self._catalogue: Catalogue | None = None
        self._usable: list[str] = []  # the products whose models are in order
        self._pins: Pins | None = None
        self._scanner: Scanner | None = None

    def examine(self) -> Generator[Finding, None, None]:
        config = self._config
        with self._held:
            yield (lock := _try("daemon", self._take_locks))
            yield from self._products()
            yield _try("storage", self._storage)
            if lock.result == "ok":  # even looking would disturb what a running daemon holds
                yield from self._hardware()
                yield _try("screen", self._screen)
        if config.cubes:
            yield _try("cubes", self._cubes)
        if thermometer := config.thermometer:
            yield _try("thermometer", lambda: f"{read_celsius(thermometer.sensor):.1f} °C")
        yield _try("clock", self._time)
        if config.mqtt:
            yield _try("broker", partial(self._broker, beside_daemon=lock.result != "ok"))

    def _hardware(self) -> Iterator[Finding]:
        config = self._config
        if any(find_pins(config)):
            yield _try("pins", self._claim_pins)
        if self._pins:
            for result, text in check_resistors(self._pins, find_pins(config)):
                yield Finding(result, "wiring", text)
        if not config.cubes:
            yield _try("spectrometer", self._open_spectrometer)
        if scanner := self._scanner:
            result, text = check_detector(scanner.connect(), config.spectrometer.linearise)
            yield Finding(result, "detector", text)
            for name in self._usable:
                yield _of(name, _try("calibration", partial(self._fit, scanner, name)))
            if self._pins:
                yield _try("lamp", partial(self._lamp, scanner, self._pins))
        ports = {"barcode": config.barcode, "gps": config.gps, "plc": config.belt and config.belt.plc}
        yield from (_try(part, partial(_serial, port)) for part, port in ports.items() if port)
        if config.belt and config.belt.modbus:
            yield _try("plc", partial(self._modbus, config.belt.modbus))

    def _take_locks(self) -> str:
        if not self._world and any(find_pins(self._config)):
            self._held.enter_context(hardware_lock())
        if is_locked(lock := self._config.data_dir / LOCK_NAME):
            raise InputError("it is running; to try the hardware, stop it: sudo systemctl stop ripelight")
        if os.access(lock, os.W_OK):
            self._held.enter_context(locked(self._config.data_dir))
        return "not running, so the hardware is free"

    def _products(self) -> Iterator[Finding]:
        if (loading := _try("models", self._load_models)).result != "ok":
            yield loading
            return
        for name in self._config.all_products:
            yield _of(name, _try("models", partial(self._check_models, name)))

    def _load_models(self) -> str:
        with ModelUpdater(self._config.data_dir, self._config.model_files, Alarms()) as updater:
            self._catalogue = make_catalogue(self._config, updater, self._world)
        return "loaded"

    def _check_models(self, product: str) -> str:
        assert self._catalogue
        models = self._catalogue.updater.models[product]
        with self._catalogue.blaming(product):
            self._catalogue.check_models(product, models)
        self._usable.append(product)
        if not models:
            raise _Caution("there are none, so the device only collects spectra for a calibration")
        named = (f"{model.bundle.name}{' (simulated)' * model.bundle.simulated}" for model in models)
        return f"{', '.join(named)}: right answers to their own test inputs"

    def _storage(self) -> str:
        folder, reserve = self._config.data_dir, self._config.store.reserve_mb
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        database, held = folder / DATABASE_NAME, "no database yet"
        for place in filter(Path.exists, (nearest, database)):
            if not os.access(place, os.W_OK) or (place == nearest and not place.is_dir()):
                raise InputError(
                    f"{place}: this user cannot write here. Run as the service's user, or chown it"
                )
        if needs_repair(folder):
            raise InputError(f"{database}: it is damaged. Run: ripelight repair --data-dir {folder}")
        if database.exists():
            with reading(folder) as db:
                small = database.stat().st_size < _CHECKED_BYTES
                if small and (found := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise InputError(
                        f"{database}: damaged ({' '.join(found.split())}). Run `ripelight repair` on it"
                    )
                held = next((f"last fruit at {last.time}" for last in queries.history(db, 1)), "no fruit yet")
        if (free := disk.free_mb(nearest)) <= reserve:
            raise InputError(
                f"{folder}: {free:.0f} MB are free, and grading stops at {reserve:.0f}. Make room"
            )
        return f"{folder}: {held}; {free / 1000:.1f} GB free"

    def _claim_pins(self) -> str:
        config = self._config
        pins = self._world.pins if self._world else open_pins(config.pins, self._clock)
        self._held.callback(pins.close)
        levels = []
        for key, pin in find_pins(config):
            if isinstance(pin, OutputPin):
                pins.output(pin)
            else:
                levels.append(
                    f"; {key} is {'active' if pins.input(pin, lambda _: None).active() else 'inactive'}"
                )
        self._pins = pins
        found = f"every output is off{''.join(levels)}"
        for setting in KERNEL_MODULES.glob("pinctrl_*/parameters/persist_gpio_outputs"):
            if setting.read_text().strip() == "Y":
                raise _Caution(
                    f"{found}. This kernel leaves an output on after a crash: add dtparam=strict_gpiod to "
                    "/boot/firmware/config.txt, and reboot"
                )
        return found

    def _open_spectrometer(self) -> str:
        scanner = make_scanner(self._config, self._clock, Alarms(), self._world)
        found = self._held.enter_context(closing(scanner)).connect()
        self._scanner = scanner
        span = f"{found.wavelengths[0]:.0f} to {found.wavelengths[-1]:.0f} nm"
        return f"{MODELS[found.model].name}, serial {found.serial}, {span}{', emulated' * found.emulated}"

    def _fit(self, scanner: Scanner, product: str) -> str:
        catalogue = self._catalogue
        assert catalogue
        models = catalogue.updater.models[product]
        with catalogue.blaming(product):
            catalogue.check_scan(product, models)
            scanner.use(catalogue.scan(product), catalogue.exposure_ms(product))
            source = scanner.source()
            readers = [model.bind(source) for model in models]
        for reader in readers:
            if doubt := reader.standing_doubt:
                raise _Caution(
                    f"every reading of {reader.model.bundle.name} will be uncertain. {Code[doubt].value}"
                )
        return "the models and the settings suit this spectrometer"

    def _lamp(self, scanner: Scanner, pins: Pins) -> str:
        def brightness() -> float:
            self._clock.sleep(_LAMP_S)
            scanner.discard()
            return peak(scanner.frame()[0])

        assert self._config.lamp
        if self._world:
            self._world.rig.present("white")
        lamp, dark = pins.output(self._config.lamp.pin), brightness()
        try:
            lamp.set(True)
            gain = brightness() - dark
        finally:
            lamp.set(False)
        if gain < -_LEAST_LIGHT:
            raise InputError("it burns when it should be off. Unplug it, and correct lamp.pin.active_low")
        if gain < _LEAST_LIGHT:
            raise _Caution(
                "switching it on made no difference. Put the white standard in place and try again; then "
                "check the bulb, its supply, lamp.pin and the fibre"
            )
        return f"it adds {gain:.0f} counts"

    def _screen(self) -> str:
        screen = self._config.screen
        place = screen.listen, screen.port or USUAL_PORT
        try:
            socket.create_server(place).close()
        except OSError as error:
            kind = InputError if screen.port or screen.on_network else _Caution
            raise kind(f"{place[0]}:{place[1]}: {os.strerror(error.errno or 0)}. Change [screen]") from None
        reach = "on the network, with a token" if screen.on_network else "for this machine alone"
        return f"{place[0]}:{place[1]}, {reach}"

    def _cubes(self) -> str:
        cubes = self._config.cubes
        assert cubes
        with os.scandir(cubes.folder):
            for path in filter(None, (cubes.white, cubes.dark)):
                open_cube(find_header(path) or path)
        return f"{cubes.folder} can be read"

    def _time(self) -> str:
        if not self._clock.synchronised():
            raise _Caution(
                "not synchronised, so stored times are flagged and TLS may fail. Give it a network, or a GPS"
            )
        return "synchronised"

    def _modbus(self, settings: ModbusSettings) -> str:
        if self._catalogue:
            products = self._catalogue.updater.models.values()
            link_checks.check_values(settings, [model for models in products for model in models])
        place = f"{settings.listen}:{settings.port}"
        if not link_checks.hears_plc(settings):
            raise _Caution(
                f"{place} is served, but no PLC sent a heartbeat. Fruit is held back until one does"
            )
        return f"a PLC sends its heartbeat to {place}"

    def _broker(self, *, beside_daemon: bool) -> str:
        assert self._config.mqtt
        return link_checks.try_broker(self._config.mqtt, self._config.name, beside_daemon=beside_daemon)


def _serial(settings: SerialSettings) -> str:
    import serial

    try:
        serial.Serial(settings.port, settings.baud, exclusive=True).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{error}. Check the cable, the name under /dev/serial/by-id, and that this user is in dialout"
        ) from error
    return f"{settings.port} opens"
