"""Laboratory values against the models' targets: which is which, and whether a value can be right."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ripelight.lots.calibration import Calibration
from ripelight.lots.rejected import Rejected
from ripelight.lots.tally import LARGEST, Analysed, answer_of
from ripelight.lots.words import CHINESE
from ripelight.model.target_names import target_key, unit_in_name
from ripelight.non_detects import non_detect
from ripelight.notices import Code

_ENGLISH = {chinese: target_key(english) for english, chinese in CHINESE.items()}
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?([^\d.,].*)?", re.ASCII | re.IGNORECASE)
_PERCENT = {"%", "°bx", "°brix", "bx", "brix", "°", "度", "g/100g", "%w/w", "%fw"}
_RANGES_BEYOND = 3  # how far outside its calibration a true value may lie


def meaning(name: str) -> str:
    """What all spellings of a target or a class share, the Chinese one too."""
    return _ENGLISH.get(key := target_key(name), key)


@lru_cache(4096)
def measures(column: str, target: str, unit: str) -> bool:
    """Whether a laboratory's column holds what a model reads, in its unit."""
    return column == target or (meaning(column) == meaning(target) and _agree(unit_in_name(column), unit))


def analysed(rows: Iterable[Sequence[Any]]) -> list[Analysed]:
    """Each row holds a fruit's key, a laboratory's target and value, and then one of the fruit's answers."""
    pairs = {}
    for fruit, target, value, *row in rows:
        answer = answer_of(row)
        if measures(target, answer.source.target, answer.source.unit):
            pairs[fruit, answer.source] = Analysed(answer, value)
    return list(pairs.values())


def _unit(text: str) -> str:
    unit = "".join(unicodedata.normalize("NFKC", text.replace("º", "°")).casefold().split())
    return "%" if unit in _PERCENT else unit


def _agree(given: str, wanted: str) -> bool:
    return not (given and wanted) or _unit(given) == _unit(wanted)


def checked(
    target: str, value: str, calibrations: Iterable[Calibration], others: Iterable[str] = ()
) -> tuple[str, str]:
    """The target and the value as they are stored. `others` are the targets that have values already."""
    key, refusal = meaning(target), None
    for calibration in calibrations:
        if meaning(calibration.target) == key:
            try:
                return calibration.target, _fitted(target, value, calibration)
            except Rejected as error:  # another product's model of this target may take it
                refusal = refusal or error
    if refusal:
        raise refusal
    same = (
        name for name in others if meaning(name) == key and _agree(unit_in_name(name), unit_in_name(target))
    )
    return next(same, target), _tidied(value)


def _tidied(value: str) -> str:
    """A value that no model can check."""
    return non_detect(value) or _bare_number(value) or value


def _bare_number(value: str) -> str:
    number, unit = _number(value)
    return "" if unit else number


def _number(value: str) -> tuple[str, str]:
    """With a decimal point, and the unit after it; both empty for anything else."""
    typed = unicodedata.normalize("NFKC", value).replace("。", ".").replace("\N{MINUS SIGN}", "-")
    found = _NUMBER.fullmatch(typed)
    return (found[1].replace(",", "."), found[2] or "") if found else ("", "")


def _fitted_class(value: str, model: Calibration) -> str:
    number = _bare_number(value)
    for name in model.classes:
        same_number = number and _bare_number(name) and float(number) == float(_bare_number(name))
        if same_number or name.casefold() == value.casefold():
            return name
    if names := [name for name in model.classes if CHINESE.get(name) == value]:
        return names[0]
    if model.screen:  # the laboratory may find anything
        return _tidied(value)
    raise Rejected(Code.not_a_class, value=value, target=model.target, classes=", ".join(model.classes))


def _fitted(target: str, value: str, model: Calibration) -> str:
    if model.classes:
        return _fitted_class(value, model)
    number, unit = _number(value)
    if below := non_detect(value):
        return below
    if not number:
        raise Rejected(Code.not_a_number, value=value, target=model.target)
    wanted = model.unit or unit_in_name(model.target) or ("%" if meaning(model.target) == "brix" else "")
    if not (_agree(unit, wanted) and _agree(unit_in_name(target), wanted)):
        raise Rejected(Code.wrong_unit, target=model.target, unit=wanted)
    low, high = _possible(model, percent=_unit(wanted) == "%")
    if not low <= float(number) <= high:
        limits = {"low": f"{low:.4g}", "high": f"{high:.4g} {model.unit}".strip()}
        raise Rejected(Code.impossible_value, value=value, target=model.target, **limits)
    return number


def _possible(model: Calibration, *, percent: bool) -> tuple[float, float]:
    if not model.trusted:
        return (0, 100) if percent else (-LARGEST, LARGEST)
    low, high = model.trusted
    reach = _RANGES_BEYOND * (high - low)
    never_negative = low > -(high - low) / 5  # the range may have a margin
    most = min(high + reach, 100) if percent and high < 110 else high + reach
    return 0 if never_negative and (percent or low < reach) else low - reach, most
