"""Joining a laboratory's sheet to spectra."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ripelight.errors import InputError
from ripelight_tools.data.columns import column_key, find_id_column, labels_rows, origins
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.matching import Match, match_names
from ripelight_tools.data.names import name_key
from ripelight_tools.readers.sheet import read_sheets


def join_lab(data: Dataset, path: Path) -> Dataset:
    """Add the sheet's columns. Files that share a row of the sheet become one fruit."""
    files = data.columns.get("file", [])
    sheets = read_sheets(path)
    titles = {column_key(name) for sheet in sheets for name in sheet.columns}
    in_both = [name for name in data.columns if column_key(name) in titles and not files]
    id_column = find_id_column(data.columns) or max(
        in_both, key=lambda name: (len(set(data.columns[name])), not labels_rows(name)), default=None
    )
    ids = data.columns[id_column] if id_column else [""] * len(data)
    names = [name or file for name, file in zip(ids, files or ids, strict=True)]
    if not any(names):
        raise InputError(
            f"{data.source}: no column such as sample_id names the rows, so {path} cannot be joined"
        )
    is_file = [file == name or file.startswith(f"{name}.") for file, name in zip(files, names, strict=False)]
    marks = origins(data.columns, "region")
    are_files = any(is_file) or bool(data.cube)
    match = match_names(names, sheets, are_files=are_files, title=id_column or "", marks=marks)
    if data.cube and files:
        _doubt_miscounted_trays(match, files)

    columns = dict(data.columns)
    spelling = {name.casefold(): name for name in columns}
    for title, cells in match.sheet.columns.items():
        name = spelling.get(title.casefold(), title)
        is_ours = (name == id_column and not are_files) or (
            column_key(name) == "region" and "region" in marks
        )
        if title != match.column and not is_ours:
            own = columns.get(name, [""] * len(data))
            columns[name] = [
                own[at] if row is None else cells[row] or own[at] for at, row in enumerate(match.rows)
            ]
    if any(is_file):
        own_id = find_id_column(
            {key: cells for key, cells in match.sheet.columns.items() if key != match.column}
        )
        is_better = own_id and find_id_column(match.sheet.columns) == own_id
        called = match.sheet.columns[own_id if own_id and is_better else match.column]
        columns[spelling.get("fruit", "fruit")] = [
            name if row is None or not whole else called[row] or name
            for name, row, whole in zip(names, match.rows, is_file, strict=True)
        ]
    joined = sum(row is not None for row in match.rows)
    note = f"{joined} of {len(data)} rows were joined to {match.sheet.source} by its column {match.column!r}."
    return replace(
        data, columns=columns, notes=[*data.notes, note], warnings=[*data.warnings, *match.warnings(names)]
    )


def _doubt_miscounted_trays(match: Match, files: Sequence[str]) -> None:
    """Fruit on a tray are named by their order, so one too few or too many would misname the rest."""
    cells = match.sheet.columns[match.column]
    lost = {name_key(cells[row])[:-1] for row in match.unused}
    missing = {file for at, file in enumerate(files) if match.rows[at] is None and at not in match.doubtful}
    joined = {file for file, row in zip(files, match.rows, strict=True) if row is not None}
    for at, file in enumerate(files):
        if (file in missing and file in joined) or lost & {name_key(file), name_key(file.rpartition("/")[2])}:
            match.doubt(at, f"the sheet and {file} differ in their number of fruit")
