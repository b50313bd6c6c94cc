"""From a text or a workbook to grids. A long text is split into rows as it is read."""

import csv
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, repeat
from operator import contains
from pathlib import Path
from typing import TypeVar

from ripelight.errors import InputError
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.decoding import MAX_LINE, Text, content_of
from ripelight_tools.readers.grid import (
    JOIN,
    MAX_ROWS,
    STAND_INS,
    WORKBOOKS,
    Grid,
    NoSpectra,
    Row,
    grid_of,
    is_filled,
    spread,
)

T = TypeVar("T")

_HEAD, _HEAD_ROWS = 1_500_000, 550  # the characters and rows, at least, from which the layout is found


def read_grids(path: Path) -> Iterator[Grid]:
    """One grid for a text file, and one for each sheet of a workbook."""
    if path.suffix.lower() not in WORKBOOKS:
        yield text_grid(Text(content_of(path), str(path))).whole()
        return
    from ripelight_tools.readers.workbook import read_workbook

    for sheet, source, rows in read_workbook(content_of(path)[:], path):
        yield replace(grid_of(source, enumerate(map(JOIN.join, rows), 1), JOIN), sheet=sheet)


def text_grid(text: Text) -> Grid:
    """The head of a long text, with the rest to follow; or all of a short one."""
    rows = TextRows(text)
    grid = grid_of(text.source, rows.waiting(), rows.separator)
    return replace(grid, more=rows, share=rows.share) if rows.share < 1 else grid


class TextRows:
    """A text's rows, to be read once. Cells lose their quotation marks."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._waiting = deque[Row]()  # lines that are read, but not handed out
        self._pieces = self._count = size = 0  # how many pieces and lines are read
        while (size < _HEAD or self._count < _HEAD_ROWS) and self._pieces < text.pieces:
            size += sum(map(len, self._read_piece()))
        self.share = self._pieces / text.pieces if text.pieces else 1.0
        head = [line for _, line in self._waiting]
        self._own = own = _separator(head)
        # Parting the cells by another character takes time, and most files have no need of it.
        holds_own = any(own in "".join(line.split('"')[1::2]) for line in head if '"' in line)
        self.separator = JOIN if holds_own or own == " " else own
        plain = f'[^"{own}]*+'
        self._simply_quoted = re.compile(f'(?:(?:"{plain}"|{plain})(?:[{own}]|$))*+')

    def __iter__(self) -> Iterator[Row]:
        while self._waiting or self._pieces < self._text.pieces:
            if not self._waiting:
                self._read_piece()
            yield from self.waiting()

    def waiting(self) -> list[Row]:
        """The rows of the pieces that are read, and of any further one that a quoted cell reaches into."""
        rows, following = [], self._following()
        while self._waiting:
            at, line = self._waiting.popleft()
            if is_filled(row := self._row(at, line, following), self.separator):
                rows.append((at, row))
        return rows

    def skim(
        self, parse: Callable[[Sequence[str]], T | None], keep: Callable[[T, Sequence[int]], bool]
    ) -> Generator[list[Row], None, None]:
        """Parse each piece's rows, on several cores, and offer the result to `keep`, with their lines.

        The rows of a piece for which either fails are handed out.
        """
        from ripelight_tools.readers.processes import shared_map

        def work(piece: int) -> tuple[T, list[int], int] | None:
            rows = self._text.lines(piece)
            if max(map(len, rows), default=0) > MAX_LINE:
                return None
            if self._own != self.separator or any(map(contains, rows, repeat('"'))):
                if any(map(_is_open, rows)):
                    return None
                rows = [self._row(0, line, ()) for line in rows]
            kept = [at for at, row in enumerate(rows) if is_filled(row, self.separator)]
            parsed = parse([rows[at] for at in kept]) if kept else None
            return None if parsed is None else (parsed, kept, len(rows))

        pieces = range(self._pieces, self._text.pieces)
        with closing(shared_map(work, pieces)) as results:
            for piece, result in zip(pieces, results, strict=True):
                if piece < self._pieces:
                    continue  # a quoted cell reached into it
                if result and keep(result[0], [self._count + 1 + at for at in result[1]]):
                    self._pass_piece(result[2])
                else:
                    self._read_piece()
                    yield self.waiting()

    def _read_piece(self) -> list[str]:
        lines, first = self._text.lines(self._pieces), self._count + 1
        self._pass_piece(len(lines))
        if len(longest := max(lines, key=len, default="")) > MAX_LINE:
            place = f"{self._text.source}, line {first + lines.index(longest)}"
            raise NoSpectra(f"{place}: a line may have {MAX_LINE:,} characters at most")
        self._waiting += enumerate(lines, first)
        return lines

    def _pass_piece(self, lines: int) -> None:
        self._pieces, self._count = self._pieces + 1, self._count + lines
        if self._count > MAX_ROWS:
            raise InputError(f"{self._text.source}: a table may have {MAX_ROWS:,} rows at most; split it")

    def _following(self) -> Iterator[str]:
        while self._waiting or self._pieces < self._text.pieces:
            if self._waiting:
                yield self._waiting.popleft()[1]
            else:
                self._read_piece()

    def _row(self, at: int, line: str, following: Iterable[str]) -> str:
        own, separator = self._own, self.separator
        if '"' not in line:
            return JOIN.join(line.split()) if own == " " else line.replace(own, separator)
        line, numbers = line.strip(" "), ""
        # Most programs quote only the names, and the csv module would make a string of every number.
        if own != " " and not _is_open(line) and (cut := line.find(own, line.rfind('"'))) > 0:
            line, numbers, following = line[:cut], line[cut:].replace(own, separator), ()
            if self._simply_quoted.fullmatch(line) and len(line) < csv.field_size_limit():
                return line.replace('"', "").replace(own, separator) + numbers
        spanned = (f"{text.strip(' ')}\n" for text in chain([line], following))
        reader = csv.reader(spanned, delimiter=own, skipinitialspace=True)
        try:
            cells = next(reader)
            if reader.line_num > 1 and max(cell.count(own) for cell in cells) > 20:
                raise csv.Error  # no comment has so many; the cell has swallowed rows
        except csv.Error as error:
            cause = "a quotation mark is never closed"
            if len(line) > csv.field_size_limit() and not _is_open(line):
                cause = f"a cell may have {csv.field_size_limit():,} characters at most"
            raise InputError(f"{self._text.source}, line {at}: {cause}") from error
        if separator in "".join(cells):
            cells = [cell.replace(separator, STAND_INS[separator]) for cell in cells]
        return separator.join(cells) + numbers


def _is_open(line: str) -> bool:
    return line.count('"', 0, line.rfind('"') + 1) % 2 == 1


def _separator(lines: list[str]) -> str:
    """The one that yields most numbers. A preamble may use another, so the last lines count twice."""
    written = [line for line in lines if line.strip()]
    sample = [line[:400].strip(" ") for line in [*spread(written, 10), *written[-8:]]]

    def score(separator: str) -> float:
        total = 0.0
        for line in sample:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            numbers = sum(number(cell) is not None for cell in cells)
            if len(cells) > 1 and (separator != " " or numbers >= max(2, 0.7 * len(cells))):
                total += numbers + 0.5
        return total

    # Decimal commas split as well as the true separator does, give or take a cell, so commas come last.
    scores = {separator: score(separator) for separator in "\t;| ,"}
    return next(separator for separator, total in scores.items() if total >= 0.7 * max(scores.values()))
