import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.page import SIZES, Screen

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture(params=SIZES)
def size(request):
    return request.param


@pytest.fixture
def visit(browser):
    """Opens a page, and holds it to having no script error and to loading nothing from elsewhere."""
    faults = []

    def visit(url, size="desk", locale="en-GB"):
        page = browser.new_context(viewport=SIZES[size], locale=locale).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(url.partition("#")[0]) or faults.append(r.url))
        page.goto(url)
        return Screen(page)

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults
