"""The screen in a browser, worked as an operator would."""

import math
import time

from playwright.sync_api import expect

SIZES = {"phone": {"width": 360, "height": 700}, "desk": {"width": 1280, "height": 720}}
DOUBLE_TAP_S = 0.85
MARKUP = '<img src=x onerror="alert(1)">东田 {n}'
_CENTRE = """(control) => {
    control.scrollIntoView({block: "nearest"});
    const box = control.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""


class Screen:
    def __init__(self, page):
        self.page = page
        self._tapped, self._tapped_at = (0, 0), 0.0

    def __call__(self, selector):
        return self.page.locator(selector)

    @property
    def form(self):
        return self("dialog[open]").last

    def go(self, address):
        self.page.evaluate("address => location.hash = address", address)

    def control(self, name, within="body"):
        """A button or a link; in the form, if one is open."""
        scope = self.form if self("dialog[open]").count() else self(within)
        return scope.get_by_role("button", name=name, exact=True).or_(
            scope.get_by_role("link", name=name, exact=True)
        )

    def tap(self, name, within="body", times=1):
        """Unless `times` says so, never so soon after the last tap that the two are a double tap."""
        control = (self.control(name, within) if isinstance(name, str) else name).first
        place = control.evaluate(_CENTRE)
        if math.dist(place, self._tapped) < 30:
            time.sleep(max(self._tapped_at + DOUBLE_TAP_S - time.monotonic(), 0))
        control.click(click_count=times)
        self._tapped, self._tapped_at = place, time.monotonic()

    def open(self, name, within="body"):
        self.tap(name, within)
        self.form.wait_for()

    def fill(self, fields):
        for label, text in fields.items():
            self.form.get_by_label(label, exact=True).fill(text)

    def submit(self, name, fields=None, times=1):
        """And wait until the form has gone."""
        self.fill(fields or {})
        self.tap(name, times=times)
        expect(self("dialog")).to_have_count(0)

    def refused(self, fields, text):
        self.fill(fields)
        self.page.keyboard.press("Enter")
        expect(self.form.get_by_role("alert")).to_contain_text(text)

    def shows(self, selector, text):
        expect(self(selector)).to_contain_text(text)

    def in_view(self, *selectors):
        for selector in selectors:
            expect(self(selector).first).to_be_in_viewport(ratio=0.99)

    def fits(self):
        """Nothing scrolls sideways, and the page itself does not scroll at all."""
        return self.page.evaluate(
            """[...document.querySelectorAll("html, main, #view, #verdict, dialog")]
                .every((box) => box.scrollWidth <= box.clientWidth)
                && document.documentElement.scrollHeight <= innerHeight"""
        )
