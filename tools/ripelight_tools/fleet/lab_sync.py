"""Following each device's laboratory changes, in the order of their entry.

A change is known by a digest of itself and all before it. So a card that was put back is noticed whatever
it counts, and neither it nor a clone undoes a later correction by repeating old changes.
"""

from ripelight.telemetry.messages import Health, LabMessage, lab_digest
from ripelight_tools.fleet.tables import FleetDatabase

_WAIT = 30  # rounds before a request is repeated
STREAM = "device = ? AND stream = ?"


def take_changes(db: FleetDatabase, message: LabMessage) -> None:
    """Only the next changes in order are taken, and each only once."""
    key = message.device, message.stream
    for digest, unnoted in db.rows(
        f"UPDATE streams SET lab_changes = ? WHERE {STREAM} AND lab_changes = ? "
        "RETURNING lab_digest, lab_unnoted",
        [message.after + len(message.values), *key, message.after],
    ):
        new = []
        for count, change in enumerate(message.values, message.after + 1):
            digest = lab_digest(digest, change)
            noting = "INSERT INTO lab_taken VALUES (?) ON CONFLICT DO NOTHING RETURNING 1"
            if db.rows(noting, [digest]) and count > unnoted:
                new.append(change)
        db.put_lab(new)
        if message.after + len(message.values) >= unnoted:
            unnoted = 0
        db.rows(f"UPDATE streams SET lab_digest = ?, lab_unnoted = ? WHERE {STREAM}", [digest, unnoted, *key])


def is_complete(db: FleetDatabase, device: str, health: Health) -> bool:
    """Whether every change that the device reports has been taken. Release 0.1.0 reports only a count."""
    if health.lab_digest and db.version() > 1:
        return bool(db.rows("SELECT 1 FROM lab_taken WHERE digest = ?", [health.lab_digest]))
    taken = db.rows(f"SELECT lab_changes FROM streams WHERE {STREAM}", [device, health.stream])
    return health.lab_changes == (taken[0][0] if taken else 0)


class Patience:
    """Keeps a request to a device from being repeated every round."""

    def __init__(self) -> None:
        self._asked: dict[str, tuple[object, int]] = {}  # by device: the request, and the rounds left to wait

    def may_ask(self, device: str, request: object) -> bool:
        last, wait = self._asked.get(device, (None, 0))
        waiting = last == request and wait > 0
        self._asked[device] = request, wait - 1 if waiting else _WAIT
        return not waiting

    def forget(self, device: str) -> None:
        self._asked.pop(device, None)


class LabRequests:
    def __init__(self, db: FleetDatabase) -> None:
        self._db = db
        self._online: set[str] = set()
        self._complete: dict[str, tuple[str, int, str]] = {}  # by device: the last report that lacked nothing
        self._patience = Patience()

    def review(self, device: str, health: Health, *, online: bool) -> int | None:
        """One round for one device: how many changes are stored, if it is time to ask for the next."""
        key, report = (device, health.stream), (health.stream, health.lab_changes, health.lab_digest)
        if not online:
            self._online.discard(device)
            return None
        if device not in self._online and not health.lab_digest:  # only the changes can show a restored card
            self._start_again(key)
        self._online.add(device)
        if self._complete.get(device) == report:
            return None
        known = self._db.rows(f"SELECT lab_changes, lab_unnoted FROM streams WHERE {STREAM}", key)
        if is_complete(self._db, device, health):
            self._complete[device] = report
            return None
        if not known:
            return None
        [(after, unnoted)] = known
        if unnoted > health.lab_changes:  # it was put back before the upgrade, and which it shares is unknown
            with self._db.transaction():
                self._db.rows(f"UPDATE streams SET lab_unnoted = 0 WHERE {STREAM}", key)
        if after >= health.lab_changes:  # they are not those that were taken
            self._start_again(key)
            after = 0
        return int(after) if self._patience.may_ask(device, (report, after)) and health.lab_changes else None

    def _start_again(self, key: tuple[str, str]) -> None:
        self._complete.pop(key[0], None)
        self._patience.forget(key[0])
        with self._db.transaction():
            self._db.rows(f"UPDATE streams SET lab_changes = 0, lab_digest = '' WHERE {STREAM}", key)
