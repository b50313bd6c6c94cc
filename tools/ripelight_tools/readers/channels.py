"""Instruments save the dark, the reference and the raw sample beside their result, in any order."""

import re
from itertools import permutations

import numpy as np

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import fold
from ripelight_tools.readers.axis import MANY_POINTS
from ripelight_tools.readers.conditions import quantities_in

_REFERENCE = re.compile(
    r"dark|r[eé]f(eren[cz]e?|érence|erencia)?|(white|dark)ref\w*|white|wr|blank|background|bkg|bg|baseline|panel|"
    r"spectralon|dunkel|weiss|blanco?|noir|oscuro|riferimento|暗电流|暗?背景|暗(光谱)?|白?参[考比](光谱)?|白板"
)
_ANY_REFERENCE = re.compile(r"dark|ref|white|blank|backg|dunkel|spectralon|暗|参|白板|背景")
_RAW = re.compile(r"sample|scope|raw|target|tgt|probe|[eé]chantillon|muestra|campione|样品(光谱)?|样本|目标")
# Words that say what an instrument's column holds, and nothing of what was measured.
_PLAIN = re.compile(
    r"signal|spe[ck]tr\w+|counts?|intensit\w+|data|values?|norm\w*|dn|(ir)?rad(iance)?|energy|current|corr\w*|"
    r"standard|scan|avg|average|mean|adc|强度|能量"
)
_STAGE = re.compile(r"dark|\bref\b|reference|white|\braw\b|target|radiance|counts|intensity|\bdn\b|%")
_RESULT = re.compile(r"processed|corrected|calibrated|result")
_FORM = re.compile(rf"raw|intensity|counts|rad|radiance|sample|signal|spectrum|{_RESULT.pattern}")
_MOST_CHANNELS = 6


def _words(title: str) -> list[str]:
    """A title's words. Those in brackets are its unit, unless they tell the reference from the target."""
    text = re.sub(
        r"[(\[]([^)\]]*)[)\]]?", lambda inner: f" {inner[1]} " if _role(inner[1]) else " ", fold(title)
    )
    return re.findall(r"[^\W\d_]+|\d+", text)


def _role(text: str) -> bool:
    return any(_REFERENCE.fullmatch(word) or _RAW.fullmatch(word) for word in re.findall(r"[^\W\d_]+", text))


def is_reference(title: str) -> bool:
    """Whether a title says only that this is a dark or a white. "White peach" is a fruit."""
    words = [word for word in _words(title) if not (_PLAIN.fullmatch(word) or word == "raw")]
    return bool(words) and all(map(_REFERENCE.fullmatch, words))


def names_form(title: str) -> bool:
    """Whether a title says which form of a scan this is, and not whose."""
    return bool(quantities_in(title) or _FORM.fullmatch(fold(title)) or is_reference(title))


def reference_rows(names: list[str]) -> list[int]:
    """The few rows of a table that are named as darks and whites. Many whites are a kind of fruit."""
    if not _ANY_REFERENCE.search("\n".join(names).casefold()):
        return []
    found = {name for name in set(names) if is_reference(name)}
    rows = [row for row, name in enumerate(names) if name in found]
    is_colour = len(found) == 1 and fold(min(found)) in ("white", "dark", "blanco", "noir", "weiss")
    return rows if len(rows) <= len(names) / (10 if is_colour else 2) else []


def spare_by_title(titles: dict[int, str], has_initials: bool = False) -> set[int]:
    """The scans that are steps on the way to a result. Jaz has the initials W, D, R, S and P."""
    words = {row: _words(title) for row, title in titles.items()}
    own = {
        row: tuple(word for word in found if not (_role(word) or _PLAIN.fullmatch(word)))
        for row, found in words.items()
    }
    references = {row for row in titles if any(map(_REFERENCE.fullmatch, words[row]))}
    references -= {
        row for row in references if set(quantities_in(titles[row])) - {"counts"} and "/" in titles[row]
    }
    # "pear 1 ref" is a reference beside "pear 1", and "Energy (ref.)" beside "Energy (target)".
    measured = {own[row] for row in titles.keys() - references}
    spare = {row for row in references if not own[row] or own[row] in measured}
    raw = {row for row in titles if any(map(_RAW.fullmatch, words[row])) and not own[row]} - references
    if has_initials:  # elsewhere D is a sample's name
        spare |= {row for row in titles if words[row] in (["d"], ["r"])}
        raw |= {row for row in titles if words[row] == ["s"]}
    if (spare or any(_RESULT.match(fold(title)) for title in titles.values())) and len(titles) > len(
        spare | raw
    ):
        spare |= raw
    counts = {row for row, title in titles.items() if "[counts]" in title}
    if len(titles) - len(counts) == 1:  # AvaSoft, in any language
        spare = counts
    kinds = {row: tuple(quantities_in(title)) for row, title in titles.items()}
    if results := [row for row, kind in kinds.items() if set(kind) - {"counts"} and row not in spare]:
        stages = titles.keys() - results
        if all(_STAGE.search(fold(titles[row])) or row in raw for row in stages - spare):
            spare |= stages
        if len({kinds[row] for row in results}) == len(results):  # one scan, in several units
            spare |= set(results[1:])
    return spare if len(spare) < len(titles) else set()


def result_by_arithmetic(scans: Floats) -> tuple[int, str, set[int]] | None:
    """The scan that is a ratio of others, whatever their titles; its quantity; and those others."""
    if not 3 <= len(scans) <= _MOST_CHANNELS:
        return None
    scans = scans[:, np.isfinite(scans).all(axis=0)]
    if scans.shape[1] < MANY_POINTS:
        return None
    scans = np.vstack([scans, np.zeros(scans.shape[1])])[:, :: scans.shape[1] // 60 + 1]  # for want of a dark
    rows = range(len(scans) - 1)
    # If t / r is q, then t / q is r too. The ratio is the one that stays near 1 or 100, and comes last.
    for result in reversed(rows):
        values = scans[result]
        level, spread = np.median(np.abs(values)), np.subtract(*np.percentile(values, [90, 10]))
        for target, reference, dark in permutations([row for row in range(len(scans)) if row != result], 3):
            is_repeat = np.median(np.abs(scans[target] - values)) < 0.01 * level
            if len(rows) in (target, reference) or level > 150 or is_repeat:
                continue
            with np.errstate(all="ignore"):
                ratio = (scans[target] - scans[dark]) / (scans[reference] - scans[dark])
                forms = {"reflectance": ratio, "reflectance%": 100 * ratio, "absorbance": -np.log10(ratio)}
                for quantity, form in forms.items():
                    is_near = np.abs(form - values) < min(0.004 * level, 0.02 * spread)
                    if is_near.mean() > 0.7 and (level < 4 or "%" in quantity):
                        return result, quantity, {target, reference, dark} - {len(rows)}
    return None
