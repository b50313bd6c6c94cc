"""Finding the readings that a device has, or had, and the database lacks.

A card that was put back from an image uses its `seq` again. So within the runs that a device reports, a
reading is looked for by its id. Only older ones, and those of release 0.1.0, are looked for by `seq`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from ripelight.store.runs import Run
from ripelight.telemetry.messages import MOST_RANGES, MOST_RESENT, Health
from ripelight_tools.fleet.tables import FleetDatabase, Row, as_json

Ranges = list[tuple[int, int]]
Key = tuple[str, str]  # a device and one of its streams

_LONGEST_WAIT = 256  # rounds between requests for readings that never come
_FEW = 10
_BY_ID = """
SELECT seq FROM readings WHERE device = (SELECT device FROM runs WHERE token = ?)
AND id = CAST(? AS TEXT) || '-' || seq AND seq BETWEEN ? AND ?
"""
_BY_SEQ = "SELECT seq FROM {} WHERE device = ? AND stream = ? AND seq BETWEEN ? AND ?"
_HOLES = """
SELECT before + 1, seq - 1 FROM (
    SELECT seq, lag(seq) OVER (ORDER BY seq) AS before
    FROM ({} UNION ALL SELECT ? UNION ALL SELECT ?) AS fenced
) AS pairs WHERE seq > before + 1 ORDER BY seq
"""
_decode_runs = msgspec.json.Decoder(list[Run]).decode


@dataclass
class _Stream:
    checked: int  # up to here, every reading is stored or lies in a hole
    runs: list[Run]  # as last reported
    holes: Ranges = field(default_factory=list)
    wait: int = 0
    backoff: int = 1  # the rounds to wait after the next request

    @property
    def complete_through(self) -> int:
        return self.holes[0][0] - 1 if self.holes else self.checked

    def go_back(self, seq: int) -> None:
        self.checked = min(self.checked, seq)
        self.holes = [(first, min(last, seq)) for first, last in self.holes if first <= seq]


def size(ranges: Ranges) -> int:
    return sum(last - first + 1 for first, last in ranges)


def missing_by_device(db: FleetDatabase) -> Counter[str]:
    """Over all streams. A reading that was given up for lost may have arrived since."""
    missing: Counter[str] = Counter()
    for device, count in db.rows("SELECT device, missing FROM streams"):
        missing[device] += count
    for *run, device in (
        db.rows("SELECT token, first_seq, last_seq, device FROM lost") if db.version() > 1 else ()
    ):
        missing[device] += size(_holes_in_run(db, Run(*run)))
    return missing


def _holes_in_run(db: FleetDatabase, run: Run) -> Ranges:
    parameters = [run.token, run.token, run.first, run.last, run.first - 1, run.last + 1]
    return [(row[0], row[1]) for row in db.rows(_HOLES.format(_BY_ID), parameters)]


def _beyond(runs: Sequence[Run], others: Sequence[Run]) -> Iterator[Run]:
    """The parts of these runs that the others do not reach."""
    ends = {other.token: other.last for other in others}
    for run in runs:
        if (first := max(run.first, ends.get(run.token, 0) + 1)) <= run.last:
            yield Run(run.token, first, run.last)


class Gaps:
    def __init__(self, db: FleetDatabase) -> None:
        self._db = db
        self._streams: dict[str, tuple[Key, _Stream]] = {}  # each device's present one
        self._changed: dict[Key, _Stream] = {}
        self._lost: list[Row] = []

    def review(self, device: str, health: Health, *, online: bool) -> Ranges:
        """One round for one device: the readings to ask for.

        Readings may be on their way through another collector, so a hole is asked for only when it was
        there in the round before, and nothing has filled since.
        """
        key = device, health.stream
        oldest = min([health.first_seq, *(run.first for run in health.runs)])  # that the device still has
        stream = self._stream(key, health, oldest)
        before = stream.holes, stream.checked, stream.runs
        if stream.runs != health.runs:
            self._note_lost(device, stream.runs, health)
            for unchecked in _beyond(health.runs, stream.runs):
                stream.go_back(unchecked.first - 1)
            stream.go_back(health.last_seq)
            stream.runs = health.runs
        elif online and not health.runs and stream.checked > max(health.last_seq, health.sent_through):
            # Release 0.1.0 names no runs, so nothing says from where its card has counted again.
            stream.go_back(health.last_seq)
            self._changed[key] = stream
            return _newest([(oldest, health.last_seq)]) if oldest <= health.last_seq else []
        still = self._unfilled(key, stream)
        filling = size(still) < size(stream.holes)
        new = self._holes(key, stream.runs, stream.checked + 1, health.sent_through)
        stream.holes, stream.checked = still + new, max(stream.checked, health.sent_through)
        if (stream.holes, stream.checked, stream.runs) != before:
            self._changed[key] = stream
        # What the device has deleted stays missing, but there is no use in asking for it.
        old = [(max(first, oldest), last) for first, last in still if last >= oldest]
        if filling or not old or not online or (new and stream.backoff > 4):
            stream.wait, stream.backoff = 0, 1
            return []
        if stream.wait:
            stream.wait -= 1
            return []
        stream.wait, stream.backoff = stream.backoff, min(2 * stream.backoff, _LONGEST_WAIT)
        return _newest(old)

    def _stream(self, key: Key, health: Health, oldest: int) -> _Stream:
        """A stream that is new to the database counts from the oldest reading that its device still has."""
        if (present := self._streams.get(device := key[0])) and present[0] == key:
            return present[1]
        stream = self._changed[key] = _Stream(oldest - 1, [])
        for name, complete_through, listed in self._db.rows(
            "SELECT stream, complete_through, runs FROM streams WHERE device = ?", [device]
        ):
            if name == key[1]:
                stream.checked, stream.runs = complete_through, _decode_runs(listed)
            elif runs := _decode_runs(listed):
                # Its runs are now the new stream's to account for, or else lost.
                self._note_lost(device, runs, health)
                listed_from = health.runs[0].first if health.runs else 0
                older = [run.last for run in runs if run.last < listed_from]
                holes = self._holes(
                    (device, name), runs, complete_through + 1, max([runs[0].first - 1, *older])
                )
                self._changed[device, name] = _Stream(complete_through, [], holes)
        self._streams[device] = key, stream
        return stream

    def _note_lost(self, device: str, runs: Sequence[Run], health: Health) -> None:
        """Note what is lacking of the runs that a device no longer has."""
        listed_from = health.runs[0].first if health.runs else 0
        for run in _beyond([run for run in runs if run.last >= listed_from], health.runs):
            self._lost += [(run.token, *hole, device) for hole in _holes_in_run(self._db, run)]

    def _unfilled(self, key: Key, stream: _Stream) -> Ranges:
        """A few holes are looked into one by one, as a lasting one may lie far from the others."""
        holes = stream.holes
        spans = holes if len(holes) <= _FEW else [(holes[0][0], holes[-1][1])]
        return [hole for span in spans for hole in self._holes(key, stream.runs, *span)]

    def _holes(self, key: Key, runs: Sequence[Run], first: int, last: int) -> Ranges:
        holes: Ranges = []
        if first <= (end := min(last, runs[0].first - 1) if runs else last):
            query = _HOLES.format(" UNION ALL ".join(map(_BY_SEQ.format, ("readings", "relayed"))))
            rows = self._db.rows(query, [*[*key, first, end] * 2, first - 1, end + 1])
            holes += [(row[0], row[1]) for row in rows]
        for run in runs:
            if (part := Run(run.token, max(run.first, first), min(run.last, last))).first <= part.last:
                holes += _holes_in_run(self._db, part)
        return holes

    def save(self) -> None:
        """One commit for the whole round: one for each device would take most of a large fleet's second."""
        if changed := sorted(self._changed.items()):
            with self._db.transaction():
                self._db.many(
                    "INSERT INTO streams (device, stream, complete_through, missing, runs, lab_changes) "
                    "VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT (device, stream) DO UPDATE SET "
                    "complete_through = excluded.complete_through, missing = excluded.missing, "
                    "runs = excluded.runs",
                    [(*key, s.complete_through, size(s.holes), as_json(s.runs)) for key, s in changed],
                )
                self._db.add("lost", self._lost)
            self._changed.clear()
            self._lost.clear()


def _newest(holes: Ranges) -> Ranges:
    """As much as one request takes. The newest go first, so that old holes that never fill block nothing."""
    asked: Ranges = []
    room = MOST_RESENT
    for first, last in holes[: -MOST_RANGES - 1 : -1]:
        if room:
            asked.append((max(first, last - room + 1), last))
            room -= size(asked[-1:])
    return asked[::-1]
