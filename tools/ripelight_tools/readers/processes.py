"""Parsing on several cores. The parser holds Python's lock, so threads would gain nothing."""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from itertools import cycle
from typing import IO, TypeVar

T = TypeVar("T")

_MOST_HELPERS = 4  # the process that gathers their results could keep no more busy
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
        with ExitStack() as helpers, suppress(OSError, EOFError, pickle.UnpicklingError):
            pipes = [_start(work, jobs[first::count], helpers) for first in range(count)]
            for _, pipe in zip(jobs, cycle(pipes)):
                yield pickle.load(pipe)
                done += 1
    yield from map(work, jobs[done:])


def _start(work: Callable[[int], T], jobs: range, helpers: ExitStack) -> IO[bytes]:
    import fcntl

    ours, theirs = os.pipe()
    results = helpers.enter_context(os.fdopen(ours, "rb"))
    with os.fdopen(theirs, "wb") as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)  # room for a result, so that the helper need not wait
        if not (helper := os.fork()):
            try:
                results.close()
                for job in jobs:
                    pickle.dump(work(job), pipe, pickle.HIGHEST_PROTOCOL)
                    pipe.flush()
            finally:
                os._exit(0)
    helpers.callback(_finish, helper, results)
    return results


def _finish(helper: int, results: IO[bytes]) -> None:
    results.close()  # which ends a helper that still has work
    with suppress(ChildProcessError):  # if the program ignores SIGCHLD
        os.waitpid(helper, 0)
