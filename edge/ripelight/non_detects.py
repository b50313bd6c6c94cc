"""Laboratory results below a limit. They are results, not blanks, and are kept in three spellings.

"n.d." is not detected, "<LOQ" is below the limit of quantification, and "<0.01" is below that number.
"""

import re
import unicodedata

NOT_DETECTED, NOT_QUANTIFIED = "n.d.", "<LOQ"

# The patterns see a cell without its spaces and punctuation.
_BELOW = "(?:<=?|≤|≦|⩽|below(?:the)?|under|lessthan|lt|&lt;|unter|inf[eé]rieure?[aà]|小于|低于)"
_DETECTION = "(?:l?lod|m?dl|l?ld|nw?g|limitofdetection|detection(?:limit)?|(?:方法|最低)?检[出测]限)"
_QUANTIFICATION = (
    "(?:l?loq|lm?q|lc|[pm]?ql|lor|rl|[br]g|limit|"
    "limitofquanti(?:fic|t)ation|(?:quanti(?:fic|t)ation|reporting)limit|定量限)"
)
_NOT_DETECTED = re.compile(
    rf"{_BELOW}{_DETECTION}|n[dn]|b(?:m?dl|ld|lod)|lod|"
    r"(?:not?|non|none|nothing|não|un|noresidues?)(?:d[eé]tect(?:ed?|able|é|ado|s)?|found|present|rileva(?:to|bile))|"
    r"noresidues?|nichtnach(?:weisbar|gewiesen)|nietaangetoond|niewykryto|необнаружено|"
    r"未检[出测]到?|未檢出|[不未]検出|検出せず|불검출"
)
_NOT_QUANTIFIED = re.compile(
    rf"{_BELOW}{_QUANTIFICATION}|b(?:lq|loq|ql|rl)|loq|nq|notquantifi(?:ed|able)|nichtbestimmbar|未定量"
)
# Beside numbers these are results too, but by themselves they may be classes.
_WORDS = {
    **dict.fromkeys(
        ["neg", "negative", "negativ", "negativo", "négatif", "absent", "ausente", "nil", "阴性"],
        NOT_DETECTED,
    ),
    **dict.fromkeys(["tr", "trace", "traces", "痕量", "微量"], NOT_QUANTIFIED),
}
_LIMIT = re.compile(
    r"(?P<words>\D*?)(?P<limit>(?:\d+[.,]?\d*|(?<![a-z])[.,]\d+)(?:e[-+]?\d+)?)"
    r"(?:%|pp[mb]|[mμun]?g[/·]?(?:100)?(?:k?g|m?l)(?:-1)?)?(?P<after>\D*)"
)
_PUNCTUATION = re.compile(r"[-./_:=*†'()\[\]]")
_FOOTNOTE = re.compile("[¹²³ᵃᵇᶜ]+$")
# Among numbers, any unit may follow a limit.
_ANY_UNIT = re.compile(r"[<≤]=?(\d+[.,]?\d*|[.,]\d+)(?!e[-+]?\d)[^\d.,<>]\D*1?")
_QUALIFIED = re.compile(r"(\d+[.,]?\d*|[.,]\d+)uj?")  # "0.01 U": undetected, at that limit


def non_detect(cell: str, *, among_numbers: bool = False) -> str | None:
    """The kept spelling of a result below a limit, or None for any other cell."""
    if len(cell) > 60:
        return None
    text = "".join(unicodedata.normalize("NFKC", _FOOTNOTE.sub("", cell)).casefold().split())
    if among_numbers and (found := _ANY_UNIT.fullmatch(text) or _QUALIFIED.fullmatch(text)):
        return f"<{float(found[1].replace(',', '.')):g}"
    if found := _LIMIT.fullmatch(text):
        words, after = (_PUNCTUATION.sub("", found[part]) for part in ("words", "after"))
        said = re.sub(f"(?:{_BELOW}|{_DETECTION}|{_QUANTIFICATION})$", "", words)
        is_limit = re.search(rf"{_BELOW}|[(=:]", found["words"])  # "ND-7" is a name
        is_below = is_limit and (re.fullmatch(_BELOW, words) or _spelling(words) or _spelling(said))
        if is_below and (not after or _spelling(after) or _spelling(f"<{after}")):
            return f"<{float(found['limit'].replace(',', '.')):g}"
        return None
    words = _PUNCTUATION.sub("", text)
    # "ND (<LOD)" says it twice.
    first = _PUNCTUATION.sub("", text.partition("(")[0])
    return _spelling(words) or _spelling(first) or (_WORDS.get(words) if among_numbers else None)


def _spelling(words: str) -> str | None:
    if _NOT_DETECTED.fullmatch(words):
        return NOT_DETECTED
    return NOT_QUANTIFIED if _NOT_QUANTIFIED.fullmatch(words) else None


def stated_limit(cell: str) -> float | None:
    """The number that a result lies below, if it gives one."""
    kept = non_detect(cell)
    return None if kept in (None, NOT_DETECTED, NOT_QUANTIFIED) else float(str(kept)[1:])
