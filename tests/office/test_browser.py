"""The office in Chromium, on a phone and at a desk."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from ripelight_tools.fleet.database import opened
from ripelight_tools.office.web.asking import Tiles
from tests.screen.conftest import browser, size  # noqa: F401
from tests.support.page import SIZES
from tests.support.screen import networked  # noqa: F401
from tests.support.waiting import until

MARKUP = '<img src=x onerror="alert(1)">东田<b>{n}'


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens a page, and holds it to having no script error and to loading nothing from elsewhere."""
    faults = []

    def visit(url, size="desk", locale="en-GB", also="data:"):  # noqa: F811
        page = browser.new_context(viewport=SIZES[size], locale=locale).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        own = url.partition("#")[0], "blob:", also
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


def follow(page, name, heading):
    page.get_by_role("link", name=name, exact=True).first.click()
    expect(page.locator("main")).to_contain_text(heading)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def test_a_managers_morning(office, season, visit, size):  # noqa: F811
    visitor = office(season)
    page = visit(visitor.url, size)
    expect(page.locator("#blocks .row").first).to_have_text("River 1")
    follow(page, "Long 3", "drift alarm")
    expect(page.locator("#block .scatterlayer .point")).to_have_count(8)
    expect(page.locator("#block h2")).to_be_in_viewport()
    page.get_by_label("Minimum").fill("fifteen")
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text("plain number")
    page.get_by_label("Minimum").fill("10,5")
    page.keyboard.press("Enter")
    expect(page.locator("#block")).to_contain_text("Passes")
    page.reload()
    expect(page.locator("#block")).to_contain_text("Long 3")
    page.locator(".map").scroll_into_view_if_needed()
    expect(page.locator(".map .point")).to_have_count(360)

    follow(page, "Deliveries", "Lots: 210")
    if size == "phone":
        page.get_by_role("button", name="Filters").click()
    page.get_by_label("Product").select_option("Pomelo")
    expect(page.locator("main")).to_contain_text("Lots: 96")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 97
    follow(page, "Next ›", "2 / 2")
    follow(page, "D-101", "Specification: 80%")
    page.get_by_label("Grower").fill(MARKUP)
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("#toast")).to_have_text("Saved.")
    expect(page.locator("table").first).to_contain_text(MARKUP)
    assert len(visitor.table("lot", "changes", id=visitor.lots(search="D-101")[0]["id"])) == 1
    sheet = {"name": "lab.csv", "mimeType": "text/csv", "buffer": b"Fruit;Brix\nF2;10,5\nF9999;11\n"}
    page.locator("[type=file]").set_input_files(sheet)
    expect(page.locator("#outcome")).to_contain_text("no stored fruit is called 'F9999'")
    with page.expect_popup() as receipt:
        page.get_by_role("link", name="Receipt").click()
    expect(receipt.value.locator("body")).to_contain_text(MARKUP)
    follow(page, "F2", "10.5")
    page.go_back()
    expect(page.locator("h1")).to_have_text("D-101")

    follow(page, "Deliveries", "Lots: 210")
    follow(page, "Growers", MARKUP)
    follow(page, "Residues", "Waiting for the laboratory")
    follow(page, "Laboratory", "Laboratory values")
    follow(page, "Devices", "7 / 8")
    follow(page, "Check charts", "Drifted")
    expect(page.locator(".chart .point").first).to_be_visible()
    follow(page, "Model errors", "Adjust")
    page.get_by_role("button", name="中文").click()
    expect(page.locator("main")).to_contain_text("校正偏差")
    follow(page, "状态", "核查样品")


def test_an_empty_office_says_what_to_do(office, tmp_path, visit, size, networked):  # noqa: F811
    with opened(str(tmp_path / "new.db"), create=True):
        pass
    link = office(tmp_path / "new.db", networked).url
    expect(visit(link.partition("#")[0], size).locator("body")).to_contain_text("Open the link")
    page = visit(link, size)
    expect(page.locator("main")).to_contain_text("No block has been visited")
    assert "#" not in page.url
    follow(page, "Deliveries", "No lot has arrived")
    follow(page, "Growers", "Give each lot its grower")
    follow(page, "Residues", "No fruit is suspected")
    follow(page, "Laboratory", "No laboratory values")
    follow(page, "Devices", "No device has reported")
    follow(page, "Check charts", "No checks yet")
    follow(page, "Model errors", "Send a few scanned fruit")


def test_a_map_has_tiles_if_their_address_is_given(office, season, visit):
    asked = []

    class TileServer(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Referer"]))
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), TileServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}"
        link = office(season, tiles=Tiles.checked(host + "/{z}/{x}/{y}.png", "© Somebody")).url
        expect(visit(link, also=host).locator("main")).to_contain_text("© Somebody")
        # The season lies at 108.954° east and 18.419° north.
        until(lambda: ("/16/52602/29355.png", link) in asked)
        server.shutdown()
