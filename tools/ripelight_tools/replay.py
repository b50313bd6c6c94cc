"""Recorded spectra through the whole device: driver, references, models, store and broker."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ripelight.clock import VirtualClock
from ripelight.daemon.config import Config
from ripelight.daemon.running import deliver, refuse_real_data, serve
from ripelight.daemon.wiring import Daemon
from ripelight.daemon.world import World
from ripelight.emulator.operator import Operator
from ripelight.emulator.replay import ReplayRig
from ripelight.errors import InputError
from ripelight.hardware.lamp import LampSettings
from ripelight.hardware.pins import OutputPin
from ripelight.model.runtime import Model, Source
from ripelight.scan.device import Device
from ripelight.scan.points.settings import PointSettings
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.stated import stated_quantity
from ripelight_tools.prediction import Fruit, bind, fruit_of


class _Player(Operator):
    """Presents each fruit of a file, with one point for each of its rows."""

    def __init__(self, rig: ReplayRig, device: Device, source: Source, fruit: Iterable[Fruit]) -> None:
        super().__init__(rig, device)
        self._play = rig.play
        self._source = source
        self._fruit = iter(fruit)

    def take_fruit(self) -> None:
        name, self._rows, celsius, instrument = next(self._fruit)
        if instrument != self._source.instrument:  # the spectra are still those of the one that recorded them
            self._source = replace(self._source, instrument=instrument)
            self._device.grader.bind(self._source)
        self._device.status.points = len(self._rows)
        self._device.labels.name = name
        self._device.labels.type_temperature(celsius)
        self.turn_fruit()

    def turn_fruit(self) -> None:
        self._play(int(self._rows[self._device.status.point]))


def replay(
    bundle: Path,
    model: Model,
    dataset: Dataset,
    data_dir: Path,
    mqtt: MqttSettings | None,
    fruit_column: str | None,
    temperature_column: str | None,
) -> int:
    """Returns the exit status."""
    needs = model.bundle.conditions
    if needs.input != "spectrum":
        raise InputError(
            f"{bundle}: it reads {needs.input} from cubes, which no spectrometer gives; use predict"
        )
    reader = bind(model, dataset)  # refuses what `predict` would, before anything is written
    fruit = fruit_of(model, dataset, fruit_column, temperature_column)
    if model.bundle.screen:
        # A file cannot retake a refused point, which ends its fruit. Played last, it hides no positive one.
        alone = reader.read_many(dataset.spectra, list(np.arange(len(dataset.spectra))[:, None]))
        refused = np.array([reading.status == "refused" for reading in alone])
        fruit = [f._replace(rows=f.rows[np.argsort(refused[f.rows], kind="stable")]) for f in fruit]
    refuse_real_data(data_dir)
    clock = VirtualClock()
    rig = ReplayRig(
        clock,
        dataset.spectra,
        needs.wavelengths if dataset.wavelengths is None else dataset.wavelengths,
        stated_quantity(dataset),
        dataset.integration_ms or needs.integration_ms,
    )
    config = Config(
        name="replay",
        data_dir=data_dir,
        models=[bundle],
        points=PointSettings(kind="press-bench", scans=1, retakes=0),
        lamp=LampSettings(OutputPin(17), warm_up_s=0, longest_on_s=1e9),
        mqtt=mqtt,
    )
    with Daemon(config, clock, World(config, clock, rig)) as daemon:
        assert daemon.scanner
        daemon.device.grader.bind(source := daemon.scanner.source())
        clock.repeat(_Player(rig, daemon.device, source, fruit).step, "player")
        status = serve(daemon, len(fruit))
        return status if deliver(daemon) else 1
