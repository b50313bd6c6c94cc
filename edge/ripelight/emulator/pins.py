"""Emulated pins. The device uses them as `Pins`; the emulated world drives inputs and watches outputs."""

from collections import defaultdict
from collections.abc import Callable

from ripelight.clock import Clock
from ripelight.hardware.pins import Edge, InputPin, Line, OutputPin


class EmulatedLine:
    """One line, at its logical level."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._active = False
        self.watchers: list[Callable[[Edge], None]] = []

    def active(self) -> bool:
        return self._active

    def set(self, on: bool, at: float | None = None) -> None:
        """Change the level; `at` stamps the edge with the moment it really happened, as the kernel does."""
        if on != self._active:
            self._active = on
            edge = Edge(self._clock.monotonic() if at is None else at, on)
            for watcher in self.watchers:
                watcher(edge)


class EmulatedPins:
    sets_pulls = True

    def __init__(self, clock: Clock) -> None:
        self.lines: dict[Line, EmulatedLine] = defaultdict(lambda: EmulatedLine(clock))
        self._outputs: set[Line] = set()

    def output(self, pin: OutputPin) -> EmulatedLine:
        if pin.line not in self._outputs:
            self._outputs.add(pin.line)
            self.lines[pin.line].set(False)
        return self.lines[pin.line]

    def input(self, pin: InputPin, on_edge: Callable[[Edge], None]) -> EmulatedLine:
        self.lines[pin.line].watchers.append(on_edge)
        return self.lines[pin.line]

    def held_off(self, pin: OutputPin) -> bool | None:
        """Emulated lines have no voltage. A Pi's own pulls suit only an output that is off when low."""
        return None if pin.active_low else True

    def close(self) -> None:
        for line in self._outputs:
            self.lines[line].set(False)
