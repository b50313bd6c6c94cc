"""JCAMP-DX, with one or several blocks."""

import contextlib
import io
import re
from itertools import dropwhile

import numpy as np

from ripelight.errors import InputError
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.numbers import number
from ripelight_tools.readers.axis import Axis, in_nanometres
from ripelight_tools.readers.bands import ascending
from ripelight_tools.readers.channels import ROLE
from ripelight_tools.readers.conditions import named_quantity
from ripelight_tools.readers.decoding import Text
from ripelight_tools.readers.grid import MAX_COLUMNS
from ripelight_tools.readers.merge import merge

_MAX_BYTES = 10_000_000
_MAX_LINE = 2000  # the standard allows 80, and the library takes the square of the length to expand one
_POINTS = re.compile(r"##NPOINTS\s*=\s*(.*)", re.IGNORECASE)
_REPEAT = re.compile(r"[S-Zs]\d*")  # the letter is the first digit of a count
_REPEAT_DIGITS = str.maketrans("STUVWXYZs", "123456789")


def is_jcamp(start: bytes) -> bool:
    return bool(re.match(rb"[^#\w]*##\s*(TITLE|JCAMP)", start.replace(b"\0", b""), re.IGNORECASE))


def read_jcamp(text: Text) -> Dataset:
    source = text.source
    if text.size > _MAX_BYTES:
        raise InputError(f"{source}: a JCAMP-DX file may hold {_MAX_BYTES // 10**6} MB at most; split it")
    lines = text.all_lines()
    starts = [at for at, line in enumerate(lines) if line.upper().startswith("##TITLE")] or [0]
    blocks = [
        _read_block(lines[start:stop], source, f"line {start + 1}")
        for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True)
        if any(line.upper().startswith(("##XYDATA", "##XYPOINTS")) for line in lines[start:stop])
    ]
    if not blocks:
        raise InputError(f"{source}: no block has ##XYDATA or ##XYPOINTS")
    data = merge(blocks, source)
    if set(data.columns[ROLE]) == {"sample"}:
        del data.columns[ROLE]
    if not any(data.columns["title"]):
        del data.columns["title"]
    return data


def _claimed_points(lines: list[str]) -> float:
    """What the header or the counts of repeated values ask for, before the library makes room for it."""
    stated = [number(found[1]) or 0 for line in lines if (found := _POINTS.match(line))]
    data = dropwhile(lambda line: not line.upper().startswith("##XYDATA"), lines)
    counts = (count for line in data if not line.startswith("##") for count in _REPEAT.findall(line))
    return max([*stated, sum(float(count.translate(_REPEAT_DIGITS)) - 1 for count in counts)])


def _read_block(lines: list[str], source: str, place: str) -> Dataset:
    import jcamp

    here = f"{source}, block at {place}"
    lines = [line.partition("$$")[0] for line in lines]
    if any(re.match(r"##(FIRST|LAST)X= *\d+,\d", line) for line in lines):  # "176,36, 32822,795"
        lines = [re.sub(r"(?<=\d),(?=\d)", ".", line) for line in lines]
    stop = next((at for at, line in enumerate(lines) if line.upper().startswith("##END")), len(lines))
    if any(len(line) > _MAX_LINE and line[0] != "#" and _REPEAT.search(line) for line in lines):
        raise InputError(f"{here}: a compressed line may have {_MAX_LINE:,} characters at most")
    if _claimed_points(lines[:stop]) > MAX_COLUMNS:
        raise InputError(f"{here}: a spectrum may have {MAX_COLUMNS:,} points at most")
    complaints = io.StringIO()
    try:
        with contextlib.redirect_stdout(complaints):  # the library prints its failed checks
            block = jcamp.read([line.replace("\t", " ") for line in lines[:stop]])
    except Exception as error:  # it raises Exception itself
        raise InputError(f"{here}: not valid JCAMP-DX ({error})") from error
    x, y = block["x"], block["y"]
    expected = block.get("npoints", len(x))
    if not len(x) == len(y) == expected or len(x) < 3 or not np.isfinite([x, y]).all():
        raise InputError(f"{here}: {expected} points are due, but {len(y)} can be read")
    if "Y-Check failed" in complaints.getvalue():
        raise InputError(f"{here}: its compressed values fail their own check")
    units = f"{block.get('xunits', '')} {block.get('data type', '')}"
    wavelengths, note = in_nanometres(Axis(np.arange(len(x)), x), units)
    title = str(block.get("title", ""))
    role = re.search(r"(dark|reference) spectrum", title.lower())
    columns = {"title": [title], ROLE: [role[1] if role else "sample"]}
    if quantity := named_quantity(str(block.get("yunits", "")), y[None]):
        columns["quantity"] = [quantity]
    data = Dataset(
        source=source, spectra=y[None], wavelengths=wavelengths, columns=columns, places=[place], notes=[note]
    )
    return ascending(data)
