import json
import re
from string import Formatter

from ripelight.notices import Code
from ripelight.screen.routes import STATIC

CHINESE = json.loads((STATIC / "zh.json").read_text(encoding="utf-8"))
PAGE = json.loads((STATIC / "zh-page.json").read_text(encoding="utf-8"))


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def read(pattern):
    return "".join(path.read_text(encoding="utf-8") for path in STATIC.rglob(pattern))


def test_every_reason_alarm_and_prompt_is_translated():
    """A cause is English, so the Chinese leaves it to the log."""
    assert {code: blanks(text) for code, text in CHINESE["notices"].items()} == {
        code.name: blanks(code.value) - {"cause"} for code in Code
    }


def test_every_word_of_the_page_is_translated():
    english = {*re.findall(r'\bt\("([^"]+)"', read("*.js")), *re.findall(r"data-t>([^<]+)<", read("*.html"))}
    assert set(PAGE) == english
    assert all(blanks(text) == blanks(key) for key, text in PAGE.items())


def test_nothing_is_ever_called_safe():
    assert not re.search(r"\bsafe\b|安全|合格", read("*.*"), re.IGNORECASE)
