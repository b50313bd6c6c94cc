"""The daemon benchmark's own side: the whole daemon, pressed as fast as it answers."""

import sys
from pathlib import Path
from typing import Any

from benchmarks.daemon_timing import FrameTimer
from ripelight.clock import VirtualClock
from ripelight.daemon.config import load_config
from ripelight.daemon.wiring import Daemon
from ripelight.emulator.operator import Operator


class _OneFruit(Operator):
    """Simulating a new fruit each time would time the emulator. The script keeps one fruit too."""

    def take_fruit(self) -> None:
        if not self._rig.fruit:
            self._rig.present("none")


def measure(config: Path, count: int) -> None:
    with Daemon(load_config(config), clock := VirtualClock()) as daemon:
        assert daemon.world
        assert daemon.publisher
        clock.repeat(_OneFruit(daemon.world.rig, daemon.device, every_s=0.05).step, "operator")
        daemon.loop.run_for(1)  # takes the references
        timer, record = FrameTimer(daemon.world.rig), daemon.device.record

        def timed(scans: Any, readings: Any, *rest: Any, **named: Any) -> None:
            timer.verdict()
            assert readings[0].status == "ok", readings[0].reason
            record(scans, readings, *rest, **named)

        daemon.device.record = timed  # type: ignore[method-assign]
        daemon.loop.run_for(1 + count)
        assert daemon.publisher.drain(10)
        timer.report()


if __name__ == "__main__":
    measure(Path(sys.argv[1]), int(sys.argv[2]))
