"""Notes and progress bars on standard error. The library is silent unless it is asked to talk."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_talking = ContextVar("talking", default=False)


@contextmanager
def talking(on: bool = True) -> Iterator[None]:
    token = _talking.set(on or _talking.get())
    try:
        yield
    finally:
        _talking.reset(token)


def say(*lines: str) -> None:
    if lines and _talking.get():
        print(*lines, sep="\n", file=sys.stderr)


def progress(items: Iterable[Any] | None, name: str, unit: str, **details: Any) -> Any:
    """A tqdm bar that shows only on work long enough to wait for."""
    from tqdm import tqdm

    silent = {} if _talking.get() else {"disable": True}
    return tqdm(items, name, unit=unit, **{"leave": False, "delay": 2, "mininterval": 1} | details | silent)
