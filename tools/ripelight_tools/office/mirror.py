"""A device's database as a collector would hold it, so that the office has one set of queries."""

import msgspec

from ripelight.store import changes, lab, lots, queries
from ripelight.store.sqlite import Database
from ripelight.telemetry.messages import ReadingMessage
from ripelight_tools.fleet import change_sync, lot_figures
from ripelight_tools.fleet.intake import Intake
from ripelight_tools.fleet.tables import FleetDatabase

_A_COMMIT = 20_000  # readings


class Mirror:
    """How far one device's database has been copied."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._stream: str | None = None
        self._seq = self._lab_changes = 0
        self._change = 0, ""  # its number and digest

    def follows(self, source: Database) -> bool:
        """False if another database has taken its place, as after `restore`."""
        stream, last_seq = source.execute("SELECT stream, last_seq FROM store").fetchone()
        same = self._stream in (None, stream) and changes.last(source, self._change[0]) == self._change
        return same and last_seq >= self._seq

    def is_behind(self, source: Database) -> bool:
        last_seq = source.execute("SELECT last_seq FROM store").fetchone()[0]
        more_values = lab.changes(source, self._lab_changes, 1)
        return (last_seq, changes.last(source)) != (self._seq, self._change) or bool(more_values)

    def catch_up(self, source: Database, copy: FleetDatabase, now: str) -> None:
        self._stream, last_seq = source.execute("SELECT stream, last_seq FROM store").fetchone()
        # Lots and models first: a model that comes late makes the collector search its readings.
        with copy.transaction():
            change_sync.apply(copy, changes.after(source, self._change[0], -1), self.device)
        self._change = changes.last(source)
        while self._seq < last_seq:
            through = min(self._seq + _A_COMMIT, last_seq)
            messages = [
                ReadingMessage(**msgspec.structs.asdict(reading), device=self.device, stream="")
                for reading in queries.results(source, "seq > ? AND seq <= ?", [self._seq, through])
            ]
            Intake(copy).take(messages, now)
            self._seq = through
        with copy.transaction():
            copy.put_lab(values := lab.changes(source, self._lab_changes, -1))
            copy.rows("UPDATE lots SET device = ? WHERE device != ?", [self.device] * 2)  # it was renamed
            copy.rows("UPDATE checks SET device = ? WHERE device != ?", [self.device] * 2)
        self._lab_changes += len(values)
        # The device's own figures are quicker, and still count the fruit that retention has deleted.
        lot_figures.refresh(copy, summary_of=lambda _, lot: lots.summary(source, lots.get(source, lot.id)))
