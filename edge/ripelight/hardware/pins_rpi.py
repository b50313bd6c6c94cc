"""Pins through the API of RPi.GPIO, rpi-lgpio and Jetson.GPIO. Lines are BCM numbers."""

import importlib
import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ripelight.clock import Clock
from ripelight.errors import InputError
from ripelight.hardware.pins import SETTLE_S, Edge, InputPin, Line, OutputPin

log = logging.getLogger(__name__)

_POLL_S = 0.002


def _library() -> Any:
    try:
        return importlib.import_module("RPi.GPIO")
    except ImportError as error:
        remedy = "Install one of the extras rpi-lgpio, rpi-gpio and jetson"
        raise InputError(f"pins.driver: {error}. {remedy}, or use the driver gpiod.") from error
    except Exception as error:  # each library has its own way to say that this is not its board
        remedy = "Use the driver gpiod."
        if ".lgd-nfy" in str(error):
            remedy = (
                f"lgpio makes a pipe in the working directory: start in a writable one, not {Path.cwd()}."
            )
        raise InputError(f"pins.driver: RPi.GPIO does not start: {error}. {remedy}") from error


class _Line:
    def __init__(self, gpio: Any, pin: InputPin | OutputPin) -> None:
        self._gpio = gpio
        self._pin = pin

    def set(self, on: bool) -> None:
        self._gpio.output(self._pin.line, int(on != self._pin.active_low))

    def active(self) -> bool:
        return bool(self._gpio.input(self._pin.line)) != self._pin.active_low


class RpiPins:
    def __init__(self, clock: Clock) -> None:
        self._gpio = _library()
        self._gpio.setwarnings(False)  # a line is "in use" after any earlier run
        self._gpio.setmode(self._gpio.BCM)
        self._clock = clock
        self.sets_pulls = not hasattr(self._gpio, "JETSON_INFO")
        self._outputs: dict[Line, _Line] = {}
        self._inputs: list[Line] = []
        self._pollers: list[threading.Thread] = []
        self._closed = threading.Event()

    def output(self, pin: OutputPin) -> _Line:
        if pin.line not in self._outputs:
            self._outputs[pin.line] = self._claim(pin, self._gpio.OUT, initial=int(pin.active_low))
        return self._outputs[pin.line]

    def input(self, pin: InputPin, on_edge: Callable[[Edge], None]) -> _Line:
        pulls = {"up": self._gpio.PUD_UP, "down": self._gpio.PUD_DOWN, "none": self._gpio.PUD_OFF}
        claimed = self._claim(pin, self._gpio.IN, pull_up_down=pulls[pin.pull])
        self._inputs.append(pin.line)
        last = claimed.active()

        def changed(_line: Line) -> None:
            # The API tells neither the edge's time nor its direction. The same level twice hides an edge.
            nonlocal last
            was, last = last, claimed.active()
            on_edge(Edge(self._clock.monotonic(), last, lost=int(was == last)))

        def poll() -> None:
            while not self._closed.wait(_POLL_S):
                if claimed.active() != last:
                    changed(pin.line)

        try:
            self._gpio.add_event_detect(pin.line, self._gpio.BOTH, callback=changed)
        except RuntimeError as error:  # RPi.GPIO on kernels from 6.6
            log.warning(
                "Line %s: %s. Polling it every 2 ms; the driver gpiod has no such need.", pin.line, error
            )
            self._pollers.append(threading.Thread(target=poll, daemon=True))
            self._pollers[-1].start()
        return claimed

    def held_off(self, pin: OutputPin) -> bool | None:
        self.output(pin)
        if not self.sets_pulls:
            return None
        towards_on = self._gpio.PUD_DOWN if pin.active_low else self._gpio.PUD_UP
        try:
            claimed = self._claim(pin, self._gpio.IN, pull_up_down=towards_on)
            self._clock.sleep(SETTLE_S)
            return not claimed.active()
        finally:
            self._claim(pin, self._gpio.OUT, initial=int(pin.active_low))

    def close(self) -> None:
        self._closed.set()
        # Outputs stay driven at "off": `cleanup` would let them float.
        with ExitStack() as steps:  # a line that fails must not leave the others on
            for output in self._outputs.values():
                steps.callback(output.set, False)
        for poller in self._pollers:
            poller.join()
        while self._inputs:
            self._gpio.cleanup(self._inputs.pop())

    def _claim(self, pin: InputPin | OutputPin, direction: int, **options: int) -> _Line:
        if isinstance(pin.line, str):
            raise InputError(f"GPIO line {pin.line}: only the driver gpiod knows names. Give its BCM number.")
        try:
            self._gpio.setup(pin.line, direction, **options)
        except Exception as error:  # RuntimeError, ValueError or lgpio.error, by library
            raise InputError(f"GPIO line {pin.line}: {error}. On a Pi 5, use the driver gpiod.") from error
        return _Line(self._gpio, pin)
