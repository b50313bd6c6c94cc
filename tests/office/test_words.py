import json
import re
from string import Formatter

from ripelight_tools.office.devices.advice import Step
from ripelight_tools.office.harvest.forecast import Note
from ripelight_tools.office.web.words import OWN, unbroken

CHINESE = json.loads(OWN.read_text(encoding="utf-8"))
SOURCES = "".join(
    p.read_text(encoding="utf-8") for kind in ("py", "html") for p in OWN.parents[2].rglob(f"*.{kind}")
)


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_word_is_translated():
    english = {
        double or single
        for double, single in re.findall(r"""\b(?:t|Translatable)\(\s*(?:"([^"]+)"|'([^']+)')""", SOURCES)
    }
    assert set(CHINESE) == english | {each.value for each in (*Note, *Step)}
    assert all(blanks(text) == blanks(key) for key, text in CHINESE.items())


def test_nothing_is_ever_called_safe():
    assert not re.search(r"\bsafe\b|安全|合格", json.dumps(CHINESE, ensure_ascii=False), re.IGNORECASE)


def test_a_number_keeps_its_unit_on_its_line():
    assert unbroken("9.5 °Brix, 100 % or 3 g/L in 8 grapes").split(" ")[::2] == [
        "9.5\xa0°Brix,",
        "or",
        "in",
        "grapes",
    ]
