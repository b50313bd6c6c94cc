"""The office over HTTP, on the demo's season."""

import io
import json
import re
from html import unescape

import openpyxl
import pytest

from ripelight.store.records import LabValue
from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet.database import opened
from ripelight_tools.office.demo.season import DRIFTING, write_season
from ripelight_tools.office.web.routes import VIEWS
from tests.support.calibration import table
from tests.support.screen import networked  # noqa: F401

FORMULA = '=HYPERLINK("x")<img src=x>'


def addresses(visitor):
    lot = visitor.lots(product="Pomelo")[0]["id"]
    fruit = visitor.table("lot", "fruit", id=lot)[0]["fruit_id"]
    return {view: {"id": {"lot": lot, "fruit": fruit}.get(view, "")} for view in VIEWS if view != "loose"}


def test_every_view_answers_and_every_table_downloads(office, location):
    write_season(location)
    visitor = office(location)
    for view, given in addresses(visitor).items():
        page = visitor.page(view, **given)
        assert "Simulated" in page
        assert "模拟" in visitor.page(view, language="zh", **given)
        files = re.findall(r'href="(/file/\w+/\w+)\.csv([^"]*)"', page)
        assert len(files) >= max(page.count("<table"), 1), view
        for path, query in files:
            text, book = (visitor.request(f"/api{path}.{kind}{unescape(query)}") for kind in ("csv", "xlsx"))
            assert "simulated" in text.headers["Content-Disposition"]
            rows = list(openpyxl.load_workbook(io.BytesIO(book.body)).active.values)
            assert len(rows) == len(table(text.body.decode("utf-8-sig"))) + 1 > 1


def test_the_command_gives_the_pages_forecast(office, season, cli):
    said = cli("harvest", season, "--target", "Dry matter", "--min", 15)
    rows = office(season).table("harvest", "harvest")
    assert (table(said.stdout), said.stderr) == (rows, "These values are simulated.\n")
    notes = {row["block"]: row["note"] for row in rows}
    assert (len(rows), rows[0]["block"]) == (12, "River 1")
    assert [bool(row["ready"]) for row in rows] == [True] * 9 + [False] * 3
    assert ("zero" in notes["Mill 8"], "three" in notes["Terrace 12"], "eight" in notes["Ridge 11"]) == (
        1,
        1,
        1,
    )


def test_outlines_give_fruit_their_blocks(office, season):
    expected = office(season).table("harvest", "harvest")
    outlines = season.with_suffix(".geojson").read_text()
    season.with_suffix(".geojson").unlink()
    with opened(str(season), write=True) as db, db.transaction():
        db.rows("UPDATE lots SET block = '', grower = ''")
    visitor = office(season)
    assert "names stand for blocks" in visitor.page("harvest")
    projected = outlines.replace("108.95", "500000.95")
    for wrong, cause in [
        (projected, "EPSG:4326"),
        ("{}", "not GeoJSON"),
        (outlines.replace("block", "x"), "property"),
    ]:
        assert cause in visitor.upload("outlines", "b.geojson", wrong, 400)["text"]
    assert visitor.upload("outlines", "b.geojson", outlines)["said"] == "Outlines stored: 12."
    assert visitor.table("harvest", "harvest") == expected
    features = json.loads(visitor.fetch("file/harvest/fruit.geojson"))["features"]
    points = [each for each in features if each["geometry"]["type"] == "Point"]
    assert (len(points), len(features) - len(points)) == (2700, 12)
    assert points[0]["geometry"]["coordinates"] == pytest.approx([108.95, 18.42], abs=0.02)
    assert {each["properties"]["block"] for each in points} == {row["block"] for row in expected}


def test_growers_are_compared_over_a_period(office, season):
    visitor = office(season)
    rows = visitor.table("growers", "growers", product="Pomelo")
    assert (len(rows), rows[-1]["grower"], rows[-1]["lots"]) == (12, "Bamboo Grove", "8")
    lots = visitor.lots(grower="bamboo  grove", product="Pomelo")
    assert float(rows[-1]["brix mean"]) == pytest.approx(
        sum(float(lot["brix mean"]) for lot in lots) / 8, abs=1e-3
    )
    week = visitor.table("growers", "growers", product="Pomelo", since="2026-10-12", until="16 October 2026")
    assert {row["lots"] for row in week} == {"1"}
    assert "is not a date" in visitor.page("growers", since="soon")


def steps(visitor):
    return {row["device"]: row["next_step"] for row in visitor.table("models", "models")}


def test_the_drifting_device_is_found(office, season):
    visitor = office(season)
    assert {row["device"] for row in visitor.table("checks", "checks") if row["drifted"] == "true"} == {
        DRIFTING
    }
    assert {device: step for device, step in steps(visitor).items() if step != "leave"} == {
        DRIFTING: "adjust"
    }


@pytest.mark.parametrize(
    ("noisy", "step"), [(("probe-1",), "transfer"), (("probe-1", "probe-2", "probe-4"), "retrain")]
)
def test_scatter_on_one_device_is_its_own_and_on_most_the_models(office, season, noisy, step):
    visitor = office(season)
    with opened(str(season), write=True) as db, db.transaction():
        rows = db.rows("SELECT fruit_id, device, r.value, seq FROM lab JOIN readings r USING (fruit_id)")
        db.put_lab(
            [
                LabValue(f, "dry_matter", str(v + seq % 2 * 4 - 2))
                for f, device, v, seq in rows
                if device in noisy
            ]
        )
    with opened(str(season), write=True) as db:
        lot_figures.refresh(db)
    assert steps(visitor)["probe-1"] == step


def test_the_table_of_suspects_comes_back_from_the_laboratory(office, season):
    visitor = office(season)
    text = visitor.fetch("file/residues/residues.csv", finding="waiting").decode("utf-8-sig")
    header, first, second, *rest = text.splitlines()
    passed = next(
        row for row in visitor.table("laboratory", "laboratory") if row["reading"] == "not detected"
    )
    sheet = [
        f"{header},chlorothalonil",
        f"{first},0.4",
        f"{second},ND",
        f"{passed['fruit_id']},,,,,,,,,1.2",
        "F0,,,,,,,,,1",
    ]
    outcome = visitor.upload("laboratory", "results.csv", "\n".join(sheet))
    assert outcome["said"] == "Stored values for 3 fruit. Left out: 1."
    assert "line 5" in outcome["details"][0]
    found = {row["fruit_id"]: row["status"] for row in visitor.table("residues", "residues")}
    ids = [first.split(",")[0], second.split(",")[0], passed["fruit_id"], rest[0].split(",")[0]]
    assert [found[each] for each in ids] == ["found", "not_found", "missed", "waiting"]
    assert {row["target"] for row in visitor.table("laboratory", "laboratory")} == {
        "brix",
        "dry_matter",
        "chlorothalonil",
    }
    assert visitor.upload("laboratory", "notes.xlsx", "no workbook", 400)["values"]["cause"].startswith(
        "notes.xlsx:"
    )


@pytest.mark.parametrize("name", [FORMULA, "{=1+1}", "http://example.invalid", "+86 张三"])
def test_users_text_stays_text(office, season, name):
    visitor = office(season)
    lot = visitor.lots(product="Mango")[0]["id"]
    visitor.act("correct", id=lot, grower=name, block=name)
    for view in VIEWS:
        assert "<img src=x" not in visitor.page(view, id=lot, block=name, product="Mango")
    assert visitor.lots(grower=name)[0]["grower"] == ("'" + name if name[0] in "=+" else name)
    sheet = openpyxl.load_workbook(io.BytesIO(visitor.fetch("file/deliveries/lots.xlsx", grower=name))).active
    assert (sheet["C2"].value, sheet["C2"].data_type, sheet["C2"].hyperlink) == (name, "s", None)


def test_a_stale_form_undoes_no_other_correction(office, season):
    visitor = office(season)
    lot = visitor.lots()[0]
    shown = {"id": lot["id"], "shown_grower": lot["grower"], "shown_block": lot["block"]}
    visitor.act("correct", grower="Li", block=lot["block"], **shown)
    for _ in range(2):
        visitor.act("correct", grower=lot["grower"], block="9", **shown)
    assert [(row["field"], row["value"]) for row in visitor.table("lot", "changes", id=lot["id"])] == [
        ("grower", "Li"),
        ("block", "9"),
    ]
    for wrong in ({"grower": "x" * 501}, {"grower": "a\0b"}, {"id": "none"}):
        visitor.act("correct", 400, **{"id": lot["id"], "grower": "", "block": ""} | wrong)


def test_it_has_the_screens_rules_of_access(office, season, networked):  # noqa: F811
    local = office(season, networked)
    token = local.url.partition("#")[2]
    assert local.request("/harvest").status == 200  # the frame holds no data
    for path in ("page/harvest", "file/deliveries/lots.csv", "receipt"):
        assert local.request(f"/api/{path}").status == 403
    local.act("correct", 403, id="", grower="", block="")
    assert token not in local.page("deliveries", token=token)
    assert local.request(f"/api/page/harvest?token={token}", Origin="http://other.invalid").status == 403


def test_problems_with_an_upload_are_said_in_chinese(office, season):
    visitor = office(season)
    fruit = visitor.table("lot", "fruit", id=visitor.lots(product="Pomelo")[0]["id"])
    one, two, three = (row["fruit_id"] for row in fruit[:3])
    sheet = f"fruit,brix\nnone,9\nF1,9\n{one},sweet\n{two},900\n{three},9\n{three},10\n"
    details = visitor.upload("laboratory?language=zh", "a.csv", sheet)["details"]
    assert [re.match(r"第 (.*?) 行：", each)[1] for each in details] == ["2", "3", "4", "5", "6, 7"]
    assert not re.search(r"[a-z]{2,} [a-z]{2,}", " ".join(details))
    for action, text, cause in [
        ("laboratory", "fruit\nF1\n", "a.csv：没有测定值"),
        ("laboratory", "fruit,brix\nF1,9,5\n" + "F2,9\n" * 9, "英文说明：a.csv, line 2"),
        ("outlines", "{}", "a.csv：不是"),
    ]:
        assert cause in visitor.upload(f"{action}?language=zh", "a.csv", text, 400)["values"]["cause"]


def test_a_lots_own_table_does_not_come_back_as_laboratory_values(office, season):
    visitor = office(season)
    lot = visitor.lots(product="Pomelo")[0]["id"]
    before = visitor.table("laboratory", "laboratory")
    text = visitor.fetch("file/lot/fruit.csv", id=lot).decode()
    assert not re.search(r"\.\d{8}", text)
    assert visitor.upload("laboratory", "fruit.csv", text, lot=lot)["details"] == []
    assert visitor.table("laboratory", "laboratory") == before


@pytest.mark.parametrize(
    ("column", "missed"),
    [
        ("Sugar (g/L)", 0),
        ("vitamin C mg/100g", 0),
        ("Captan mg/kg", 1),
        ("captan_ug_per_kg", 1),
        ("吡虫啉", 1),
    ],
)
def test_which_columns_are_residues(office, season, column, missed):
    visitor = office(season)
    passed = next(r for r in visitor.table("laboratory", "laboratory") if r["reading"] == "not detected")
    visitor.upload("laboratory", "a.csv", f"fruit_id,{column}\n{passed['fruit_id']},3")
    assert len(visitor.table("residues", "residues", finding="missed")) == missed


def test_a_value_in_another_unit_is_no_error_of_the_model(office, season):
    with opened(str(season), write=True) as db, db.transaction():
        db.rows("UPDATE lab SET target = 'dry_matter (g/kg)' WHERE target = 'dry_matter'")
    assert "dry_matter" not in {row["target"] for row in office(season).table("models", "models")}


def test_a_command_does_not_give_a_large_lots_old_figures(season, cli, monkeypatch):
    monkeypatch.setattr(lot_figures, "_QUICK", 10)
    with opened(str(season), write=True) as db, db.transaction():
        db.rows("UPDATE readings SET void = TRUE WHERE lot = 'D-101'")
        db.rows("UPDATE lots SET changed = changed + 1 WHERE name = 'D-101'")
    first = table(cli("lots", "--db", season, "--lot", "D-101").stdout)[0]
    assert (first["figure"], first["value"]) == ("fruit", "0")


def test_a_collector_finds_ids_and_numbers_in_any_letter_case(office, season):
    visitor = office(season)
    one, two, *_ = visitor.table("lot", "fruit", id=(lot := visitor.lots(product="Pomelo")[0]["id"]))
    sheet = f"fruit,brix\n{one['fruit_id'].swapcase()},10\n{two['fruit'].lower()},10\n"
    assert visitor.upload("laboratory", "a.csv", sheet, lot=lot)["said"] == "Stored values for 2 fruit."
