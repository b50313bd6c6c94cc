"""A device's products: checking each against the device, and putting one to work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ripelight.daemon.config import Config
from ripelight.errors import InputError
from ripelight.lots.lot import Specification
from ripelight.model.runtime import Model, Source
from ripelight.products.deployment import ModelUpdater
from ripelight.products.lanes import GradingSettings
from ripelight.products.needs import check_models, check_quantity, check_specification, fixed_exposure_ms
from ripelight.scan.belt.settings import check_belt
from ripelight.scan.device import Device
from ripelight.scan.scanner import Scanner
from ripelight.scan.settings import ScanSettings


class Catalogue:
    """Each product's settings and models. A model takes about half a megabyte, so all stay loaded."""

    def __init__(self, config: Config, updater: ModelUpdater, usual_scan: ScanSettings) -> None:
        self.config, self.updater, self._usual_scan = config, updater, usual_scan
        self.settings = config.all_products

    def grading(self, name: str) -> GradingSettings:
        return self.settings[name].grading or self.config.grading

    def scan(self, name: str) -> ScanSettings:
        return self.settings[name].scan or self.config.scan or self._usual_scan

    def exposure_ms(self, name: str) -> float | None:
        """None where the white reference sets it."""
        return self.scan(name).integration_ms or fixed_exposure_ms(self.updater.models[name])

    def check_models(self, name: str, models: Sequence[Model]) -> None:
        check_models(models, self.grading(name), cubes=bool(self.config.cubes))
        check_specification(models, self.settings[name].specification)

    def check_scan(self, name: str, models: Sequence[Model]) -> None:
        if not self.config.cubes:
            fixed_exposure_ms(models)
            check_quantity(models, self.scan(name).quantity)
        if self.config.belt:
            check_belt(self.config.belt, self.grading(name), self.exposure_ms(name))

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Say which product an error is of, and which deployed bundles may be its cause."""
        try:
            yield
        except InputError as error:
            where = f"products.{name}: " if name else ""
            raise InputError(f"{where}{error}{self.updater.way_back(name)}") from error


class ProductSwitch:
    """Runs one product at a time. Only the scan loop may change which."""

    def __init__(self, catalogue: Catalogue, device: Device, scanner: Scanner | None) -> None:
        self.catalogue, self._device, self._scanner = catalogue, device, scanner
        self.names = list(catalogue.settings)
        self.on_grading: Callable[[GradingSettings], object] = lambda grading: None
        self._tried = scanner is None  # on the spectrometer; a cube brings its own source
        for name, models in catalogue.updater.models.items():
            with catalogue.blaming(name):
                catalogue.check_models(name, models)
                catalogue.check_scan(name, models)

    def specification(self, name: str) -> Specification:
        return self.catalogue.settings[name].specification

    def select(self, name: str) -> None:
        catalogue, device = self.catalogue, self._device
        device.grader.use(catalogue.updater.models[name], self._source(name) if self._tried else None)
        if self._scanner:
            self._scanner.use(catalogue.scan(name), catalogue.exposure_ms(name))
        self.on_grading(catalogue.grading(name))
        device.status.product, device.status.check = name, None

    def try_all(self) -> None:
        """Once the spectrometer has answered, raise InputError for a model that can never read it."""
        if not self._tried and self._scanner and self._scanner.instrument:
            for name, models in self.catalogue.updater.models.items():
                with self.catalogue.blaming(name):
                    self._try(name, models)
            self._tried = True

    def tend(self) -> None:
        """Between two fruit: take new models."""
        self.try_all()
        if self._tried:
            self.catalogue.updater.apply(self._swap)

    def _source(self, name: str) -> Source | None:
        scanner, catalogue = self._scanner, self.catalogue
        return scanner.source_for(catalogue.scan(name), catalogue.exposure_ms(name)) if scanner else None

    def _try(self, name: str, models: Sequence[Model]) -> None:
        if source := self._source(name):
            for model in models:
                model.bind(source)

    def _swap(self, name: str, models: list[Model]) -> None:
        catalogue = self.catalogue
        catalogue.check_models(name, models)
        wanted = fixed_exposure_ms(models)
        if wanted and self._scanner and not catalogue.exposure_ms(name):
            raise InputError(
                f"it reads counts at {wanted:g} ms: set scan.integration_ms to that, and restart"
            )
        catalogue.check_scan(name, models)
        self._try(name, models)
        if name == self._device.status.product:
            self._device.grader.swap(models)
