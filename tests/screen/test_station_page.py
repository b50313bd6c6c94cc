"""The station's page in Chromium, with a season's lots. The tests share one device."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.screen import Client, fill_season, running
from tests.support.waiting import until

ROWS = "#view .rows a"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    fill_season(folder := tmp_path_factory.mktemp("station"))
    with running("station", folder, products=True) as daemon:
        yield daemon


@pytest.fixture
def client(daemon):
    client = Client(daemon.screen.url)
    client.do("cause", fault=None)
    until(lambda: client.get("state")["verdict"])
    return client


@pytest.fixture
def screen(visit, daemon, client, size):
    return visit(daemon.screen.url, size)


def first_row(screen, text):
    expect(screen(f"{ROWS} b").first).to_have_text(text)


def test_any_lot_and_any_fruit_is_found_and_rows_stay_still(screen, client):
    screen.tap("Fruit", "#tabs")
    top, scanned = screen(ROWS).first.get_attribute("href"), client.get("state")["fruit"]
    until(lambda: client.get("state")["fruit"] > scanned + 2)
    assert screen(ROWS).first.get_attribute("href") == top
    screen.tap("Show new fruit")
    expect(screen(ROWS).first).not_to_have_attribute("href", top)

    screen.tap("Lots", "#tabs")
    screen.page.get_by_role("searchbox", name="Name, grower").fill("delivery")
    # The search starts after a pause in typing, and goes back to the first page.
    expect(screen.control("Older")).to_have_attribute("href", re.compile("delivery"))
    first_row(screen, "Delivery 55")
    for name in ("Delivery 35", "Delivery 15"):
        screen.tap("Older")
        first_row(screen, name)
    screen.page.reload()
    first_row(screen, "Delivery 15")
    screen.page.get_by_label("Verdict").select_option("does_not_meet")
    expect(screen(ROWS)).to_have_count(19)
    assert screen.fits()
    screen.tap("Lots", "#tabs")
    expect(screen.page.get_by_role("searchbox")).to_have_value("")
    expect(screen.page.get_by_label("Verdict")).to_have_value("")
    screen.page.go_back()
    expect(screen(ROWS)).to_have_count(19)
    expect(screen.page.get_by_label("Verdict")).to_have_value("does_not_meet")

    screen(ROWS).last.focus()
    screen.page.keyboard.press("Enter")
    screen.shows("#lot", "Does not meet the specification")
    screen.shows("#pack-out", "recheck1 (4%)")
    expect(screen(".chart .doubted").first).to_be_attached()
    screen.page.keyboard.press("Tab")
    screen.page.keyboard.press("Tab")
    screen.page.keyboard.press("Enter")  # Its fruit
    first_row(screen, "P1-25")
    screen.page.get_by_label("Verdict").select_option("uncertain")
    first_row(screen, "P1-7")
    screen.tap(screen(ROWS))
    screen.page.reload()
    screen.shows("#fruit h2", "P1-7 F7")
    expect(screen("#points polyline")).to_have_count(1)
    screen.in_view("#open-lot", "#prompt", "#tabs")
    assert screen.fits()


def test_a_laboratory_value_is_checked_against_its_target(screen, client, size):
    number = {"phone": 2, "desk": 3}[size]
    screen.go("#/fruit")
    screen.open("Laboratory values")
    screen.fill({"Fruit, by name or F number": f"f{number}"})
    screen.refused(
        {"What was measured": "granulation", "Value": "11.2"}, "11.2 is not a class of granulation"
    )
    screen.refused({"What was measured": "Brix", "Value": "115"}, "115 cannot be right for brix")
    screen.shows("#lab-hint", "°Bx")
    screen.refused({"Value": "-4"}, "-4 cannot be right for brix")
    screen.fill({"What was measured": "糖度", "Value": "8,4"})
    screen.tap("Save", times=2)
    screen.shows("#lab-saved", "8,4")
    found = client.get(f"fruit/{number}")
    assert (found["name"], found["lab"]) == (f"P1-{number}", {"brix": "8.4"})


def test_one_form_holds_the_specification_and_a_new_lot_has_the_products(screen, client, size):
    client.start_lot(f"Fussy buyer {size}", product="table pomelo")
    screen.shows("#lot h2", "Fussy buyer")
    screen.open("Specification")
    screen.form.get_by_label("mild").check()
    screen.submit("Save", {"At least": "12,5", "Share to pass, %": "80"})
    screen.shows(
        "#lot-verdict",
        re.compile("80% of the fruit with granulation (none or mild|mild or none) and brix at least 12.5"),
    )
    default = "90% of the fruit with granulation none and brix at least 10 °Bx"
    screen.open("New lot")
    screen.shows("#default-specification", default)
    screen.submit("Start lot", {"Lot name": f"Next buyer {size}"})
    screen.shows("#lot-verdict", default)


def test_a_stopped_belt_is_an_alarm_and_its_lot_closes(screen, client, size):
    lot = client.start_lot(f"Jam {size}")
    until(lambda: client.get("lots/open")["fruit"] > 1)
    client.do("cause", fault="belt_stop")
    screen.shows("#alarms", "The belt has stopped. Clear any jam")
    screen.open("Close lot")
    screen.submit("Close lot")
    screen.shows("#lot h2", "closed")
    screen.shows("#pack-out", "Not counted: position lost")
    screen.in_view("#alarms a", "#prompt")
    rows = client.get(f"fruit?lot={lot['number']}")["rows"]
    counted = sum(not row["cause"] for row in rows)
    assert counted == client.get(f"lots/{lot['number']}")["lot"]["fruit"] < len(rows)
    screen.go(f"#/fruit?lot={lot['number']}&verdict=diverted")
    screen.tap(screen(ROWS))
    screen.shows("#fruit-verdict", "the fruit's place was lost")


@pytest.mark.parametrize(
    ("locale", "specification", "precision", "sentence"),
    [
        ("en-GB", "Specification", "Precision, ±", r": enter a number from [\d.]+ to \d+\.$"),
        ("zh-CN", "规格", "精度，±", r"：请输入 [\d.]+ 至 \d+ 之间的数字。$"),
    ],
    ids=["English", "Chinese"],
)
def test_a_bad_precision_gets_a_sentence(visit, daemon, size, locale, specification, precision, sentence):
    screen = visit(f"{daemon.screen.url}#/lots/2", size, locale)
    screen.open(specification)
    for label in (f"{precision}%", precision):
        for value in ("0", "500"):
            screen.refused({label: value}, re.compile(label + sentence))
        screen.fill({label: ""})
    assert screen.fits()


def test_the_devices_refusals_are_chinese_too(visit, daemon, client, size):
    screen = visit(f"{daemon.screen.url}#/fruit/4", size, "zh-CN")
    screen.open("添加测定值")
    screen.refused({"测定项目": "粒化", "测定值": "11.2"}, re.compile("^11.2 不是 ?粒化[^A-Za-z]+$"))
    screen.go("#/lots/99999")
    screen.shows("#view", "没有这个批次。")


@pytest.mark.parametrize("lane", ["premium", "Klasse Sonderauslese"])
def test_a_lane_fits_on_one_line_in_a_wide_font(screen, client, lane):
    state = until(lambda: (s := client.get("state"))["verdict"] and s)
    state["verdict"]["readings"] = [
        reading
        | {"lane": lane, "status": "ok", "cause": "", "code": "", "value": 11.0, "low": 10, "high": 12}
        for reading in state["verdict"]["readings"]
    ]
    screen.page.route("**/api/state*", lambda route: route.fulfill(json=state))
    headline = screen("#verdict .big span")
    expect(headline).to_have_text(lane)
    spacing = "0.25em" if lane == "premium" else "0"
    headline.evaluate(
        "(span, spacing) => Object.assign(span.closest('#verdict').style, "
        "{fontFamily: 'DejaVu Sans, Verdana'}) && (span.closest('main').style.letterSpacing = spacing)",
        spacing,
    )
    until(lambda: headline.evaluate("span => span.scrollWidth <= span.clientWidth"))
    assert headline.evaluate("span => span.offsetHeight < 1.5 * parseFloat(getComputedStyle(span).fontSize)")
    assert screen.fits()


def test_corrections_are_made_and_recorded(screen, client, size):
    lot, other = {"phone": (11, 14), "desk": (17, 20)}[size]
    screen.go(f"#/fruit/{25 * lot}")
    screen.open("Rename")
    screen.submit("Save", {"Name": "Odd one"})
    screen.open("Void")
    screen.submit("Void", times=2)
    screen.shows("#record", f"Name: Odd one · Lot: Delivery {lot} · Voided")
    screen.open("Restore")
    screen.submit("Restore")
    screen.open("Move")
    screen.fill({"Find a lot": f"delivery {other}"})
    screen.form.get_by_label(f"Delivery {other} ").check()
    screen.submit("Move")
    screen.tap(f"Delivery {other}", "#about")
    screen.shows("#lot h2", "26 fruit")
    screen.open("Edit lot")
    screen.submit("Save", {"Block": "East"})
    screen.shows("#record", "Block: East")
    screen.open("Merge lot")
    screen.fill({"Find a lot": f"delivery {lot}"})
    screen.form.get_by_label(f"Delivery {lot} ").check()
    screen.submit("Merge", times=2)
    screen.shows("#lot h2", f"Delivery {lot} 50 fruit")
    screen.page.go_back()
    screen.shows("#record", f"Merged into Delivery {lot}")
