"""Labelled simulated fruit, measured by the emulated instrument through the device's own scanner."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from ripelight.alarms import Alarms
from ripelight.clock import VirtualClock
from ripelight.emulator.rig import Rig, melon_rig, pomelo_rig
from ripelight.scan.scanner import Scanner
from ripelight.spectra.white import WHITE_COLUMN
from ripelight.store.export import white_cell
from ripelight.store.records import ScanRecord

Species = Literal["pomelo", "melon"]

POINTS = {"pomelo": 1, "melon": 4}  # one pass on the belt; four points round the equator
_FRUIT_PER_REFERENCE = 10


class SimulatedFruit(NamedTuple):
    name: str
    truth: dict[str, str | float]
    scans: list[ScanRecord]


def take_references(rig: Rig, scanner: Scanner) -> None:
    """Do as an operator would, and leave the lamp on."""
    while missing := scanner.needs():
        rig.present("white")
        rig.scene.switch_lamp(missing == "white")
        (scanner.take_white if missing == "white" else scanner.take_dark)()
    rig.scene.switch_lamp(True)


def simulate(
    species: Species, count: int, seed: int = 0, points: int | None = None
) -> Iterator[SimulatedFruit]:
    """Equal numbers of each class in turn. Severe granulation is left out, as calibrations leave it out."""
    clock = VirtualClock()
    rig = (pomelo_rig if species == "pomelo" else melon_rig)(clock, seed)
    kinds = [kind for kind in rig.kinds if kind != "severe"]
    settings = rig.scan_settings
    scanner = Scanner(rig.spectrometer, settings, clock, Alarms())
    random = np.random.default_rng(seed)
    for number in range(count):
        if number % _FRUIT_PER_REFERENCE == 0:
            # Each reference has noise of its own, and a lamp fades over its life.
            rig.scene.age_lamp(random.uniform(0.85, 1.03))
            scanner.forget()
            scanner.trust_next_white()  # or a faded lamp is an alarm
        scanner.settings = settings
        take_references(rig, scanner)
        if species == "pomelo":  # a belt gives few frames of a fast or small fruit, and many of a slow one
            scanner.settings = msgspec.structs.replace(settings, frames=int(random.integers(2, 17)))
        fruit = rig.present(kinds[number % len(kinds)])
        assert fruit
        scans = []
        for _ in range(points or POINTS[species]):
            scans.append(scanner.scan())
            rig.turn()
        yield SimulatedFruit(f"{species}-{seed}-{number + 1:04d}", fruit.truth, scans)
    scanner.close()


def table(fruits: Iterable[SimulatedFruit]) -> Iterator[list[str | float]]:
    """A header, then a row for each scan, which states how it was taken and that it is simulated."""
    for number, fruit in enumerate(fruits):
        setup = fruit.scans[0].setup
        facts = {
            "fruit": fruit.name,
            **fruit.truth,
            "quantity": setup.quantity,
            "instrument": setup.instrument,
        }
        facts |= {
            "integration_ms": setup.integration_ms or "",
            WHITE_COLUMN: white_cell(setup),
            "simulated": "true",
        }
        if not number:
            yield [*facts, *setup.wavelengths.round(3).tolist()]
        for scan in fruit.scans:
            values = np.asarray(scan.spectrum, dtype=np.float64).round(1 if setup.quantity == "counts" else 5)
            yield [*facts.values(), *values.tolist()]
