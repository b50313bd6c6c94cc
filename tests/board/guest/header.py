"""A Pi 4's GPIO header as the kernel's gpio-sim chip, seen from the side of the wires."""

import os
from collections import Counter
from pathlib import Path

LINES = 28
_POLL_S = 0.005


class Header:
    def __init__(self):
        chip = Path("/sys/kernel/config/gpio-sim/board")
        for line in range(LINES):
            (chip / f"bank/line{line}").mkdir(parents=True)
            (chip / f"bank/line{line}/name").write_text(f"GPIO{line}")
        (chip / "bank/label").write_text("pinctrl-bcm2711")
        (chip / "bank/num_lines").write_text(str(LINES))
        (chip / "live").write_text("1")
        names = ((chip / name).read_text().strip() for name in ("dev_name", "bank/chip_name"))
        folder = Path("/sys/devices/platform", *names)
        self._values = [os.open(folder / f"sim_gpio{line}/value", os.O_RDONLY) for line in range(LINES)]
        self._pulls = [os.open(folder / f"sim_gpio{line}/pull", os.O_WRONLY) for line in range(LINES)]
        self.watched = {}  # a line, and what to tell of its level
        self.rises = Counter()
        self._levels = {}

    def high(self, line):
        return os.pread(self._values[line], 1, 0) == b"1"

    def pull(self, line, up):
        """A resistor, or a contact: it sets the level unless the board drives the line."""
        os.pwrite(self._pulls[line], b"pull-up" if up else b"pull-down", 0)

    def poll(self):
        for line, tell in [*self.watched.items()]:
            if (high := self.high(line)) != self._levels.get(line, False):
                self._levels[line] = high
                self.rises[line] += high
                tell(high)
        return _POLL_S
