"""ENVI cubes: a text header beside a file of raw numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ripelight.cubes.esri import as_envi
from ripelight.errors import InputError
from ripelight.files import replacing
from ripelight.spectra.arrays import Floats
from ripelight.spectra.axis import one_detector_each

_DATA_SUFFIXES = (
    "",
    ".raw",
    ".img",
    ".dat",
    ".bin",
    ".bil",
    ".bip",
    ".bsq",
    ".cube",
    ".hyspex",
    ".float",
    ".sli",
    ".spl",
)
_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_AXES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}  # lines, samples and bands, as they are stored
_FIELD = re.compile(r"^[ \t;]*+([^=\n;{}]{1,80})=[ \t]*+(?:\s*+\{([^}]*)\}?|(.*))", re.MULTILINE)
_MAX_HEADER_BYTES = 4_000_000
_MAX_PLANE, _MAX_BANDS = 200_000_000, 100_000
_TIME = r"(?:exposure|integration)(?:[ _]?time)?"
_NUMBER = r"(\d*+[.,]?\d*+(?<=\d)(?:e[-+]?\d+)?)"
# In ms, as Specim, Headwall, Resonon and others write it.
_EXPOSURE_MS = re.compile(rf"^(?:tint|shutter|{_TIME} \(ms\)) = {_NUMBER} *(?:ms)?$")
_ANY_EXPOSURE = re.compile(rf"{_TIME} ?(?:[(\[].{{1,9}}[)\]])? *[=:] *{_NUMBER}")
_BLOCK_VALUES = 2_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Cube:
    header: Path
    data: Path
    shape: tuple[int, int, int]  # lines, samples, bands
    dtype: np.dtype[Any]
    interleave: str
    offset: int
    padding: tuple[tuple[int, int], tuple[int, int]]  # bytes before and after each major frame, and minor one
    wavelengths: Floats | None  # nm, in the file's order of bands
    fields: dict[str, str]  # the whole header, by lower-case name

    @property
    def size(self) -> int:
        """The bytes that the data file needs."""
        frames = self.shape[_AXES[self.interleave][0]]
        return self.offset + self._strides[0] * frames - self.padding[0][1]  # the last gap may be left off

    @property
    def _strides(self) -> tuple[int, int, int]:
        _, rows, values = (self.shape[axis] for axis in _AXES[self.interleave])
        minor = values * self.dtype.itemsize + sum(self.padding[1])
        return rows * minor + sum(self.padding[0]), minor, self.dtype.itemsize

    @property
    def is_library(self) -> bool:
        """A spectral library has no picture: each line is one spectrum."""
        return _is_library(self.fields)

    @property
    def instrument(self) -> str | None:
        return self.fields.get("serial number") or self.fields.get("sensorid")

    @property
    def integration_ms(self) -> float | None:
        return self._stated(_EXPOSURE_MS)

    @property
    def exposure(self) -> float | None:
        """In the camera's own unit, which is enough to compare two of its cubes."""
        return self.integration_ms or self._stated(_ANY_EXPOSURE)

    @property
    def simulated(self) -> bool:
        return self.fields.get("simulated", "").lower() == "true"

    def number(self, name: str) -> float | None:
        try:
            return float(self.fields[name])
        except (KeyError, ValueError):
            return None

    def _stated(self, exposure: re.Pattern[str]) -> float | None:
        said = (f"{name} = {value}".lower() for name, value in self.fields.items() if "auto" not in name)
        stated = (float(found[1].replace(",", ".")) for text in said if (found := exposure.search(text)))
        return next((value for value in stated if 0 < value < np.inf), None)

    def pixels(self) -> NDArray[Any]:
        """A new memory map, as (lines, samples, bands). Pages read stay resident until it is dropped."""
        axes = _AXES[self.interleave]
        start, shape = (
            self.offset + self.padding[0][0] + self.padding[1][0],
            [self.shape[axis] for axis in axes],
        )
        mapped = np.memmap(self.data, np.uint8, "r", shape=self.size)
        return np.ndarray(shape, self.dtype, mapped, start, self._strides).transpose(np.argsort(axes))

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Ranges of lines and of bands that are each a few megabytes, in one piece, of the file."""
        lines, samples, bands = self.shape
        depth = max(1, _BLOCK_VALUES // (lines * samples)) if self.interleave == "bsq" else bands
        height = max(1, _BLOCK_VALUES // (samples * min(depth, bands)))
        for band in range(0, bands, depth):
            for line in range(0, lines, height):
                yield slice(line, min(line + height, lines)), slice(band, min(band + depth, bands))


def cube_name(header: Path) -> str:
    """The name apple for both apple.hdr and apple.bil.hdr."""
    inner = header.with_suffix("")
    return inner.stem if inner.suffix.lower() in _DATA_SUFFIXES else inner.name


def find_header(path: Path) -> Path | None:
    """The header of the cube that `path` is either file of, if it is one."""
    if path.suffix.lower() == ".hdr":
        return path
    stems = [path.name, path.stem] if path.suffix.lower() in _DATA_SUFFIXES else [path.name]
    found = (path.with_name(stem + suffix) for stem in stems for suffix in (".hdr", ".HDR"))
    return next((header for header in found if header.is_file()), None)


def find_data(header: Path) -> Path | None:
    endings = [case for suffix in _DATA_SUFFIXES for case in (suffix, suffix.upper())]
    return next((data for end in endings if (data := header.with_name(header.stem + end)).is_file()), None)


def open_cube(path: Path) -> Cube:
    """Open a cube by its header or its data file, and check that all of it is there."""
    cube = read_header(path)
    if (actual := cube.data.stat().st_size) < cube.size:
        lines, samples, bands = cube.shape
        raise InputError(
            f"{cube.data}: the file is too short: {lines} lines x {samples} samples x {bands} bands of "
            f"{cube.dtype.name} need {cube.size} bytes, but it has {actual}"
        )
    return cube


def read_header(path: Path) -> Cube:
    header = find_header(path)
    if header is None:
        raise InputError(f"{path}: there is no ENVI header (.hdr) beside it")
    with header.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MAX_HEADER_BYTES + 1)
    if len(text) > _MAX_HEADER_BYTES:
        raise InputError(f"{header}: an ENVI header may hold {_MAX_HEADER_BYTES // 10**6} MB at most")
    data = path if path != header else find_data(header)
    if data is None:
        raise InputError(f"{header}: its data file, such as {header.stem}.raw, is not beside it")
    fields = _fields(header, text)

    def whole(name: str, least: int = 1, default: str = "") -> int:
        value = fields.get(name, default)[:20]
        if not value.isdecimal() or int(value) < least:
            raise InputError(
                f"{header}: {name!r} must be a whole number from {least}, not {value or 'absent'}"
            )
        return int(value)

    interleave = fields.get("interleave", "absent").lower()
    if interleave not in _AXES:
        raise InputError(f"{header}: 'interleave' must be bil, bip or bsq, not {interleave}")
    if (kind := whole("data type")) not in _TYPES:
        raise InputError(f"{header}: data type {kind} is not a type of real numbers")
    lines, samples, bands = whole("lines"), whole("samples"), whole("bands")
    if _is_library(fields):
        samples, bands, interleave = 1, samples, "bip"
    if fields.get("file compression", "0") != "0":
        raise InputError(f"{header}: its data file is compressed; unpack it, and delete that line")
    if max(lines, bands) * samples > _MAX_PLANE or bands > _MAX_BANDS:
        raise InputError(
            f"{header}: {lines} lines x {samples} samples x {bands} bands is past the limits of "
            f"{_MAX_PLANE:,} values in a band or a line, and {_MAX_BANDS:,} bands"
        )
    return Cube(
        header=header,
        data=data,
        shape=(lines, samples, bands),
        dtype=np.dtype((">" if whole("byte order", 0, "0") else "<") + _TYPES[kind]),
        interleave=interleave,
        offset=whole("header offset", 0, "0"),
        padding=(_padding(header, fields, "major"), _padding(header, fields, "minor")),
        wavelengths=_wavelengths(header, fields, bands),
        fields=fields,
    )


def _fields(header: Path, text: str) -> dict[str, str]:
    if text.lstrip().upper().startswith("ENVI"):
        # Headwall writes its camera's settings as comments. Those come first here, so that true fields win.
        found = sorted(_FIELD.finditer(text), key=lambda match: not match[0].lstrip().startswith(";"))
        return {" ".join(match[1].lower().split()): (match[2] or match[3] or "").strip() for match in found}
    try:
        fields = as_envi(text)
    except ValueError as error:
        raise InputError(f"{header}: the ESRI header cannot be read ({error})") from error
    if fields is None:
        raise InputError(f"{header}: not an ENVI header, which starts with the word ENVI, nor an ESRI one")
    return fields


def _is_library(fields: dict[str, str]) -> bool:
    return "spectral library" in fields.get("file type", "").lower() or (
        "spectra names" in fields and fields.get("bands") == "1"
    )


def _padding(header: Path, fields: dict[str, str], frame: str) -> tuple[int, int]:
    cells = fields.get(f"{frame} frame offsets", "0").replace(",", " ").split()
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells) or (
        len(cells) != 2 and any(map(int, cells))
    ):
        raise InputError(f"{header}: '{frame} frame offsets' must be the bytes before and after, as {{0, 4}}")
    return (int(cells[0]), int(cells[1])) if len(cells) == 2 else (0, 0)


def _wavelengths(header: Path, fields: dict[str, str], bands: int) -> Floats | None:
    units = fields.get("wavelength units", "").lower()
    if not fields.get("wavelength") or units == "index":
        return None
    try:
        values: Floats = np.array(fields["wavelength"].replace(",", " ").split(), dtype=float)
    except ValueError as error:
        raise InputError(f"{header}: the list of wavelengths is not all numbers ({error})") from error
    if len(values) != bands:
        raise InputError(f"{header}: there are {bands} bands, but {len(values)} wavelengths")
    if values[0] <= 1 and np.all(np.diff(values) == 1):  # band numbers
        return None
    if not (np.all(np.isfinite(values) & (values > 0)) and np.diff(values[one_detector_each(values)]).all()):
        raise InputError(f"{header}: the wavelengths must be positive and all different")
    if units.startswith("wavenumber"):
        values = 1e7 / values
    return values * 1000 if values.max() < 100 else values  # micrometres, whatever the header calls them


def write_cube(header: Path, pixels: NDArray[Any], wavelengths: Floats, fields: dict[str, str]) -> None:
    """Save (lines, samples, bands) as BIL, in a .raw file beside the header."""
    little = pixels.astype(pixels.dtype.newbyteorder("<"), copy=False)
    stated = dict(zip(("lines", "samples", "bands"), map(str, pixels.shape), strict=True)) | {
        "data type": str(next(kind for kind, name in _TYPES.items() if name == little.dtype.str[1:])),
        "interleave": "bil",
        "byte order": "0",
        "wavelength units": "nm",
        "wavelength": "{" + ", ".join(f"{value:.3f}" for value in wavelengths) + "}",
    }
    text = "ENVI\n" + "".join(f"{name} = {value}\n" for name, value in (stated | fields).items())
    with replacing(header) as described, replacing(header.with_suffix(".raw")) as raw:
        described.write_text(text, encoding="utf-8")
        raw.write_bytes(little.transpose(_AXES["bil"]).tobytes())
