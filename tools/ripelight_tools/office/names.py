"""Which spellings are one block or one grower, and what to call it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from ripelight_tools.data.columns import fold

Named = tuple[str, ...]  # a block's name, and then whose it is


@lru_cache(4096)
def spelling_key(name: str) -> str:
    """Letter case, spaces, hyphens, stops and leading zeros do not tell two blocks or two growers apart."""
    numbers_apart = re.sub(r"(?<=\d)[\s._-]+(?=\d)", ":", fold(name))
    return re.sub(r"[\s._]|-(?=.)|(?<!\d)0+(?=\d)", "", numbers_apart)


def block_names(given: Iterable[Named]) -> dict[Named, str]:
    """A name that several growers use gets the grower's in front. One without a grower joins the only one."""
    namesakes: dict[str, list[Named]] = defaultdict(list)
    for each in sorted(given):
        namesakes[spelling_key(each[0])].append(each)
    names = {}
    for alike in namesakes.values():
        spellings = [
            {spelling_key(cell): cell for cell in column[::-1] if cell} for column in zip(*alike, strict=True)
        ]
        for each in alike:
            owners = [
                known[spelling_key(cell)]
                for cell, known in zip(each[1:], spellings[1:], strict=True)
                if cell and len(known) > 1
            ]
            names[each] = " / ".join([*owners, " ".join(alike[0][0].split())])
    return names
