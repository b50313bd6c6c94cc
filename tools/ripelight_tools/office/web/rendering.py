"""From a view's answer to HTML."""

from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import jinja2
import msgspec

from ripelight.lots.wording import limits_note, percent
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight_tools.office.rounding import shown, signed
from ripelight_tools.office.web.asking import Asking, Page

TEMPLATES = Path(__file__).with_name("templates")
PLOTLY = f"/plotly-{version('plotly')}.js"  # a browser may keep it for good

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {
    "zip": zip,
    "limits_note": limits_note,
    "PLOTLY": PLOTLY,
    "SUSPECTED": SUSPECTED,
    "NOT_DETECTED": NOT_DETECTED,
}
_templates.filters |= {
    "shown": shown,
    "signed": signed,
    "percent": percent,
    "count_of": "{:,}".format,
    "moment": lambda time: f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}",
    "json": lambda value: msgspec.json.encode(value).decode(),
}


def render(ask: Asking, page: Page) -> str:
    common = {"ask": ask, "t": ask.words.t, "word": ask.words.word, "simulated": ask.simulated}
    return _templates.get_template(f"{page.template}.html").render(common | dict(page.values))


def compile_templates() -> None:
    """So that no first visit waits for it."""
    for name in _templates.list_templates():
        _templates.get_template(name)
