"""What a file says of its measurement. It travels in descriptive columns, so that a CSV can hold it."""

import re
from collections.abc import Collection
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
    "absorbance": r"absorb[ae]n|assorban|absorvân|extinktion|(?<![a-z])abs(?![a-z])|log\W*1/[rt]|吸光度|吸收",
    "reflectance": r"r[eé]fle(ct|kt|x|ss)|riflett|(?<![a-z])refl(?![a-z])|(tgt|target)\W*/\W*ref|反射|"
    r"(?<!\w)(%r|r ?%)(?!\w)",
    "transmittance": r"tran?smi[st]|(?<![a-z])trans(?![a-z])|透射|透过率|透過率|(?<!\w)(%t|t ?%)(?!\w)",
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
_PIXELS = re.compile(r"Number of Pixels in [\w ]*: (\d+)")
_VALUE_UNITS = re.compile(r"^\W*(?:y[-_ ]?(?:axis)? ?(?:units?|mode)|photometric mode)\b(.*)", re.I | re.M)
_AXIS_MODE = re.compile(r"XAxis mode:\W*(.*)")
_RAMAN_AXIS = re.compile(r"raman.?(shift|verschiebung)|(mode|type|technique|axis|units?|experiment)\W+raman")
_RAMAN_TITLE = re.compile(r"[^:=\\/]*raman spe[ck]tr(um|a)")
_SWITCHED_OFF = re.compile(r"\W(false|no|off|0|none|disabled)\W*$")
_WAVELENGTHS = re.compile(r"(?<![a-z])nm(?![a-z])|wave_? ?l|wellenl|波长")
_MODE = re.compile(r".*(mode|modus|modo|type|typ|tipo|kind|measurement|technique|quantity|units?|模式|类型)")
_OTHER_FORM = re.compile(r"interactance|fluorescence|(ir)?radiance|intensity|raw|scope")
_INITIALS = {"r": "reflectance", "t": "transmittance", "a": "absorbance"}
_YES = {"true", "yes", "1", "wahr", "vrai"}


def axis_title(preamble: str, labels: str) -> str:
    """OceanView states its axis outright, and may have other words in the name of the file."""
    if mode := _AXIS_MODE.search(preamble):
        return mode[1]
    return f"{labels} raman" if is_raman(preamble, labels) else labels


def with_conditions(data: Dataset, preamble: str, title: str) -> Dataset:
    """With what a table's own columns, its preamble and the title of its values say."""
    stated = {"quantity": "counts"} if _RAW.search(preamble) else {}
    if serial := _SERIAL.search(preamble):
        stated["instrument"] = serial[1]
    if time := _INTEGRATION.search(preamble):
        scale, value = _MILLISECONDS.get(fold(time[1] or time[3])), number(time[2])
        if scale and value:
            stated["integration_ms"] = f"{value * scale:.10g}"
    if not quantities_in(title) and (units := _VALUE_UNITS.search(preamble)):
        title = units[1]
    if quantity := named_quantity(title, data.spectra):
        stated["quantity"] = quantity
    if (pixels := _PIXELS.search(preamble)) and int(pixels[1]) > (points := data.spectra.shape[1]):
        cut = f"{data.source}: cut short, at {points} of {pixels[1]} points."
        data = replace(data, warnings=[*data.warnings, cut])
    return with_columns(with_modes(data), stated)


def is_raman(preamble: str, title: str) -> bool:
    """Whether an axis under this title is Raman shift. Software that can measure it mentions it anyway."""
    if "raman" in (title := fold(title)) or _WAVELENGTHS.search(title):
        return "raman" in title
    said = [
        line for line in fold(preamble).splitlines() if "raman" in line and not _SWITCHED_OFF.search(line)
    ]
    if any(map(_RAMAN_AXIS.search, said)):
        return True
    is_hinted = re.search(r"wave_? ?n|cm\W{0,3}1|1/cm|shift", title) or any(map(_RAMAN_TITLE.match, said))
    return bool(said and is_hinted) and not set(quantities_in(preamble)) - {"counts"}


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


def with_modes(data: Dataset) -> Dataset:
    """State each row's quantity, if a column such as Mode tells it, or if the rows' names tell of several."""
    if any(fold(cell) in get_args(Quantity) for cell in set(stated_cells(data, "quantity"))):
        return data
    for name, cells in data.columns.items():
        is_mode = bool(_MODE.fullmatch(column_key(name)))
        if not (is_mode or quantities_in(cells[0]) or _OTHER_FORM.fullmatch(fold(cells[0]))):
            continue
        titles = {cell: _INITIALS.get(fold(cell), cell) if is_mode else cell for cell in set(cells)}
        kinds = {cell: found[0] for cell, title in titles.items() if len(found := quantities_in(title)) == 1}
        others = {cell: cell for cell in titles.keys() - kinds.keys() if _OTHER_FORM.fullmatch(fold(cell))}
        # A is a variety's type as well, and a fruit's name may hold any word.
        is_all = len(kinds | others) == len(titles) and len({*kinds.values(), *others}) > 1
        if not (kinds and (is_all or (is_mode and any(len(cell) > 1 for cell in kinds)))):
            continue
        rows = np.array([kinds.get(cell) or others.get(cell, "") for cell in cells])
        stated = {"": ""} | others
        for kind in set(kinds.values()):
            scaled = named_quantity(kind, data.spectra[np.flatnonzero(rows == kind)[:100]])
            stated[kind] = (
                kind if not scaled or (scaled == "counts" and len(set(kinds.values())) > 1) else scaled
            )
        own = next((known for known in data.columns if column_key(known) == "quantity"), "quantity")
        return replace(data, columns=data.columns | {own: [stated[kind] for kind in rows.tolist()]})
    return data


def with_columns(data: Dataset, stated: dict[str, str]) -> Dataset:
    """Add a constant column for each statement that the table has no column for."""
    have = {column_key(name) for name in data.columns}
    added = {name: [cell] * len(data) for name, cell in stated.items() if column_key(name) not in have}
    return replace(data, columns=data.columns | added)


def _spelled(data: Dataset, column: str, known: Collection[str]) -> dict[str, str]:
    """Each distinct cell of a column, with the known word that it is, or ""."""
    return {cell: fold(cell) if fold(cell) in known else "" for cell in set(stated_cells(data, column))}


def settle(
    data: Dataset, quantity: Quantity | None, instrument: str | None, integration_ms: float | None
) -> Dataset:
    """Fill in the data set's conditions from its columns, and from the user's word, which overrules them."""
    names = {column_key(name): name for name in data.columns}
    columns, warnings = dict(data.columns), list(data.warnings)

    def mixed(column: str, meanings: dict[str, str], what: str) -> InputError:
        cells = [meanings[cell] or "of no stated quantity" for cell in stated_cells(data, column)]
        other = next(row for row, cell in enumerate(cells) if cell != cells[0])
        one, another = (f"{data.places[row]} is {cells[row]}" for row in (0, other))
        return InputError(f"{data.source}: {one} and {another}; {what}")

    origins = {
        cell: "simulated" if yes else "real" for cell, yes in _spelled(data, "simulated", _YES).items()
    }
    if len(set(origins.values())) > 1:
        raise mixed("simulated", origins, "simulated and real scans never mix")

    meanings = _spelled(data, "quantity", get_args(Quantity))
    if any(meanings.values()):  # beside reflectance, interactance is another quantity, if none of ours
        meanings |= {cell: fold(cell) for cell in meanings if _OTHER_FORM.fullmatch(fold(cell))}
    quantities = set(meanings.values())
    known = quantities - {"", "unknown"}
    if len(known) > 1:
        asked = {each for each in known if quantity and each.rstrip("%") == quantity.rstrip("%")}
        if len(asked := asked & {quantity} or asked) != 1:
            raise mixed(
                "quantity",
                meanings,
                "one data set holds one quantity, so choose it with --quantity or --where",
            )
        kept = data.take(np.array([meanings[cell] in asked for cell in stated_cells(data, "quantity")]))
        left = f"Left out {len(data) - len(kept)} scans that are not {min(asked)}."
        return settle(replace(kept, warnings=[*warnings, left]), None, instrument, integration_ms)
    if quantity and known - {quantity}:
        warnings.append(f"The files say {min(known)}, but were taken as {quantity}, as asked.")
    elif not quantity and known and len(quantities) > 1:
        warnings.append(f"Only some scans are stated to be {min(known)}, so the quantity is unknown.")
    said = next((name for name in get_args(Quantity) if quantities == {name}), data.quantity)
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
        simulated=data.simulated or "simulated" in origins.values(),
        quantity=quantity or said,
        instrument=instrument or (instruments.pop() if len(instruments) == 1 else None) or None,
        integration_ms=times.pop() if len(times) == 1 else None,
    )
