"""English is the key to Chinese. The device's notices, and its names for things, are the screen's."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from ripelight.errors import InputError
from ripelight.lots.rejected import Rejected
from ripelight.lots.wording import Language
from ripelight.lots.words import CHINESE
from ripelight.notices import Notice
from ripelight.screen.routes import STATIC
from ripelight_tools.errors import Translatable

OWN = Path(__file__).with_name("zh.json")


@cache
def _own() -> dict[str, str]:
    return msgspec.json.decode(OWN.read_bytes(), type=dict[str, str])


@cache
def _notices() -> dict[str, str]:
    return dict(msgspec.json.decode((STATIC / "zh.json").read_bytes())["notices"])


def unbroken(sentence: str) -> str:
    """So that no line ends between a number and its unit."""
    return re.sub(r"(?<=\d) (?=[%°]|(?:[kmµ]?g|N|nm|ms)\b)", "\N{NO-BREAK SPACE}", sentence)


class Words:
    def __init__(self, language: str) -> None:
        self.language: Language = "zh" if language == "zh" else "en"
        self._chinese = self.language == "zh"

    def t(self, english: str, **values: object) -> str:
        return (_own().get(english, english) if self._chinese else english).format(**values)

    def word(self, name: str) -> str:
        """A target, a class or a lane. These are the user's own, so only the usual ones are known."""
        return CHINESE.get(name, name) if self._chinese else name.replace("_", " ")

    def explain(self, error: InputError) -> str:
        if isinstance(error, Rejected):
            return self.say(error.notice)
        if isinstance(error, Translatable):
            return self.t(error.english, **error.values)
        return self.t("{cause}", cause=error)  # Chinese says that the cause is in English

    def say(self, notice: Notice) -> str:
        return self.reason(notice.code, notice.text, **notice.values)

    def reason(self, code: str, english: str, /, **values: object) -> str:
        """A stored reading keeps its code, but not the values that were filled into its sentence."""
        if self._chinese and (sentence := _notices().get(code)):
            given = {name: self.word(v) if isinstance(v, str) else v for name, v in values.items()}
            with suppress(ValueError):
                return unbroken(sentence.format_map(defaultdict(lambda: "…", {"detail": "", **given})))
        return unbroken(english)
