"""A column of dates as people type them. Its other cells may settle one that can be read two ways."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime, timedelta

from ripelight.errors import InputError
from ripelight.store.moments import read_moment

_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(.*)")
_SERIAL = re.compile(r"([3-6]\d{4})(\.\d+)?")  # a spreadsheet counts days
_SERIAL_START = date(1899, 12, 30)
_NO_NEWS = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b|"
    r"(?<=:\d\d) ?[+-]\d\d(:?\d\d)?$",  # the day meant is the one written, in whichever zone
    re.IGNORECASE,
)
_SHORT_YEAR = re.compile(r"^(\d\d?[-/. ]?[a-z]{3,9}[-/. ]?)(\d\d)$", re.IGNORECASE)


def read_days(cells: list[str], place: Callable[[int], str]) -> list[date]:
    """`place` says where a cell stands, for messages."""
    typed = {cell: _NO_NEWS.sub("", unicodedata.normalize("NFKC", cell)) for cell in dict.fromkeys(cells)}
    numeric = {cell: found for cell, text in typed.items() if (found := _YEAR_LAST.fullmatch(text))}
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in numeric.values())
    month_first = any(int(found[3]) > 12 for found in numeric.values())
    for cell, found in numeric.items():
        first, _, second, year, clock = found.groups()
        if day_first == month_first and int(first) != int(second) and max(int(first), int(second)) <= 12:
            raise InputError(
                f"{place(cells.index(cell))}: {cell!r} may have the day or the month first, and the other "
                "dates do not settle it; write them year first, as 2026-06-01"
            )
        swap = int(first) > 12 or (day_first and int(second) <= 12)
        month, day = (second, first) if swap else (first, second)
        typed[cell] = f"{'20' * (len(year) == 2)}{year}-{month}-{day}{clock}"
    days = {}
    for cell, text in typed.items():
        try:
            days[cell] = _day(text)
        except InputError as error:
            raise InputError(
                f"{place(cells.index(cell))}: {str(error).replace(repr(text), repr(cell))}"
            ) from None
    return [days[cell] for cell in cells]


def _day(text: str) -> date:
    if serial := _SERIAL.fullmatch(text):
        return _SERIAL_START + timedelta(int(serial[1]))
    text = _SHORT_YEAR.sub(r"\g<1>20\2", text)
    start, end = (datetime.fromisoformat(read_moment(text, end=end)) for end in (False, True))
    if end - start > timedelta(2):
        raise InputError(f"{text!r} has no day")
    return start.astimezone().date()
