"""Fruit's names: when two spellings are one name, and what a file's name says of its fruit."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import groupby

from ripelight_tools.data.columns import fold, origin_kind

Key = tuple[str, ...]
ROUNDED = "a spreadsheet has rounded long ids, such as {}; format the column as text, and enter them again"

_EXTENSION = re.compile(r"(\.(bil|bip|bsq|raw|img))?\.[a-z][a-z0-9]{1,7}$")
_LONGEST = 300  # characters, beyond which a cell is no name to take apart
_NOT_FRUIT = {"dark", "white", "ref", "reference", "background", "blank"}
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?e\+(\d{1,2})", re.IGNORECASE)
_DECIMAL = re.compile(r"(\d+)\.(\d+)")
_SCAN = re.compile(
    r"(.*?\d[a-z]??)[-_ ./(]*(?:(?:reflect|transmi|absorb|intensit|irradian|spectr|replica|repeat|meas)[a-z]*"
    r"|scan|rep|spot|point|pos|position|side|shot|扫描|重复|测点|光谱|反射率?|透射率?|吸光度)(?![a-z])[^/]*",
    re.IGNORECASE,
)
_COUNTER = re.compile(r"(.*[^-_ ./(])(?:[-_ ./(]+[^\W_]+\)?|(?<=\d)[^\W\d_]+\d*)")
_CLOCK = re.compile(r"[-_ ]+\d\d-\d\d-\d\d(-\d+)?$")  # OceanView ends a file's name with it


def is_rounded(name: str) -> bool:
    """Whether a spreadsheet took a long id for a number and dropped its last digits: 2.02606E+11."""
    if found := _SCIENTIFIC.fullmatch(name):
        return int(found[2]) > max(len(found[1] or ""), 5)
    return len(name) >= 12 and name.isdecimal() and name[0] != "0" and not name[6:].strip("0")  # written out


def with_lost_zeros(names: list[str]) -> list[str]:
    """A spreadsheet turns fruit 1.10 into 1.1, but between 1.9 and 1.11 it is known by its place."""
    runs = [(name, len(list(rows))) for name, rows in groupby(names)]
    seen, mended = set(), list[str]()
    for at, (name, count) in enumerate(runs):
        if name in seen and (found := _DECIMAL.fullmatch(name)) and len(name) < 20:
            tree, fruit = found[1], int(found[2])
            starts_again = at + 1 < len(runs) and runs[at + 1][0] == f"{tree}.{fruit + 1}"
            name += "0" * (mended[-1] == f"{tree}.{10 * fruit - 1}" and not starts_again)
        seen.add(name)
        mended += [name] * count
    return mended


def name_key(name: str) -> Key:
    """A name's words and numbers, so that "Apple_01.txt" is "apple 1" and "1.00" is "1"."""
    if is_rounded(name := fold(name)):
        return ()
    if _SCIENTIFIC.fullmatch(name):
        name = f"{Decimal(name.replace(',', '.')):f}"
    if found := _DECIMAL.fullmatch(name):  # 1.1, 1.01 and 1.10 may be three fruit of one tree
        return (found[1].lstrip("0") or "0", found[2])[: 2 if found[2].strip("0") else 1]
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", _EXTENSION.sub("", name)))


def stem_keys(name: str) -> list[Key]:
    """The keys that a file's name starts with: "apple1_Reflection_003" may be a scan of "apple1"."""
    ends = [match.start() for match in re.finditer(r"[-_ (/]+|\.(?!\d+$)", _EXTENSION.sub("", name))]
    if _NOT_FRUIT & set(name_key(name)):
        return []
    return list(dict.fromkeys(name_key(name[:end]) for end in ends))


def scanned_fruit(file: str) -> str:
    """The fruit that a file's name says it is a scan of: "apple1" for "apple1_Reflection_003"."""
    found = _SCAN.fullmatch(file)
    if not found or _NOT_FRUIT & set(name_key(file)) or re.search(r"\d{6}$|\d{4}-\d\d-\d\d$", found[1]):
        return file
    # "tree4_scan12" and "day2/scan12" count the scans of many fruit.
    words = re.findall(r"[^\W\d_]+", found[1])
    return file if words and origin_kind(words[-1]) else found[1]


def without_counter(name: str) -> str:
    """A name less its last part, which may count a fruit's scans: "A7" for "A7_2", "A7 (2)" and "A7b"."""
    found = len(name) <= _LONGEST and _COUNTER.fullmatch(_CLOCK.sub("", name))
    return found[1] if found else name


def _digits(name: str) -> Key:
    return tuple(re.findall(r"\d+", _EXTENSION.sub("", fold(name))))


def pair_names(asked: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """The known names that each asked one may mean.

    Letter case, punctuation, leading zeros and extensions count only where a list tells names apart by them.
    """
    own, theirs = _by_key(asked), _by_key(known)
    pairs = {}
    for key, names in own.items():
        has_rivals = len(names) > 1 and len({*map(_digits, names)}) > 1  # "007" beside "7"
        for name in names:
            alike = theirs.get(key, [])
            close = [other for other in alike if _digits(other) == _digits(name)]
            same = [other for other in close if fold(other) == fold(name)]
            pairs[name] = [name] if name in same else same or close or ([] if has_rivals else alike)
    return defaultdict(list, pairs)


def _by_key(names: Iterable[str]) -> dict[Key, list[str]]:
    found = defaultdict(list)
    for name in dict.fromkeys(names):
        if name and not is_rounded(name):
            found[name_key(name) or (name,)].append(name)
    return found


def natural_key(name: object) -> list[tuple[int, str]]:
    """A sort key that puts apple2 before apple10."""
    parts = re.split(r"(\d{1,99})", str(name).lower())
    return [(int(part), "") if part.isdecimal() else (0, part) for part in parts]


def listed(names: Iterable[str], most: int = 20) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")
