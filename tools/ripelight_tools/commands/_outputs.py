"""Checking where a command will write, before its long work."""

import os
from pathlib import Path

import click

from ripelight.errors import InputError
from ripelight.files import check_writable


def check_outputs(*outputs: Path | None) -> None:
    """Refuse what cannot be written, or would destroy a file that any other parameter names."""
    given = click.get_current_context().params
    values = [
        each
        for name, value in given.items()
        if name not in ("out", "report", "predictions")
        for each in (value if isinstance(value, tuple) else [value])
    ]
    values.append(given.get("recipe") and Path(given["recipe"]))
    values += [Path(each) for each in given.get("exclude") or () if os.path.isfile(each)]  # noqa: PTH113
    inputs = [value for value in values if isinstance(value, Path) and value.exists()]
    wanted = [out.resolve() for out in outputs if out]
    for out in filter(None, outputs):
        if wanted.count(out.resolve()) > 1:
            raise InputError(f"{out}: two of the outputs have this name; give one of them another")
        check_writable(out)
        if out.exists() and any(_reads(path, out) for path in inputs):
            raise InputError(f"{out}: this is among the inputs; give --out another name")


def _reads(given: Path, file: Path) -> bool:
    """Whether reading `given` may read `file`: itself, one in that folder, or the other half of a cube."""
    given, file = given.resolve(), file.resolve()
    pair = given.with_suffix("") == file.with_suffix("") and ".hdr" in (given.suffix, file.suffix)
    beside = given in file.parents or (pair and file.suffix not in (".csv", ".png"))
    return given.samefile(file) or (beside and file.suffix not in (".rlm", ".html"))
