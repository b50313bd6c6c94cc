"""What an operator can ask of the device. The screen and the buttons put these on one queue."""

from typing import Annotated, Literal

import msgspec

LONGEST_NAME = 200
Name = Annotated[str, msgspec.Meta(max_length=LONGEST_NAME)]


class _Command(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="do", tag=str.lower):
    """As JSON, `{"do": "startlot", "name": "Row 4"}`."""


class Scan(_Command, frozen=True):
    """A press of the button: do whatever the prompt asks for, be it a reference or a point."""


class Reference(_Command, frozen=True):
    """Take new references, although the old ones have not expired."""


class Discard(_Command, frozen=True):
    """Give up the fruit in hand. It is stored as refused if any of it was scanned."""


class KeepFruit(_Command, frozen=True):
    """Go on with the fruit in hand, and forget the other barcode that came in the middle of it."""


class CheckSample(_Command, frozen=True, tag="check"):
    """The next thing scanned is the check sample, not a fruit."""


class StartLot(_Command, frozen=True):
    """A new lot, of the product that runs unless another is given. A blank name is made up."""

    name: Name = ""
    product: Name | None = None
    grower: Name = ""
    block: Name = ""
    operator: Name = ""
    note: Annotated[str, msgspec.Meta(max_length=500)] = ""
    resume: Name = ""  # continue the lot of this id instead
    barcode: bool = False  # continues that day's lot of this name


class CloseLot(_Command, frozen=True):
    pass


class NameFruit(_Command, frozen=True):
    """Name the fruit in hand, or else the next one. A blank name does nothing."""

    name: Name
    barcode: bool = False  # another code means another fruit, whereas a typed name corrects the last


class ClearName(_Command, frozen=True):
    barcode: bool = False  # its reader has gone: only an unused code is forgotten


class SetTemperature(_Command, frozen=True):
    """The temperature of the fruit from now on; None withdraws it."""

    celsius: Annotated[float, msgspec.Meta(ge=-30, le=70)] | None


class Stop(_Command, frozen=True):
    """End the daemon cleanly. After a long press or a low battery, systemd powers the board off."""

    cause: Literal["signal", "long_press", "low_battery", "crashed"] = "signal"


Command = (
    Scan
    | Reference
    | Discard
    | KeepFruit
    | CheckSample
    | StartLot
    | CloseLot
    | NameFruit
    | ClearName
    | SetTemperature
    | Stop
)
