"""Telling whether two spellings name the same target: `brix`, `°Brix` and `Brix (%)` do."""

import re
import unicodedata

# Only a unit is dropped. "sugar (top)" and "sugar (bottom)" are two targets.
_UNIT = re.compile(r"\s*[(\[]\s*([^()\[\]]*[%°/][^()\[\]]*?|n|[mk]?g|kgf|pp[mb]|mm)\s*[)\]]\s*$")


def _folded(target: str) -> str:
    return unicodedata.normalize("NFKC", target.replace("º", "°")).casefold()


def target_key(target: str) -> str:
    """What all spellings of one target share."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", _folded(target))) or target


def unit_in_name(target: str) -> str:
    """The unit in brackets at the end of a target's name, in lower case; "" if there is none."""
    return found[1] if (found := _UNIT.search(_folded(target))) else ""
