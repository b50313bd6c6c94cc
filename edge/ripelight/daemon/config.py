"""A device's configuration: one TOML file, with a section for each part."""

import re
from pathlib import Path
from typing import Any

import msgspec

from ripelight.emulator.settings import EmulatorSettings
from ripelight.hardware.lamp import LampSettings
from ripelight.hardware.panel import PanelSettings
from ripelight.hardware.pins import OutputPin, PinSettings, find_pins
from ripelight.hardware.serial_port import SerialSettings
from ripelight.hardware.spectrometer import SpectrometerSettings
from ripelight.hardware.thermometer import ThermometerSettings
from ripelight.lots.lot import Specification
from ripelight.products.lanes import GradingSettings
from ripelight.scan.belt.settings import BeltSettings
from ripelight.scan.bench.settings import BenchSettings
from ripelight.scan.labels import BarcodeSettings
from ripelight.scan.points.settings import PointSettings
from ripelight.scan.settings import ScanSettings
from ripelight.screen.settings import ScreenSettings
from ripelight.settings_file import convert_settings, read_toml
from ripelight.status import CycleName
from ripelight.store.settings import StoreSettings
from ripelight.telemetry.settings import MqttSettings, TopicName

_PRODUCT_NAME = re.compile(r"\w([\w .\-]{0,38}\w)?")
_PROBE_WARM_UP_S = 10  # the operator holds the probe still for this long at every point


class ProductSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    models: list[Path]
    """The bundles to run on this product. Give each cultivar's bundle its own name."""
    scan: ScanSettings | None = None
    """The keys in which it differs from the device's `[scan]`."""
    grading: GradingSettings | None = None
    """The keys in which it differs from the device's `[grading]`."""
    specification: Specification = Specification()
    """What each new lot of it starts with, written like `[specification]`."""


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: TopicName
    """The device's own name, of up to 64 letters, digits and `_.-`."""
    data_dir: Path
    """The folder of the database."""
    models: list[Path] | None = None
    """The bundles to run on every scan, unless you give `[products]`. With `[]`, spectra are only stored."""
    specification: Specification = Specification()
    """Each new lot starts with this [specification](lots.md#the-verdict)."""
    products: dict[str, ProductSettings] = {}
    """Give a table `[products.NAME]` for each [product](lots.md#products)."""

    points: PointSettings | None = None
    """A [probe or a press-bench](probe.md) scans one point for each press."""
    belt: BeltSettings | None = None
    """On a [station](station.md), distances are measured along the belt from the photo-sensor."""
    cubes: BenchSettings | None = None
    """A [hyperspectral bench](bench.md) grades the cubes that a camera saves."""

    spectrometer: SpectrometerSettings = SpectrometerSettings()
    """See the [supported models](spectrometer.md#models)."""
    scan: ScanSettings | None = None
    """These settings decide [how a scan is made](spectrometer.md#scans)."""
    pins: PinSettings = PinSettings()
    """Install the extra for your driver: `gpiod`, or one of `rpi-gpio`, `rpi-lgpio` and `jetson`."""
    lamp: LampSettings | None = None
    """Every device but a hyperspectral bench needs this section."""
    panel: PanelSettings = PanelSettings()
    """These are a probe's button, [lights and buzzer](probe.md#lights-and-beeps)."""
    barcode: BarcodeSettings | None = None
    """Set the reader to serial mode, and to end each code with CR or LF."""
    gps: SerialSettings | None = None
    """The receiver must send NMEA RMC sentences. Keep gpsd and ModemManager off its port."""
    thermometer: ThermometerSettings | None = None
    """A failed read, or one outside -30 to 70 °C, raises an alarm."""
    grading: GradingSettings = msgspec.field(default_factory=GradingSettings)
    """These rules give each fruit its [lane](station.md#lanes)."""
    store: StoreSettings = StoreSettings()
    """Nothing is deleted unless you [ask for it](database.md#disk-space)."""
    screen: ScreenSettings = ScreenSettings()
    """The [screen](screen.md#on-a-network) needs a token beyond this machine."""
    mqtt: MqttSettings | None = None
    """Without this section, nothing is sent to a [broker](fleet.md)."""
    emulator: EmulatorSettings | None = None
    """With this section, the spectrometer, pins and belt are [emulated](spectrometer.md#the-emulator)."""

    def __post_init__(self) -> None:
        if sum(section is not None for section in (self.points, self.belt, self.cubes)) != 1:
            raise ValueError("give exactly one of the sections [points], [belt] and [cubes]")
        for unused in ("lamp", "scan", "emulator") if self.cubes else ():
            if getattr(self, unused):
                raise ValueError(f"{unused}: this section is for a spectrometer, and [cubes] has none")
        if not (self.lamp or self.cubes):
            raise ValueError("lamp: this section is missing")
        probe = self.points and self.points.kind == "probe"
        if probe and self.lamp and self.lamp.warm_up_s > _PROBE_WARM_UP_S:
            raise ValueError(
                f"lamp.warm_up_s: a probe waits for it at every point, so the limit is {_PROBE_WARM_UP_S}; "
                'a lamp that stays on goes with points.kind = "press-bench"'
            )
        if self.barcode and self.barcode.names == "fruit" and not self.points:
            raise ValueError("barcode.names: only [points] takes fruit one at a time, and so can name them")
        if self.belt and self.emulator and self.emulator.fruit != "pomelo":
            raise ValueError(
                "emulator.fruit: the emulated belt carries only pomelos; `replay` takes your own spectra"
            )
        self._check_products()
        users: dict[int | str, str] = {}
        for key, pin in find_pins(self):
            if users.setdefault(pin.line, key) != key:
                raise ValueError(f"{key}: line {pin.line} is already used by {users[pin.line]}")

    def _check_products(self) -> None:
        if (self.models is None) == (not self.products):
            raise ValueError("models: give either this, or a section [products.NAME] for each product")
        if self.products and self.specification != Specification():
            raise ValueError("specification: give each product its own")
        spellings: dict[str, str] = {}
        for name, product in self.products.items():
            if not _PRODUCT_NAME.fullmatch(name):
                raise ValueError(
                    f"products: for the name {name!r}, use up to 40 letters, digits, spaces and _.-"
                )
            if spellings.setdefault(name.casefold(), name) != name:
                raise ValueError(f"products: {name} and {spellings[name.casefold()]} differ only in case")
            if self.cubes and product.scan:
                raise ValueError(f"products.{name}.scan: this is for a spectrometer, and [cubes] has none")
            if self.belt and product.grading and product.grading.fail_safe != self.grading.fail_safe:
                raise ValueError(f"products.{name}.grading.fail_safe: a belt has one; name it in [grading]")

    @property
    def all_products(self) -> dict[str, ProductSettings]:
        """By name, which is empty for the one product of a device with plain `models`."""
        return self.products or {
            "": ProductSettings(models=self.models or [], specification=self.specification)
        }

    @property
    def model_files(self) -> dict[str, list[Path]]:
        return {name: product.models for name, product in self.all_products.items()}

    @property
    def cycle(self) -> CycleName:
        return "points" if self.points else "belt" if self.belt else "cubes"


def load_config(path: Path) -> Config:
    document = read_toml(path)
    if isinstance(products := document.get("products"), dict):
        del document["products"]  # to come last, so that a mistake in the device's own section is named there
        document["products"] = {name: _inheriting(product, document) for name, product in products.items()}
    return convert_settings(document, Config, path)


def _inheriting(product: Any, document: dict[str, Any]) -> Any:
    """A product's `scan` and `grading` hold only the keys in which it differs from the device."""
    for section in ("scan", "grading") if isinstance(product, dict) else ():
        if isinstance(product.get(section), dict) and isinstance(document.get(section), dict):
            product = {**product, section: document[section] | product[section]}
    return product


def load_outputs(path: Path) -> tuple[PinSettings, list[OutputPin]]:
    """Every real output that the file names. A mistake elsewhere in it must not leave a lamp burning."""
    document = read_toml(path)
    driver = convert_settings(document.get("pins", {}), PinSettings, path)
    return driver, [] if "emulator" in document else _outputs(document, msgspec.inspect.type_info(Config))


def _outputs(value: Any, kind: msgspec.inspect.Type) -> list[OutputPin]:
    match kind, value:
        case msgspec.inspect.StructType(cls=cls), dict() if cls is OutputPin:
            try:
                return [msgspec.convert(value, OutputPin)]
            except msgspec.ValidationError:  # which level is "off" is then unknown
                return []
        case msgspec.inspect.StructType(fields=fields), dict():
            return [pin for field in fields for pin in _outputs(value.get(field.name), field.type)]
        case msgspec.inspect.UnionType(types=kinds), _:
            return [pin for each in kinds for pin in _outputs(value, each)]
        case msgspec.inspect.ListType(item_type=item), list():
            return [pin for each in value for pin in _outputs(each, item)]
    return []
