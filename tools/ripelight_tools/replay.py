"""Recorded spectra through the whole device: driver, references, models, lots, store and broker."""

import secrets
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
from msgspec import structs

from ripelight.clock import VirtualClock
from ripelight.daemon.config import Config, load_config
from ripelight.daemon.running import deliver, refuse_real_data, serve
from ripelight.daemon.wiring import Daemon
from ripelight.daemon.world import World
from ripelight.emulator.operator import Operator
from ripelight.emulator.replay import ReplayRig
from ripelight.errors import InputError, unknown_name
from ripelight.hardware.gps import Gps
from ripelight.hardware.lamp import LampSettings
from ripelight.hardware.pins import OutputPin
from ripelight.lots.lot import Details
from ripelight.model.runtime import Model
from ripelight.scan.points.settings import PointSettings
from ripelight.store import lots
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.data.columns import fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.names import listed
from ripelight_tools.data.stated import stated_quantity
from ripelight_tools.prediction import Fruit, bind, fruit_of
from ripelight_tools.progress import say
from ripelight_tools.readers.circumstances import Circumstances, circumstances


class _FileClock(VirtualClock):
    moment: float | None = None  # of the fruit in hand, if the file has one

    def wall(self) -> float:
        return super().wall() if self.moment is None else self.moment

    def synchronised(self) -> bool:
        return self.moment is not None or super().synchronised()


class _FileGps(Gps):
    place: tuple[float, float] | None = None

    def position(self) -> tuple[float, float] | None:
        return self.place


class _Player(Operator):
    """Presents each fruit of a file, with one point for each of its rows."""

    def __init__(
        self,
        rig: ReplayRig,
        daemon: Daemon,
        clock: _FileClock,
        fruit: list[tuple[Fruit, Circumstances]],
        lot: str,
    ) -> None:
        """Fruit for which the file names no lot or block go into `lot`, unless that is empty."""
        super().__init__(rig, daemon.device)
        assert daemon.scanner
        self._play, self._store, self._clock = rig.play, daemon.store, clock
        self._fruit, self._usual_lot = fruit, lot
        self._source = daemon.scanner.source()
        self._specification = daemon.products.specification(daemon.device.status.product)
        self._lots: dict[tuple[str, ...], str] = {}  # their ids
        self._open = ""
        daemon.device.labels.gps = self._gps = _FileGps(clock)
        daemon.device.grader.bind(self._source)

    def take_fruit(self) -> None:
        (name, self._rows, celsius, instrument), known = self._fruit[self._device.status.fruit]
        if instrument != self._source.instrument:  # the spectra are still those of the one that recorded them
            self._source = replace(self._source, instrument=instrument)
            self._device.grader.bind(self._source)
        self._enter_lot(known)
        self._gps.place = known.position
        self._device.status.points = len(self._rows)
        self._device.labels.name = name
        self._device.labels.type_temperature(celsius)
        self.turn_fruit()

    def turn_fruit(self) -> None:
        self._play(int(self._rows[self._device.status.point]))

    def close_lot(self) -> None:
        if id := self._open:
            self._open, now = "", self._clock.wall()
            self._store.submit(lambda db: lots.close(db, now, id))

    def _enter_lot(self, known: Circumstances) -> None:
        """A block has a lot for each day that it was visited."""
        day = str(date.fromtimestamp(known.time)) if known.time and known.block else ""
        name = known.lot or f"{known.block or known.grower} {day}".strip() or self._usual_lot
        key = (fold(name), fold(known.grower), fold(known.block), day)
        is_new = key not in self._lots
        id = self._lots.setdefault(key, secrets.token_hex(8)) if name else ""
        if id != self._open:
            self.close_lot()  # at the time of its own last fruit
        self._clock.moment = known.time
        if id and id != self._open:
            self._open, now, wanted = id, self._clock.wall(), self._specification
            details = Details(
                product=self._device.status.product,
                grower=known.grower,
                block=known.block,
                operator=known.operator,
            )
            self._store.submit(
                lambda db: (
                    lots.start(db, name, now, details, wanted, id=id) if is_new else lots.resume(db, id, now)
                )
            )


def _product(config: Config, asked: str | None, known: list[Circumstances], source: str) -> str:
    names = {fold(name): name for name in config.all_products}
    named = {fold(each.product) for each in known if each.product}
    if asked is None and len(names) == 1:
        return next(iter(config.all_products))
    if asked is None and len(named) != 1:
        how = "--where product=NAME" if named else "--product"
        raise InputError(
            f"{source}: which product is this, of {listed(names.values())}? Choose one with {how}"
        )
    if (wanted := named.pop() if asked is None else fold(asked)) not in names:
        raise InputError(unknown_name("product", asked or wanted, filter(None, names.values())))
    return names[wanted]


def _on_a_bench(config: Config, product: str) -> Config:
    """What a configuration says of models, lanes and lots, without its hardware or its broker."""
    own = structs.replace(config.all_products[product], scan=None)
    bench = _bench(config.data_dir, own.models)
    if product:
        return structs.replace(bench, models=None, products={product: own}, grading=config.grading)
    return structs.replace(bench, specification=own.specification, grading=config.grading)


def _bench(data_dir: Path, models: list[Path]) -> Config:
    return Config(
        name="replay",
        data_dir=data_dir,
        models=models,
        points=PointSettings(kind="press-bench", scans=1, retakes=0),
        lamp=LampSettings(OutputPin(17), warm_up_s=0, longest_on_s=1e9),
    )


def _fruit(models: list[Model], dataset: Dataset, column: str | None, temperature: str | None) -> list[Fruit]:
    """Refuses what `predict` would, before anything is written."""
    readers = [bind(model, dataset) for model in models]
    # Each model checks the data. One that needs temperatures reads them most strictly, and comes last.
    by_need = sorted(models, key=lambda model: model.bundle.conditions.temperature_c is not None)
    found = [fruit_of(model, dataset, column, temperature) for model in by_need]
    fruit = found[-1] if found else fruit_of(None, dataset, column, temperature)
    for model, reader in zip(models, readers, strict=True):
        if model.bundle.screen:
            # A file cannot retake a refused point, which ends its fruit. Played last, it hides no positive.
            alone = reader.read_many(dataset.spectra, list(np.arange(len(dataset.spectra))[:, None]))
            refused = np.array([reading.status == "refused" for reading in alone])
            fruit = [f._replace(rows=f.rows[np.argsort(refused[f.rows], kind="stable")]) for f in fruit]
    return fruit


def replay(
    device: Path,
    dataset: Dataset,
    data_dir: Path,
    mqtt: MqttSettings | None,
    product: str | None,
    fruit_column: str | None,
    temperature_column: str | None,
) -> int:
    """`device` is a bundle or a configuration. Returns the exit status."""
    config = load_config(device) if device.suffix.lower() == ".toml" else _bench(data_dir, [device])
    rows = [each.rows for each in fruit_of(None, dataset, fruit_column, temperature_column)]
    known, notes = circumstances(dataset, rows)
    product = _product(config, product, known, dataset.source)
    settings = config.all_products[product]
    models = [Model.load(path) for path in settings.models]
    for path, model in zip(settings.models, models, strict=True):
        if (kind := model.bundle.conditions.input) != "spectrum":
            raise InputError(f"{path}: it reads {kind} from cubes, which no spectrometer gives; use predict")
    fruit = _fruit(models, dataset, fruit_column, temperature_column)
    refuse_real_data(data_dir)
    say(*notes, *["The configuration's broker is not used: give --broker."] * bool(config.mqtt and not mqtt))
    needs, clock = [model.bundle.conditions for model in models], _FileClock()
    rig = ReplayRig(
        clock,
        dataset.spectra,
        needs[0].wavelengths if dataset.wavelengths is None and needs else dataset.wavelengths,
        stated_quantity(dataset),
        dataset.integration_ms or next((each.integration_ms for each in needs if each.integration_ms), None),
    )
    config = structs.replace(_on_a_bench(config, product), data_dir=data_dir, mqtt=mqtt)
    usual_lot = Path(dataset.source).stem if settings.specification.limits else ""
    with Daemon(config, clock, World(config, clock, rig)) as daemon:
        player = _Player(rig, daemon, clock, list(zip(fruit, known, strict=True)), usual_lot)
        clock.repeat(player.step, "player")
        status = serve(daemon, len(fruit))
        player.close_lot()
        clock.moment = None
        return status if deliver(daemon) else 1
