"""Watching a folder for whole cubes. It polls, since the folder is often a network share."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from ripelight.cubes.envi import Cube, find_data
from ripelight.cubes.references import is_spare
from ripelight.errors import InputError

Stamp = tuple[int, ...]  # changes whenever either file of a cube does
_SAMPLES, _SAMPLE_BYTES = 16, 4096


def stamp(header: Path) -> Stamp:
    try:
        found = [file.stat() for file in (header, find_data(header)) if file]
    except FileNotFoundError:
        return ()
    return tuple(number for status in found for number in (status.st_size, status.st_mtime_ns))


def identity(cube: Cube, name: str) -> str:
    """A cube's name and a digest of its pixels: the same if it is touched, and new if it is taken again."""
    digest = hashlib.sha256()
    with cube.data.open("rb") as file:
        for index in range(_SAMPLES + 1):
            file.seek(max(cube.size - _SAMPLE_BYTES, 0) * index // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return f"{name}@{digest.hexdigest()[:16]}"


def ends_blank(cube: Cube) -> bool:
    """Some programs give the file its size first and fill it later. A camera's counts are never all zero."""
    with cube.data.open("rb") as file:
        file.seek(max(cube.size - _SAMPLE_BYTES, 0))
        return cube.dtype.kind != "f" and not any(file.read(_SAMPLE_BYTES))


@dataclass
class Entry:
    header: Path
    stamp: Stamp
    since: float  # when it last changed
    due: float | None  # when to try it; None once it is done
    fault: str = ""  # why the last try failed


class CubeFolder:
    def __init__(self, folder: Path, references: list[Path], settle_s: float) -> None:
        self._folder, self._references, self._settle_s = folder, references, settle_s
        self.entries: dict[Path, Entry] = {}

    def look(self, now: float) -> list[Entry]:
        """The cubes that have come to rest and are still to be tried, oldest first."""
        if not self._folder.is_dir():
            raise InputError(f"{self._folder} is not a folder")
        headers = list(self._references)
        for folder, inner, names in os.walk(self._folder):
            inner[:] = [name for name in inner if not name.startswith(".")]
            headers += [
                Path(folder, name) for name in names if name.lower().endswith(".hdr") and name[0] != "."
            ]
        known, self.entries = self.entries, {}
        for header in headers:
            entry, now_stamp = known.get(header), stamp(header)
            if entry is None or entry.stamp != now_stamp:
                entry = Entry(header, now_stamp, now, now + self._settle_s)
            self.entries[header] = entry
        ready = [entry for entry in self.entries.values() if entry.stamp and entry.due is not None]
        references = {entry.header for entry in ready if self._is_reference(entry.header)}
        for header in references:
            if now < self.entries[header].since + self._settle_s:
                return []  # a half-written white would spoil every cube
            self.entries[header].due = None
        ready = [entry for entry in ready if entry.due is not None and entry.due <= now]
        return sorted(ready, key=lambda entry: (entry.stamp[-1], entry.header))

    def _is_reference(self, header: Path) -> bool:
        return is_spare(header) or header in self._references
