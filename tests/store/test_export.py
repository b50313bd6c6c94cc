import csv
import io
import time
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.csv_output import as_text, from_text, write_rows
from ripelight.errors import InputError
from ripelight.store import lab, lots
from ripelight.store.moments import read_moment
from ripelight.store.records import ScanRecord
from ripelight_tools.readers.load import read
from tests.support.records import NOON, SETUP, fill, fruit, make_setup, open_store, reading, scan

DAY = 86400


@pytest.fixture
def data(tmp_path):
    with open_store(tmp_path / "data") as store:
        store.add(fruit(-1.5, name="=1+1", latitude=-33.5, longitude=151.25))
        store.submit(lambda db: lots.start(db, "琯溪", NOON))
        store.add(
            fruit(12.0, time=NOON + DAY, name='a,"b"', scans=[scan(0.1), scan(0.2), ScanRecord(setup=SETUP)])
        )
        store.add(
            fruit(time=NOON + 2 * DAY, readings=[reading("x", status="uncertain", plausible=("x", "y"))])
        )
        store.add(fruit(time=NOON + 3 * DAY, emulated=True))
        store.submit(lambda db: lab.enter(db, 'A,"B"', "brix", "12,5"))
    return tmp_path / "data"


@pytest.fixture
def export(cli, data):
    return lambda *options: list(
        csv.DictReader(io.StringIO(cli("export", "--data-dir", data, *options).stdout))
    )


def test_piped_output_is_plain_and_a_file_suits_excel(cli, data, export, tmp_path):
    plain = cli("export", "--data-dir", data).stdout
    assert plain.startswith("id,time,lot,fruit,model,status,value,low,high,reason,")
    cli("export", "--data-dir", data, "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == plain.encode("utf-8-sig")
    rows = export()
    assert [rows[0][key] for key in ("fruit", "value", "latitude", "time")] == [
        *("'=1+1", "-1.5", "-33.5", "2026-06-01T12:00:00.000Z")
    ]
    assert [rows[1][key] for key in ("lot", "fruit", "brix")] == ["琯溪", 'a,"b"', "12.5"]
    assert [(row["plausible"], row["emulated"]) for row in rows[2:]] == [("x|y", "false"), ("", "true")]


@pytest.fixture
def in_china(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--lot", "琯溪"], "234"),
        (["--since", "2026-06-02", "--until", "2026/6/3"], "23"),
        (["--since", "2026-06-02 20:00"], "234"),
        (["--since", "2026-06-02T20:00z"], "34"),
        (["--until", "2026年6月2日", "--lot", "琯溪"], "2"),
        (["--until", "2026-06-02T19:00"], "1"),
        (["--since", "2026-11"], ""),
        (["--since", "2026年6月", "--until", "June 2026"], "1234"),
        (["--since", "2 Jun 2026 8:01 pm", "--until", "13.6.2026"], "34"),
        (["--since", "20260602", "--until", "June 3, 2026 12:01 UTC"], "23"),
        (["--since", "2026-06-02T12:00:00.000Z", "--until", "2026-06-03 13:00 +01:00"], "2"),
    ],
)
@pytest.mark.usefixtures("in_china")
def test_filters(export, options, expected):
    assert "".join(row["seq"] for row in export(*options)) == expected


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--lot", "琯溪2"], "did you mean"),
        (["--since", "02/06/2026"], "year first"),
        (["--since", "2026-13-01"], "month"),
        (["--since", "2026111"], "year first"),
        (["--since", "2026-06 14:30"], "day is missing"),
        (["--since", "2026-06-05", "--until", "2026-06-01"], "before it starts"),
        (["--spectra", "--since", "2030-01-01"], "no usable spectrum"),
    ],
)
def test_bad_choices_are_explained(cli, data, options, said):
    result = cli("export", "--data-dir", data, *options, status=2)
    assert said in result.stderr
    assert not result.stdout


@given(
    st.dates(date(1990, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%Y"]),
)
def test_a_typed_day_is_read_rightly_or_refused(day, pattern):
    if pattern[1] != "Y" and "%b" not in pattern and day.month != day.day <= 12:
        with pytest.raises(InputError, match="it may be"):
            read_moment(f"{day:{pattern}} 9:05Z", end=False)
    else:
        assert read_moment(f"{day:{pattern}} 9:05Z", end=False) == f"{day}T09:05:00.000Z"


def test_a_lot_is_found_in_any_letter_case_unless_that_tells_two_apart(tmp_path):
    with open_store(tmp_path) as store:
        for name in ("North", "aB", "Ab"):
            store.call(lambda db, name=name: (lots.close(db, NOON), lots.start(db, name, NOON)))
        assert store.call(lambda db: [lots.named(db, n)[0].name for n in ("north", "Ab")]) == ["North", "Ab"]
        with pytest.raises(InputError):
            store.call(lambda db: lots.named(db, "ab"))


def test_spectra_read_back_as_the_database_does(cli, data, tmp_path):
    result = cli("export", "--data-dir", data, "--spectra", "--out", tmp_path / "s.csv")
    assert "Left out 1 emulated" in result.stderr
    exported, direct = read(tmp_path / "s.csv"), read(data)
    for table in (exported, direct):
        assert (table.quantity, table.instrument, table.simulated) == ("reflectance", "FLMS1", False)
        assert (table.id_column, len(set(table.column("fruit")))) == ("fruit", 3)
        assert table.column("brix") == ["", "12.5", "12.5", ""]
        assert table.column("name")[0] == "=1+1"
        np.testing.assert_allclose(table.spectra[2], scan(0.2).spectrum, rtol=1e-6)
        np.testing.assert_allclose(table.wavelengths, SETUP.wavelengths, atol=1e-4)


def test_spectra_on_two_axes_are_refused_before_any_output(cli, data):
    fill(data, [fruit(scans=[scan(setup=make_setup(20))])])
    result = cli("export", "--data-dir", data, "--spectra", status=2)
    assert "other wavelengths" in result.stderr
    assert not result.stdout


@given(st.text("=+-@'\t\r\n 1.e,\"a柚", max_size=6))
def test_any_text_comes_back_and_none_is_a_formula(text):
    write_rows(stream := io.StringIO(), [[text, np.array([1.5, -2.0])]])
    [[cell, *numbers]] = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert (cell, from_text(cell), numbers) == (as_text(text), text, ["1.5", "-2.0"])
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        float(cell)
