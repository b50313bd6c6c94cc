"""Laboratory results below a limit. They are results, not blanks, and are kept in three spellings.

"n.d." is not detected, "<LOQ" is below the limit of quantification, and "<0.01" is below that number.
"""

import re
import unicodedata

NOT_DETECTED, NOT_QUANTIFIED = "n.d.", "<LOQ"

# The patterns see a cell without its spaces and punctuation.
_BELOW = "(?:<=?|≤|≦|⩽|below(?:the)?|under|lessthan|小于|低于)"
_DETECTION = "(?:lod|m?dl|ld|nw?g|limitofdetection|detectionlimit|(?:方法|最低)?检[出测]限)"
_QUANTIFICATION = (
    "(?:l?loq|lq|ql|lor|rl|bg|limitofquanti(?:fic|t)ation|(?:quanti(?:fic|t)ation|reporting)limit|定量限)"
)
_NOT_DETECTED = re.compile(
    rf"{_BELOW}{_DETECTION}|n[dn]|b(?:m?dl|ld|lod)|lod|(?:not?|non|none|un)d[eé]tect(?:ed|able|é|ado|s)?|"
    r"nichtnach(?:weisbar|gewiesen)|未检[出测]到?|未檢出|[不未]検出"
)
_NOT_QUANTIFIED = re.compile(
    rf"{_BELOW}{_QUANTIFICATION}|b(?:lq|loq|ql|rl)|loq|nq|notquantifi(?:ed|able)|未定量"
)
# Beside numbers these are results too, but by themselves they may be classes.
_WORDS = {
    **dict.fromkeys(["neg", "negative", "absent", "nil", "阴性"], NOT_DETECTED),
    **dict.fromkeys(["tr", "trace", "traces", "痕量", "微量"], NOT_QUANTIFIED),
}
_LIMIT = re.compile(
    r"(?P<words>\D*?)(?P<limit>(?:\d+[.,]?\d*|(?<![a-z])[.,]\d+)(?:e[-+]?\d+)?)"
    r"(?:%|pp[mb]|[mμun]?g[/·]?(?:100)?(?:k?g|m?l)(?:-1)?)?(?P<after>\D*)"
)
_PUNCTUATION = re.compile(r"[-./_:=*()\[\]]")


def non_detect(cell: str, *, among_numbers: bool = False) -> str | None:
    """The kept spelling of a result below a limit, or None for any other cell."""
    if len(cell) > 60:
        return None
    text = "".join(unicodedata.normalize("NFKC", cell).casefold().split())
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
