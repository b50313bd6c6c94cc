"""Everything round the virtual board. The test calls the methods of Surroundings, as lines of JSON."""

import json
import os
import subprocess
import time
import traceback
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from cable import Cable
from header import Header
from msgspec.structs import replace

from ripelight import systemd
from ripelight.clock import Clock
from ripelight.daemon.config import load_config
from ripelight.emulator.belt import EmulatedBelt
from ripelight.emulator.pins import EmulatedPins
from ripelight.emulator.rig import melon_rig, pomelo_rig
from ripelight.hardware.pins import InputPin, find_pins
from ripelight.model.bundle import pack, unpack
from ripelight.screen.settings import USUAL_PORT

CONFIG = Path("/etc/ripelight/config.toml")
PORT = Path("/dev/virtio-ports/test")


class Surroundings:
    def __init__(self):
        self._clock = Clock()
        self._header = Header()
        self._cable = self._belt = None
        self._landed = []
        self._clock.repeat(self._header.poll, "wires")
        self.wire()

    def wire(self):
        """Build the probe or the station that the configuration describes, and plug its spectrometer in."""
        self._config = config = load_config(CONFIG)
        self._pins, self._header.watched = EmulatedPins(self._clock), {}
        for _, pin in find_pins(config):
            line = self._pins.lines[pin.line]
            self._header.pull(pin.line, pin.active_low)
            if isinstance(pin, InputPin):
                line.watchers.append(partial(self._drive, pin))
            else:
                self._header.watched[pin.line] = line.set
        self._pins.lines[config.lamp.pin.line].watchers.append(
            lambda edge: self._rig.scene.switch_lamp(edge.active)
        )
        self.fit(None)

    def fit(self, model):
        self.unplug()
        self._rig = (pomelo_rig if self._config.belt else melon_rig)(self._clock, model=model)
        self.plug()

    def plug(self):
        self._cable = Cable(self._rig.unit)

    def unplug(self):
        if self._cable:
            self._cable.unplug()
            self._cable = None
            time.sleep(1)  # for the kernel to free the port

    def mute(self):
        self._cable.mute = True

    def answered(self):
        return self._cable.answered

    def present(self, thing):
        self._rig.present(thing)

    def turn(self):
        self._rig.turn()

    def run_belt(self, mm_per_s, fruit_per_s, count):
        if self._belt:
            self._belt.close()
        self._landed = []
        self._belt = EmulatedBelt(
            self._rig,
            self._pins,
            self._clock,
            self._config.belt,
            mm_per_s=mm_per_s,
            fruit_per_s=fruit_per_s,
            count=count,
        )
        self._belt.on_exit = lambda fruit: self._landed.append({**fruit.truth, "lane": fruit.lane})

    def stop_belt(self):
        self._belt.close()
        self._belt = None

    def landed(self):
        return self._landed

    def pull(self, line, up):
        self._header.pull(line, up)

    def press(self, line, seconds):
        self._header.pull(line, False)
        time.sleep(seconds)
        self._header.pull(line, True)

    def high(self, line):
        return self._header.high(line)

    def rises(self, line):
        return self._header.rises[line]

    def sleep(self, seconds):
        time.sleep(seconds)
        return time.monotonic()

    def shell(self, command):
        done = subprocess.run(["nice", "-n", "20", "sh", "-ec", command], capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    def browse(self, path, action):
        with closing(HTTPConnection("127.0.0.1", USUAL_PORT, timeout=30)) as screen:
            body = action and json.dumps(action)
            screen.request("POST" if action else "GET", path, body, {"Content-Type": "application/json"})
            response = screen.getresponse()
            assert response.status == 200, response.read()
            return response.read().decode()

    def pass_off_as_real(self):
        """The kernel's USB counts as a real instrument, which refuses bundles of simulated fruit."""
        for path in CONFIG.parent.glob("*.rlm"):
            path.write_bytes(pack(replace(unpack(path.read_bytes()), simulated=False)))

    def _drive(self, pin, edge):
        self._header.pull(pin.line, edge.active != pin.active_low)


def main():
    surroundings = Surroundings()
    systemd.notify("READY=1")
    while not PORT.exists():
        time.sleep(0.1)
    port = os.open(PORT, os.O_RDWR)  # it can be opened only once
    with os.fdopen(port, "rb") as calls, os.fdopen(port, "wb", closefd=False) as answers:
        os.write(port, b"listening\n")
        for call in calls:
            name, *arguments = json.loads(call)
            try:
                answer = [None, getattr(surroundings, name)(*arguments)]
            except Exception:
                answer = [traceback.format_exc(), None]
            answers.write(json.dumps(answer).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    main()
