"""The bundle (.rlm): one zip of JSON, arrays and TFLite graphs. Nothing in it is executed."""

import io
import zipfile
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from ripelight.cubes.settings import CubeSettings
from ripelight.errors import InputError
from ripelight.model.decision import Rule, Screen
from ripelight.model.guard import Guard
from ripelight.model.predictors import Member
from ripelight.model.tflite import Tflite
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity
from ripelight.spectra.white import White

FORMAT = 2
MANIFEST = "bundle.json"
MAX_BYTES = 1 << 30  # unpacked
_MAX_MANIFEST_BYTES = 16 << 20
TEMPERATURE_MARGIN_C = 5.0


class _Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Conditions(_Part, frozen=True, kw_only=True):
    """What the model expects of its input."""

    input: Literal["spectrum", "spectrum+colour", "images"] = "spectrum"
    points: int  # wavelengths, or channels if there is no axis
    wavelengths: Floats | None
    quantity: Quantity
    image_shape: tuple[int, ...] = ()  # of each band, for images
    instruments: list[str] = []  # the serial numbers it was made or validated on
    integration_ms: float | None = None
    temperature_c: tuple[float, float] | None = None  # the coldest and warmest fruit, where known
    needs_temperature: bool = False  # it was trained to allow for temperature, within that range
    scans_per_fruit: int = 1
    cube: CubeSettings | None = None  # how its spectra were taken from cubes, if they were
    whites: dict[str, White] = {}  # that its scans were divided by, for each instrument ("" if unknown)

    def temperature_doubt(self, celsius: float | None) -> str:
        """The code of the doubt about a fruit at this temperature, or ""."""
        if self.temperature_c is None:
            return ""
        if celsius is None or np.isnan(celsius):
            return "no_temperature" if self.needs_temperature else ""
        # A range that was merely recorded is often one afternoon's, and says little about where a model ends.
        margin = 0 if self.needs_temperature else TEMPERATURE_MARGIN_C
        coldest, warmest = self.temperature_c
        return "" if coldest - margin <= celsius <= warmest + margin else "temperature"


class Errors(_Part, frozen=True, kw_only=True):
    """How a number errs on held-out fruit. Each spread is a variance; None where no days were left out."""

    fruit: int
    days: int  # or batches or orchards, that were left out whole; 0 if none were
    within: float  # of the errors about their day's bias
    between: float | None  # of a new day's bias
    slope: float  # regression shrinks: predicted = intercept + slope * true
    intercept: float
    residual: float  # as `within` and `between`, but about that line
    residual_between: float | None
    correlation: float = 0.0  # of those residuals with the true values of one day
    day_slope: float | None = None  # the slope among the fruit of one day


class Validation(_Part, frozen=True, kw_only=True):
    fruit: int
    figures: dict[str, float]  # cross-validated
    test_figures: dict[str, float] = {}
    skilled: bool  # clearly better than guessing
    summary: str  # whether it is fit to use, in a sentence
    left_out: str = ""  # what the folds held whole, such as "day"; "" if the error on a new one is unknown
    errors: Errors | None = None
    confusion: list[list[int]] = []  # held-out fruit of each class, by the class that they were called


class Provenance(_Part, frozen=True, kw_only=True):
    method: str
    data: str  # the file's name
    data_digest: str
    seed: int
    version: str  # of Ripelight
    parent: str | None = None  # the digest of the bundle that this one was derived from
    history: list[str] = []  # each adjustment, transfer and validation since training
    seen: Floats | None = None  # a few points of each scan that it was trained or adjusted on


class Checks(_Part, frozen=True, kw_only=True):
    """Known inputs and their scores, which prove at load that this runtime computes what training did."""

    rows: Floats
    scores: Floats
    tolerance: float


class Adjustment(_Part, frozen=True, kw_only=True):
    """What takes the place of the bundle's own parts on one instrument."""

    rule: Rule
    guard: Guard
    validation: Validation


class Bundle(_Part, frozen=True, kw_only=True):
    format: int = FORMAT  # of the file that it came from
    name: str
    target: str
    unit: str = ""
    classes: list[str] = []  # empty for a number
    simulated: bool = False
    conditions: Conditions
    members: list[Member]
    guard: Guard
    rule: Rule
    validation: Validation
    provenance: Provenance
    checks: Checks
    adjustments: dict[str, Adjustment] = {}  # by serial number

    @property
    def screen(self) -> bool:
        return isinstance(self.rule, Screen)


def pack(bundle: Bundle) -> bytes:
    """The file's bytes, which depend on nothing but the bundle."""
    entries: dict[str, bytes] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Tflite):
            name, content = f"networks/{len(entries)}.tflite", value.flatbuffer
        else:
            np.save(array := io.BytesIO(), np.ascontiguousarray(value), allow_pickle=False)
            name, content = f"arrays/{len(entries)}.npy", array.getvalue()
        entries[name] = content
        return name

    manifest = msgspec.json.format(msgspec.json.encode(replace(bundle, format=FORMAT), enc_hook=set_aside))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in {MANIFEST: manifest, **entries}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


class _Version(msgspec.Struct):
    format: int


def _from_version_1(bundle: Bundle) -> Bundle:
    """Version 2 only adds keys, and all but this one have defaults that suit version 1."""
    needs = bundle.conditions
    # Only `train --temperature` recorded a range.
    return replace(bundle, conditions=replace(needs, needs_temperature=needs.temperature_c is not None))


def unpack(data: bytes) -> Bundle:
    """Raises InputError for a newer or oversized bundle, and whatever its libraries do for a damaged one."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def fetch(kind: type, name: str) -> Any:
            content = archive.read(name)
            return Tflite(content) if kind is Tflite else np.load(io.BytesIO(content), allow_pickle=False)

        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"the bundle unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        if archive.getinfo(MANIFEST).file_size > _MAX_MANIFEST_BYTES:
            raise InputError(f"its {MANIFEST} is larger than the limit of {_MAX_MANIFEST_BYTES >> 20} MB")
        manifest = archive.read(MANIFEST)
        if (version := msgspec.json.decode(manifest, type=_Version).format) > FORMAT:
            raise InputError(
                f"the bundle has format {version}, newer than the {FORMAT} that this Ripelight reads; "
                "upgrade Ripelight"
            )
        bundle = msgspec.json.decode(manifest, type=Bundle, dec_hook=fetch)
    return _from_version_1(bundle) if version == 1 else bundle
