"""The body of a table with one scan a row."""

import re
import struct
from dataclasses import replace

import msgspec
import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Ints
from ripelight_tools.data.columns import distinct_names, find_id_column, fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import clean_columns, number
from ripelight_tools.readers.axis import AXIS_NAME, Axis, in_nanometres
from ripelight_tools.readers.grid import Grid, tidy

FRAME = "sorter_frame"  # the column that marks rows as a belt's frames
_SECTION = re.compile(r"(?:sample|fruit|样品|样本)\s*(?:no\.?|#|编号)?\s*:?\s*(\d+)")
# What a file of one scan calls its values. It is no name for the fruit.
_CHANNEL = re.compile(
    r"(\w|[(\[].*|\w*(abs|reflect|transm|intens|irrad|count|process|sample|scope|raw|value|signal|spec)\D*)$|吸光度|反射率|强度|透[射过]率"
)
SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|avg|median|std|stdev|sd|min|max|合计|总计|平均值?")
_decode_numbers = msgspec.json.Decoder(list[float]).decode


class _Splitter:
    """Parts a row into its descriptive cells and its spectrum."""

    def __init__(self, grid: Grid, at: Ints, labels: list[str]) -> None:
        self.grid, self.at, self.labels = grid, at.tolist(), labels
        self.start, self.stop = self.at[0], self.at[-1] + 1
        self.whole = self.stop - self.start == len(self.at)

    def quickly(self, row: int) -> tuple[list[str], list[float]] | None:
        """A clean row's numbers are a JSON array but for its brackets, and that parser is the fastest."""
        separator, text = self.grid.separator, self.grid.rows[row]
        after = text.count(separator) + 1 - self.stop
        if after < 0 or not self.whole:
            return None
        *before, text = text.split(separator, self.start)
        text, *behind = text.rsplit(separator, after)
        if separator != ",":
            if ("," if self.grid.mark == "." else ".") in text:
                return None
            text = text.replace(",", ".").replace(separator, ",")
        try:
            return [*before, *[""] * len(self.at), *behind], _decode_numbers(f"[{text}]")
        except msgspec.DecodeError:
            return None

    def carefully(self, row: int) -> tuple[list[str], list[float | None]]:
        cells = self.grid.rows[row].split(self.grid.separator)
        cells += [""] * (self.stop - len(cells))
        return cells, [number(cells[at], self.grid.mark) for at in self.at]

    def fault(self, row: int, cells: list[str], values: list[float | None]) -> InputError:
        at = self.at[values.index(None)]
        what = f"{cells[at].strip()[:40]!r} is not a number" if cells[at].strip() else "the value is missing"
        label = f" (at {self.labels[at]})" if self.labels[at] else ""
        return self.grid.error(row, at, f"{what} in the spectrum{label}; mend it, or remove the scan")


def read_rows(grid: Grid, header: int, axis: Axis, title: str) -> tuple[Dataset, str]:
    """The rows under `header` (-1 for none), and the text of any row of units."""
    labels = grid.cells(header) if header >= 0 else [""] * (int(axis.at[-1]) + 1)
    shift = _shift(grid, header, labels, axis)
    labels, at = [""] * shift + labels, axis.at + shift
    _check_labels(grid, header, labels, at, axis, shift)
    room = grid.rows[header].count(grid.separator) + 1 + shift if header >= 0 else None
    splitter = _Splitter(grid, at, labels)
    spectra = np.empty((len(grid.rows) - header - 1, len(at)))
    store = struct.Struct(f"{len(at)}d").pack_into  # three times as fast as NumPy takes a list
    taken = {*at.tolist(), *(position + shift for position in axis.repeats)}
    within = [i for i in range(splitter.stop) if i not in taken]
    described: list[dict[int, str]] = []
    rows: list[int] = []
    sections: list[str] = []
    warnings: list[str] = []
    section, counter, units = "", 0, list[str]()
    for row in range(header + 1, len(grid.rows)):
        quick = splitter.quickly(row)
        cells, values = quick or splitter.carefully(row)
        beside = [*within, *range(splitter.stop, len(cells))]
        others = {i: cell for i in beside if i not in taken and (cell := tidy(cells[i]))}
        is_late = row >= len(grid.rows) - 6
        first = fold(next(iter(others.values()), "")) if is_late or not quick else ""
        if grid.rows[row] == grid.rows[header] and header >= 0:
            continue
        if is_late and rows and SUMMARY.fullmatch(first):
            warnings.append(f"{grid.source}, {grid.place(row)}: left out, as {first!r} sums up other rows.")
            continue
        if not quick and not any(value is not None for value in values):
            if found := _section(grid, row, others):
                section, counter = found
                continue
            if all(number(cell) is None for cell in others.values()) or len(others) == 1:
                said = "".join(cells[splitter.start : splitter.stop])
                if not rows and (re.search(r"[^\W\d]", said.lower().replace("nan", "")) or is_units(cells)):
                    units = cells
                elif not first.startswith(("#", ">>>")):
                    warnings.append(f"{grid.source}, {grid.place(row)}: left out, as it holds no spectrum.")
                continue
        if not quick and None in values:
            raise splitter.fault(row, cells, list(values))
        if room is not None and others and max(others) >= room:
            raise grid.error(row, max(others), f"the row has more cells than the {room} of its header")
        store(spectra.data, len(rows) * spectra.strides[0], *values)
        rows.append(row)
        described.append(others)
        sections.append(section)
    if not rows:
        raise InputError(f"{grid.source}: there are wavelengths, but no spectra with them")

    positions = sorted({i for i, label in enumerate(labels) if label and i not in taken}.union(*described))
    above = grid.cells(header - 1) if header > 0 else []
    names = distinct_names(_name(i, labels, units, above if len(above) > 1 else []) for i in positions)
    typed = {
        name: [others.get(i, "") for others in described] for name, i in zip(names, positions, strict=True)
    }
    columns, doubts = clean_columns(typed, grid.mark, grid.source)
    # The cell where the names meet the axis may be empty, or may name the axis.
    corner = next((name for name in names[:2] if name == "column 1" or AXIS_NAME.search(fold(name))), "")
    if any(sections):
        corner = dict(zip(positions, names, strict=True)).get(counter, "")
    unit_text = " ".join(set(units[splitter.start : splitter.stop]))
    wavelengths, note = in_nanometres(axis, f"{title} {unit_text}")
    data = Dataset(
        source=grid.source,
        spectra=spectra[: len(rows)],
        wavelengths=wavelengths,
        columns=_name_rows(columns, corner, sections),
        places=[grid.place(row) for row in rows],
        notes=[note] + [f"Only the block {axis.affix!r} was read, of several."] * bool(axis.repeats),
        warnings=warnings + doubts,
    )
    return ascending(data), unit_text


def _section(grid: Grid, row: int, cells: dict[int, str]) -> tuple[str, int] | None:
    """The number of the fruit whose frames start under this row, and the column that counts them."""
    below = grid.cells(row + 1) if row + 1 < len(grid.rows) else []
    for at, cell in cells.items():
        # Frames count from 0 or 1. Above anything else, "Sample 3" is a fruit whose spectrum is missing.
        if (match := _SECTION.fullmatch(fold(cell))) and below[at : at + 1] in (["0"], ["1"], [""]):
            return match[1], at
    return None


def ascending(data: Dataset) -> Dataset:
    if data.wavelengths is None or np.all(np.diff(data.wavelengths) > 0):
        return data
    order = np.argsort(data.wavelengths)
    twice = data.wavelengths[order][1:][np.diff(data.wavelengths[order]) == 0]
    if len(twice):
        raise InputError(
            f"{data.source}: the wavelength {twice[0]:g} nm appears twice; give each scan its own row"
        )
    return replace(data, wavelengths=data.wavelengths[order], spectra=data.spectra[:, order])


def _shift(grid: Grid, header: int, labels: list[str], axis: Axis) -> int:
    """How many leading columns the header leaves out, as R and some time series do."""
    if header < 0 or header + 1 >= len(grid.rows) or grid.columns_at is not None:
        return 0
    body = [grid.cells(row) for row in range(header + 1, min(header + 4, len(grid.rows)))]
    extra = {len(cells) - len(labels) for cells in body}
    if len(extra) > 1 or min(extra) <= 0:
        return 0
    counts = len(body) > 1 and all(cells[0] == str(count) for count, cells in enumerate(body, 1))
    is_padded = grid.rows[header].endswith(grid.separator)
    return min(extra) if (counts and not is_padded) or number(body[0][axis.at[0]]) is None else 0


def _check_labels(grid: Grid, header: int, labels: list[str], at: Ints, axis: Axis, shift: int) -> None:
    """A label that interrupts the axis where a wavelength is due was mistyped."""
    steps = np.abs(np.diff(axis.values))
    for gap in np.flatnonzero((np.diff(at) > 1) & (steps > 1.5 * np.median(steps))):
        position = int(at[gap]) + 1
        if axis.regular and position - shift not in axis.repeats:
            raise grid.error(
                header, position - shift, f"{labels[position]!r} stands where a wavelength is due"
            )


def _name(position: int, *rows: list[str]) -> str:
    name = next((row[position].strip() for row in rows if position < len(row) and row[position].strip()), "")
    return name or f"column {position + 1}"


def is_units(cells: list[str]) -> bool:
    """Whether a row under a header has neither a sample's name nor a number."""
    return cells[0].strip()[:1] in "-([" and all(number(cell) is None for cell in cells)


def _name_rows(columns: dict[str, list[str]], corner: str, sections: list[str]) -> dict[str, list[str]]:
    """Name what the column under the corner holds: a belt's frame numbers, times, or the samples' names."""
    first = columns.get(corner)
    rest = {name: cells for name, cells in columns.items() if name != corner}
    if any(sections):
        return {"Sample No.": sections} | ({FRAME: first} | rest if first else columns)
    # A lone scan's heading, be it "R%" or "Series1", is the same in every file, and so names no fruit.
    if first and len(first) == 1 and (AXIS_NAME.search(fold(corner)) or _CHANNEL.match(fold(first[0]))):
        return {name: cells for name, cells in rest.items() if not AXIS_NAME.search(fold(name))}
    if first is None or find_id_column(rest) or any(name.casefold() == "name" for name in rest):
        return columns
    counts = [number(cell) for cell in first] in ([*range(len(first))], [*range(1, len(first) + 1)])
    is_time = all(re.search(r"\d:\d\d:\d\d", cell) for cell in first)
    if is_time and "time" not in rest:
        return {"time": first} | rest
    # Letters without digits that repeat are classes; fractions are measured values.
    is_name = all(cell.isdigit() or number(cell) is None for cell in first) and (
        len(set(first)) == len(first) or all(re.search(r"\D\d|\d\D", cell) for cell in first)
    )
    return {"name": first} | rest if is_name and not counts else columns
