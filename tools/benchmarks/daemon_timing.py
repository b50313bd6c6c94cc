"""The one stopwatch for both sides of the daemon benchmark."""

import json
import time
from pathlib import Path

import numpy as np

from ripelight.emulator.rig import Rig


def peak_mb(pid: int | str = "self") -> float:
    """The most memory that a process has held."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def cpu_s(pid: int) -> float:
    """The processor time of a process's threads, which a busy machine distorts less than the clock's."""
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


class FrameTimer:
    """Times from the moment that the emulated spectrometer has a frame ready on USB."""

    def __init__(self, rig: Rig) -> None:
        self._latencies: list[float] = []
        self._began, self._cpu_s = time.perf_counter(), time.process_time()
        receive = rig.unit.receive

        def stamped(message: bytes) -> None:
            receive(message)
            self._ready = time.perf_counter()

        rig.unit.receive = stamped  # type: ignore[method-assign]

    def verdict(self) -> None:
        self._latencies.append(time.perf_counter() - self._ready)

    def report(self) -> None:
        """Call it once the last reading is committed and the broker has accepted it."""
        rate = len(self._latencies) / (time.perf_counter() - self._began)
        cpu, latency = (time.process_time() - self._cpu_s) / len(self._latencies), np.median(self._latencies)
        print(json.dumps({"latency": 1000 * latency, "rate": rate, "cpu": 1000 * cpu, "memory": peak_mb()}))
