"""A simulated line-scan camera over trays of simulated pears, which saves ENVI cubes.

The pears' pigment and water bands lie where real ones do; the size of sugar's effect is made up.
"""

from collections.abc import Callable
from math import ceil, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ripelight.cubes.envi import write_cube
from ripelight.emulator.fruit import Orchard
from ripelight.spectra.arrays import Floats
from ripelight.status import Status

WAVELENGTHS = np.linspace(416.6, 994.9, 115)
STAGES = ("stage 1", "stage 2", "stage 3", "stage 4", "stage 5")  # of ripeness
_ON_TRAY = 6
_CELL = 40  # pixels of tray for each fruit, each way
_SAMPLES = 4 * _CELL
_FULL_SCALE = 4095
_FIELDS = {"simulated": "true", "tint": "12"}


class Pear(NamedTuple):
    fruit: str  # as the bench will call it
    brix: float
    ripeness: str


class Camera:
    def __init__(self, folder: Path, seed: int) -> None:
        self._folder = folder
        self._orchard = Orchard(WAVELENGTHS, seed)
        self._random = self._orchard.random
        across = np.linspace(-1, 1, _SAMPLES)[:, None]
        lamp = 0.15 + np.exp(-(((WAVELENGTHS - 720) / 210) ** 2))
        self._light = (2900 * (1 - 0.25 * across**2) * lamp).astype(np.float32)
        self._offset = np.random.default_rng(0).normal(110, 4, self._light.shape).astype(np.float32)

    def save_references(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for name, level in (("white", 1.0), ("dark", 0.0)):
            self._save(name, np.full((48, *self._light.shape), level, np.float32))

    def save_tray(self, name: str, count: int) -> list[Pear]:
        columns = min(4, ceil(sqrt(count)))
        scene = np.full((ceil(count / columns) * _CELL, *self._light.shape), 0.04, np.float32)
        pears = []
        for index in range(count):
            row, column = divmod(index, columns)
            stage = int(self._random.integers(len(STAGES)))
            brix = round(10.2 + 0.8 * stage + self._random.normal(0, 0.9), 1)
            left = column * _CELL + (4 - columns) * _CELL // 2
            self._paint(scene[row * _CELL : (row + 1) * _CELL, left : left + _CELL], stage, brix)
            pears.append(Pear(name if count == 1 else f"{name}_{index + 1}", brix, STAGES[stage]))
        self._save(name, scene)
        return pears

    def _paint(self, cell: Floats, stage: int, brix: float) -> None:
        orchard, around = self._orchard, self._orchard.around
        down, across = (np.indices(cell.shape[:2]) - _CELL / 2 + self._random.uniform(-1, 1)) / around(
            15, 0.05
        )
        radius = down**2 + (across / (0.82 + 0.2 * down).clip(0.3)) ** 2  # narrow at the stalk
        down, across, shade = (values[radius < 1, None] for values in (down, across, 1 - 0.3 * radius))
        # The calyx end is the sweeter, and the sunny side the less green.
        sugar = brix + self._random.normal(0, 0.3) + 0.9 * (down - down.mean())
        green = around(2.2 * 0.62**stage, 0.12) * (1 + 0.25 * across * self._random.uniform(-1, 1))
        absorption = (
            green * orchard.chlorophyll
            + around(1.4 + 0.25 * stage, 0.12) * orchard.carotenoid
            + around(0.1, 0.2) * orchard.browning
            + around(0.5, 0.06) * (orchard.water + self._random.uniform(-1, 1) * orchard.warming)
            + 0.0012 * sugar * orchard.sugar
            + around(0.04, 0.15)
        )
        ratio = absorption * np.exp(around(0.5, 0.2) * orchard.log_wavelength)
        cell[radius < 1] = (0.02 + 1 + ratio - np.sqrt(ratio * (ratio + 2))) * shade * around(0.95, 0.03)

    def _save(self, name: str, reflectance: Floats) -> None:
        light = reflectance * self._light
        noise = self._random.standard_normal(light.shape, np.float32) * np.sqrt(9 + 0.2 * light)
        counts = np.clip(np.rint(light + self._offset + noise), 0, _FULL_SCALE).astype(np.uint16)
        write_cube(self._folder / f"{name}.hdr", counts, WAVELENGTHS, _FIELDS)


def keep_saving(folder: Path, status: Status, stored: int, count: int | None) -> Callable[[], float]:
    """Work to repeat for the demo: a new tray once the last is graded. `stored` fruit were there before."""
    camera = Camera(folder, seed=1000 + stored)
    camera.save_references()
    saved = 0

    def save() -> float:
        nonlocal saved
        if status.fruit >= saved and saved != count:
            if saved:
                for old in (f"tray{stored + saved - _ON_TRAY + 1}{suffix}" for suffix in (".hdr", ".raw")):
                    (folder / old).unlink(missing_ok=True)
            on_tray = min(_ON_TRAY, count - saved) if count else _ON_TRAY
            saved += len(camera.save_tray(f"tray{stored + saved + 1}", on_tray))
        return 3.0

    return save


def simulate_trays(folder: Path, count: int, seed: int) -> list[Pear]:
    """Save references, and `count` pears on as many trays as they need."""
    camera = Camera(folder, seed)
    camera.save_references()
    return [
        pear
        for tray, start in enumerate(range(0, count, _ON_TRAY), 1)
        for pear in camera.save_tray(f"tray{tray:03d}", min(_ON_TRAY, count - start))
    ]
