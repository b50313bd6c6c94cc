"""Reading an older collector's database without changing it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ripelight.errors import InputError
from ripelight.store import sqlite
from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet.database import is_url, opened
from ripelight_tools.fleet.schema import VERSION


@contextmanager
def up_to_date(location: str) -> Iterator[str]:
    """The location itself, or that of an upgraded copy: the old collector may still be writing to it."""
    with opened(location) as db:
        version, name = db.version(), db.name
    if version == VERSION:
        yield location
        return
    if is_url(location):
        raise InputError(
            f"{name} is of an older release; start this release's `ripelight collect` on it first"
        )
    with tempfile.TemporaryDirectory(prefix="ripelight-") as folder:
        path = Path(folder) / Path(location).name
        with (
            sqlite.explained(path),
            closing(sqlite.open_file(Path(location))) as old,
            closing(sqlite3.connect(path)) as copy,
        ):
            old.backup(copy)
        with opened(str(path), write=True) as db:
            lot_figures.refresh(db)
        yield str(path)
