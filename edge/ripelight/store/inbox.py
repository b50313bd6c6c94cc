"""While the daemon runs it is the only writer, so other programs leave their changes in a folder."""

import logging
import secrets
import time
from pathlib import Path

import msgspec

from ripelight.errors import InputError
from ripelight.files import replacing
from ripelight.lots.changes import LotEdited
from ripelight.store import lab, lots
from ripelight.store.records import LabValue
from ripelight.store.sqlite import Database

log = logging.getLogger(__name__)

INBOX = "inbox"
Letter = list[LabValue] | LotEdited  # of a lot, its grower and its block are taken


def post(folder: Path, letter: Letter) -> Path:
    """Leave it for the writer, which removes the file once it is committed."""
    (folder / INBOX).mkdir(exist_ok=True)
    path = folder / INBOX / f"{time.time_ns()}-{secrets.token_hex(4)}.json"
    with replacing(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(letter))
    return path


def take_in(db: Database, folder: Path) -> list[Path]:
    """Store what lies in the inbox. Returns the files, to be removed after the commit."""
    taken = []
    for path in sorted((folder / INBOX).glob("[0-9]*.json")):
        try:
            _take(db, msgspec.json.decode(path.read_bytes(), type=Letter))
            taken.append(path)
        except (ValueError, PermissionError, InputError, msgspec.DecodeError) as error:
            log.warning("%s was set aside: %s", path, error)
            path.rename(path.with_suffix(".unread"))
    return taken


def _take(db: Database, letter: Letter) -> None:
    if isinstance(letter, list):
        lab.put(db, letter)
        return
    fields = {"grower": letter.grower, "block": letter.block}
    lots.describe(
        db, letter.id, time.time(), **{name: new for name, new in fields.items() if new is not None}
    )
