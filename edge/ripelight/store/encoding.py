"""How times and arrays are written, in the database and in messages."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ripelight.spectra.arrays import Floats

VALUES = "<f4"
WAVELENGTHS = "<f8"


def iso_time(seconds: float) -> str:
    """UTC to the millisecond. All such texts have one length, so they sort as the times do."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_time(moment: str) -> datetime:
    """A stored time, in this machine's zone."""
    return datetime.fromisoformat(moment).astimezone()


def pack(values: NDArray[Any] | None, kind: str = VALUES) -> memoryview | None:
    return None if values is None else np.ascontiguousarray(values, kind).data


def unpack(packed: bytes, kind: str = VALUES) -> Floats:
    return np.frombuffer(packed, kind)
