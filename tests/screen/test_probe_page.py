"""The probe's page in Chromium. The tests share one device, and each leaves it fit for the next."""

import csv
import re

import pytest
from playwright.sync_api import expect

from ripelight.scan.commands import NameFruit, StartLot
from tests.support.page import MARKUP
from tests.support.screen import Client, leap, running
from tests.support.waiting import until

LATIN = re.compile("[A-Za-z]{4,}")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with running("probe", tmp_path_factory.mktemp("probe"), products=True) as daemon:
        yield daemon


@pytest.fixture
def client(daemon):
    client = Client(daemon.screen.url)
    client.do("cause", fault=None)
    for command in ("discard", "discard", "clearname", "closelot"):
        client.do(command)
    client.do("restartchart", subject="sample")
    until(lambda: client.get("lots/open") is None)
    leap(daemon, 30)  # so that the next press is no stray one
    client.take_references()
    return client


@pytest.fixture
def screen(visit, daemon, client, size):
    return visit(daemon.screen.url, size)


def names(client, lot):
    return [row["readings"][0]["fruit"] for row in client.get(f"fruit?lot={lot['number']}")["rows"]]


def name_fruit(screen, client, name, times=1):
    screen("#name").fill(name)
    screen.tap("Set", times=times)
    until(lambda: client.get("state")["name"] == name)


def check_sample(client):
    client.do("check")
    until(lambda: client.get("state")["checking"])
    client.press("check_sample", times=4)
    return until(lambda: client.get("state")["check"])["code"]


def test_a_double_tap_does_no_harm(screen, client, size):
    before = len(client.get("lots")["rows"])
    screen.tap("New lot", times=2)
    screen.form.wait_for()
    screen.submit("Start lot", {"Lot name": f"Twice {size}"}, times=2)
    screen.shows("#open-lot", f"Twice {size}")
    name_fruit(screen, client, "A-17", times=2)
    screen.tap("Set")
    client.do("present", choice="none")
    screen.tap("Scan", times=2)
    screen.shows("#verdict", "1 of 4 points")
    client.press(times=3)
    screen.shows("#verdict", "Not detected")
    lots = [row["lot"] for row in client.get("lots")["rows"]]
    assert (len(lots), lots[0]["name"], names(client, lots[0])) == (before + 1, f"Twice {size}", ["A-17"])
    assert client.get("state")["point"] == 0


def test_a_used_name_brings_a_choice_and_a_barcode_continues_the_days_lot(screen, client, daemon, size):
    first = client.start_lot(f"South {size}")
    client.scan_fruit("none")
    client.start_lot(f"North {size}")
    for choice, same in (("Continue that lot", True), ("Start a new lot", False)):
        screen.open("New lot")
        screen.fill({"Lot name": f"south {size}"})
        screen.tap("Start lot")
        expect(screen.form).to_contain_text(f"This name has been usedSouth {size}")
        screen.tap("Cancel")  # back to the form, as it was filled in
        expect(screen("dialog")).to_have_count(1)
        screen.tap("Start lot")
        expect(screen("dialog")).to_have_count(2)
        screen.submit(choice)
        screen.shows("#open-lot", f"1 fruitSouth {size}" if same else f"0 fruitsouth {size}")
        assert (client.get("lots/open")["id"] == first["id"]) is same
    daemon.send(StartLot(f"NORTH {size}", barcode=True))
    screen.shows("#open-lot", f"North {size}")


def test_another_barcode_in_mid_fruit_is_answered_on_the_screen(screen, client, daemon):
    daemon.send(NameFruit("A-1", barcode=True))
    client.press("none", times=2)
    for answer, name in (("Go on with this fruit", "A-1"), ("Give up this fruit", "A-2")):
        daemon.send(NameFruit("A-2", barcode=True))
        screen.shows("#prompt", "The code A-2 came in mid-fruit")
        expect(screen("#scan")).to_have_attribute("aria-disabled", "true")
        screen.tap(answer, times=2)
        screen.shows("#prompt", "Point 3 of 4" if name == "A-1" else "the next fruit")
        expect(screen("#name")).to_have_value(name)


def test_a_laboratory_value_is_shown_in_full_and_removed_only_on_purpose(screen, client):
    value = "chlorothalonil 0.82 mg/kg and imidacloprid 0.11 mg/kg"
    client.do("enterlab", fruit=client.scan_fruit("imidacloprid")[0]["fruit"], target="residue", value=value)
    screen.tap(screen("#verdict a"))
    screen.shows("#laboratory", value)
    assert screen("#laboratory b").evaluate("b => b.getBoundingClientRect().right < innerWidth")
    expect(screen("#points polyline")).to_have_count(4)
    screen.open("Change")
    expect(screen.form.get_by_label("Value", exact=True)).to_have_value(value)
    screen.refused({"Value": ""}, "Fill in: Value.")
    screen.submit("Save", {"Value": value})
    assert client.get("fruit")["rows"][0]["lab"] == {"residue": value}
    screen.open("Remove")
    screen.submit("Remove")
    expect(screen("#laboratory")).not_to_contain_text(value)
    assert client.get("fruit")["rows"][0]["lab"] == {}


def test_a_name_stays_in_view_until_it_is_used(screen, client, daemon):
    name_fruit(screen, client, "Tree 9")
    leap(daemon, 150)
    check_sample(client)
    client.do("cause", fault="daylight")
    client.press("none")
    screen.shows("#verdict", "Light is leaking in")
    screen.page.reload()
    expect(screen("#name")).to_have_value("Tree 9")
    screen.in_view("#name")
    client.do("cause", fault=None)
    assert client.scan_fruit("none")[0]["fruit"] == "Tree 9"
    expect(screen("#name")).to_have_value("")

    screen("#name").fill("Tree 10")  # and no tap on Set
    screen.tap("Scan")
    screen.shows("#verdict", re.compile("^Tree 10.*1 of 4 points"))


def test_nothing_is_lost_in_mid_fruit_and_a_fifth_press_is_no_fruit(screen, client, size):
    lot = client.start_lot(f"Mid-fruit {size}")
    name_fruit(screen, client, "Wrnog")
    client.press("none", times=2)
    screen.shows("#name-label", "This fruit's name")
    name_fruit(screen, client, "Right")
    screen.open("Close lot")
    screen.tap("Close lot")
    expect(screen.form).to_contain_text("It has 2 of 4 points")
    screen.submit("Finish it first")
    screen.shows("#prompt", "finish this fruit or give it up")
    client.press(times=2)
    screen.shows("#lot h2", "1 fruit · closed")

    screen.open("Continue lot")
    screen.submit("Continue lot")
    screen.shows("#lot h2", "open")
    client.press(times=5)
    screen.open("Close lot")
    screen.tap("Close lot")
    expect(screen.form).to_contain_text("one press too many")
    screen.submit("Give it up")
    screen.shows("#lot h2", "2 fruit · closed")
    assert names(client, lot)[1:] == ["Right"]


def test_a_check_resumes_after_a_failure_and_says_how_it_went(screen, client, size):
    lot = client.start_lot(f"Check {size}")
    screen.tap("Check sample")
    screen.shows("#prompt", "Put the check sample in place")
    client.do("cause", fault="daylight")
    until(lambda: client.press("check_sample")["check"])
    screen.shows("#verdict", re.compile("Check refused.*Light is leaking in"))
    client.do("cause", fault=None)
    client.press(times=4)
    screen.shows("#verdict .big", "Check 1 of 5")
    for _ in range(5):
        check_sample(client)
    screen.shows("#verdict .big", "Check passed")
    client.do("cause", fault="lamp_fading")
    check_sample(client)
    client.do("cause", fault=None)
    screen.shows("#verdict .big", "Check failed")
    screen.in_view("#verdict .big", "#alarms a")
    client.press("check_sample", times=4)
    screen.shows("#verdict .big", "Check passed")
    assert names(client, lot) == []


def test_a_baseline_that_disagrees_is_refused_and_has_no_tick(screen, client):
    check_sample(client)
    check_sample(client)
    client.do("cause", fault="lamp_fading")
    assert check_sample(client) == "check_disagrees"
    client.do("cause", fault=None)
    screen.shows("#verdict", "it disagrees with the first checks")
    screen.tap("Health", "#tabs")
    standing = screen("#health dt:text-is('Check sample') + dd")
    expect(standing).to_contain_text("no limits yet")
    expect(standing).not_to_have_class("good")
    client.press("check_sample", times=4)
    until(lambda: check_sample(client) == "check_passed")
    expect(standing).to_have_class("good")
    centre, reach = next(chart["limits"] for chart in client.get("charts") if chart["name"] == "mean level")
    assert reach < 0.1 * centre


def test_an_unplugged_spectrometer_is_noticed_while_idle_and_costs_no_fruit(screen, client, size):
    lot = client.start_lot(f"Unplugged {size}")
    screen.go("#/health")
    client.do("cause", fault="unplug")
    screen.shows("#alarms", "Check its USB cable")
    expect(screen("#health dd").first).to_have_class("bad")
    screen.in_view("#alarms a", "#open-lot", "#prompt", "#name", "#scan")
    client.do("cause", fault=None)
    expect(screen("#alarms a")).to_have_count(0)
    client.take_references()
    assert client.scan_fruit("none")[0]["status"] == "ok"
    screen.go("#/")
    screen.shows("#verdict", "Not detected")
    assert len(names(client, lot)) == 1


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_a_short_frame_is_told_in_the_operators_language(visit, daemon, client, size, locale):
    screen = visit(daemon.screen.url, size, locale)
    screen.in_view("#open-lot a")
    client.do("cause", fault="short_frame")
    client.press("none")
    if locale == "zh-CN":
        screen.shows("#verdict", "光谱仪应答异常")
        assert not LATIN.search(screen("#verdict").inner_text() + screen("#alarms").inner_text())
    else:
        screen.shows("#verdict", "Scan refusedThe spectrometer does not answer properly. If this lasts")


def test_a_lot_from_its_form_to_its_receipt(screen, client, size):
    client.start_lot(f"Earlier {size}", grower=MARKUP, operator="Li")
    screen.shows("#open-lot", "Earlier")
    screen.open("New lot")
    expect(screen("#known-grower option").first).to_have_attribute("value", MARKUP)
    screen.submit("Start lot", {"Lot name": f"{MARKUP} {size}", "Grower": MARKUP})
    screen.open("Temperature")
    screen.refused({"Temperature, °C": "215"}, "enter a number from -30 to 70")
    screen.submit("Save", {"Temperature, °C": "21,5"})
    client.scan_fruit("imidacloprid")
    screen.shows("#verdict", "Send this fruit to a laboratory.")
    screen.shows("#verdict", "Simulated")
    client.do("settemperature", celsius=None)
    screen.tap("Figures")
    screen.in_view("#latest" if size == "phone" else "#verdict", "#open-lot", "#prompt", "#name", "#scan")
    screen.shows("#lot-verdict", "Residue suspected in 1 fruit")
    screen.shows("#about", f"Grower{MARKUP}OperatorLi")
    assert screen.fits()
    with screen.page.expect_download() as download:
        screen.tap("Readings, CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = [(row["lot"], row["value"], row["temperature_c"]) for row in csv.DictReader(file)]
    assert rows == [(f"{MARKUP} {size}", "suspected: send to a laboratory", "21.5")]

    screen.tap("中文")
    screen.shows("#prompt", "将探头贴紧")
    with screen.page.expect_popup() as popup:
        screen.tap("打印验收单")
    expect(popup.value.locator("h1")).to_have_text(f"{MARKUP} {size}")
    expect(popup.value.locator("dl").first).to_contain_text("操作员Li")
    expect(popup.value.locator("dd").first).to_have_css("margin-left", "0px")  # its style was let through


def test_a_product_is_picked_with_the_lot(visit, daemon, client):
    screen = visit(daemon.screen.url)
    for product in ("calibration set", "melon"):
        screen.open("New lot")
        screen.form.get_by_label("Product").select_option(product)
        screen.submit("Start lot")
        screen.shows("#open-lot", f"Product{product}")
        screen.shows("#prompt", "reference")
        client.take_references()


def test_a_link_that_goes_silent_takes_the_verdict_with_it(screen, client):
    client.scan_fruit("imidacloprid")
    screen.shows("#verdict", "Suspected")
    unanswered = []
    screen.page.route("**/api/state*", lambda route: unanswered.append(route))
    screen.shows("#verdict", "No connection")
    expect(screen("#scan")).to_be_disabled()
    screen.page.unroute_all(behavior="ignoreErrors")
    screen.shows("#verdict", "Suspected")
