"""Parsing on several cores. The parser holds Python's lock, so threads would gain nothing."""

import mmap
import os
import pickle
import socket
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from typing import TypeVar

T = TypeVar("T")

_MOST_HELPERS = 4  # the process that gathers their results could keep no more busy
_SLOTS, _SLOT_BYTES = 4, 2**22  # for the results that a helper has ready
_FEWEST_JOBS = 12  # that pay for starting them


def shared_map(work: Callable[[int], T], jobs: range) -> Generator[T, None, None]:
    """`map`, with forked helpers where that is safe. `work` must change nothing.

    multiprocessing's pools would take a third longer, and pile up results without bound.
    """
    # glibc gives freed memory back at once, to fault it in for the next job, until it frees a larger block.
    bytes(2**22)
    is_safe = sys.platform == "linux" and threading.active_count() == 1
    count = min(len(os.sched_getaffinity(0)), _MOST_HELPERS) if is_safe else 1
    done = 0
    if count > 1 and len(jobs) >= _FEWEST_JOBS:
        # If a helper fails, or cannot start, the work goes on here, where its error can be raised.
        with ExitStack() as helpers, suppress(OSError, EOFError):
            started = [helpers.enter_context(_helper(work, jobs[first::count])) for first in range(count)]
            for _, results in zip(jobs, cycle(started)):
                yield next(results)
                done += 1
    yield from map(work, jobs[done:])


@contextmanager
def _helper(work: Callable[[int], T], jobs: range) -> Iterator[Iterator[T]]:
    """Its results pass through shared memory, and a byte each way says that a slot is full or free."""
    slots = [mmap.mmap(-1, _SLOT_BYTES) for _ in range(_SLOTS)]
    ours, theirs = socket.socketpair()

    def results() -> Iterator[T]:
        for slot in cycle(slots):
            if not ours.recv(1):
                raise EOFError
            result = pickle.loads(slot)
            ours.send(b".", socket.MSG_NOSIGNAL)
            yield result

    with ours:
        with theirs:
            ours.send(b"." * _SLOTS)
            if not (helper := os.fork()):
                try:
                    ours.close()
                    for job, slot in zip(jobs, cycle(slots)):
                        result = work(job)
                        theirs.recv(1)
                        slot.seek(0)
                        pickle.dump(result, slot, pickle.HIGHEST_PROTOCOL)
                        theirs.send(b".")  # fails once its results are no longer wanted
                    while theirs.recv(1):
                        pass
                finally:
                    os._exit(0)
        try:
            yield results()
        finally:
            ours.shutdown(socket.SHUT_RDWR)
            with suppress(ChildProcessError):  # if the program ignores SIGCHLD
                os.waitpid(helper, 0)
