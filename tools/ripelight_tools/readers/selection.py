"""`--where` and `--exclude`: the rows that a user chooses."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ripelight.errors import InputError, unknown_name
from ripelight.spectra.arrays import Bools
from ripelight_tools.data.columns import fold, id_rank, labels_rows
from ripelight_tools.data.conditions import rows_with, several
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.fruit import given_names, name_fruit
from ripelight_tools.data.names import listed, pair_names
from ripelight_tools.readers.decoding import Text, content_of
from ripelight_tools.readers.grid import WORKBOOKS, tidy
from ripelight_tools.readers.text import read_grids

ROW_NUMBER = "fruit_no"


def select(data: Dataset, options: Mapping[str, Any], fruit: str | None, target: str | None) -> Dataset:
    """The rows that `where` admits, less the fruit in `exclude`. `fruit` and `target` name the fruit."""
    where, exclude = several(options.get("where")), several(options.get("exclude"))
    if not where and not exclude:
        return data
    if not (fruit or data.id_column):  # or each choice would number the fruit anew
        data = replace(
            data, columns={ROW_NUMBER: given_names(data, None)} | data.columns, id_column=ROW_NUMBER
        )
    target = target and data.find(target)
    keep, said = _where(data, where, fruit), []
    if where:
        said.append(f"Kept {keep.sum()} of {len(data)} rows, where {', '.join(where)}.")
    if names := [name for text in exclude for name in _names(text, data, fruit)]:
        keep = _without(data, keep, names, fruit, target)
        said.append(f"Excluded as asked: {listed(names)}.")
    if not keep.any():
        raise InputError(f"{data.source}: no rows are left. {' '.join(said)}")
    return replace(data.take(keep), warnings=[*data.warnings, *said])


def _where(data: Dataset, conditions: list[str], fruit: str | None) -> Bools:
    """Any of one column's values will do, and every column must agree."""
    keep, wanted = np.ones(len(data), bool), dict[str, Bools]()
    codes = name_fruit(data, fruit)[1] if conditions else np.arange(len(data))
    for text in conditions:
        if not (parts := re.fullmatch(r"([^=]+?)\s*(!=|==?)(.*)", text.strip(), re.DOTALL)):
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, such as lot=7, not {text!r}")
        column, sign, value = parts.groups()
        found = rows_with(data, column, value, codes)
        if sign == "!=":
            keep &= ~found
        else:
            wanted[fold(column)] = wanted.get(fold(column), found) | found
    for found in wanted.values():
        keep &= found
    return keep


def _names(text: str, data: Dataset, fruit: str | None) -> list[str]:
    """One name, several with commas between them, or a file of them."""
    path = Path(text).expanduser() if text.startswith("~/") else Path(text)
    is_file = os.path.isfile(path)  # noqa: PTH113 (pathlib raises if a list is too long for a file's name)
    if is_file and not {text, path.name} & set(data.columns.get("file", ())):
        return _listed_in(path, fruit or data.id_column or "")
    whole = text in given_names(data, fruit) or re.fullmatch(r"[^,(]*\([^()]*\)", text)
    return list(filter(None, map(str.strip, [text] if whole else re.split(r"[,，]", text))))


def _listed_in(path: Path, title: str) -> list[str]:
    """A name a line, or a table's column of names."""
    rows = []
    for grid in islice(read_grids(path), 1):
        rows = [grid.cells(row) for row in range(len(grid.rows))]
    if path.suffix.lower() not in WORKBOOKS:
        lines = Text(content_of(path), str(path)).all_lines()
        if not re.search(r"[,;\t]", "".join(lines)):  # a space within a name parts no columns
            rows = [[tidy(line).strip('"')] for line in lines]
    rows = [cells for cells in rows if any(cells) and not cells[0].startswith("# ")]
    for start, header in enumerate(rows[:10]):
        ranks = [(fold(cell) == fold(title), id_rank(cell), labels_rows(cell)) for cell in header]
        if any(best := max(ranks)):
            at = ranks.index(best)
            return [cells[at] for cells in rows[start + 1 :] if at < len(cells) and cells[at]]
    return [cell for cells in rows for cell in (cells if len(rows) == 1 else cells[:1]) if cell]


def _without(data: Dataset, keep: Bools, names: list[str], fruit: str | None, target: str | None) -> Bools:
    """A name is as a report gives it, of the chosen rows or of them all; or it is a file's or an id's."""
    called, codes = name_fruit(data, fruit, target)
    chosen = np.full(len(data), "", object)
    if keep.any():
        own, among = name_fruit(data.take(keep), fruit, target)
        chosen[keep] = np.array(own, object)[among]
    given = given_names(data, fruit)
    spellings = [chosen.tolist(), [called[code] for code in codes], given]
    spellings += [data.columns[name] for name in (data.id_column, "file") if name in data.columns and name]
    keep, left = keep.copy(), list(dict.fromkeys(names))
    for cells in spellings:
        rows = defaultdict(list)
        for row, cell in enumerate(cells):
            rows[cell].append(row)
        pairs = pair_names(left, rows)
        for name in left:
            meant = [row for cell in pairs[name] for row in rows[cell] if keep[row]]
            if len(rivals := {chosen[row] for row in meant}) > 1 and cells is not data.columns.get("file"):
                raise InputError(
                    f"{data.source}: --exclude {name!r} may mean {listed(map(repr, sorted(rivals)))}; "
                    "give each one that is meant in full"
                )
            keep[meant] = False
        left = [name for name in left if not pairs[name]]
    if left:
        more = f" Nor is there {listed(left[1:])}." * (len(left) > 1)
        cause = unknown_name("fruit, or file of names,", left[0], called[:5000])
        raise InputError(f"{data.source}: for --exclude, {cause}{more}")
    return keep
