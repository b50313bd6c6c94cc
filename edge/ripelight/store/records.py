"""What the scan loop hands to the store. Nothing may change an array once it is in a record."""

from collections.abc import Sequence
from typing import Any

import msgspec
from numpy.typing import NDArray

from ripelight.lots.calibration import Calibration
from ripelight.model.reading import Reading, ReadingStatus
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity


class Setup(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """How scans were taken. It is stored once for each run of scans that share it."""

    instrument: str  # serial number; "" if unknown
    wavelengths: Floats  # nm, one for each point of a scan's spectrum
    quantity: Quantity
    integration_ms: float | None = None
    dark: Floats | None = None  # counts, one for each pixel
    white: Floats | None = None
    details: dict[str, Any] = {}  # whatever else turns counts into a spectrum, as JSON values


class ScanRecord(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    setup: Setup
    counts: NDArray[Any] | None = None  # raw, one for each pixel; None from a camera
    spectrum: Floats | None = None  # as the models saw it; None if the scan was unusable
    colour: Floats | None = None  # nine colour moments, from a camera


class FruitRecord(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """One fruit. The store gives it a number, an id and the lot that is open."""

    time: float  # seconds since 1970
    clock_ok: bool  # `time` is known to be right
    monotonic: float
    emulated: bool
    readings: list[Reading]  # empty on a device that has no model yet
    scans: list[ScanRecord] = []
    name: str = ""  # from a barcode, or typed
    lane: str = ""
    temperature_c: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    source: str = ""  # identifies the file a fruit came from, so that it is graded only once
    cause: str = ""  # the code of why it was diverted or given up. It will be run again, so it does not count
    calibrations: Sequence[Calibration] = ()  # of the models that read it


class StoredReading(msgspec.Struct, frozen=True, kw_only=True):
    """A reading with the facts of its fruit: a row of `export`, of the history, and the MQTT payload."""

    id: str
    time: str  # ISO 8601, UTC
    lot: str
    fruit: str  # its name, or else F and its number
    model: str
    status: ReadingStatus
    value: float | str | None
    low: float | None
    high: float | None
    reason: str
    code: str
    target: str
    unit: str
    plausible: list[str]
    lane: str
    temperature_c: float | None
    latitude: float | None
    longitude: float | None
    fruit_id: str
    seq: int  # counts a database's readings from 1, without gaps
    bundle: str
    instrument: str
    clock_ok: bool
    emulated: bool  # the instrument was emulated
    simulated: bool  # the model was trained on simulated fruit
    # Release 0.1.0 has none of these.
    lot_id: str = ""
    cause: str = ""  # why the fruit was diverted or given up; it does not count in its lot
    void: bool = False


class LabValue(msgspec.Struct, frozen=True):
    """A number with a decimal point, or a class. An empty value withdraws the one before."""

    fruit_id: str
    target: str
    value: str


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """One point of a control chart: a check sample's value, or a white reference's level."""

    series: str
    value: float
    time: float  # seconds since 1970
    details: dict[str, Any] = {}
