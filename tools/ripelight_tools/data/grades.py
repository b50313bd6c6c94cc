"""Classes that have an order: 1, 2, 10, or none, mild, moderate."""

import re
from collections.abc import Sequence
from itertools import takewhile

from ripelight_tools.data.columns import fold
from ripelight_tools.data.numbers import number

# Each scale runs upward, with "|" between words of one rank.
_SCALES = [
    {word: rank for rank, words in enumerate(scale.split()) for word in words.split("|")}
    for scale in (
        "none|no|nil|non|absent|sound|healthy|normal|clean|control|n.d.|无|未|正常|健康|完好|好果 "
        "trace|veryslight|verylow|minimal|极轻|极低|很低|微 "
        "slight|light|mild|minor|low|weak|轻|轻微|低|弱 较低|偏低|中低 "
        "moderate|medium|middle|mid|intermediate|average|中|中等 较高|偏高|中高|较重 "
        "severe|heavy|serious|major|high|strong|重|严重|高|强 verysevere|veryhigh|extreme|极重|极高|很高",
        "immature|green|raw|生|青|青果 unripe|未熟|未成熟|不熟 underripe|maturegreen|欠熟|绿熟 "
        "breaker|初熟|破色 turning|halfripe|semiripe|midripe|ripening|半熟|半成熟|转色 "
        "pink|nearlyripe|almostripe lightred mature|成熟|适熟 ripe|red|熟|红熟 "
        "fullyripe|fullripe|veryripe|完熟|全熟 overripe|overmature|过熟 rotten|腐烂",
        "verysoft|很软 soft|软 medium|中|适中 firm|较硬 hard|硬 veryhard|veryfirm|很硬",
        "xs|extrasmall|特小 s|small|小|小果 m|medium|中|中果 "
        "l|large|big|大|大果 xl|extralarge|特大 xxl|jumbo",
        "reject|cull|verypoor|不合格|劣 bad|poor|差 "
        "fair|average|medium|acceptable|standard|中|一般|合格 "
        "good|良|良好|好 verygood excellent|premium|优|优秀",
        "-|negative|阴性 ±|+-|+/- + ++ +++ ++++",
        "extra|premium|0|零|特|优 i|1|first|1st|一|甲 ii|2|second|2nd|二|乙 iii|3|third|3rd|三|丙 iv|4|四|丁 "
        "v|5|五 vi|6|六 vii|7|七 viii|8|八 ix|9|九 x|10|十 reject|cull|外",
    )
]
_GRADE = re.compile(r"grade|class|level|stage|score|category|[第级等度期]|(?<=[五六七八九十])[成分]熟")
_BAND = re.compile(r"([<≤>≥]?)=?(\d+(?:\.\d+)?)%?(?:(?:[-–~]|to)(\d+(?:\.\d+)?))?%?(\+?)")


def grade_order(names: Sequence[str]) -> list[str] | None:
    """The classes from lowest to highest, if their names tell the order."""
    if len(names) < 2 or max(map(len, names)) > 100:
        return None
    texts = [re.sub(r"[\s_]|(?<=[a-z])-(?=[a-z])", "", fold(name)) for name in names]
    bare = [_GRADE.sub("", text) or text for text in texts]
    for words in (texts, bare, _without_subject(bare)):
        ranks = [_band(word) for word in words]
        if None not in ranks:
            return [name for _, name in sorted(zip(ranks, names, strict=True))]
        for scale in _SCALES:
            if len({scale.get(word) for word in words} - {None}) == len(names):
                return [name for _, name in sorted(zip(map(scale.get, words), names, strict=True))]
    return None


def _band(text: str) -> tuple[float, float] | None:
    """Where a number, or a band such as "<10" or "10-12", lies."""
    if (value := number(text)) is not None:
        return value, 0
    if not (found := _BAND.fullmatch(text)):
        return None
    return float(found[2]), -1 if found[1] in ("<", "≤") else 1


def _without_subject(texts: list[str]) -> list[str]:
    """Leave "mild" of "mild browning". The sound class often goes without the subject."""
    graded = [text for text in texts if _SCALES[0].get(text) != 0]
    ends = takewhile(lambda letters: len(set(letters)) == 1, zip(*map(reversed, graded), strict=False))
    subject = "".join(letters[0] for letters in ends)[::-1] if len(graded) > 1 else ""
    return [text.removesuffix(subject) for text in texts]
