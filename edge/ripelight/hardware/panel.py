"""The operator's panel: one button, two lights, a buzzer, and the battery's warning line."""

import threading
from collections.abc import Callable
from itertools import chain, cycle
from typing import Annotated, Literal

import msgspec

from ripelight.clock import Clock
from ripelight.hardware.pins import Edge, InputPin, OutputPin, Pins

Signal = Literal[
    "dark", "white", "next", "stored", "good", "doubt", "bad", "refused", "given_up", "other_code"
]
Event = Literal["press", "long_press", "low_battery"]

# Steps of (g for green, r for red, b for buzzer; seconds). The last lights stay until the next signal.
PATTERNS: dict[Signal, list[tuple[str, float]]] = {
    "dark": [("b", 0.08), ("", 0.4), ("r", 0.4)],
    "white": [("b", 0.08), ("", 0.4), ("g", 0.4)],
    "next": [("gb", 0.08), ("", 0)],
    "stored": [("gb", 0.08), ("", 0.08), ("gb", 0.08), ("", 0)],
    "good": [("gb", 0.08), ("g", 0.08), ("gb", 0.08), ("g", 0)],
    "doubt": [("grb", 0.4), ("gr", 0.15), ("grb", 0.4), ("gr", 0)],
    "bad": [("rb", 1.2), ("r", 0)],
    "refused": [("rb", 0.08), ("", 0.08)] * 4,
    # Unlike a retake, or the rest of this fruit's points would be joined to the next fruit.
    "given_up": [("rb", 0.4), ("", 0.15)] * 3,
    "other_code": [("rb", 0.8), ("g", 0.2), ("r", 0.2)],
}
_STANDING = ("dark", "white", "other_code")  # these go on blinking, without their beep
_BOUNCE_S = 0.02  # a shorter contact is no press
_LOW_BATTERY_S = 5.0  # a lamp's inrush pulls the battery down for a moment


class PanelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    button: InputPin | None = None
    """An input that does what the prompt asks."""
    low_battery: InputPin | None = None
    """An input that shuts the device down after 5 s."""
    green: OutputPin | None = None
    """The green light's output."""
    red: OutputPin | None = None
    """The red light's output."""
    buzzer: OutputPin | None = None
    """The buzzer's output."""
    long_press_s: Annotated[float, msgspec.Meta(ge=1, le=60)] = 3
    """Holding the button this long shuts the device down."""


class Panel:
    def __init__(
        self, settings: PanelSettings, pins: Pins, clock: Clock, on_event: Callable[[Event], None]
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._on_event = on_event
        wired = {"g": settings.green, "r": settings.red, "b": settings.buzzer}
        self._outputs = {letter: pins.output(pin) for letter, pin in wired.items() if pin}
        self._playing: tuple[threading.Thread, threading.Event] | None = None
        self._lock = threading.Lock()
        self._pressed_at: float | None = None  # stays None for a button that was down at the start
        self._low_since: float | None = None
        self._button = settings.button and pins.input(settings.button, self._on_button)
        self._battery = settings.low_battery and pins.input(settings.low_battery, lambda edge: None)

    @property
    def can_show(self) -> bool:
        return bool(self._outputs)

    def poll(self) -> None:
        """Notice what has lasted long enough. Call it a few times a second."""
        now, pressed_at = self._clock.monotonic(), self._pressed_at
        held = pressed_at is not None and self._button and self._button.active()
        if held and pressed_at is not None and now - pressed_at >= self._settings.long_press_s:
            self._pressed_at = None
            self._on_event("long_press")
        if not (self._battery and self._battery.active()):
            self._low_since = None
        elif self._low_since is None:
            self._low_since = now
        elif now - self._low_since >= _LOW_BATTERY_S:
            self._on_event("low_battery")

    def show(self, signal: Signal | None) -> None:
        """Start a signal in place of the one before; None is dark and silent. Returns at once."""
        if not self._outputs:
            return
        with self._lock:
            if self._playing:
                player, interrupted = self._playing
                interrupted.set()
                player.join()
            self._playing = None
            self._set("")
            if signal:
                interrupted = threading.Event()
                player = threading.Thread(target=self._play, args=(signal, interrupted), daemon=True)
                player.start()
                self._playing = player, interrupted

    def close(self) -> None:
        self.show(None)
        self._outputs = {}

    def _play(self, signal: Signal, interrupted: threading.Event) -> None:
        steps = PATTERNS[signal]
        for letters, seconds in chain(steps, cycle(steps[1:]) if signal in _STANDING else ()):
            self._set(letters)
            if interrupted.wait(seconds):
                return

    def _set(self, letters: str) -> None:
        for letter, output in self._outputs.items():
            output.set(letter in letters)

    def _on_button(self, edge: Edge) -> None:
        # A press counts on release, when it is known not to be a long one.
        pressed_at, self._pressed_at = self._pressed_at, edge.time if edge.active else None
        if not edge.active and pressed_at is not None and edge.time - pressed_at >= _BOUNCE_S:
            self._on_event("press" if edge.time - pressed_at < self._settings.long_press_s else "long_press")
