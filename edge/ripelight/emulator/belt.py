"""An emulated belt. It knows only pins and light, so it can tell where each fruit really ended up."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ripelight.clock import Clock
from ripelight.emulator.pins import EmulatedPins
from ripelight.emulator.rig import Rig
from ripelight.hardware.pins import Edge, InputPin, OutputPin
from ripelight.products.lanes import GradingSettings, LaneRule, Range
from ripelight.scan.belt.settings import BeltSettings, EncoderSettings, GateSettings
from ripelight.spectra.arrays import Floats

POMELO_BELT = BeltSettings(
    sensor=InputPin(5),
    encoder=EncoderSettings(InputPin(6), mm_per_pulse=10),
    beam_mm=150,
    shortest_mm=110,
    longest_mm=200,
    gates=[
        GateSettings("premium", OutputPin(16), at_mm=600),
        GateSettings("sound", OutputPin(19), at_mm=850),
        GateSettings("juice", OutputPin(20), at_mm=1100),
        GateSettings("reject", OutputPin(21), at_mm=1350),
    ],
    feed=OutputPin(12),
    shutter=OutputPin(13),
    standard=OutputPin(26),
)
POMELO_GRADING = GradingSettings(
    [
        LaneRule("premium", {"granulation": ["none"], "brix": Range(min=11)}),
        LaneRule("sound", {"granulation": ["none"]}),
        LaneRule("juice", {"granulation": ["mild"]}),
        LaneRule("reject", {"granulation": ["moderate"]}),
    ]
)

_FEEDER_MM = 300.0  # before the sensor
_HARVEST = {"none": 0.6, "mild": 0.22, "moderate": 0.14, "severe": 0.04}
_MOST_ON_BELT = 128
_TICK_S = 0.001, 0.02


@dataclass(eq=False)
class Carried:
    front: float  # the belt's position as it reaches the sensor
    length: float
    truth: dict[str, str | float]
    view: Floats
    covered: float  # how much of its half-length blocks the beam; beyond that, light passes the edge
    lane: str | None = None  # the gate that took it; None if it ran to the end of the belt
    gate_error_s: float | None = None  # that gate's lateness against the fruit's middle


class EmulatedBelt:
    def __init__(
        self,
        rig: Rig,
        pins: EmulatedPins,
        clock: Clock,
        settings: BeltSettings = POMELO_BELT,
        *,
        mm_per_s: float = 500.0,
        fruit_per_s: float = 2.0,
        count: int | None = None,
        seed: int = 0,
    ) -> None:
        """It runs from now on, and feeds `count` fruit in all."""
        self.kind: str | None = None  # one of the rig's kinds; None for a mixed harvest
        self.feeding = True  # False: whoever feeds it has stopped
        self.bounces = False  # the sensor chatters at each edge
        self.encoder_works = True
        self.slip = 0.0  # the share of the belt's travel that the encoder misses; below 0, it counts too much
        self._recent: deque[Carried] = deque(maxlen=_MOST_ON_BELT)
        self.on_exit: Callable[[Carried], None] = lambda fruit: None
        self._rig, self._lines, self._clock, self._settings = rig, pins.lines, clock, settings
        self._full_speed, self._pitch = mm_per_s, mm_per_s / fruit_per_s
        self._left = math.inf if count is None else count
        self._random = np.random.default_rng(seed)
        self._motion = clock.monotonic(), 0.0, 0.0  # since when, from where, how fast
        self._carried: tuple[Carried, ...] = ()
        self._sensor_edges: deque[tuple[float, bool]] = deque()
        self._next_front = 0.0
        self._touching = 0
        self._by_hand = False
        self._encoder_edges = 0
        self._encoder_mm = 0.0  # where the last of them came
        self._end_mm = max([settings.beam_mm, *(gate.at_mm for gate in settings.gates)])
        self._connect()
        self.run(True)
        self.close = clock.repeat(self._tick, "emulated belt")

    def run(self, on: bool) -> None:
        now = self._clock.monotonic()
        self._motion = now, self._position(now), self._full_speed if on else 0.0
        if self._settings.set_speed:
            self._lines[self._settings.set_speed.running.line].set(on)

    def crowd(self) -> None:
        """The next two fruit touch."""
        self._touching += 1

    def lay_check_sample(self) -> None:
        """By hand, whatever the feeder does."""
        self._by_hand = True

    def _connect(self) -> None:
        scene, settings, white = self._rig.scene, self._settings, self._rig.things["white"]
        scene.moving = self._in_beam
        scene.place(1.0)
        if settings.shutter:
            self._lines[settings.shutter.line].watchers.append(lambda edge: scene.shut(edge.active))
        if settings.standard:
            watchers = self._lines[settings.standard.line].watchers
            watchers.append(lambda edge: scene.insert(white if edge.active else None))
        for gate in settings.gates:
            self._lines[gate.pin.line].watchers.append(partial(self._gate_moved, gate))

    def _position(self, time: float) -> float:
        since, start, speed = self._motion
        return start + speed * (time - since)

    def _time(self, position: float) -> float:
        since, start, speed = self._motion
        return since + (position - start) / speed if speed else since

    def carried_as(self, counts: Floats) -> Carried:
        """The fruit that gave these counts above the dark. A station may record one long after its scan."""

        def likeness(fruit: Carried) -> float:  # one at a time: a table of them all would take 3 MB
            shape = fruit.view * self._rig.scene.lamp
            return float(shape @ counts / math.sqrt(shape @ shape))

        return max(list(self._recent), key=likeness)

    def _at(self, position: float) -> Carried | None:
        return next((fruit for fruit in self._carried if 0 <= position - fruit.front <= fruit.length), None)

    def _in_beam(self, began: float, ended: float) -> Floats | float:
        first, last = (self._position(time) - self._settings.beam_mm for time in (began, ended))
        fruit = self._at((first + last) / 2)
        if not fruit:
            return 1.0
        start, end = (2 * (place - fruit.front) / fruit.length - 1 for place in (first, last))
        # The path is longest, and the light dimmest, through the middle.
        through = math.exp(0.5 * ((start + end) / 2) ** 2) / 1.1
        past_edge = 2e-4 * math.exp(min((max(-start, end) - fruit.covered) / 0.012, 8))
        return fruit.view * through + past_edge

    def _gate_moved(self, gate: GateSettings, edge: Edge) -> None:
        acts = edge.time + gate.lead_ms / 1000
        if edge.active and (fruit := self._at(self._position(acts) - gate.at_mm)) and not fruit.lane:
            fruit.lane = gate.lane
            fruit.gate_error_s = acts - self._time(fruit.front + fruit.length / 2 + gate.at_mm)

    def _tick(self) -> float:
        now, settings = self._clock.monotonic(), self._settings
        position, next_mm = self._position(now), math.inf
        self._feed(position)
        if encoder := settings.encoder:
            step_mm = encoder.mm_per_pulse / 2 / (1 - self.slip)
            while (next_mm := self._encoder_mm + step_mm) <= position + 1e-6:
                self._encoder_edges, self._encoder_mm = self._encoder_edges + 1, next_mm
                if self.encoder_works:
                    self._lines[encoder.pin.line].set(self._encoder_edges % 2 == 1, at=self._time(next_mm))
        while self._sensor_edges and self._sensor_edges[0][0] <= position:
            place, active = self._sensor_edges.popleft()
            self._lines[settings.sensor.line].set(active, at=self._time(place))
        for gate in settings.gates:  # one that stays on takes whatever comes
            if self._lines[gate.pin.line].active() and (fruit := self._at(position - gate.at_mm)):
                fruit.lane = fruit.lane or gate.lane
        while self._carried and (gone := self._carried[0]).front + gone.length + self._end_mm < position:
            self._carried = self._carried[1:]
            self.on_exit(gone)
        if self._sensor_edges:
            next_mm = min(next_mm, self._sensor_edges[0][0])
        return min(max(self._time(next_mm) - now, _TICK_S[0]), _TICK_S[1]) if self._motion[2] else _TICK_S[1]

    def _feed(self, position: float) -> None:
        feed = self._settings.feed
        if self._by_hand:
            self._by_hand = False
            front = max(self._next_front, position + _FEEDER_MM)
            self._lay(front, {}, np.asarray(self._rig.things["check_sample"]))
            self._next_front = front + self._pitch
        if self._left <= 0 or not self.feeding or (feed and not self._lines[feed.line].active()):
            self._next_front = max(self._next_front, position + _FEEDER_MM)
            return
        self._next_front = max(self._next_front, position + _FEEDER_MM / 2)
        while self._left > 0 and self._next_front <= position + _FEEDER_MM:
            front = self._next_front
            fruit = self._lay_fruit(front)
            if self._touching:
                self._touching -= 1
                front += fruit.length
                self._lay_fruit(front)
            self._next_front = front + self._pitch

    def _lay_fruit(self, front: float) -> Carried:
        assert self._rig.grow
        kind = self.kind or str(self._random.choice(list(_HARVEST), p=list(_HARVEST.values())))
        fruit = self._rig.grow(kind)
        self._left -= 1
        return self._lay(front, fruit.truth, fruit.view())

    def _lay(self, front: float, truth: dict[str, str | float], view: Floats) -> Carried:
        settings, random = self._settings, self._random
        length = settings.shortest_mm + (settings.longest_mm - settings.shortest_mm) * random.uniform(
            0.25, 0.65
        )
        carried = Carried(front, length, truth, view, covered=random.uniform(0.76, 0.9))
        self._recent.append(carried)
        for place, active in ((front, True), (front + length, False)):
            chatter = (0.0, 0.6, 1.1, 1.5, 2.0) if self.bounces else (0.0,)
            self._sensor_edges.extend(
                (place + mm, active ^ (turn % 2 == 1)) for turn, mm in enumerate(chatter)
            )
        self._carried = (*self._carried, carried)
        return carried
