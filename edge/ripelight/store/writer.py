"""The one writer. The scan loop queues records; a thread commits all that are waiting at once."""

import itertools
import logging
import queue
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from ripelight.alarms import Alarms
from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME, check_not_full
from ripelight.notices import Code, Notice, notice
from ripelight.store import disk, inbox, recovery, retention
from ripelight.store.appender import Appender
from ripelight.store.database import locked, write_database
from ripelight.store.records import FruitRecord, StoredReading
from ripelight.store.settings import Sends, StoreSettings
from ripelight.store.sqlite import Database, explained, is_damage

log = logging.getLogger(__name__)

T = TypeVar("T")

QUEUE_LIMIT = 400  # fruit; 20 seconds of the fastest belt
_OVERFLOW = 10 * QUEUE_LIMIT  # room for the fruit that are turned away, and so recorded, during a fault
_PACE = 100  # how far a caller that can wait runs ahead of the disk
_GATHER_S = 0.02  # each commit wears the card, and takes turns from the scan loop
_UPKEEP_S = 1.0


class StoreHealth(msgspec.Struct, frozen=True):
    stream: str
    fruit: int  # stored since the database was made
    first_seq: int
    last_seq: int
    backlog: int  # readings that no broker has accepted
    lab_changes: int
    changes: int  # to lots, fruit, models and charts
    free_mb: float
    hours_left: float | None  # of scanning at the recent rate; None while the database does not grow


class _Job(NamedTuple):
    run: Callable[[Database], Any]
    future: Future[Any]


class Store:
    def __init__(
        self,
        folder: Path,
        settings: StoreSettings,
        alarms: Alarms,
        *,
        sends: Sends = "readings",
        device: str = "",
    ) -> None:
        self.folder = folder
        self.listeners: list[Callable[[list[StoredReading]], None]] = []  # told after each commit
        self._settings, self._alarms, self._sends = settings, alarms, sends
        self._queue: queue.SimpleQueue[FruitRecord | _Job | None] = queue.SimpleQueue()
        self._room = threading.Condition()
        self._closing = threading.Event()
        self._awaited = threading.Event()  # somebody waits for what is queued, so no batch may gather
        self._disk = disk.DiskWatch(settings)
        self._disk_alarm: Notice | None = None
        self._repair_alarm: Notice | None = None
        self._fault: Notice | None = None
        self.lost = 0  # fruit that could not be stored
        self._taken_in: list[Path] = []  # files of the inbox, to be removed after the commit
        if not folder.exists():
            check_not_full(next(filter(Path.exists, folder.absolute().parents)), folder)
        (folder / inbox.INBOX).mkdir(parents=True, exist_ok=True)
        with ExitStack() as opened, explained(folder / DATABASE_NAME):
            opened.enter_context(locked(folder))
            if recovery.needs_repair(folder):
                recovery.replace_damaged(folder)
            self._db = opened.enter_context(write_database(folder))
            self._appender = Appender(self._db, device)
            self._watch_disk()
            self._opened = opened.pop_all()
        self._thread = threading.Thread(target=self._run, name="store", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Commit what is queued, and let go of the folder."""
        self._closing.set()
        self._queue.put(None)
        self._awaited.set()
        self._thread.join()
        self._opened.close()

    def add(self, record: FruitRecord, *, wait: bool = False) -> None:
        """Queue a fruit. Only a caller that asks to is ever held back for the disk."""
        if wait and self._queue.qsize() >= _PACE:
            with self._room:
                self._room.wait_for(lambda: self._queue.qsize() < _PACE or self._fault)
        if self._queue.qsize() < _OVERFLOW:
            self._queue.put(record)
        else:
            self._lose(1)

    def submit(self, job: Callable[[Database], T]) -> Future[T]:
        """Run `job` on the writing connection, in order with the fruit. The future ends after the commit."""
        future: Future[T] = Future()
        self._queue.put(_Job(job, future))
        return future

    def call(self, job: Callable[[Database], T]) -> T:
        """Submit a job and wait for it, unless the disk fails: then it stays queued, and this raises."""
        future = self.submit(job)
        self._awaited.set()
        with self._room:
            self._room.wait_for(lambda: future.done() or self._fault)
        if (fault := self._fault) and not future.done():
            raise InputError(f"{self.folder}: {fault.text}")
        return future.result()

    def flush(self) -> None:
        self.call(lambda db: None)

    def obstacle(self) -> Notice | None:
        """Why no fruit may be graded now. Fruit already under way can still be added."""
        if self._fault:
            return self._fault
        if (alarm := self._disk_alarm) and alarm.code == "disk_full":
            return alarm
        return notice(Code.store_behind) if self._queue.qsize() >= QUEUE_LIMIT else None

    def health(self) -> StoreHealth:
        return self._health

    def _run(self) -> None:
        try:
            self._work()
        except BaseException as error:  # nobody may wait for a thread that has died
            self._fault = self._replace(self._fault, notice(Code.cannot_store, cause=repr(error)))
            self._notify()
            raise

    def _work(self) -> None:
        upkeep = time.monotonic()
        while True:
            self._awaited.clear()
            try:
                batch = [self._queue.get(timeout=max(upkeep - time.monotonic(), 0))]
            except queue.Empty:
                batch = []
            batch += [self._queue.get() for _ in range(min(self._queue.qsize(), QUEUE_LIMIT))]
            self._notify()
            work = [item for item in batch if item is not None]
            ending = len(work) < len(batch)
            if time.monotonic() >= upkeep:
                work.append(_Job(self._upkeep, Future()))
                upkeep = time.monotonic() + _UPKEEP_S
            began = time.monotonic()
            self._persist(work)
            self._notify()
            if ending:
                return
            del batch, work  # their spectra need not wait with us
            if not self._queue.empty():  # fruit come faster than commits: let a batch gather
                self._awaited.wait(began + _GATHER_S - time.monotonic())

    def _notify(self) -> None:
        with self._room:
            self._room.notify_all()

    def _persist(self, work: list[FruitRecord | _Job]) -> None:
        """Try until the disk takes the work. A damaged database is never written to again."""
        while not (self._fault and self._fault.code == "database_damaged"):
            try:
                self._commit(work)
            except Exception as error:
                self._appender.forget()
                if not _is_fault(error):
                    self._isolate(work, error)
                    return
                code = Code.database_damaged if is_damage(error) else Code.cannot_store
                self._fault = self._replace(self._fault, notice(code, cause=str(error)))
                self._notify()
                if self._closing.wait(_UPKEEP_S):
                    break
            else:
                self._fault = self._replace(self._fault, None)
                return
        self._fail(work, InputError(f"{self.folder}: {self._fault.text if self._fault else ''}"))

    def _isolate(self, work: list[FruitRecord | _Job], error: Exception) -> None:
        """One item is at fault, not the disk. It must not take the others with it."""
        if len(work) > 1:
            for item in work:
                self._persist([item])
            return
        if not isinstance(error, InputError):
            log.error("Could not store a result", exc_info=error)
        self._fail(work, error)

    def _fail(self, work: list[FruitRecord | _Job], error: Exception) -> None:
        jobs = [item for item in work if isinstance(item, _Job)]
        for job in jobs:
            job.future.set_exception(error)
        if len(work) > len(jobs):
            self._lose(len(work) - len(jobs))

    def _lose(self, count: int) -> None:
        self.lost += count
        self._alarms.set(notice(Code.record_lost, count=self.lost))

    def _commit(self, work: list[FruitRecord | _Job]) -> None:
        stored: list[StoredReading] = []
        results, self._taken_in = [], []
        with self._db.atomic():
            for is_job, items in itertools.groupby(work, lambda item: isinstance(item, _Job)):
                group: list[Any] = list(items)
                if is_job:
                    results += [(job.future, job.run(self._db)) for job in group]
                else:
                    stored += self._appender.append(group)
            health = self._read_health()
        self._health = health
        for path in self._taken_in:
            with suppress(OSError):  # the commit stands, and taking a file in twice does no harm
                path.unlink()
        for listener in tuple(self.listeners) if stored else ():
            try:
                listener(stored)
            except Exception:
                log.exception("A listener to the store failed")
        for future, result in results:
            future.set_result(result)

    def _upkeep(self, db: Database) -> None:
        self._taken_in = inbox.take_in(db, self.folder)
        retention.prune(db, self._settings, self._sends)
        self._watch_disk()

    def _watch_disk(self) -> None:
        pages, spare, size, fruit = self._db.execute(
            "SELECT page_count, freelist_count, page_size, last_fruit "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size, store"
        ).fetchone()
        # Retention frees pages inside the file, not on the disk. They count once the log has room.
        free = disk.free_mb(self.folder)
        free += spare * size / 1e6 if free > min(self._settings.reserve_mb / 2, 50) else 0
        alarm = self._disk.observe(time.monotonic(), free, (pages - spare) * size / 1e6, fruit)
        self._disk_alarm = self._replace(self._disk_alarm, alarm)
        kept = recovery.kept_damaged(self.folder)
        repaired = notice(Code.database_repaired, folder=str(kept)) if kept else None
        self._repair_alarm = self._replace(self._repair_alarm, repaired)
        self._health = self._read_health()

    def _read_health(self) -> StoreHealth:
        row = self._db.execute(
            "SELECT stream, last_fruit, first_seq, last_seq, backlog, "
            "(SELECT coalesce(max(change), 0) FROM lab_changes), "
            "(SELECT coalesce(max(change), 0) FROM changes) FROM store"
        ).fetchone()
        row += self._disk.free_mb, self._disk.hours_left
        return StoreHealth(*row)

    def _replace(self, old: Notice | None, new: Notice | None) -> Notice | None:
        if old and (new is None or new.code != old.code):
            self._alarms.clear(Code[old.code])
        if new:
            self._alarms.set(new)
        return new


def _is_fault(error: Exception) -> bool:
    """Whether the disk or the file failed, rather than one record or job."""
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorcode != sqlite3.SQLITE_ERROR
    return isinstance(error, OSError) or is_damage(error)
