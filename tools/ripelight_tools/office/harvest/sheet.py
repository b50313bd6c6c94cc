"""Visits from a sheet with a block, a date and a value."""

import re
from collections import defaultdict
from datetime import date
from statistics import fmean

import numpy as np

from ripelight.errors import InputError, unknown_name
from ripelight.lots.lab_values import meaning
from ripelight.spectra.arrays import Bools, Floats
from ripelight_tools.data.columns import DAY, column_key, find_id_column, fold, origin_kind, origins
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.dates import read_days
from ripelight_tools.data.fruit import MOST_SCANS
from ripelight_tools.data.targets import mistyped
from ripelight_tools.office.harvest.visit import Visit
from ripelight_tools.office.names import block_names
from ripelight_tools.readers.rows import SUMMARY

_BLOCKS = re.compile(
    r".*(block|plot|field)(id|no|nr|number|name|code)?|paddock|parcel(a|le)?|parzelle|schlag|bloque|cuartel|"
    r"(地块|区块|田块|小区|片区)(编?号|名称)?"
)
_DATES = re.compile(
    r".*(date|datum|fecha|日期).*|visit(ed)?(on|day)?|(sampled|scanned|picked)(on|at)?|when|data"
)
_FOR_A_BLOCK = ("orchard", "farm", "cultivar", "lot", "grower")  # where there is none, best first
_OWNERS = ("grower", "farm", "orchard", "cultivar")  # several of them may each have a block "1"
_TRUE = ("true", "1")


def sheet_visits(
    sheet: Sheet, target: str, block: str | None = None, day: str | None = None
) -> tuple[dict[str, list[Visit]], list[str]]:
    """Each block's visits, and warnings. `block` and `day` name columns, where their titles do not tell."""
    warnings = list(sheet.warnings)
    values = _values(sheet, target, warnings)
    block, day = block or _block_column(sheet), day or _day_column(sheet)
    ids = sheet.columns.get(sheet.find("fruit_id") or find_id_column(sheet.columns) or "")
    for cells in (sheet.column(block), sheet.column(day), ids or []):  # a block's own mean or total
        totals = {cell for cell in set(cells) if SUMMARY.fullmatch(fold(cell))}
        values[[row for row, cell in enumerate(cells) if cell in totals]] = np.nan
    if not len(rows := np.flatnonzero(~np.isnan(values))):
        raise InputError(f"{sheet.source}: no row has a number for {target}")
    names, typed = (_filled_down(sheet, column, rows.tolist(), warnings) for column in (block, day))
    days = read_days(typed, lambda at: f"{sheet.source}, {sheet.places[rows[at]]}")
    kinds = origins({name: cells for name, cells in sheet.columns.items() if name not in (block, day)})
    owners = [
        [cells[row] for row in rows]
        for name, cells in sheet.columns.items()
        if origin_kind(name) in _OWNERS and name != sheet.find(block) and all(cells[row] for row in rows)
    ]
    named = block_names(set(given := list(zip(names, *owners, strict=True))))
    found: dict[tuple[str, date], dict[object, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row, name, when in zip(rows.tolist(), given, days, strict=True):
        fruit = (fold(ids[row]), *(cells[row] for cells in kinds.values())) if ids and ids[row] else row
        found[named[name], when][fruit].append(float(values[row]))
    blocks: dict[str, list[Visit]] = defaultdict(list)
    for (title, when), scans in found.items():
        blocks[title].append(_visit(when, list(scans.values())))
    return blocks, warnings


def _visit(day: date, scans: list[list[float]]) -> Visit:
    """A fruit's scans count once. A name on very many differing values is that of a sample, not a fruit."""
    are_fruit = len(scans) > 2 and all(len(set(own)) <= MOST_SCANS for own in scans)
    fruit = [fmean(own) for own in scans] if are_fruit else [value for own in scans for value in own]
    return Visit(day, len(fruit), fmean(fruit), float(np.std(fruit, ddof=1)) if len(fruit) > 1 else None)


def _values(sheet: Sheet, target: str, warnings: list[str]) -> Floats:
    """NaN for a row that does not count."""
    spellings = meaning(target), meaning(f"{target}_reading")  # the second is of `export --fruit`
    alike = (name for key in spellings for name in sheet.columns if meaning(name) == key)
    targets = sheet.columns.get(sheet.find("target") or "", []) if sheet.find("value") else []
    if any(own := [meaning(cell) == meaning(target) for cell in targets]):  # as `export` writes it
        cells = [cell if wanted else "" for cell, wanted in zip(sheet.column("value"), own, strict=True)]
        values = Sheet(source=sheet.source, columns={target: cells}, places=sheet.places).numbers(target)
    elif column := sheet.find(target) or next(alike, None):
        values = sheet.numbers(column)
    elif sum(bool(re.search(r"\d[-/.年]\d\d?[-/.月]\d", name)) for name in sheet.columns) > 1:
        raise InputError(
            f"{sheet.source}: the dates are columns; give each visit a row, with its date and {target}"
        )
    else:
        raise InputError(f"{sheet.source}: {unknown_name('column', target, sheet.columns)}")
    values[_marked(sheet, "void")] = np.nan
    if sheet.find("void") and sheet.find("cause"):  # an export's diverted fruit are run again
        values[np.array(sheet.column("cause")) != ""] = np.nan
    simulated = _marked(sheet, "simulated", "emulated") & ~np.isnan(values)
    if simulated.any() and not np.isnan(values[~simulated]).all():
        warnings.append(f"Left out {simulated.sum()} simulated values, as there are real ones.")
        values[simulated] = np.nan
    elif simulated.any():
        warnings.append("These values are simulated.")
    if (apart := mistyped(values)).any():
        warnings.append(
            f"{sheet.source}, {sheet.some_places(np.flatnonzero(apart))}: left out, as {target} is far from "
            f"all other values ({values[apart][0]:g}). Check it."
        )
        values[apart] = np.nan
    return values


def _marked(sheet: Sheet, *flags: str) -> Bools:
    marked = np.zeros(len(sheet), bool)
    for flag in filter(sheet.find, flags):
        marked |= [cell.lower() in _TRUE for cell in sheet.column(flag)]
    return marked


def _block_column(sheet: Sheet) -> str:
    filled = [name for name, cells in sheet.columns.items() if any(cells)]
    found = [name for name in filled if origin_kind(name) == "block" or _BLOCKS.fullmatch(column_key(name))]
    found += [name for kind in _FOR_A_BLOCK for name in filled if origin_kind(name) == kind]
    if not found:
        raise InputError(f"{sheet.source}: no column is called block; name the right one with --block")
    return found[0]


def _day_column(sheet: Sheet) -> str:
    filled = [name for name, cells in sheet.columns.items() if any(cells)]
    dated = [name for name in filled if _DATES.fullmatch(column_key(name))]
    timed = [name for name in filled if origin_kind(name) == DAY]
    found = [name for name in dated if name in timed] or dated or timed
    if len(found) != 1:
        cause = f"the date may be in {' or '.join(map(repr, found))}" if found else "no column is called date"
        raise InputError(f"{sheet.source}: {cause}; name the right one with --date")
    return found[0]


def _filled_down(sheet: Sheet, column: str, rows: list[int], warnings: list[str]) -> list[str]:
    """People write a block or a date beside the first of its rows only, or merge the cells."""
    cells, last = sheet.column(column), ""
    filled = [last := cell or last for cell in cells]
    if not filled[rows[0]]:
        raise InputError(f"{sheet.source}, {sheet.places[rows[0]]}: {column} is empty")
    if empty := sum(not cells[row] for row in rows):
        warnings.append(f"{sheet.source}: {empty} rows have no {column}, and took the one above them.")
    return [filled[row] for row in rows]
