"""Downloads, written by `ripelight export` in a process of its own.

It then never competes with a belt for the interpreter, and can run at a lower priority.
"""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from urllib.parse import quote

from ripelight.csv_output import EXCEL_MARK
from ripelight.errors import InputError
from ripelight.lots.lot import Lot
from ripelight.notices import Code
from ripelight.screen.declined import Declined
from ripelight.screen.web import File
from ripelight.snapshot import Snapshot

EXPORT = [sys.executable, "-P", "-m", "ripelight", "export"]
_PIECE = 65536
_LOWEST_PRIORITY = 19
_turns = threading.Semaphore(2)


def download(folder: Path, snapshot: Snapshot, table: str, lot: Lot | None) -> File:
    """The readings, the fruit or the spectra, of one lot or of all."""
    form = [] if table == "readings" else [table]
    options = [f"--data-dir={folder}", f"--lot={lot.id if lot else ''}", *(f"--{flag}" for flag in form)]
    pieces = _export(options, gently=snapshot.cycle == "belt")
    next(pieces)  # a refusal must come before the answer begins
    name = quote(re.sub(r"[^\w-]+", "-", "-".join([snapshot.device, lot.name if lot else "all", *form])))
    return File(pieces, "text/csv; charset=utf-8", f"attachment; filename*=UTF-8''{name}.csv")


def _export(options: list[str], gently: bool) -> Iterator[bytes]:
    """An empty piece once the export has begun, and then the file."""
    if not _turns.acquire(timeout=1):
        raise Declined(503, Code.device_busy)
    with ExitStack() as cleanup:
        cleanup.callback(_turns.release)
        export = cleanup.enter_context(Popen([*EXPORT, *options], 0, stdout=PIPE, stderr=PIPE))
        cleanup.callback(export.kill)
        assert export.stdout
        assert export.stderr
        if gently:
            os.setpriority(os.PRIO_PROCESS, export.pid, _LOWEST_PRIORITY)
        if first := export.stdout.read(_PIECE):
            yield from (b"", EXCEL_MARK.encode() + first)
            yield from iter(partial(export.stdout.read, _PIECE), b"")
        if not first or export.wait():  # an answer cut off lacks its last chunk, so a browser knows
            raise InputError(export.stderr.read().decode(errors="replace").rpartition("Error: ")[2].strip())
