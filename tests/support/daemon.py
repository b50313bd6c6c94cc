"""A whole daemon on emulated hardware in virtual time, worked by hand."""

import msgspec

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import SHIPPED, demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.files import replacing
from ripelight.model.bundle import pack
from ripelight.model.runtime import Model
from ripelight.scan.commands import Scan
from ripelight.store.database import reading
from ripelight.store.queries import results


def successor(name, path, **conditions):
    """Write a shipped bundle anew, with another digest."""
    bundle = Model.load(SHIPPED / f"{name}.rlm").bundle
    changed = msgspec.structs.replace(
        bundle, conditions=msgspec.structs.replace(bundle.conditions, instruments=["NEW"], **conditions)
    )
    with replacing(path) as scratch:
        scratch.write_bytes(pack(changed))
    return Model.load(path).digest


class Probe(Daemon):
    """The demo's melon probe, with `changes` to its configuration."""

    def __init__(self, folder, clock=None, **changes):
        config = demo_config("probe", folder, None, hands_free=False)
        super().__init__(msgspec.structs.replace(config, **changes), clock or VirtualClock())
        self.rig, self.status, self.lines = self.world.rig, self.device.status, self.world.pins.lines
        self.signals = []
        self.cycle._signal = self.signals.append

    @property
    def prompt(self):
        return self.status.prompt.code

    @property
    def problem(self):
        return self.status.problem and self.status.problem.code

    def do(self, *commands):
        for command in commands:
            assert self.device.send(command)
        return self.loop.run(self.device.commands.empty)

    def wait(self, seconds):
        end = self.clock.monotonic() + seconds
        return self.loop.run(lambda: self.clock.monotonic() >= end)

    def press(self, on=None, times=1):
        if on:
            self.rig.present(on)
        for _ in range(times):
            self.do(Scan())
            self.rig.turn()

    def take_references(self):
        while self.prompt in ("take_dark", "take_white"):
            self.press("cap" if self.prompt == "take_dark" else "white")
            assert not self.problem

    def stored(self):
        self.store.flush()
        with reading(self.config.data_dir) as db:
            return list(results(db, "1 ORDER BY seq"))
