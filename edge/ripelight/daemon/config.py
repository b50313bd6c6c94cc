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
    models: list[Path]  # an empty list only collects spectra
    scan: ScanSettings | None = None  # these two are the device's, unless given
    grading: GradingSettings | None = None
    specification: Specification = Specification()  # each new lot starts with it


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: TopicName
    data_dir: Path
    models: list[Path] | None = None  # of a device with one product, which needs no name
    specification: Specification = Specification()
    products: dict[str, ProductSettings] = {}

    points: PointSettings | None = None
    belt: BeltSettings | None = None
    cubes: BenchSettings | None = None

    spectrometer: SpectrometerSettings = SpectrometerSettings()
    scan: ScanSettings | None = None
    pins: PinSettings = PinSettings()
    lamp: LampSettings | None = None
    panel: PanelSettings = PanelSettings()
    barcode: BarcodeSettings | None = None
    gps: SerialSettings | None = None
    thermometer: ThermometerSettings | None = None
    grading: GradingSettings = msgspec.field(default_factory=GradingSettings)
    store: StoreSettings = StoreSettings()
    screen: ScreenSettings = ScreenSettings()
    mqtt: MqttSettings | None = None
    emulator: EmulatorSettings | None = None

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
