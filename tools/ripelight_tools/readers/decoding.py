"""From a file's bytes to lines, in pieces that can each be read alone, so that it is never held whole."""

import io
import locale
import math
import re
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from ripelight.errors import InputError
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.readers.grid import MAX_COLUMNS, NoSpectra

S = TypeVar("S", bound=Sheet)

MAX_BYTES = 1_000_000_000
MAX_LINE = 40 * MAX_COLUMNS  # characters
_PIECE, _GLANCE = 2**19, 2**13  # bytes
_LINE_END = re.compile(rb"\n|\r\n?")
# With more, such as cp1250, the few words of a table are often taken for another language's.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ENCODINGS += ["gb18030", "big5hkscs", "cp932"]
_WINDOWS = re.compile(r"cp(125[0-8]|874|949)")  # what Excel saves in, if it is this computer's own
_NO_NUMBERS = bytes.maketrans(b'0123456789.,;+-"\x1b', b" " * 17)


class _OnDisk:
    """Sliced as bytes are. It keeps no file open, so several processes can read at once."""

    def __init__(self, path: Path) -> None:
        self._path, self._size = path, path.stat().st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)


Content = bytes | _OnDisk


def content_of(path: Path) -> Content:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: a table may hold {MAX_BYTES // 10**9} GB at most; split it")
    return _OnDisk(path) if size > _PIECE else path.read_bytes()  # a pipe has no size, and is read once


def not_text(content: Content, source: str) -> NoSpectra:
    import puremagic

    try:
        kind = f"it seems to be of the kind {puremagic.magic_string(content[:_PIECE])[0].name!r}"
    except (puremagic.PureError, IndexError, ValueError):
        kind = f"it seems to be a binary {Path(source).suffix} file, perhaps in a maker's own format"
    return NoSpectra(f"{source}: {' '.join(kind.split())}, which is not read; export the spectra as CSV")


class Text:
    def __init__(self, content: Content, source: str) -> None:
        self._content, self.source = content, source
        self._encoding = ""  # is found when the first byte beyond ASCII is met
        if b"\0" in (start := content[:_PIECE]) and (found := self._detect(start)).startswith("utf-16"):
            try:  # its lines cannot be told apart by their bytes
                self._content, self._encoding = content[:].decode(found).encode(), "utf-8"
            except UnicodeError as error:
                raise not_text(content, source) from error
        self.size = len(self._content)
        self.pieces = math.ceil(self.size / _PIECE)

    def lines(self, piece: int) -> list[str]:
        content = self._bytes(piece).replace(b"\0", b"")
        if not (self._encoding or content.isascii()):
            self._encoding = self._detect(self._words(piece))
        try:
            encoding = self._encoding or "ascii"
            lines = [line.rstrip(b"\r\n").decode(encoding) for line in io.BytesIO(content)]
        except UnicodeError as error:
            raise not_text(self._content, self.source) from error
        if piece == 0 and lines:
            lines[0] = lines[0].removeprefix("\ufeff")
        # splitlines would take four times as long over a wide table, and old Macs' line ends are rare.
        is_mac = b"\r" in content and any("\r" in line for line in lines)
        return "\r".join(lines).split("\r") if is_mac else lines

    def all_lines(self) -> list[str]:
        return [line for piece in range(self.pieces) for line in self.lines(piece)]

    def with_doubt(self, sheet: S) -> S:
        """With a warning, if any of its words depend on an encoding that was guessed."""
        if self._encoding in ("", "utf-8"):
            return sheet
        words = (cell for cell in chain(sheet.columns, *sheet.columns.values()) if not cell.isascii())
        if not (shown := ", ".join(repr(word[:30]) for word in islice(dict.fromkeys(words), 3))):
            return sheet
        doubt = (
            f"{self.source}: its encoding was guessed to be {self._encoding}, which spells {shown}. "
            "If that is wrong, save it as CSV UTF-8."
        )
        return replace(sheet, warnings=[*sheet.warnings, doubt])

    def _bytes(self, piece: int) -> bytes:
        return self._content[self._line_after(piece * _PIECE) : self._line_after((piece + 1) * _PIECE)]

    def _line_after(self, at: int) -> int:
        if at == 0:
            return 0
        limit = min(at + 5 * MAX_LINE, self.size)  # a line that goes on further is refused anyway
        for start in range(at, limit, _GLANCE):
            if found := _LINE_END.search(self._content[start : start + _GLANCE + 1]):
                return start + found.end()
        return limit

    def _words(self, first: int) -> bytes:
        """chardet expects prose, and numbers and repeats mislead it, so it is shown each word once."""
        pieces = (content for content in map(self._bytes, range(first, self.pieces)) if not content.isascii())
        words = (word for content in islice(pieces, 8) for word in content.translate(_NO_NUMBERS).split())
        return b" ".join(dict.fromkeys(words)).replace(b"\0", b"")

    def _detect(self, evidence: bytes) -> str:
        import chardet

        known = [*_ENCODINGS, *filter(_WINDOWS.fullmatch, [locale.getencoding()])]
        found = chardet.detect(evidence, include_encodings=known, max_bytes=MAX_BYTES, compat_names=False)
        if not found["encoding"]:
            raise not_text(self._content, self.source)
        return found["encoding"].removesuffix("-sig")
