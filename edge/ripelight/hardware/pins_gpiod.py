"""Pins through the kernel's character device, with gpiod 2. Edges carry the kernel's own time."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import gpiod

from ripelight.errors import InputError
from ripelight.hardware.pins import SETTLE_S, Edge, InputPin, Line, OutputPin

if not hasattr(gpiod, "request_lines"):
    raise InputError("pins.driver: this is gpiod 1, and Ripelight needs gpiod 2. Run: pip install '.[gpiod]'")

from gpiod import line

DEVICES = Path("/dev")
# A chip's number changes between kernels; its label does not.
HEADERS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835", *(f"tegra{n}-gpio" for n in (264, 234, 194)))
_BIAS = {"up": line.Bias.PULL_UP, "down": line.Bias.PULL_DOWN, "none": line.Bias.DISABLED}
_MOST_EVENTS = 1024  # the longest queue the kernel grants


def _chips() -> Iterator[tuple[str, gpiod.Chip]]:
    for path in sorted(DEVICES.glob("gpiochip*")):
        try:
            with gpiod.Chip(str(path)) as chip:
                yield str(path), chip
        except PermissionError as error:
            raise InputError(f"{path}: permission denied. Add this user to the group gpio.") from error


def find_chip(wanted: str | None) -> str:
    """The path of the chip with this label or path, or else of the board's header."""
    if wanted and wanted.startswith("/"):
        return wanted
    paths: dict[str, str] = {}
    for path, chip in _chips():
        paths.setdefault(chip.get_info().label, path)
    for label in [wanted] if wanted else HEADERS:
        if label in paths:
            return paths[label]
    sought = f"is labelled {wanted!r}" if wanted else "is the header of a Raspberry Pi or a Jetson"
    raise InputError(f"pins.chip: no GPIO chip {sought}; this machine has: {', '.join(paths) or 'none'}")


def _find_line(name: str) -> tuple[str, int]:
    """Its chip and its number there. An AGX Orin's header is spread over two chips."""
    for path, chip in _chips():
        with suppress(OSError, ValueError):
            return path, chip.line_offset_from_id(name)
    raise InputError(f"no GPIO line is named {name!r}. `gpioinfo` lists the names.")


def _driven_off(pin: OutputPin) -> gpiod.LineSettings:
    """The pull outlasts the process, and so keeps a released line off."""
    bias = _BIAS["up" if pin.active_low else "down"]
    return gpiod.LineSettings(
        line.Direction.OUTPUT, bias=bias, active_low=pin.active_low, output_value=line.Value.INACTIVE
    )


class _Line:
    def __init__(self, request: gpiod.LineRequest, offset: int) -> None:
        self.request = request
        self._offset = offset

    def set(self, on: bool) -> None:
        self.request.set_value(self._offset, line.Value.ACTIVE if on else line.Value.INACTIVE)

    def active(self) -> bool:
        return self.request.get_value(self._offset) == line.Value.ACTIVE

    def configure(self, settings: gpiod.LineSettings) -> None:
        self.request.reconfigure_lines({self._offset: settings})


class GpiodPins:
    def __init__(self, chip: str | None) -> None:
        self._path = find_chip(chip)
        self._outputs: dict[Line, _Line] = {}
        self._inputs: list[tuple[_Line, threading.Thread]] = []
        self._closed = False

    @property
    def sets_pulls(self) -> bool:
        return not any(chip.get_info().label.startswith("tegra") for _, chip in _chips())

    def output(self, pin: OutputPin) -> _Line:
        if pin.line not in self._outputs:
            self._outputs[pin.line] = self._claim(pin.line, _driven_off(pin))
        return self._outputs[pin.line]

    def input(self, pin: InputPin, on_edge: Callable[[Edge], None]) -> _Line:
        settings = gpiod.LineSettings(
            line.Direction.INPUT, line.Edge.BOTH, _BIAS[pin.pull], active_low=pin.active_low
        )
        claimed = self._claim(pin.line, settings)
        watcher = threading.Thread(target=self._watch, args=(claimed.request, on_edge), daemon=True)
        watcher.start()
        self._inputs.append((claimed, watcher))
        return claimed

    def held_off(self, pin: OutputPin) -> bool | None:
        claimed, towards_on = self.output(pin), _BIAS["down" if pin.active_low else "up"]
        if not self.sets_pulls:
            return None
        try:
            claimed.configure(
                gpiod.LineSettings(line.Direction.INPUT, bias=towards_on, active_low=pin.active_low)
            )
            time.sleep(SETTLE_S)
            return not claimed.active()
        finally:
            claimed.configure(_driven_off(pin))

    def close(self) -> None:
        self._closed = True
        outputs, inputs, self._outputs, self._inputs = self._outputs, self._inputs, {}, []
        with ExitStack() as steps:  # last first; a line that fails must not leave the others on
            for claimed, watcher in inputs:
                steps.callback(claimed.request.release)
                steps.callback(watcher.join)
            for output in outputs.values():
                steps.callback(output.request.release)
                steps.callback(output.set, False)

    def _claim(self, wanted: Line, settings: gpiod.LineSettings) -> _Line:
        path, offset = _find_line(wanted) if isinstance(wanted, str) else (self._path, wanted)
        try:
            request = gpiod.request_lines(
                path, {offset: settings}, consumer="ripelight", event_buffer_size=_MOST_EVENTS
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path}, line {wanted}: {error}. `gpioinfo` lists the lines and who holds them."
            ) from error
        return _Line(request, offset)

    def _watch(self, request: gpiod.LineRequest, on_edge: Callable[[Edge], None]) -> None:
        last = 0  # the kernel numbers a line's edges from 1
        while not self._closed:
            if request.wait_edge_events(0.25):
                for event in request.read_edge_events():
                    # The kernel has applied active_low: rising means becoming active.
                    rising = event.event_type == gpiod.EdgeEvent.Type.RISING_EDGE
                    on_edge(Edge(event.timestamp_ns / 1e9, rising, (event.line_seqno - last - 1) % 2**32))
                    last = event.line_seqno
