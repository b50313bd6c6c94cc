"""Downloads, written by `ripelight export` in a process of its own.

It then never competes with a belt for the interpreter, and can run at a lower priority.
"""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import quote

from ripelight.csv_output import EXCEL_MARK
from ripelight.errors import InputError
from ripelight.notices import Code
from ripelight.screen.declined import Declined
from ripelight.screen.web import Request
from ripelight.snapshot import Snapshot

EXPORT = [sys.executable, "-P", "-m", "ripelight", "export"]
_PIECE = 65536
_LOWEST_PRIORITY = 19
_turns = threading.Semaphore(2)


def download(request: Request, folder: Path, snapshot: Snapshot, lot: str, spectra: bool) -> None:
    """One lot, or with no name everything."""
    if "\0" in lot:
        raise InputError("a lot with a null character in its name must be renamed first")
    if not _turns.acquire(timeout=5):
        raise Declined(503, Code.device_busy)
    try:
        command = [*EXPORT, f"--data-dir={folder}", f"--lot={lot}", *["--spectra"] * spectra]
        with subprocess.Popen(command, 0, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
            try:
                if snapshot.cycle == "belt":
                    os.setpriority(os.PRIO_PROCESS, export.pid, _LOWEST_PRIORITY)
                _relay(export, request, f"{snapshot.device}-{lot or 'all'}{'-spectra' * spectra}")
            finally:
                export.kill()
    finally:
        _turns.release()


def _relay(export: "subprocess.Popen[bytes]", request: Request, name: str) -> None:
    assert export.stdout
    assert export.stderr
    if not (piece := export.stdout.read(_PIECE)):
        raise InputError(export.stderr.read().decode(errors="replace").rpartition("Error: ")[2].strip())
    name = quote(re.sub(r"[^\w-]+", "-", name))
    headers = {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}.csv",
    }
    request.begin_chunks(headers)
    request.chunk(EXCEL_MARK.encode() + piece)
    while piece := export.stdout.read(_PIECE):
        request.chunk(piece)
    if export.wait():
        request.close_connection = True  # without the last chunk, a browser knows that the file is not whole
    else:
        request.chunk(b"")
