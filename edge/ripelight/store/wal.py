"""Checking a write-ahead log. SQLite stops at its first bad frame, and silently drops all that follows.

The format is in section 4 of sqlite.org/fileformat2.html.
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PAGE = 4096  # SQLite's default, which all our databases have
_HEADER, _FRAME_HEADER = 32, 24
_FRAME = _FRAME_HEADER + PAGE
_FRAMES_A_READ = 128


class Frame(NamedTuple):
    offset: int  # of its page in the log
    page: int  # counted from 1
    commit: int  # the database's size in pages if it ends a transaction, or else 0
    salt: bytes  # the same in all frames since the log last started over
    sound: bool


def beside(database: Path) -> Path:
    return Path(f"{database.resolve()}-wal")


def size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def is_orphan(database: Path) -> bool:
    """A log whose database is empty or gone. SQLite deletes it, even on a read-only connection."""
    return size(beside(database)) > _HEADER and not size(database)


def is_damaged(database: Path) -> bool:
    """Whether opening the database would lose commits. A commit that is under way can look so too."""
    if size(beside(database)) < _HEADER + _FRAME:
        return is_orphan(database)
    header_sound, frames = committed(beside(database))
    return is_orphan(database) or not header_sound or not all(frame.sound for frame in frames)


def committed(log: Path) -> tuple[bool, list[Frame]]:
    """Whether the header is sound, and the frames up to the last commit."""
    with log.open("rb") as file:
        header = file.read(_HEADER).ljust(_HEADER, b"\0")
    header_sound = any(header) and bool(_agree(np.frombuffer(bytes(8) + header, np.uint32)[None])[0])
    frames = list(_frames(log, header[24:]))
    salt = header[16:24] if header_sound else next((frame.salt for frame in frames if frame.sound), None)
    frames = [frame._replace(sound=frame.sound and frame.salt == salt) for frame in frames]
    end = max((n + 1 for n, frame in enumerate(frames) if frame.commit and frame.salt == salt), default=0)
    return header_sound, frames[:end]


def _frames(log: Path, seed: bytes) -> Iterator[Frame]:
    """Each is checked from the checksum stored in the one before, so that damage does not spread."""
    with log.open("rb") as file:
        offset = file.seek(_HEADER)
        while count := len(chunk := file.read(_FRAMES_A_READ * _FRAME)) // _FRAME:
            words = np.frombuffer(chunk, np.uint32, count * _FRAME // 4).reshape(count, -1)
            seeds = np.vstack([np.frombuffer(seed, np.uint32), words[:-1, 4:6]])
            sound = _agree(np.hstack([seeds, words[:, :2], words[:, 6:], words[:, 4:6]]))
            for row, agrees in zip(words, sound.tolist(), strict=True):
                page, commit = row[:2].view(">u4").tolist()
                yield Frame(offset + _FRAME_HEADER, page, commit, row[2:4].tobytes(), agrees and page > 0)
                offset += _FRAME
            seed = words[-1, 4:6].tobytes()


def _agree(rows: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Each row has the checksum to start from, the words to sum, and the checksum that was stored."""
    if sys.byteorder == "little":  # checksums are stored big-endian, but sum the machine's own words
        rows = np.hstack([rows[:, :2].byteswap(), rows[:, 2:-2], rows[:, -2:].byteswap()])
    return np.asarray((rows[:, :-2] @ _weights(rows.shape[1] - 4) == rows[:, -2:]).all(axis=1))


@cache
def _weights(words: int) -> NDArray[np.uint32]:
    """Adding `a += x + b` and `b += y + a` for each pair of words gives a sum with Fibonacci weights."""
    fibonacci = [0, 1]
    while len(fibonacci) < words + 2:
        fibonacci.append((fibonacci[-1] + fibonacci[-2]) % 2**32)
    order = [words - 1, words, *range(words - 1, -1, -1)]
    return np.array([fibonacci[n : n + 2] for n in order], np.uint32)
