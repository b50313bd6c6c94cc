"""From a file to grids. A long text is decoded and split as it is read, so it is never held whole."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from ripelight.errors import InputError
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.grid import (
    JOIN,
    MAX_COLUMNS,
    MAX_ROWS,
    WORKBOOKS,
    Grid,
    NoSpectra,
    filled,
    grid_of,
    spread,
)

MAX_BYTES = 1_000_000_000
_MAX_LINE = 40 * MAX_COLUMNS  # characters
_PIECE = 2**18  # bytes
_HEAD, _HEAD_ROWS = 2_000_000, 600  # the characters and rows, at least, from which the layout is found
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ENCODINGS += ["gb18030", "big5hkscs", "cp932"]  # with cp1250 or cp1251, some words in cp1252 are misread
_NO_NUMBERS = bytes.maketrans(b'0123456789.,;+-"\x1b', b" " * 17)


def open_bytes(path: Path) -> IO[bytes]:
    """A stream that can be read twice, even from a pipe."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a table may hold {MAX_BYTES // 10**9} GB at most; split it")
    return path.open("rb", buffering=_PIECE) if path.is_file() else io.BytesIO(path.read_bytes())


def read_grids(path: Path) -> Iterator[Grid]:
    """One grid for a text file, and one for each sheet of a workbook."""
    with open_bytes(path) as stream:
        if path.suffix.lower() not in WORKBOOKS:
            yield text_grid(stream, str(path)).whole()
            return
        from ripelight_tools.readers.workbook import read_workbook

        for sheet, source, rows in read_workbook(stream.read(), path):
            yield replace(grid_of(source, enumerate(map(JOIN.join, rows), 1), JOIN), sheet=sheet)


def read_text(path: Path) -> str:
    with open_bytes(path) as stream:
        return "\n".join(_lines(open_text(stream, str(path))[0], stream, str(path)))


def open_text(stream: IO[bytes], source: str) -> tuple[IO[str], bool]:
    """The stream as text, and whether it has quotation marks."""
    import chardet

    stream.seek(0)
    start = stream.read(_PIECE)
    # chardet expects prose, and numbers and repeats mislead it, so it is shown each word once.
    words, is_quoted = dict[bytes, None](), False
    for piece in chain(
        [start + stream.readline()], iter(lambda: stream.read(_PIECE) + stream.readline(), b"")
    ):
        is_quoted = is_quoted or b'"' in piece
        if b"\0" not in start and not (words and piece.isascii()):
            words |= dict.fromkeys(piece.translate(_NO_NUMBERS).split())
    evidence = start if b"\0" in start else b" ".join(words)  # where those bytes stand is evidence too
    encoding = chardet.detect(evidence, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    stream.seek(0)
    if not encoding:
        raise not_text(stream, source)
    return io.TextIOWrapper(stream, encoding), is_quoted


def not_text(stream: IO[bytes], source: str) -> NoSpectra:
    import puremagic

    stream.seek(0)
    try:
        kind = f"it seems to be of the kind {puremagic.magic_stream(stream)[0].name!r}"
    except (puremagic.PureError, IndexError, ValueError):
        kind = f"it seems to be a binary {Path(source).suffix} file, perhaps in a maker's own format"
    return NoSpectra(f"{source}: {' '.join(kind.split())}, which is not read; export the spectra as CSV")


def text_grid(stream: IO[bytes], source: str) -> Grid:
    """The head of a long text, with the rest to follow while the stream is open; or all of a short one."""
    total = stream.seek(0, io.SEEK_END)
    text, is_quoted = open_text(stream, source)
    lines, head, size = _lines(text, stream, source), [], 0
    for line in lines:
        head.append(line)
        if (size := size + len(line) + 1) >= _HEAD and len(head) >= _HEAD_ROWS:
            break
    separator = _separator(head)
    rows: Iterator[tuple[int, str]] = enumerate(chain(head, lines), 1)
    if is_quoted:
        rows, separator = _unquoted(rows, separator, source), JOIN
    elif separator == " ":
        rows, separator = ((at, JOIN.join(line.split())) for at, line in rows), JOIN
    grid = grid_of(source, islice(rows, len(head)), separator)
    rest = filled(rows, separator)
    if (following := next(rest, None)) is None:
        return grid
    return replace(grid, more=chain([following], rest), share=size / total)


def _lines(text: IO[str], stream: IO[bytes], source: str) -> Iterator[str]:
    try:
        for count, line in enumerate(iter(partial(text.readline, _MAX_LINE + 2), ""), 1):
            if count > MAX_ROWS:
                raise InputError(f"{source}: a table may have {MAX_ROWS:,} rows at most; split it")
            if len(line) > _MAX_LINE + 1:
                raise NoSpectra(f"{source}, line {count}: a line may have {_MAX_LINE:,} characters at most")
            yield line.removesuffix("\n").replace("\0", "")
    except UnicodeError as error:
        raise not_text(stream, source) from error


def _unquoted(lines: Iterator[tuple[int, str]], separator: str, source: str) -> Iterator[tuple[int, str]]:
    """Rows with another separator, which no cell holds. A quoted cell may span lines."""
    for at, line in lines:
        line, numbers = line.strip(" "), ""
        # Most programs quote only the names, and the csv module would make a string of every number.
        if (
            separator != " "
            and line.count('"') % 2 == 0
            and (cut := line.find(separator, line.rfind('"') + 1)) > 0
        ):
            line, numbers = line[:cut], line[cut:].replace(separator, JOIN)
        spanned = (f"{text.strip(' ')}\n" for _, text in chain([(at, line)], () if numbers else lines))
        reader = csv.reader(spanned, delimiter=separator, skipinitialspace=True)
        try:
            cells = next(reader)
            if reader.line_num > 1 and max(cell.count(separator) for cell in cells) > 20:
                raise csv.Error  # no comment has so many; the cell has swallowed rows
        except csv.Error as error:
            cause = "a quotation mark is never closed"
            if len(line) > csv.field_size_limit() and line.count('"') % 2 == 0:
                cause = f"a cell may have {csv.field_size_limit():,} characters at most"
            raise InputError(f"{source}, line {at}: {cause}") from error
        yield at, JOIN.join(cells) + numbers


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
