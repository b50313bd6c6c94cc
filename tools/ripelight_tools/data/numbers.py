"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Literal

from ripelight.non_detects import NOT_DETECTED, non_detect
from ripelight_tools.data.columns import id_rank
from ripelight_tools.data.names import ROUNDED, is_rounded, with_lost_zeros

Mark = Literal[".", ","]

_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_GROUPED: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([. ']\d{3})+(,\d+)?"),
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_UNIT = re.compile(r"(?<=\d)\s*(%|°[A-Za-z]*)$")
_NO_VALUE = {"n/a", "#n/a", "na", "nan", "null", "#div/0!", "#value!", "#ref!", "#num!"}
NO_NUMBER = _NO_VALUE | {"", "none", "无", "-", "--", "—", "/", "?", ".", "n.a."}  # "none" can be a class
# Among names, a missing one, or a number that is not short and whole.
_NEEDS_CARE = re.compile(
    rf"\n(?:(?:{'|'.join(map(re.escape, NO_NUMBER - {''}))})\n|(?![1-9]\d{{0,10}}\n)[^a-z\n\u3000-\ud7ff])"
)
# "ug" must start a word, or "Sugar (g/L)" would be a residue.
_RESIDUE = re.compile(r"([mμµ]|(?<![a-z])u)g.{0,5}(kg|g|l)|pp[mb]|residue|pesticide|残", re.IGNORECASE)


def with_point(cell: str, mark: Mark) -> str | None:
    """The cell's number, spelled as `float` reads it. `mark` settles only what could be either: 1,234."""
    text = cell.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if text[:1] not in "0123456789-+.," or text.endswith(","):
        return None
    if text.isdecimal():
        return text
    if _GROUPED[mark].fullmatch(text):
        return re.sub(rf"[^-+\d{mark}]", "", text).replace(",", ".")
    if _PLAIN.fullmatch(plain := text.replace(",", ".")):
        return plain
    other: Mark = "," if mark == "." else "."
    return with_point(text, other) if _GROUPED[other].fullmatch(text) else None


def number(cell: str, mark: Mark = ".") -> float | None:
    text = with_point(cell, mark)
    return None if text is None or not math.isfinite(value := float(text)) else value


def numbers(cells: list[str], mark: Mark) -> list[float | None]:
    """`number` for many cells, and much faster if all are plain."""
    text = "\n".join(cells)
    if not re.search(rf"[^\d\n{mark}]", text):
        with suppress(ValueError):
            if len(plain := text.replace(",", ".").split("\n")) == len(cells):
                return list(map(float, plain))
    return [number(cell, mark) for cell in cells]


def could_be_either(cell: str) -> bool:
    """Whether the cell's one mark may group thousands as well as start decimals."""
    return bool(_EITHER.fullmatch(cell.strip()))


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of most cells that leave no doubt, if there are any."""
    commas = points = 0
    for cell in cells:
        if ("," in cell or "." in cell) and not could_be_either(cell) and with_point(cell, "."):
            last = cell[max(cell.rfind(","), cell.rfind("."))]
            is_comma = (last == ",") == (cell.count(last) == 1)  # a repeated mark groups thousands
            commas += is_comma
            points += not is_comma
            if abs(commas - points) > 100 and not min(commas, points):
                break
    return "," if commas > points else "." if points else None


def clean_columns(
    columns: dict[str, list[str]], mark: Mark, source: str
) -> tuple[dict[str, list[str]], list[str]]:
    """Descriptive cells, with one spelling each of a number, a non-detect and "missing"; and warnings."""
    cleaned, warnings = {}, []
    for name, cells in columns.items():
        text = "\n".join(cells)
        if id_rank(name) and not _NEEDS_CARE.search(f"\n{text.casefold()}\n"):
            cleaned[name] = cells  # spares a look at each of a long table's names
            continue
        spelled, doubtful = _spellings(name, dict.fromkeys(cells), mark)
        cleaned[name] = [spelled[cell] for cell in cells]
        if id_rank(name):
            cleaned[name] = with_lost_zeros(cleaned[name])
            if rounded := next(filter(is_rounded, spelled), None):
                warnings.append(
                    f"{source}, column {name!r}: {ROUNDED.format(rounded)}. Each such row stands alone."
                )
        if doubtful:
            warnings.append(
                f"{source}, column {name!r}: {doubtful} was read as {spelled[doubtful]}; check that."
            )
    return cleaned, warnings


def _spellings(name: str, distinct: Collection[str], mark: Mark) -> tuple[dict[str, str], str]:
    words = (
        []
        if id_rank(name)
        else [cell for cell in distinct if not cell[:1].isdigit() or cell.endswith(("U", "UJ"))]
    )
    below = {cell: kept for cell in words if (kept := non_detect(cell, among_numbers=True))}
    if below or _RESIDUE.search(name):  # elsewhere, "none" among numbers says that nothing was measured
        below |= {cell: NOT_DETECTED for cell in words if cell.casefold() in ("none", "无")}
    bare = {
        cell: _UNIT.sub("", cell)
        for cell in distinct
        if cell.casefold() not in NO_NUMBER and cell not in below
    }
    own = decimal_mark(bare.values())
    foreign = (cell for cell, text in bare.items() if mark not in text and could_be_either(text))
    doubtful = "" if own else next(foreign, "")
    if doubtful and all(map(could_be_either, bare.values())):
        own = "."  # pasted or typed into a table with decimal commas; grouped, some would be under 1000
    numbers = {cell: text for cell in bare if (text := with_point(bare[cell], own or mark))}
    if 2 * len(numbers) > len(bare):
        return {
            cell: numbers.get(cell, cell) if cell in bare else below.get(cell, "") for cell in distinct
        }, doubtful
    return {cell: "" if cell.casefold() in _NO_VALUE else cell for cell in distinct}, ""
