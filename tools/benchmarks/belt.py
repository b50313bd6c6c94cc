"""The whole daemon on the emulated belt in real time, with the screen open and a disk that stalls."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.screen import watching
from ripelight.clock import Clock
from ripelight.daemon.config import Config
from ripelight.daemon.demo import demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.daemon.world import World
from ripelight.emulator.belt import POMELO_BELT, Carried, EmulatedBelt
from ripelight.emulator.rig import pomelo_rig
from ripelight.model.bundle import pack
from ripelight.model.runtime import Model
from ripelight.scan.belt.settings import BeltSettings
from ripelight.scan.device import Device
from ripelight.store.records import StoredReading

STALL_S, STALL_EVERY_S = 0.3, 3.0
TARGET_MS = 5.0
BY_THE_MODEL = {"not_finite", "no_signal", "reversed", "wrong_scale", "wrong_sample"}  # its refusals


class Line(NamedTuple):
    name: str
    belt: BeltSettings
    mm_per_s: float
    fruit_per_s: float
    frame_ms: float


SMALL_FRUIT = replace(
    POMELO_BELT,
    shortest_mm=58,
    longest_mm=85,
    gates=[replace(gate, pulse_ms=20) for gate in POMELO_BELT.gates],
)
LINES = (Line("Pomelos", POMELO_BELT, 500, 2, 10), Line("70 mm fruit", SMALL_FRUIT, 2000, 20, 4))


class BeltWorld(World):
    def __init__(self, config: Config, clock: Clock, line: Line, count: int) -> None:
        super().__init__(config, clock, pomelo_rig(clock, seed=1000, integration_ms=line.frame_ms), count)
        self.line = line
        self.exited: list[Carried] = []

    @contextmanager
    def running(self, device: Device) -> Iterator[None]:
        line = self.line
        self.belt = belt = EmulatedBelt(
            self.rig,
            self.pins,
            device.clock,
            line.belt,
            mm_per_s=line.mm_per_s,
            fruit_per_s=line.fruit_per_s,
            count=self._count,
        )
        belt.on_exit = self.exited.append
        try:
            yield
        finally:
            belt.close()


def configure(line: Line, folder: Path) -> Config:
    """The demo's station. A shorter frame gets a stronger lamp, so the same models fit once they say so."""
    config = demo_config("station", folder / "data", None, hands_free=True)
    for path in config.model_files[""]:
        bundle = Model.load(path).bundle
        conditions = replace(bundle.conditions, integration_ms=line.frame_ms)
        (folder / path.name).write_bytes(pack(replace(bundle, conditions=conditions)))
    return replace(
        config, belt=line.belt, scan=None, models=[folder / path.name for path in config.model_files[""]]
    )


def run(line: Line, seconds: float, folder: Path) -> str:
    count, clock = round(seconds * line.fruit_per_s), Clock()
    config = configure(line, folder)
    world = BeltWorld(config, clock, line, count)
    stored: list[StoredReading] = []
    with Daemon(config, clock, world) as daemon:
        daemon.store.listeners.append(stored.extend)

        def stall() -> float:
            daemon.store.submit(lambda db: time.sleep(STALL_S))
            return STALL_EVERY_S

        assert daemon.screen
        end_stalls = clock.repeat(stall, "disk stalls")
        with watching(daemon.screen.url):
            daemon.loop.run(lambda: len(world.exited) == count)
        end_stalls()
    causes = daemon.device.status.fail_safe
    fruit = list({reading.fruit_id: reading for reading in stored}.values())
    unseen = sum(reading.status == "refused" and reading.code not in BY_THE_MODEL for reading in fruit)
    missed = count - len(fruit) + unseen + causes.get("late", 0)
    taken = [carried.lane or config.grading.fail_safe for carried in world.exited]
    wrong = sum(reading.lane != lane for reading, lane in zip(fruit, taken, strict=False))
    errors = [1000 * abs(each.gate_error_s) for each in world.exited if each.gate_error_s is not None]
    median, p99, worst = np.percentile(errors, [50, 99, 100])
    return (
        f"| {line.name}, {line.mm_per_s / 1000:g} m/s, {line.frame_ms:g} ms, {line.fruit_per_s:g}/s "
        f"| {count} | {missed} | {wrong} | {len(errors)} | {median:.2f} | {p99:.2f} | {worst:.2f} "
        f"| {TARGET_MS / p99:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="for each of the two lines")
    seconds = parser.parse_args().seconds
    print("| Line | Fruit | Missed | Wrong lane | Gates | Median ms | p99 ms | Worst ms | 5 ms / p99 |")
    print("|---|---|---|---|---|---|---|---|---|")
    for line in LINES:
        with tempfile.TemporaryDirectory() as folder:
            print(run(line, seconds, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
