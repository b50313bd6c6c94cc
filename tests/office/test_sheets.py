"""`ripelight harvest` on sheets as people keep them."""

from datetime import date, timedelta

import openpyxl
import pytest

from ripelight_tools.readers.sheet import read_sheet

DAYS = [date(2026, 9, 1) + timedelta(7 * week) for week in range(4)]
ROWS = [
    (block, day, round(start + week + offset, 1))
    for block, start in (("North", 12), ("South", 11))
    for week, day in enumerate(DAYS)
    for offset in (-1, -0.5, 0, 0, 0.5, 1)
]


@pytest.fixture
def harvest(cli, tmp_path):
    def run(lines, *options, status=0):
        (path := tmp_path / "visits.csv").write_text("\n".join(lines), encoding="utf-8")
        return cli("harvest", path, "--target", "dry matter", "--min", "16", *options, status=status)

    return run


def sheet(header="block,date,dry_matter", row=lambda block, day, value: f"{block},{day},{value}"):
    return [header, *(row(*each) for each in ROWS)]


def test_the_columns(harvest):
    assert harvest(sheet()).stdout.splitlines() == [
        "block,visits,mean,gain_per_week,ready,earliest,latest,note",
        "North,4,15.0,1.0,2026-10-05,2026-10-02,2026-10-09,",
        "South,4,14.0,1.0,2026-10-12,2026-10-08,2026-10-17,",
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y 2:30 PM", "%d-%b-%y", "%a %d %B %Y", "%Y年%m月%d日"),
        *("%Y%m%d", "%Y/%m/%d 23:59", "%Y-%m-%dT00:10:00+08:00", '"%B %d, %Y"'),
    ],
)
def test_dates_in_any_spelling(harvest, spelling):
    typed = sheet(row=lambda block, day, value: f"{block},{day.strftime(spelling)},{value}")
    assert harvest(typed).stdout == harvest(sheet()).stdout


def test_other_habits(harvest):
    clean = harvest(sheet()).stdout
    german = sheet(
        "Schlag;Datum;Dry Matter (%)", lambda b, d, v: f"{b};{d:%d.%m.%Y};{str(v).replace('.', ',')}"
    )
    assert harvest(["Reife 2026", "", *german]).stdout == clean
    assert harvest(sheet("地块,采样日期,dry matter")).stdout == clean
    serials = sheet(row=lambda b, d, v: f"{b},{(d - date(1899, 12, 30)).days}.4,{v} %")
    assert harvest(serials).stdout == clean
    assert harvest(sheet(row=lambda b, d, v: f"{b if v % 1 else b.lower()} ,{d},{v}")).stdout == clean
    merged = [f",,{v}" if at % 6 else f"{b},{d},{v}" for at, (b, d, v) in enumerate(ROWS)]
    assert harvest([sheet()[0], *merged]).stdout == clean
    assert harvest([*sheet()[:7], "Average,,12", *sheet()[7:]]).stdout == clean
    twice = [f"{b},{d},{v + side},{at % 6}" for at, (b, d, v) in enumerate(ROWS) for side in (-0.5, 0.5)]
    assert harvest(["block,date,dry matter,fruit", *twice]).stdout == clean
    assert harvest(sheet("where,on,dry matter"), "--block", "where", "--date", "on").stdout == clean
    assert harvest(sheet(), "--share", "90%").stdout == clean


def test_a_workbook(harvest, cli, tmp_path):
    book = openpyxl.Workbook()
    for row in [("Block", "Date", "DM"), *ROWS]:
        book.active.append(row)
    book.save(path := tmp_path / "visits.xlsx")
    assert cli("harvest", path, "--target", "dm", "--min", 16).stdout == harvest(sheet()).stdout


def test_what_does_not_belong_is_left_out_and_named(harvest):
    clean = harvest(sheet()).stdout
    slipped = harvest([*sheet(), "North,2026-09-22,151"])
    assert (slipped.stdout, "line 50" in slipped.stderr) == (clean, True)
    flagged = sheet("block,date,dry matter,simulated", lambda b, d, v: f"{b},{d},{v},false")
    mixed = harvest([*flagged, "North,2026-09-22,17,true"])
    assert (mixed.stdout, "1 simulated" in mixed.stderr) == (clean, True)


def test_two_growers_may_each_have_a_block_1(harvest):
    said = harvest(sheet("grower,block,date,dry matter", lambda b, d, v: f"{b},1,{d},{v}")).stdout
    assert [line.split(",")[0] for line in said.splitlines()[1:]] == ["North / 1", "South / 1"]


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        (["block,date,dry matter", "A,01/02/2026,3", "A,08/02/2026,4"], [], "line 2: '01/02/2026' may have"),
        (["block,date,dry matter", "A,2026-02-30,3"], [], "line 2: '2026-02-30' is not a date"),
        (["block,date,dry matter", "A,2026-02,3"], [], "has no day"),
        ([*sheet(), "North,2026-09-22,ripe"], [], "line 50: dry_matter is 'ripe'"),
        (sheet("where,date,dry matter"), [], "--block"),
        (sheet("block,date,brix"), [], "there is no column 'dry matter'"),
        (sheet(), ["--share", "100%"], "the share is"),
        (sheet(), ["--min", "nan"], "the minimum is"),
    ],
)
def test_refusals_name_the_cause(harvest, lines, options, cause):
    assert cause in harvest(lines, *options, status=2).stderr


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Fruit,Brix,,Firmness\n,Side A,Side B,N", ["Fruit", "Brix Side A", "Brix Side B", "Firmness"]),
        ("Fruit,Firmness,Brix,\n,N,top,base", ["Fruit", "Firmness", "Brix top", "Brix base"]),
        ("Fruit,Results,,\n,Brix,Acid,Firmness", ["Fruit", "Brix", "Acid", "Firmness"]),
        ("Report\nBlock,Date,Brix,\n,,Mean,SD", ["Block", "Date", "Brix Mean", "Brix SD"]),
        ("Date,2026-05-01\n,Brix,Acid,Firmness", ["column 1", "Brix", "Acid", "Firmness"]),
        ("果号,糖度,酸度,硬度\nfruit,brix,acid,firmness", ["果号", "糖度", "酸度", "硬度"]),
        ("Block,Top,Middle,Base\nname,brix,brix,brix", ["Block", "Top", "Middle", "Base"]),
    ],
)
def test_a_header_may_have_two_rows(tmp_path, header, names):
    (path := tmp_path / "a.csv").write_text(f"{header}\nF1,10,11,30\nF2,9,8,31\nF3,7,6,32\n", "utf-8")
    sheet = read_sheet(path)
    assert (list(sheet.columns), len(sheet)) == (names, 3)


def test_a_target_may_be_in_chinese_and_dates_may_not_be_columns(tmp_path, cli):
    (path := tmp_path / "a.csv").write_text("地块,日期,干物质\nA,2026-05-01,12\n", "utf-8")
    assert "A,1,12.0" in cli("harvest", path, "--target", "dry matter", "--min", 15).stdout
    path.write_text("Block,2026-05-01,2026-05-08\nA,10,11\n")
    assert "dates are columns" in cli("harvest", path, "--target", "brix", "--min", 15, status=2).stderr
