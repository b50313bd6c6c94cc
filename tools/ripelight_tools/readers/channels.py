"""Instruments save the dark, the reference and the raw sample beside their result, in any order."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse, permutations
from string import digits, punctuation

import numpy as np

from ripelight.spectra.arrays import Floats
from ripelight_tools.data.columns import fold
from ripelight_tools.readers.axis import MANY_POINTS
from ripelight_tools.readers.conditions import quantities_in
from ripelight_tools.readers.grid import spread

ROLE = "role"  # the column that tells a file's dark and reference from its sample
_REFERENCE = re.compile(
    r"dark|drk|r[eé]f(eren[cz]e?|[eé]r[eê]nc[ei]a?)?|(white|dark|weiss|dunkel)ref\w*|white|wr|blank|background|"
    r"bkg|bg|baseline|panel|tile|spectralon|teflon|ptfe|baso|incident|dunkel|weiss|blanco?|noir|oscuro|"
    r"riferimento|リファレンス|暗电流|暗?背景|暗(光谱)?|白?参[考比](光谱|能量)?|白板"
)
_RAW = re.compile(
    r"sample|scope|raw|target|tgt|meas(ured|urement)?|probe|[eé]chantillon|muestra|amostra|campione|サンプル|"
    r"样品(光谱|能量)?|样本|目标|原始(光谱)?"
)
_SPREAD = re.compile(r"sd|sem|std|std?dev|deviation|var(iance)?|err(or)?|uncertainty|noise|snr|标准差")
# Words that say what an instrument's column holds, and nothing of what was measured.
_PLAIN = re.compile(
    r"signal|spe[ck]tr\w+|counts?|intensit\w+|data|values?|norm\w*|dn|(ir)?rad(iance)?|energy|current|corr\w*|"
    r"standard|scan|avg|average|mean|adc|强度|能量"
)
_WHEN = re.compile(r"\d+|[rt]|start|end|before|after|first|last")  # as in "WR end" and "Baseline 100%T"
# Of the references' words, those that name no fruit.
_SURE = re.compile(r"r[eé]f|spectralon|参|白板|暗电流|背景")
_COLOURS = {"white", "dark", "blanco", "noir", "weiss"}
_STAGE = re.compile(
    r"dark|\bref\b|reference|white|\braw\b|target|radiance|counts|intensity|corrected|\bdn\b|%"
)
_RESULT = re.compile(r"processed|corrected|calibrated|result")
_LESS_DARK = re.compile(r"(dark|background|baseline)\W?(subtracted|corrected)", re.IGNORECASE)
_FORM = re.compile(
    rf"{_RAW.pattern}|{_RESULT.pattern}|intensity|rad|radiance|signal|spectrum|copy|capture|results|"
    r"moc|r[df]|snv|msc|smooth(ed)?|normali[sz]ed|resampled|(\w+ )?derivative"
)
_ONLY_LETTERS = str.maketrans(dict.fromkeys(digits + punctuation, " "))
MOST_CHANNELS = 6  # of one scan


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


def is_stage(title: str) -> bool:
    """Whether a column's title may be that of a step on the way to a result, or of a result."""
    return bool(_STAGE.search(fold(title)) or quantities_in(title))


def _reference_kind(name: str) -> str:
    """The words of a reference's name without its number or its time, or "" for another name."""
    first, *more = _words(name) or [""]
    kind = " ".join([first, *filterfalse(_WHEN.fullmatch, more)])
    return kind if is_reference(kind) else ""


def references(names: Sequence[str], spectra: Floats) -> tuple[list[int], list[int]]:
    """The scans that are darks and whites by their names, and those that are only named like them.

    An untreated fruit may well be called "blank", and a variety WR, so the spectra must bear the name out.
    """
    # A look at the words alone spares one at each of a long table's names.
    if not any(map(_REFERENCE.fullmatch, set("\n".join(names).casefold().translate(_ONLY_LETTERS).split()))):
        return [], []
    kinds = {name: _reference_kind(name) for name in set(names)}
    groups: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(names):
        groups[kinds[name]].append(row)
    fruit, found, alike = groups.pop("", []), list[int](), list[int]()
    for kind, rows in groups.items() if fruit else ():
        if len(rows) > (max(1, len(names) / 10) if kind in _COLOURS else len(fruit)):
            continue  # many whites are a kind of fruit
        is_sure = _SURE.search(kind) and all(is_reference(names[row]) for row in rows)
        (found if is_sure or stand_apart(spectra[rows], spectra[spread(fruit, 1000)]) else alike).extend(rows)
    return sorted(found), sorted(alike)


def stand_apart(scans: Floats, fruit: Floats) -> bool:
    """Whether all the scans are unlike the fruit, as darks and whites are: flat, or far from their level."""
    if not (known := np.isfinite(scans).all(axis=0) & np.isfinite(fruit).all(axis=0)).any():
        return True
    scans, usual = scans[:, known], np.median(fruit[:, known], axis=0)
    is_far = np.abs(scans - usual).mean(axis=1) > 0.6 * np.abs(fruit[:, known]).mean()
    return bool(np.all(is_far | (scans.std(axis=1) < 0.2 * usual.std())))


def references_by_role(columns: dict[str, list[str]], spectra: Floats) -> list[int]:
    """The rows that a column of "sample", "white" and "dark" calls references."""
    for name, cells in columns.items():
        if _RAW.fullmatch(fold(cells[0])) or is_reference(cells[0]):
            others = {cell for cell in set(cells) if not _RAW.fullmatch(fold(cell))}
            if 0 < len(others) < len(set(cells)) and all(map(is_reference, others)):
                marked = np.array([cell in others for cell in cells])
                if name == ROLE or stand_apart(spectra[marked], spectra[~marked][:1000]):
                    return np.flatnonzero(marked).tolist()
    return []


def spare_scans(titles: dict[int, str], scans: Floats, has_initials: bool = False) -> set[int]:
    """`spare_by_title`, but for a lone "blank" that looks like the several fruit beside it."""
    spare = spare_by_title(titles, has_initials)
    return (
        set() if len(spare) == 1 and len(titles) > 2 and references([*titles.values()], scans)[1] else spare
    )


def spare_by_title(titles: dict[int, str], has_initials: bool = False) -> set[int]:
    """The scans that are steps on the way to a result. Jaz has the initials W, D, R, S and P."""
    titles = {row: _LESS_DARK.sub("corrected", title) for row, title in titles.items()}
    if not any("#2" in title for title in titles.values()):  # B&W Tek numbers even a lone scan
        titles = {row: title.replace("#1", "") for row, title in titles.items()}
    words = {row: _words(title) for row, title in titles.items()}
    own = {
        row: tuple(word for word in found if not (_role(word) or _PLAIN.fullmatch(word)))
        for row, found in words.items()
    }
    spreads = {row for row in titles if any(map(_SPREAD.fullmatch, own[row]))}
    others = {(), *(own[row] for row in titles.keys() - spreads)}
    spreads = {row for row in spreads if tuple(filterfalse(_SPREAD.fullmatch, own[row])) in others}
    if len(spreads) >= len(titles) / 2 and len(spreads) < len(titles):  # among many, "SD" may be an orchard
        rest = {row: title for row, title in titles.items() if row not in spreads}
        return spreads | spare_by_title(rest, has_initials)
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
    has_result = spare or any(_RESULT.match(fold(title)) for title in titles.values())
    if has_result and len(titles) > len(spare | raw):
        spare |= raw
    elif len({titles[row] for row in raw}) == len(raw) > 1 and spare:  # one target, in several units
        spare |= raw - {max(raw)}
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


def light_source(titles: list[str], scans: Floats) -> int | None:
    """Of a "Sample" and a brighter column, be it called "Lamp" or "I0", the second."""
    if len(titles) == 2:
        dim, bright = np.argsort(np.nansum(scans, axis=1)).tolist()
        is_target = _RAW.fullmatch(fold(titles[dim])) or fold(titles[bright]) == "i0"
        if is_target and not _role(fold(titles[bright])) and np.mean(0.8 * scans[bright] > scans[dim]) > 0.8:
            return int(bright)
    return None


def result_by_arithmetic(scans: Floats) -> tuple[int, str, set[int]] | None:
    """The scan that is a ratio of others, whatever their titles; its quantity; and those others."""
    if not 3 <= len(scans) <= MOST_CHANNELS:
        return None
    scans = scans[:, np.isfinite(scans).all(axis=0)]
    if scans.shape[1] < MANY_POINTS:
        return None
    scans = np.vstack([scans, np.zeros(scans.shape[1])])[:, :: scans.shape[1] // 60 + 1]  # for want of a dark
    rows = range(len(scans) - 1)
    # If t / r is q, then t / q is r too. The ratio is the one that stays near 1 or 100, and comes last.
    for result in reversed(rows):
        values = scans[result]
        level, span = np.median(np.abs(values)), np.subtract(*np.percentile(values, [90, 10]))
        for target, reference, dark in permutations([row for row in range(len(scans)) if row != result], 3):
            is_repeat = np.median(np.abs(scans[target] - values)) < 0.01 * level
            if len(rows) in (target, reference) or level > 150 or is_repeat:
                continue
            with np.errstate(all="ignore"):
                ratio = (scans[target] - scans[dark]) / (scans[reference] - scans[dark])
                forms = {"reflectance": ratio, "reflectance%": 100 * ratio, "absorbance": -np.log10(ratio)}
                for quantity, form in forms.items():
                    is_near = np.abs(form - values) < min(0.004 * level, 0.02 * span)
                    if is_near.mean() > 0.7 and (level < 4 or "%" in quantity):
                        return result, quantity, {target, reference, dark} - {len(rows)}
    return None
