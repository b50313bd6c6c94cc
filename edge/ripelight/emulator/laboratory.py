"""The laboratory of an emulated device: a sheet of each stored fruit's true values, for `ripelight lab`."""

import logging
from collections.abc import Callable
from pathlib import Path

from ripelight.csv_output import write_rows
from ripelight.errors import InputError
from ripelight.notices import Notice
from ripelight.store.encoding import iso_time
from ripelight.store.records import FruitRecord
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store

log = logging.getLogger(__name__)

Truth = dict[str, str | float]
_ID = "fruit_id"


class Laboratory:
    """It stands between the scan loop and the store, which alone knows the id that a fruit gets."""

    def __init__(self, store: Store, sheet: Path, truth_of: Callable[[FruitRecord], Truth | None]) -> None:
        self._store, self._sheet, self._truth_of = store, sheet, truth_of
        try:
            with sheet.open("a+b") as file:
                file.seek(0)
                if file.read(len(_ID) + 1) not in (b"", f"{_ID},".encode()):
                    raise InputError(f"emulator.laboratory: {sheet} is some other file; name a new one")
        except OSError as error:
            raise InputError(f"emulator.laboratory: {sheet}: {error.strerror}") from error

    def obstacle(self) -> Notice | None:
        return self._store.obstacle()

    def add(self, record: FruitRecord, *, wait: bool = False) -> None:
        self._store.add(record, wait=wait)
        if record.scans and not record.cause and (truth := self._truth_of(record)):
            self._store.submit(lambda db: self._write(db, record, truth))

    def _write(self, db: Database, record: FruitRecord, truth: Truth) -> None:
        newest = "SELECT fruit_id FROM named_fruit WHERE number = (SELECT last_fruit FROM store) AND time = ?"
        if not (found := db.execute(newest, [iso_time(record.time)]).fetchone()):
            return
        try:
            with self._sheet.open("a", encoding="utf-8", newline="") as file:
                write_rows(file, [[_ID, *truth]] * (not file.tell()) + [[found[0], *truth.values()]])
        except OSError as error:  # the fruit itself is stored all the same
            log.warning("%s: %s", self._sheet, error.strerror)
