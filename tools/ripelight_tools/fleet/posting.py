"""Changing a device's database from outside, whether or not its daemon runs."""

import time
from contextlib import suppress
from pathlib import Path

from ripelight.alarms import Alarms
from ripelight.files import DATABASE_NAME
from ripelight.store import inbox
from ripelight.store.database import InUseError, database_path
from ripelight.store.settings import StoreSettings
from ripelight.store.writer import Store
from ripelight_tools.errors import Translatable

_WAIT_S = 30


def deliver(place: Path, letter: inbox.Letter) -> None:
    """Returns once it is stored."""
    path = database_path(place)
    if path.name != DATABASE_NAME:
        raise Translatable(
            "{file}: to add to a backup, put it in a folder of its own as {name}",
            file=place,
            name=DATABASE_NAME,
        )
    file = inbox.post(path.parent, letter)
    deadline = time.monotonic() + _WAIT_S
    while file.exists():
        if time.monotonic() > deadline:
            raise Translatable(
                "the daemon is not storing now; the values wait in {file} until it does", file=file
            )
        # Whoever holds the folder empties the inbox: the daemon, or else we do.
        with suppress(InUseError), Store(path.parent, StoreSettings(), Alarms()) as store:
            store.flush()
        time.sleep(0.05)
    if file.with_suffix(".unread").exists():
        raise Translatable("{file}: the daemon could not read it; run this as the daemon's user", file=file)
