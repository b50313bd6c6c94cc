"""The one interface to GPIO. "On" and "active" are logical: `active_low` is applied below it."""

from collections.abc import Callable, Iterator
from typing import Annotated, ClassVar, Literal, NamedTuple, Protocol

import msgspec

# A number on the header's chip, or the kernel's name for a line on any chip.
Line = (
    Annotated[int, msgspec.Meta(ge=0, le=1023)]
    | Annotated[
        str,
        msgspec.Meta(
            pattern="^[A-Za-z]", description='expected a number without quotes, or a name such as "PH.07"'
        ),
    ]
)
SETTLE_S = 0.002  # for a chip's weak pull to move a line, and too short for a lamp or a gate to answer


class OutputPin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Every OutputPin in a configuration is switched off at start, at exit and by the stop hook."""

    example: ClassVar[str] = "{ line = 17 }"
    line: Line
    active_low: bool = False


class InputPin(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    example: ClassVar[str] = "{ line = 17 }"
    line: Line
    """The BCM number or, with gpiod, the name that `gpioinfo` shows, such as `"PH.07"`."""
    active_low: bool = False
    """The line is low when on. Such an output [needs a pull-up](install.md#wiring)."""
    pull: Literal["up", "down", "none"] = "none"
    """For inputs only. A Jetson ignores it."""


class PinSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    driver: Literal["gpiod", "rpi-gpio"] = "gpiod"
    """Prefer gpiod on a belt, since only it gives each edge the kernel's time."""
    chip: str | None = None
    """For gpiod, a chip's label or path. Unset, it is the board's header."""


class Edge(NamedTuple):
    time: float  # Clock.monotonic
    active: bool  # the level after the edge
    lost: int = 0  # edges that the kernel dropped just before this one


class Output(Protocol):
    def set(self, on: bool) -> None:
        """May be called from any thread."""


class Input(Protocol):
    def active(self) -> bool: ...


class Pins(Protocol):
    @property
    def sets_pulls(self) -> bool:
        """A Jetson's are fixed by its pinmux."""

    def output(self, pin: OutputPin) -> Output:
        """Claim a line and switch it off. Asking again for the same pin gives the same output."""

    def input(self, pin: InputPin, on_edge: Callable[[Edge], None]) -> Input:
        """Claim a line. `on_edge` gets every edge, bounces too, on another thread, and must not block."""

    def held_off(self, pin: OutputPin) -> bool | None:
        """Whether the wiring keeps an undriven output off against the chip's pull. None if it cannot tell."""

    def close(self) -> None:
        """Switch every output off and release every line."""


def find_pins(settings: object, key: str = "") -> Iterator[tuple[str, InputPin | OutputPin]]:
    """Every pin anywhere in some settings, with its key."""
    if isinstance(settings, InputPin | OutputPin):
        yield key.lstrip("."), settings
    elif isinstance(settings, msgspec.Struct):
        for name in settings.__struct_fields__:
            yield from find_pins(getattr(settings, name), f"{key}.{name}")
    elif isinstance(settings, list):
        for index, item in enumerate(settings):
            yield from find_pins(item, f"{key}[{index}]")
