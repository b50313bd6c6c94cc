"""The part of the station that keeps time: it follows fruit along the belt, and fires each one's gate.

It runs on a thread of its own, so that neither a slow model nor a hung spectrometer can hold a gate back or
leave it open. The scan loop uses the methods that take the lock.
"""

import threading
from collections import deque
from dataclasses import dataclass
from math import inf

from ripelight.clock import Clock
from ripelight.hardware.pins import Edge, Output, Pins
from ripelight.hardware.plc import Plc, Verdict
from ripelight.notices import Code
from ripelight.scan.belt.odometer import TOLERANCE, Encoder, Odometer, SetSpeed
from ripelight.scan.belt.settings import BeltSettings, GateSettings
from ripelight.scan.belt.tracker import Passing, Tracker

QUIET_S = 1.5  # without fruit: the feeder has run empty
_TICK_S = 0.005
_SHORTEST_TICK_S = 0.0002
_LINE_S = 0.25  # the longest that a line to the PLC may be late, however slow the belt
_PATIENT_S = 2.0  # in virtual time, where the belt waits for the PLC


@dataclass
class _Gate:
    settings: GateSettings
    output: Output
    until: float | None = None  # while it is on
    serving: int = 0  # that fruit's number


class Sorter:
    def __init__(
        self, settings: BeltSettings, fail_safe: str, pins: Pins, clock: Clock, plc: Plc | None
    ) -> None:
        self._settings = settings
        self._fail_safe = fail_safe
        self._clock = clock
        self._plc = plc
        self._gates = {gate.lane: _Gate(gate, pins.output(gate.pin)) for gate in settings.gates}
        self._lock = threading.Lock()
        self._motion: deque[Edge] = deque()
        self.failure: Exception | None = None
        self.overran_at = -inf
        self.slipping = False  # slip has cost a fruit its lane, and may do so again
        self._slip = 0.0
        self._odometer: Odometer
        now = clock.monotonic()
        if settings.encoder:
            self._odometer = Encoder(settings)
            pins.input(settings.encoder.pin, self._motion.append)
        else:
            assert settings.set_speed
            self._odometer = SetSpeed(settings.set_speed)
            self._odometer.note(
                Edge(now, pins.input(settings.set_speed.running, self._motion.append).active())
            )
        self._tracker = Tracker(settings, self._odometer)
        if pins.input(settings.sensor, self._tracker.edges.append).active():
            self._tracker.edges.appendleft(Edge(now, True, lost=1))  # its front was never seen
        self._stop = clock.repeat(self._tick, "gates")

    def position(self) -> float:
        with self._lock:
            return self._odometer.position(self._clock.monotonic())

    def travel(self, began: float, ended: float) -> tuple[float, float] | None:
        """The belt's position at two recent times, once the encoder's pulses round them have come."""
        with self._lock:
            self._note_motion()
            if not self._odometer.settled(ended, self._clock.monotonic()):
                return None
            return self._odometer.position(began), self._odometer.position(ended)

    def note_slip(self, share: float) -> None:
        """Fruit is out of place by this share of its way from the sensor."""
        self._slip = share
        if share * max(self._settings.exits_mm, default=0) <= TOLERANCE * self._settings.shortest_mm:
            self.slipping = False

    def speed(self) -> float:
        with self._lock:
            return self._odometer.speed(self._clock.monotonic())

    def blocked_for(self) -> float:
        with self._lock:
            return self._tracker.blocked_for(self._clock.monotonic())

    def unexplained_edges(self) -> int:
        return self._tracker.unexplained_edges

    def clear_for(self) -> float | None:
        """Seconds since a fruit was last at the sensor; None while one is between there and the beam."""
        with self._lock:
            tracker, now = self._tracker, self._clock.monotonic()
            beam = self._odometer.position(now) - self._settings.beam_mm
            if tracker.edges or tracker.arriving or (tracker.fruit and tracker.fruit[-1].back > beam):
                return None
            return now - tracker.last_seen

    def empty(self) -> bool:
        """The feeder has run dry, and the last fruit has gone its way."""
        return (self.clear_for() or 0.0) >= QUIET_S and not self._tracker.fruit

    def newest(self) -> Passing | None:
        """The last fruit to have passed the sensor, if it is still on its way."""
        with self._lock:
            return self._tracker.fruit[-1] if self._tracker.fruit else None

    def to_grade(self, position: float) -> Passing | None:
        """The first ungraded fruit, if it has left the beam by that position."""
        with self._lock:
            fruit = next((fruit for fruit in self._tracker.fruit if fruit.lane is None), None)
        return fruit if fruit and fruit.back + self._settings.beam_mm <= position else None

    def decide(self, fruit: Passing, lane: str) -> None:
        with self._lock:
            fruit.lane = self._fail_safe if fruit.sorted else lane

    def finished(self) -> list[Passing]:
        """The fruit that are graded and have gone their way, in the order in which they came."""
        done, fruit = [], self._tracker.fruit
        with self._lock:
            beam = self._odometer.position(self._clock.monotonic()) - self._settings.beam_mm
            while fruit and fruit[0].lane and fruit[0].back <= beam and self._passed(fruit[0]):
                done.append(fruit.popleft())
        return done

    def stranded(self) -> list[Passing]:
        """Give up the places of the fruit on a standing belt, and return them."""
        with self._lock:
            self._tracker.lose_track()
            return list(self._tracker.fruit)

    def close(self) -> list[Passing]:
        """Shut every gate, and return the fruit still on the belt."""
        self._stop()
        self._shut_all()
        return list(self._tracker.fruit)

    def _passed(self, fruit: Passing) -> bool:
        """Whether no gate or PLC needs to know of it any more, if only to keep clear of it."""
        told = not self._plc or bool(fruit.verdict and fruit.verdict.settled.is_set())
        return fruit.sorted and told and not self._ahead_of_open_gate(fruit)

    def _ahead_of_open_gate(self, fruit: Passing) -> bool:
        return any(gate.until is not None and gate.serving < fruit.number for gate in self._gates.values())

    def _shut_all(self) -> None:
        for gate in self._gates.values():
            gate.output.set(False)

    def _note_motion(self) -> None:
        while self._motion:
            if not self._odometer.note(self._motion.popleft()):
                self._tracker.lose_track()

    def _tick(self) -> float:
        try:
            with self._lock:
                now = self._clock.monotonic()
                self._note_motion()
                self._tracker.advance(now)
                position, speed = self._odometer.position(now), self._odometer.speed(now)
                waits = [self._shut(gate, now, position, speed) for gate in self._gates.values()]
                for fruit in self._tracker.fruit:
                    travelled = position - fruit.middle
                    left = min(
                        self._sort(fruit, now, travelled, speed), self._announce(fruit, travelled, speed)
                    )
                    waits.append(left / speed if speed else inf)
            if self._plc:
                self._plc.beat()
            return max(min([_TICK_S, *waits]), _SHORTEST_TICK_S)
        except Exception as error:  # the scan loop raises it, which ends the daemon
            self.failure = error
            self._shut_all()
            return 1.0

    def _shut(self, gate: _Gate, now: float, position: float, speed: float) -> float:
        """End a pulse when its time is up, or sooner if the next fruit would meet it."""
        if gate.until is None:
            return inf
        following = next((f for f in self._tracker.fruit if f.number > gate.serving), self._tracker.arriving)
        clearance = self._settings.bounce_mm + speed * _TICK_S
        room = following.front - clearance + _firing_mm(gate.settings, speed) - position if following else inf
        if now < gate.until and room > 0:
            return min(gate.until - now, room / speed if speed else inf)
        gate.output.set(False)
        gate.until = None
        if room < -clearance:  # the computer stalled, and the next fruit has met the open gate
            self.overran_at = now
        return inf

    def _sort(self, fruit: Passing, now: float, travelled: float, speed: float) -> float:
        """Settle a fruit's lane, and fire its gate, if that is due. Returns the mm until more is."""
        if fruit.sorted:
            return inf
        deadline = self._deadline_mm(fruit.lane, speed)
        left = deadline - travelled
        if fruit.lane not in (None, self._fail_safe) and self._slip * deadline > TOLERANCE * fruit.length:
            fruit.problem, self.slipping = fruit.problem or Code.position_lost, True
        if left <= 0 and (fruit.lane is None or -left > TOLERANCE * fruit.length):
            fruit.problem = fruit.problem or Code.late
        if fruit.problem or fruit.lane == self._fail_safe:
            fruit.sorted, fruit.lane = True, fruit.lane and self._fail_safe
            return inf
        if left > 0:
            return left
        fruit.sorted = True
        if gate := self._gates.get(fruit.lane or ""):
            gate.output.set(True)
            gate.until, gate.serving = now + gate.settings.pulse_ms / 1000, fruit.number
        return 0.0

    def _deadline_mm(self, lane: str | None, speed: float) -> float:
        """Where a fruit is sent on its way. An ungraded one is in time until the first such place."""
        plc_mm = self._settings.plc_mm or inf
        if lane is None:
            return min([plc_mm, *(_firing_mm(gate.settings, speed) for gate in self._gates.values())])
        return _firing_mm(self._gates[lane].settings, speed) if lane in self._gates else plc_mm

    def _announce(self, fruit: Passing, travelled: float, speed: float) -> float:
        """Hand a fruit's verdict to the PLC's link, if that is due. Returns the mm until it is."""
        if not self._plc or fruit.verdict:
            return inf
        if (past := travelled - (self._settings.plc_mm or 0)) < 0:
            return -past
        # A verdict that comes late would be taken for the next fruit's, so it must not name a lane.
        spare_mm = TOLERANCE * fruit.length - past
        lane = fruit.lane if fruit.lane and spare_mm >= 0 else self._fail_safe
        late_s = past / speed if speed else 0.0
        if modbus := self._settings.modbus:  # the PLC is given its age, and allows for it
            valid_s = modbus.valid_ms / 1000
        else:
            valid_s = late_s + (
                min(_LINE_S, spare_mm / speed) if speed and lane != self._fail_safe else _LINE_S
            )
        diverted = bool(fruit.problem or lane != fruit.lane or not fruit.scans)
        fruit.verdict = verdict = Verdict(
            fruit.number, lane, _PATIENT_S if self._clock.virtual else valid_s, fruit.readings, diverted
        )
        verdict.due -= late_s
        self._plc.send(verdict)
        if self._clock.virtual and not self._plc.away:
            verdict.settled.wait()
        return inf


def _firing_mm(gate: GateSettings, speed: float) -> float:
    return gate.at_mm - speed * gate.lead_ms / 1000
