"""A model's answer for one fruit."""

from typing import Literal

import msgspec

ReadingStatus = Literal["ok", "uncertain", "refused"]

# The only two values of a residue screen. Neither says "safe".
SUSPECTED = "suspected: send to a laboratory"
NOT_DETECTED = "not detected"


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    model: str  # the bundle's name
    bundle: str  # its digest, which tells versions of one model apart
    target: str
    status: ReadingStatus
    value: float | str | None = None  # a number or a class; None when refused
    unit: str = ""
    low: float | None = None  # the 90% interval of a number
    high: float | None = None
    plausible: tuple[str, ...] = ()  # the classes that cannot be ruled out
    code: str = ""  # the reason as a stable word, for programs and translations
    reason: str = ""  # why it is not ok, and what to do
    simulated: bool = False  # the bundle was trained on simulated fruit
