"""What a file says of its measurement. It travels in descriptive columns, so that a CSV can hold it."""

import re
from dataclasses import replace
from typing import get_args

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight.spectra.quantity import Quantity
from ripelight_tools.data.columns import column_key, fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.data.stated import exposures, serials, stated_cells

_QUANTITIES = {
    "absorbance": r"absorb[ae]n|(?<![a-z])abs(?![a-z])|log\W*1/[rt]|吸光度",
    "reflectance": r"reflect|反射率|(?<!\w)(%r|r ?%)(?!\w)",
    "transmittance": r"transmi[st]|透射率|透过率|(?<!\w)(%t|t ?%)(?!\w)",
    "counts": r"counts",
}
_SERIAL = re.compile(
    r"(?:spectrometers?(?: \[?name\]?)?|espectrómetros?|serial (?:number|no\.?)|序列号) *:[ ,;]*([\w-]+)",
    re.I,
)
_INTEGRATION = re.compile(
    r"(?:integra[\w ]*|积分时间) *(?:[(\[](\w+)[)\]])?:[ ,;]*([\d.,]*\d(?:e[-+]?\d+)?) ?(\w*)", re.I
)
_MILLISECONDS = {"usec": 1e-3, "us": 1e-3, "μs": 1e-3, "msec": 1.0, "ms": 1.0, "sec": 1e3, "s": 1e3}
_RAW = re.compile(r"Reference Spectrum Present: No|Online ?NIR", re.I)
_YES = {"true", "yes", "1", "wahr", "vrai"}


def from_preamble(text: str) -> dict[str, str]:
    """The condition columns that an instrument's preamble states."""
    stated = {}
    if _RAW.search(text):
        stated["quantity"] = "counts"
    if serial := _SERIAL.search(text):
        stated["instrument"] = serial[1]
    if time := _INTEGRATION.search(text):
        scale, value = _MILLISECONDS.get(fold(time[1] or time[3])), number(time[2])
        if scale and value:
            stated["integration_ms"] = f"{value * scale:.10g}"
    return stated


def quantities_in(title: str) -> list[str]:
    return [name for name, pattern in _QUANTITIES.items() if re.search(pattern, fold(title))]


def named_quantity(title: str, spectra: Floats) -> str | None:
    """The one quantity that a title names. The values settle the scale, and overrule what they cannot be."""
    if len(names := quantities_in(title)) != 1:
        return None
    usual = np.percentile(spectra[:100], 75)
    if usual > 200:  # SpectraSuite's JCAMP export calls raw counts "Transmission (%)"
        return "counts"
    if names[0] in ("absorbance", "counts"):
        return names[0]
    return names[0] + ("%" if "%" in title or usual > 2 else "")


def with_columns(data: Dataset, stated: dict[str, str]) -> Dataset:
    """Add a constant column for each statement that the table has no column for."""
    have = {column_key(name) for name in data.columns}
    added = {name: [cell] * len(data) for name, cell in stated.items() if column_key(name) not in have}
    return replace(data, columns=data.columns | added)


def settle(
    data: Dataset, quantity: Quantity | None, instrument: str | None, integration_ms: float | None
) -> Dataset:
    """Fill in the data set's conditions from its columns, and from the user's word, which overrules them."""
    names = {column_key(name): name for name in data.columns}
    columns, warnings = dict(data.columns), list(data.warnings)

    def mixed(cells: list[str], what: str) -> InputError:
        other = next(row for row, cell in enumerate(cells) if cell != cells[0])
        return InputError(
            f"{data.source}: {data.places[0]} is {cells[0] or 'of no stated quantity'} and "
            f"{data.places[other]} is {cells[other] or 'of no stated quantity'}; {what}"
        )

    origins = ["simulated" if fold(cell) in _YES else "real" for cell in stated_cells(data, "simulated")]
    if len(set(origins)) > 1:
        raise mixed(origins, "simulated and real scans never mix")

    quantities = [
        fold(cell) if fold(cell) in get_args(Quantity) else "" for cell in stated_cells(data, "quantity")
    ]
    known = set(quantities) - {"", "unknown"}
    if len(known) > 1:
        raise mixed(quantities, "one data set holds one quantity")
    if quantity and known - {quantity}:
        warnings.append(f"The files say {min(known)}, but were taken as {quantity}, as asked.")
    elif not quantity and known and len(set(quantities)) > 1:
        warnings.append(f"Only some scans are stated to be {min(known)}, so the quantity is unknown.")
    said = next((name for name in get_args(Quantity) if set(quantities) == {name}), data.quantity)
    if quantity and (known or "quantity" not in names):
        columns[names.get("quantity", "quantity")] = [quantity] * len(data)

    instruments = set(serials(replace(data, instrument=None)))
    if instrument and len(instruments - {""}) <= 1:
        columns[names.get("instrument", "instrument")] = [instrument] * len(data)
    if integration_ms:
        columns[names.get("integrationms", "integration_ms")] = [f"{integration_ms:g}"] * len(data)
    times = exposures(replace(data, integration_ms=integration_ms))
    if len(times) > 1 and (quantity or said) == "counts":
        warnings.append(
            "The counts were taken at different integration times, so their levels do not compare."
        )
    return replace(
        data,
        columns=columns,
        warnings=warnings,
        simulated=data.simulated or "simulated" in origins,
        quantity=quantity or said,
        instrument=instrument or (instruments.pop() if len(instruments) == 1 else None) or None,
        integration_ms=times.pop() if len(times) == 1 else None,
    )
