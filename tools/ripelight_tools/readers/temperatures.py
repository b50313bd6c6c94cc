"""Finding the fruit's temperature in a table, however its column is headed."""

import re
from collections.abc import Iterator

import numpy as np

from ripelight.errors import InputError
from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import column_key, fold
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.numbers import number

COLDEST, WARMEST = -30, 70  # °C; beyond these a cell is a typing error, or a sensor's code for a fault

_WORD = r"temp(?:[eé]ra?t(?:uu?re?s?|ura))?|[温溫]度?|температура|온도"
_OF_FRUIT = (
    r"(?:of|the|du|de|del|la)*(?:fruit|flesh|pulp[ea]?|core|skin|surface|internal|sample|specimen|produc[et]|"
    r"obj(?:ect)?|berry|apple|pear|mango|melon|peach|pomelo|kiwi|orange|grape|plum|tomato|avocado|"
    r"frucht|proben?|frut[ao]|muestra|échantillon|果[实肉心面]?|水果|样[品本])"
)
_UNIT = (
    r"(?:in|en)?(?:deg(?:rees?)?|"
    r"(?:deg(?:rees?)?|grad|a?o)?(?P<unit>c|cel[sc]ius|centigrade|摄氏度?|f|fahrenheit|k|kelvin))?"
)
_HEADER = re.compile(rf"(?P<before>(?:{_OF_FRUIT})*)(?P<word>{_WORD}|t)(?P<after>(?:{_OF_FRUIT})*){_UNIT}")
# In any other header the word counts too, unless it is that of the air, a store or a part of the instrument.
_MENTION = re.compile(rf"\b(?:{_WORD}|celsius|fahrenheit)\b|temperatu|[温溫]度|品温|^\W*(?:°|deg ?)[cf]\W*$")
_OF_OTHER = re.compile(
    r"\b(?:air|aire?|ar|amb|env|set|max|min|lab|tec|ccd|cpu|pcb|adc|led|soc|pi|sys|det|ref|box|case|id|"
    r"diff|delta|comp|corr|coeff?|unit|stor|dry|wet|dew|out)\b|ambi|environ|room|weather|outdoor|outside|stor[ae]|"
    r"chamber|fridge|cooler|oven|drying|bath|water|soil|target|setpoint|detect|sensor|lamp|board|chip|device|instrum|"
    r"spectro|system|module|housing|enclosure|heat|camera|colou?r|white|dark|correct|compens|luft|raum|lager|umgeb|"
    r"gerät|stockage|almac|[气氣室水色]温|环境|空气|[库仪贮储藏灯器]"
)
_CELL = re.compile(r"[~≈]?(.*?\d)\s*(?:[°o度]|deg(?:rees?)?)?\s*([cfk]?)")


def _words(name: str) -> str:
    """A header with "FruitTemp2" and "fruit_temp" parted into words."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name))


def _candidates(sheet: Sheet) -> Iterator[tuple[int, str]]:
    """Each column that may hold it, after how far its header leaves open whose temperature it is."""
    for name in sheet.columns:
        if found := _HEADER.fullmatch(column_key(name)):
            of_fruit = bool(found["before"] or found["after"])
            # A lone T may be time or transmittance, and TC total carbon; "T (°C)" is neither.
            if found["word"] != "t" or of_fruit or (found["unit"] and not fold(name).isalnum()):
                yield int(not of_fruit), name
        elif (
            _MENTION.search(words := _words(name))
            and not _OF_OTHER.search(words)
            and not np.isnan(_column(sheet, name, strict=False)).all()  # not "cold" and "warm"
        ):
            yield 2, name


def temperature_columns(sheet: Sheet) -> list[str]:
    """The columns of the fruit's temperature, best first. Merged files may each have their own spelling."""
    found = sorted(_candidates(sheet), key=lambda each: each[0])
    return [name for doubt, name in found if doubt < 2 or found[0][0] == 2]


def _celsius(cell: str, unit: str) -> float:
    found = _CELL.fullmatch(fold(cell))
    if not found or (value := number(found[1])) is None:
        return np.nan
    return {"f": (value - 32) / 1.8, "k": value - 273.15}.get(found[2] or unit, value)


def _column(sheet: Sheet, name: str, strict: bool) -> Floats:
    stated = re.search(r"(?:\b|deg|temp|temperature)(f|fahrenheit|k|kelvin)\b", _words(name))
    cells = sheet.column(name)
    parsed = {cell: _celsius(cell, stated[1][0] if stated else "c") for cell in set(cells)}
    degrees = np.array([parsed[cell] for cell in cells], float)
    degrees[(degrees < COLDEST) | (degrees > WARMEST)] = np.nan
    if strict and len(bad := np.flatnonzero(np.isnan(degrees) & np.array(cells, bool))):
        raise InputError(
            f"{sheet.source}, {sheet.places[bad[0]]}: {name} is {cells[bad[0]]!r}, "
            f"and must be a temperature of {COLDEST} to {WARMEST} °C"
        )
    return degrees


def read_temperatures(sheet: Sheet, column: str | None = None, *, strict: bool = False) -> Floats:
    """Each row's temperature in °C, or NaN, from `column` or else from those that are found.

    A cell that is no temperature is an error in a named column, or if `strict`; otherwise it is unknown.
    """
    if column:
        return _column(sheet, column, strict=True)
    degrees = np.full(len(sheet), np.nan)
    for name in temperature_columns(sheet):
        if np.isnan(degrees).any():
            degrees = np.where(np.isnan(degrees), _column(sheet, name, strict), degrees)
    return degrees


def unread_temperatures(sheet: Sheet) -> list[str]:
    """A note for each found column that holds something other than temperatures."""
    notes = []
    for name in temperature_columns(sheet):
        try:
            _column(sheet, name, strict=True)
        except InputError as error:
            count = np.sum(np.isnan(_column(sheet, name, strict=False)) & np.array(sheet.column(name), bool))
            notes.append(f"{error}. Such cells ({count} in all) count as unknown temperatures.")
    return notes
