"""From a view's answer to HTML."""

from importlib.metadata import version
from pathlib import Path

import jinja2

from ripelight.lots.wording import limits_note, number, percent
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.store.encoding import local_time
from ripelight_tools.fleet.tables import as_json
from ripelight_tools.office.web.asking import Asking, Page
from ripelight_tools.office.web.words import unbroken

TEMPLATES = Path(__file__).with_name("templates")
PLOTLY = f"/plotly-{version('plotly')}.js"  # a browser may keep it for good


def _signed(value: float, uncertainty: float) -> str:
    text = number(abs(value), uncertainty)
    return text if float(text) == 0 else f"+{text}" if value > 0 else f"-{text}"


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
    "shown": lambda value, uncertainty=0: number(value, uncertainty),
    "signed": _signed,
    "unbroken": unbroken,
    "percent": percent,
    "count_of": "{:,}".format,
    "moment": lambda time: f"{local_time(time):%Y-%m-%d %H:%M}",
    "json": as_json,
}


def render(ask: Asking, page: Page) -> str:
    common = {"ask": ask, "t": ask.words.t, "word": ask.words.word, "simulated": ask.simulated}
    return _templates.get_template(f"{page.template}.html").render(common | dict(page.values))


def compile_templates() -> None:
    """So that no first visit waits for it."""
    for name in _templates.list_templates():
        _templates.get_template(name)
