"""Which reader a file is for."""

import codecs
from dataclasses import replace
from pathlib import Path

from ripelight_tools.data.dataset import Dataset
from ripelight_tools.readers.choices import Choices
from ripelight_tools.readers.decoding import Text, content_of, not_text
from ripelight_tools.readers.grid import WORKBOOKS, NoSpectra
from ripelight_tools.readers.jcamp import is_jcamp, read_jcamp
from ripelight_tools.readers.table import read_table
from ripelight_tools.readers.text import read_grids, text_grid


def read_file(path: Path, choices: Choices) -> Dataset:
    data = _read(path, choices)
    choices.sheet.check(str(path))
    choices.part.check(str(path))
    return data


def _read(path: Path, choices: Choices) -> Dataset:
    if path.suffix.lower() == ".procspec":
        from ripelight_tools.readers.procspec import read_procspec

        return read_procspec(path)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, choices)
    content = content_of(path)
    if b"\0" in (start := content[:512]):
        from ripelight_tools.readers.binary import binary_reader

        if reader := binary_reader(path, start):
            return reader(path, choices)
    text = Text(content, str(path))
    try:
        return text.with_doubt(read_jcamp(text) if is_jcamp(start) else read_table(text_grid(text), choices))
    except NoSpectra:
        if b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise not_text(content, str(path)) from None
        raise


def _read_workbook(path: Path, choices: Choices) -> Dataset:
    grids = list(read_grids(path))
    if (asked := choices.sheet.asked([grid.sheet for grid in grids])) is not None:
        return read_table(grids[asked], choices)
    choices.sheet.check(str(path))
    tables, errors = list[tuple[str, Dataset]](), []
    for grid in grids:
        try:
            tables.append((grid.sheet, read_table(grid, choices if not tables else Choices())))
        except NoSpectra as error:
            errors.append(error)
    if not tables:
        raise errors[0] if errors else NoSpectra(f"{path}: no spectra: the workbook has no sheet")
    (first, data), *others = tables
    left = ", ".join(repr(sheet) for sheet, _ in others)
    warning = f"{path}: the sheet {first!r} was read. Left out {left}; --sheet chooses another."
    return replace(data, warnings=[*data.warnings, *[warning] * bool(others)])
