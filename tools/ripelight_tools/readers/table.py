"""A table of spectra. Instruments' text files are tables too: a preamble, then wavelengths downward."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise, repeat, zip_longest
from typing import NamedTuple

import numpy as np

from ripelight_tools.data.columns import find_id_column, fold
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.readers.axis import AXIS_NAME, Axis, find_axis
from ripelight_tools.readers.channels import (
    MOST_CHANNELS,
    is_reference,
    names_form,
    spare_by_title,
    spare_scans,
)
from ripelight_tools.readers.choices import Choice, Choices
from ripelight_tools.readers.conditions import axis_title, quantities_in, with_columns, with_conditions
from ripelight_tools.readers.grid import Grid, NoSpectra
from ripelight_tools.readers.headless import read_headless
from ripelight_tools.readers.layout import Layout, find_layout, text_above
from ripelight_tools.readers.long import is_narrow, read_long
from ripelight_tools.readers.merge import merge
from ripelight_tools.readers.naming import name_rows
from ripelight_tools.readers.rows import NoScans, read_rows
from ripelight_tools.readers.turned import read_down

_SCIO_AXIS = re.compile(r"wavelengths_start (\d+(?:\.\d+)?)\nwavelengths_resolution (\d+(?:\.\d+)?)")
_UNIT = re.compile(r"\[.*\]|\(.*[/%].*\)")


class _Block(NamedTuple):
    data: Dataset
    heading: list[list[str]]  # the cells of the rows above its numbers


def read_table(grid: Grid, choices: Choices | None = None) -> Dataset:
    choices = choices or Choices()
    found = find_layout(grid, choices.scans_in)
    # Only scans in rows can be read before the end of the file is seen.
    if grid.more and not _runs_across(grid, found):
        grid = grid.whole()
        found = find_layout(grid, choices.scans_in)
    markers = [row for row, text in enumerate(grid.rows) if text.startswith(">>>")]
    starts = [row for row in markers if grid.rows[row] == grid.rows[markers[0]]]
    if markers != starts:  # Ocean's other marker ends a spectrum; a calibration may follow the last
        grid = grid.only(range(next((row for row in markers if row > starts[-1]), len(grid.rows))))
        found = find_layout(grid, choices.scans_in)
    is_one_pass = False
    if found and found.down and len(found.passes) == 1:
        is_one_pass = len(set(found.axis.values)) > 0.9 * len(found.axis.at)
    may_be_long = not (choices.scans_in or is_one_pass or _runs_across(grid, found)) and is_narrow(grid)
    if may_be_long and (data := read_long(grid, choices.part)) is not None:
        return data
    if found:
        blocks = _blocks_down(grid, found, choices) if found.down else _blocks_across(grid, found, choices)
        return _join(list(blocks), choices.part, grid.source)
    if (data := read_headless(grid, choices.scans_in)) is None:
        cause = "the file is empty" if not grid.rows else "no row or column of wavelengths was found"
        raise NoSpectra(f"{grid.source}: no spectra: {cause}")
    return data


def _runs_across(grid: Grid, found: Layout | None) -> bool:
    return bool(found and not found.down and (found.is_sure or not is_narrow(grid)))


def _blocks_down(grid: Grid, found: Layout, choices: Choices) -> Iterator[_Block]:
    ends = [0, *(int(axis.at[-1]) + 1 for axis in found.passes[:-1]), len(grid.rows)]
    part = choices.part if len(found.passes) == 1 else Choice("part")
    first = int(found.axis.at[0])
    for axis, (start, stop) in zip(found.passes, pairwise(ends), strict=True):
        own = grid.only(range(start, stop))
        above = f"\n{text_above(grid, first)}" if start else ""
        data = read_down(
            own, found.at, replace(axis, at=axis.at - start), part, above, len(found.passes) == 1
        )
        yield _Block(data, [grid.cells(row) for row in range(start, axis.at[0])])


def _blocks_across(grid: Grid, found: Layout, choices: Choices) -> Iterator[_Block]:
    header, axis, preamble = found.at, found.axis, text_above(grid, found.at)
    for is_first in chain([True], repeat(False)):
        axis, warnings = _side_by_side(grid, header, axis, choices.part)
        labels = grid.cells(header)[: axis.at[0]]
        corner = next(
            (cell for cell in labels[:1] if AXIS_NAME.search(fold(cell)) or quantities_in(cell)), ""
        )
        if axis.is_index and (stated := _SCIO_AXIS.search(preamble)):
            axis = replace(axis, values=float(stated[1]) + float(stated[2]) * np.arange(len(axis.at)))
        try:
            body = read_rows(grid, header, axis, axis_title(preamble, corner), choices.compact)
        except NoScans:
            if is_first:
                raise
            return
        data = _without_channels(body.data, body.corner, choices.part)
        data = replace(data, warnings=[*warnings, *data.warnings])
        data = name_rows(data, body.corner, is_alone=is_first and body.rest is None)
        data = with_conditions(data, preamble, f"{corner} {axis.affix} {body.units}")
        yield _Block(data, [*(grid.cells(row) for row in range(header)), labels])
        if body.rest is None or (following := find_axis(body.rest.cells(body.header))) is None:
            return
        grid, header, axis = body.rest, body.header, following


def _side_by_side(grid: Grid, header: int, axis: Axis, part: Choice) -> tuple[Axis, list[str]]:
    """One of the blocks of columns that have the same wavelengths."""
    if not axis.others:
        return axis, []
    blocks = [axis, *axis.others]
    above = grid.cells(header - 1) if header else []
    names = [
        each.affix or "".join(above[each.at[0] :][:1]) or f"from column {each.at[0] + 1}" for each in blocks
    ]
    spare = spare_by_title(dict(enumerate(names)))
    order = sorted(range(len(blocks)), key=lambda at: at in spare)
    chosen, warnings = part.pick([names[at] for at in order], grid.source)
    return replace(blocks.pop(order[chosen]), others=tuple(blocks)), warnings


def _without_channels(data: Dataset, corner: str, part: Choice) -> Dataset:
    """Rows may be one scan's dark, reference and result, as columns more often are."""
    if not 2 <= len(data) <= MOST_CHANNELS or list(data.columns) != [corner]:
        return data
    titles = data.columns[corner]
    if not (spare := spare_scans(dict(enumerate(titles)), data.spectra)):
        return data
    asked = part.asked(titles)
    kept = [row for row in range(len(data)) if row not in spare] if asked is None else [asked]
    left = ", ".join(title for row, title in enumerate(titles) if row not in kept)
    data = replace(data.take(np.array(kept)), notes=[*data.notes, f"Left out beside it: {left}."])
    return with_conditions(data, "", " ".join(data.columns[corner]))


def _join(blocks: list[_Block], part: Choice, source: str) -> Dataset:
    """Blocks of different samples are all read. Of the same samples in different forms, one is."""
    if len(blocks) == 1:
        return blocks[0].data
    titles = _titles([block.heading for block in blocks])
    parts = [with_conditions(block.data, "", title) for block, title in zip(blocks, titles, strict=True)]
    forms = [
        " ".join([*quantities_in(title), *_UNIT.findall(title)])
        + "".join(data.columns.get("quantity", [])[:1])
        for title, data in zip(titles, parts, strict=True)
    ]
    forms = [form or fold(title) * names_form(title) for title, form in zip(titles, forms, strict=True)]
    ids = [tuple(next(iter(data.columns.values()), [])) for data in parts]
    if len(set(forms)) == 1 and len(set(ids)) == 1 and len(parts[0]) > 1 and ids[0]:
        forms = titles
    forms = ["reference" if is_reference(title) else form for title, form in zip(titles, forms, strict=True)]
    kinds = sorted(dict.fromkeys(forms), key=lambda form: form == "reference")
    if len(kinds) > 1:
        names = [titles[forms.index(kind)] or f"from {parts[forms.index(kind)].places[0]}" for kind in kinds]
        chosen, warnings = part.pick(names, source)
        kept = [at for at, form in enumerate(forms) if form == kinds[chosen]]
    else:
        asked, warnings = part.asked([title or f"block {n}" for n, title in enumerate(titles, 1)]), []
        kept = list(range(len(parts))) if asked is None else [asked]
    named = [_titled(parts[at], titles[at]) if len(kept) > 1 else parts[at] for at in kept]
    data = merge(named, source)
    return replace(data, warnings=[*data.warnings, *warnings])


def _titles(headings: list[list[list[str]]]) -> list[str]:
    """What tells each block's heading from the others: the first cell that differs, less any "key:"."""
    depth = min(map(len, headings))
    aligned = [heading[len(heading) - depth :] for heading in headings]
    for rows in zip(*aligned, strict=True):
        for cells in zip_longest(*rows, fillvalue=""):
            if len(set(cells)) > 1:
                return [re.sub(r"^(#+|[^:=\d]*[:=])\s*", "", cell) or cell for cell in cells]
    # The first block's title may stand above a header that the others share, or only the others have one.
    return [" ".join(heading[-depth - 1][:1]) if len(heading) > depth else "" for heading in headings]


def _titled(data: Dataset, title: str) -> Dataset:
    if not title or any(title in cells for cells in data.columns.values()):
        return data
    if len(data) == 1 and not find_id_column(data.columns):
        return replace(data, columns={"name": [title]} | data.columns)
    return with_columns(data, {"section": title})
