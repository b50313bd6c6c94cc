"""Matching a laboratory's sheet to fruit by name. A name in doubt is listed, never guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ripelight.errors import InputError
from ripelight_tools.data.columns import DAY, column_key, find_id_column, id_rank, labels_rows, origins
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.names import ROUNDED, Key, is_rounded, listed, name_key, pair_names, stem_keys

# Titles of a laboratory's own numbers, and the endings of titles of names.
_COUNTS = re.compile(
    r"|column\d+|unnamed\d+|(lab|laboratory|test|analysis|entry|order|run|pos|position)(id|no|nr|number)?"
)
_NAMES = re.compile(r"(id|ref|reference|label|tag|code|name|编号)$")


@dataclass
class Match:
    sheet: Sheet
    column: str  # the sheet's column of names
    rows: list[int | None] = field(default_factory=list)  # the sheet's row for each name
    doubtful: dict[int, str] = field(default_factory=dict)  # the names that fit several rows, and why

    @property
    def unused(self) -> list[int]:
        used = {self.sheet.columns[self.column][row] for row in self.rows if row is not None}
        return [row for row, name in enumerate(self.sheet.columns[self.column]) if name and name not in used]

    def doubt(self, at: int, why: str) -> None:
        self.rows[at], self.doubtful[at] = None, why

    def warnings(self, names: Sequence[str]) -> list[str]:
        missing = [names[at] for at, row in enumerate(self.rows) if row is None and at not in self.doubtful]
        lists = {
            "Not in {}, so without laboratory values": missing,
            "In doubt in {}, so without laboratory values": [
                f"{names[at]} ({why})" for at, why in self.doubtful.items()
            ],
            "In {}, but joined to no spectrum": [self.sheet.columns[self.column][row] for row in self.unused],
        }
        said = [
            f"{what.format(self.sheet.source)}: {listed(found)}." for what, found in lists.items() if found
        ]
        return self.sheet.warnings + said


def counts_rows(title: str, cells: Sequence[str]) -> bool:
    """Whether a column looks like the sheet's own running number."""
    given = [cell.removesuffix(".0") for cell in cells if cell]
    if id_rank(title) > id_rank("id") or not all(cell.isdecimal() and len(cell) < 9 for cell in given):
        return False
    return (labels_rows(title) and not id_rank(title)) or (_is_run(cells) and int(given[0]) < 2)


def is_running_number(title: str, cells: Sequence[str]) -> bool:
    """Whether both its cells and its title say so, as results may be 1, 2 and 3 too."""
    return counts_rows(title, cells) and (labels_rows(title) or not _claim(title, "fruit"))


def _whole_numbers(cells: Sequence[str]) -> list[int]:
    return [int(found[1]) for cell in cells if (found := re.fullmatch(r"(\d{1,15})(\.0*)?", cell))]


def _is_run(cells: Sequence[str]) -> bool:
    return len({value - at for at, value in enumerate(_whole_numbers(cells))}) == 1


def _numbers_each_row(cells: Sequence[str]) -> bool:
    return len(set(_whole_numbers(cells))) > 0.9 * sum(map(bool, cells))


def _claim(column: str, title: str) -> int:
    """How firmly a column's title says that it names the fruit: 0 if it counts something else."""
    key = column_key(column)
    if key == column_key(title) and id_rank(title) != id_rank("id"):
        return 4
    if id_rank(column) > id_rank("id"):
        return 3
    if _COUNTS.fullmatch(key):
        return 0
    return 2 if id_rank(column) or _NAMES.search(key) else 0 if labels_rows(column) else 1


def _settled(sheet: Sheet, rivals: list[str], title: str) -> str:
    """Of columns of numbers that all fit the fruit, but each in its own way, the one that is meant."""
    claim = {column: _claim(column, title) for column in rivals}
    runs = {column: _is_run(sheet.columns[column]) for column in rivals}

    def beats(one: str, other: str) -> bool:
        if runs[one] and not runs[other]:  # a sheet sorted by its ids, or the laboratory's own count
            return claim[one] > claim[other] and (claim[one] == 4 or not claim[other])
        is_after_run = runs[other] and not runs[one] and rivals.index(other) < rivals.index(one)
        return claim[one] + is_after_run > claim[other]

    for column in rivals:
        if all(beats(column, other) for other in rivals if other != column):
            return column
    raise InputError(
        f"{sheet.source}: the columns {listed(map(repr, rivals))} all fit the fruit's numbers, and would "
        "give them different values. Keep only the one that names the fruit"
    )


def naming_column(sheet: Sheet, fitting: Callable[[str], int], title: str = "") -> str:
    """The column that names the fruit, given how many each one fits, and the title of the fruit's own."""
    fits = {}
    for at, (column, cells) in enumerate(sheet.columns.items()):
        # Firmness 12 is not fruit 12: plain numbers are names only where the sheet says so, or no two agree.
        if at == 0 or labels_rows(column) or not all(re.fullmatch(r"[-\d.]*", cell) for cell in cells):
            fits[column] = fitting(column)
        elif len(set(cells)) >= 10 and (at == 1 or _numbers_each_row(cells)):
            if (count := fitting(column)) > 0.9 * len(cells):
                fits[column] = count
        elif _claim(column, title) > 1:
            fits[column] = fitting(column)
    numbered = {
        column: tuple(_whole_numbers(sheet.columns[column]))
        for column, count in fits.items()
        if 2 * count > max(fits.values()) and _numbers_each_row(sheet.columns[column])
    }
    is_own = {column: column_key(column) == column_key(title) for column in fits}
    # A running number fits fruit that are numbered too, but only by chance.
    others = {
        column: sheet.columns[column] for column in fits if not counts_rows(column, sheet.columns[column])
    }
    called = find_id_column(others)
    if called and (fits[called] or (id_rank(called) > id_rank("name") and not any(is_own.values()))):
        fits = {column: fits[column] for column in others}
    elif any(2 * fits[column] > max(fits.values()) for column in others):
        fits = {column: fits[column] for column in fits if column in others or id_rank(column)}
    most = max(fits.values())
    best = max(fits, key=lambda c: (is_own[c] and 2 * fits[c] > most, fits[c], id_rank(c), labels_rows(c)))
    if best in numbered and len(set(numbered.values())) > 1:
        return _settled(sheet, [c for c in numbered if c == best or numbered[c] != numbered[best]], title)
    return best


def match_names(
    names: Sequence[str],
    sheets: Sequence[Sheet],
    *,
    are_files: bool,
    title: str = "",
    marks: Mapping[str, list[str]] | None = None,
) -> Match:
    """Find each name's row, in the sheet that fits best. A file's name may go on after its sample's.

    `marks` are the fruit's `origins`, such as a season, that a sheet's row must agree with if it has them.
    """

    def best_of(sheet: Sheet) -> Match:
        found: dict[str, Match] = {}

        def fitting(column: str) -> int:
            found[column], fitted = _match(names, Match(sheet, column), are_files, marks or {})
            return fitted

        return found[naming_column(sheet, fitting, title)]

    best = max(map(best_of, sheets), key=lambda match: (len(set(match.rows) - {None}), len(match.doubtful)))
    if not best.doubtful and set(best.rows) == {None}:
        cells = best.sheet.columns[best.column]
        if rounded := next(filter(is_rounded, [*names, *cells]), None):
            raise InputError(f"{best.sheet.source} cannot be joined: {ROUNDED.format(rounded)}")
        raise InputError(
            f"{best.sheet.source}: no column names the spectra. They are called {listed(names, 3)}; "
            f"the column {best.column!r} has {listed(cells, 3)}"
        )
    return best


def _match(
    names: Sequence[str], match: Match, are_files: bool, marks: Mapping[str, list[str]]
) -> tuple[Match, int]:
    """The match, and how many of the sheet's rows some name fits."""
    sheet, cells = match.sheet, match.sheet.columns[match.column]
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, cell in enumerate(cells):
        rows_of[cell].append(row)
    meant, unsure = _of_files(names, list(rows_of)) if are_files else (pair_names(names, rows_of), set())
    theirs = origins(sheet.columns, "region")
    shared = {kind: theirs[kind] for kind in marks if set(marks[kind]) & set(theirs.get(kind, [])) - {""}}
    days = defaultdict(set)
    for name, day in zip(names, marks.get(DAY, []), strict=False):
        days[name].add(day)
    fitted = set()
    for at, name in enumerate(names):
        rows = [row for cell in meant[name] for row in rows_of[cell]]
        for kind, column in shared.items():
            # A sheet's date may be that of the analysis, so it only settles a name that is used again.
            if kind != DAY or len(rows) > 1 or len(days[name] - {""}) > 1:
                rows = [row for row in rows if column[row] in (marks[kind][at], "") or not marks[kind][at]]
        fitted.update(rows)
        match.rows.append(rows[0] if rows else None)
        if (
            len(rows) > 1
            and len({tuple(column[row] for column in sheet.columns.values()) for row in rows}) > 1
        ):
            match.doubt(at, f"it fits {listed((sheet.places[row] for row in rows), 4)}")
        elif rows and name in unsure:
            match.doubt(at, f"it may or may not be {cells[rows[0]]}")
    _doubt_shared_rows(match, names, marks)
    return match, len(fitted)


def _of_files(names: Sequence[str], cells: list[str]) -> tuple[dict[str, list[str]], set[str]]:
    """The cells that each file may mean, and the files for which even one is not sure."""
    repeats = Counter(name.rpartition("/")[2] for name in set(names))
    # The sheet may leave out a file's folder, if no other folder has that name.
    bases = {name: base for name in names if repeats[base := name.rpartition("/")[2]] == 1}
    whole, bare = pair_names(names, cells), pair_names(bases.values(), cells)
    cells_of: dict[Key, list[str]] = defaultdict(list)
    for cell in filter(name_key, cells):
        cells_of[name_key(cell)].append(cell)
    # With "A1" and "A1_2" in the sheet, the file "A1_3" may be a sample of its own.
    extended = {stem for cell in cells for stem in stem_keys(cell)}
    meant, unsure = {}, set()
    for name in names:
        for spelled, pairs in ((name, whole), (bases.get(name, name), bare)):
            stems = [] if pairs[spelled] else [key for key in stem_keys(spelled) if key in cells_of]
            meant[name] = pairs[spelled] or [cell for key in stems for cell in cells_of[key]]
            if extended.intersection(stems):
                unsure.add(name)
            if meant[name]:
                break
    return meant, unsure


def _doubt_shared_rows(match: Match, names: Sequence[str], marks: Mapping[str, list[str]]) -> None:
    """One row cannot hold the value of two fruit, such as number 7 of two boxes."""
    for kind, cells in marks.items():
        found = defaultdict(set)
        for name, row, cell in zip(names, match.rows, cells, strict=True):
            if row is not None and cell and kind != "region":
                found[name, row].add(cell)
        for at, (name, row) in enumerate(zip(names, match.rows, strict=True)):
            if row is not None and len(found[name, row]) > 1:
                match.doubt(at, f"it is used for more than one {kind}, and the sheet does not say which")
