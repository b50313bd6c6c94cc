"""What the device is doing now. Writers replace whole fields, so any thread may read without a lock."""

from dataclasses import dataclass, field
from typing import Literal

from ripelight.notices import Notice
from ripelight.spectra.arrays import Floats

CycleName = Literal["points", "belt", "cubes"]


@dataclass(frozen=True)
class Spectrum:
    wavelengths: Floats
    values: Floats
    quantity: str


@dataclass(kw_only=True)
class Status:
    device: str
    cycle: CycleName
    emulated: bool

    # Written by the cycle.
    prompt: Notice | None = None  # what the operator should do next
    problem: Notice | None = None  # why the last press or pass was refused; None after a good one
    point: int = 0  # good points taken of the fruit in hand...
    points: int = 0  # ...out of these
    stray: bool = False  # all that is in hand may be one press too many on the last fruit
    spectrum: Spectrum | None = None  # the latest
    instrument: str | None = None  # serial number; None while it is not connected
    references_expire: float | None = None  # Clock.monotonic; None while one is missing
    lanes: dict[str, int] = field(default_factory=dict)  # fruit sent down each lane since the start
    fail_safe: dict[str, int] = field(default_factory=dict)  # a belt's fail-safe fruit, by the reason's code
    fruit_per_minute: float | None = None  # on a belt, over the last half minute
    belt_mm_per_s: float | None = None

    lot_waits: bool = False  # a change of lot, or a check, waits for fruit that came before it
    other_code: str = ""  # a barcode that came in mid-fruit; no point is taken until that is answered

    # Written by the device.
    product: str = ""  # the one that runs; a device with plain `models` has one without a name
    fruit: int = 0  # handed to the store since the start
    scanning: bool = False  # a press is being served
    checking: bool = False  # the next thing scanned is the check sample
    check: Notice | None = None  # how the check sample did, until its cycle moves on
