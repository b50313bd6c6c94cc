"""An emulated operator, who reads the prompt, does what it says and presses."""

import random

from ripelight.emulator.rig import Rig
from ripelight.scan.commands import Scan
from ripelight.scan.device import Device


class Operator:
    def __init__(self, rig: Rig, device: Device, every_s: float = 1.0, seed: int = 0) -> None:
        self._rig = rig
        self._device = device
        self._every_s = every_s
        self._random = random.Random(seed)
        self._point = 0

    def step(self) -> float:
        status = self._device.status
        if status.scanning or not status.prompt:
            return self._every_s
        match status.prompt.code:
            case "take_dark":
                self._rig.present("cap")
            case "take_white":
                self._rig.present("white")
            case "probe_first" | "bench_first":
                self.take_fruit()
            case "probe_next" | "bench_next" | "retake" | "finish_fruit":
                self.turn_fruit()
            case code if code != "light_lamp":
                return max(self._every_s, 0.05)
        self._device.send(Scan())
        return self._every_s

    def assist(self) -> float:
        """For a visitor who chooses and presses: only show another side of the fruit for each point."""
        status = self._device.status
        if status.point != self._point and not status.scanning:
            self._point = status.point
            self._rig.turn()
        return 0.25

    def take_fruit(self) -> None:
        self._rig.present(self._random.choice(self._rig.kinds))

    def turn_fruit(self) -> None:
        self._rig.turn()
