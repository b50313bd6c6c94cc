"""Which rows are one fruit, and which row of a sheet is theirs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.errors import InputError
from ripelight_tools.data.fruit import name_fruit
from ripelight_tools.data.matching import is_running_number
from ripelight_tools.data.names import is_rounded, pair_names
from ripelight_tools.data.stated import serials
from ripelight_tools.readers import load
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from tests.support.calibration import AXIS, fruit


@pytest.fixture
def read(tmp_path):
    def from_text(table, lab=None):
        header, *rows = table.split("|")
        lines = [f"{header},700,710,720", *(f"{row},1,2,{at + 3}" for at, row in enumerate(rows))]
        (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
        (tmp_path / "lab.csv").write_text((lab or "").replace("|", "\n"), encoding="utf-8")
        return load.read(tmp_path / "a.csv", lab=lab and tmp_path / "lab.csv")

    return from_text


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("id|2.02606E+11|2.02606E+11|2.02607E+11", [0, 1, 2]),
        ("id|1.000000e+00|1.000000e+00|2.000000e+00", [0, 0, 1]),
        ("id|1.1|1.10|1.1", [0, 1, 0]),
        ("id|1.1|1.9|1.1|1.1|1.11", [0, 1, 2, 2, 3]),
        ("id|1.1|1.2|1.9|1.1|1.2", [0, 1, 2, 0, 1]),
        ("id|1E3|1000|007|7", [0, 1, 2, 3]),
        *(
            (f"id,{title}|1,A|1,|1,B", [0, 0, 1])
            for title in ("box", "Crate No.", "BATCH", "箱号", "block_id")
        ),
        ("id,Scan date|1,2026-06-01|1,2026/6/1|1,02.06.2026", [0, 0, 1]),
        ("id,time|1,2026-06-01 10:00:01|1,2026-06-01 10:00:09|1,2026-06-02 10:00:01", [0, 0, 1]),
        ("id,time,side|1,10:00:01,a|1,10:00:09,b", [0, 0]),
    ],
)
def test_which_rows_are_one_fruit(read, table, expected):
    assert name_fruit(read(table), None)[1].tolist() == expected


def test_rounded_ids_are_reported_and_never_joined(read):
    assert "format the column as text" in read("id|2.02606E+11|2.02606E+11").warnings[0]
    with pytest.raises(InputError, match="rounded long ids"):
        read("id|2.02606E+11|2.02606E+11", "id,brix|2.02606E+11,9")


@pytest.mark.parametrize(
    ("table", "lab", "expected"),
    [
        *(
            ("sample_id|1|2|3", f"{titles},brix|1,3,13|2,1,11|3,4,14", ["11", "", "13"])
            for titles in ("No,sample_id", "序号,样品编号", ",Sample", "ID,Sample No", "#,ID", "S/N,Name")
        ),
        ("id|1|2|3", "ID,Sample,brix|1,3,13|2,1,11|3,2,12", ["11", "12", "13"]),
        ("sample_id|1|2|3", "No,brix|1,11|2,12", ["11", "12", ""]),
        ("id|1.00|2.00|10.00", "id,brix|1,11|10,20", ["11", "", "20"]),
        ("id|1|2", "id,brix|1.0,11|2.0,12", ["11", "12"]),
        ("id|1.1|1.10|1.01", "id,brix|1.10,20|1.1,11", ["11", "20", ""]),
        ("id|007|7|8", "id,brix|7,11|08,12", ["", "11", "12"]),
        ("id,box|1,A|1,B|2,B", "id,Crate,brix|1,b,12|1,a,11|2,A,9", ["11", "12", ""]),
        ("id,box|1,A|1,B|2,B", "id,brix|1,11|2,12", ["", "", "12"]),
        ("id,date|1,2026-06-01|1,2026-06-02", "id,date,brix|1,2.6.2026,12|1,1.6.2026,11", ["11", "12"]),
        ("id,date|1,2026-06-01|2,2026-06-02", "id,date,brix|1,2026-06-02,11|2,2026-06-03,12", ["11", "12"]),
    ],
)
def test_each_fruit_gets_its_own_value_or_none(read, table, lab, expected):
    data = read(table, lab)
    assert data.column("brix") == expected
    assert data.column(data.id_column) == [row.split(",")[0] for row in table.split("|")[1:]]


def test_a_running_number_does_not_stand_in_for_ids_that_fit_nothing(read):
    with pytest.raises(InputError, match="no column names the spectra"):
        read("sample_id|1|2", "No,Sample,brix|1,X9,11|2,X4,12")


def test_ids_under_an_unknown_title_are_preferred_to_a_running_number(read):
    table = "|".join(["id", *map(str, range(1, 13))])
    lab = "|".join(["Nr,tube,brix", *(f"{n},{13 - n},{13 - n}.5" for n in range(1, 13))])
    assert read(table, lab).column("brix") == [f"{n}.5" for n in range(1, 13)]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("apple{0}_Reflection_00{1}", 14),
        ("apple {0} scan {1}", 14),
        ("apple{0}/scan{1}", 14),
        ("A{0}-rep{1}", 14),
        ("A{0}_{1}", 42),
        ("A{0} ({1})", 42),
        ("A{0}{2}", 42),
        ("A{0}_top_{1}", 42),
        ("tree{0}_Reflection_{1}", 42),
        ("USB2000_Reflection_{0}_{1}", 42),
    ],
)
def test_replicate_files_share_a_fold_when_the_target_is_a_class(tmp_path, name, count):
    for row, scan in enumerate(fruit(14, scans=3, noise=0.05).spectra):
        path = tmp_path / "ab"[row // 3 % 2] / f"{name.format(row // 3, row % 3, 'xyz'[row % 3])}.txt"
        path.parent.mkdir(exist_ok=True, parents=True)
        np.savetxt(path, np.c_[AXIS, scan])
    data = load.read(tmp_path)
    data.columns["state"] = [file[0] for file in data.columns["file"]]
    samples = prepare(data, Options(target="state")).train
    assert (len(samples.fruit_rows), len(set(samples.group))) == (count, 14)


def test_replicates_that_no_name_tells_of_share_a_fold():
    data = replace(fruit(30, scans=3, noise=1e-4), id_column=None)
    data.spectra[:] *= np.random.default_rng(0).normal(1, 0.05, (90, 1))
    assert not np.ptp(prepare(data, Options(target="grade")).train.group.reshape(30, 3), axis=1).any()
    assert len(set(prepare(fruit(90), Options(target="grade")).train.group)) > 85


def test_equal_values_do_not_chain_groups_together():
    data = fruit(60)
    data.columns["date"] = [f"2026-06-0{1 + row // 20}" for row in range(60)]
    data.columns["brix"][20], data.columns["brix"][40] = data.columns["brix"][19], data.columns["brix"][39]
    assert len(set(prepare(data, Options(target="brix", group="date")).train.group)) == 3


@given(st.lists(st.text("aA01._ -E+", min_size=1, max_size=6), unique=True, max_size=8))
def test_a_list_of_names_pairs_with_itself(names):
    assert dict(pair_names(names, names)) == {name: [name] for name in names if not is_rounded(name)}


@pytest.mark.parametrize(
    "name", ["scan{1}_apple{0}", "{1}_{0}", "side{1}/pear{0}", "{2}_A{0}_ok_v2_final", None]
)
def test_replicates_share_a_fold_wherever_the_fruit_is_named(name):
    data = fruit(30, scans=3).take(np.arange(90).reshape(30, 3).T.ravel())  # in three rounds
    data.spectra[:] *= np.random.default_rng(0).normal(1, 0.05, (90, 1))
    data.columns["coin"] = ["heads", "tails"] * 45
    del data.columns["brix"]
    if not name:
        data.columns["Etikett"] = data.columns["fruit"]
    data.columns["fruit"] = [(name or "{2}").format(row % 30, row // 30, row) for row in range(90)]
    assert prepare(data, Options(target="coin")).train.group.tolist() == list(range(30)) * 3


def test_names_of_several_parts_do_not_group_unlike_fruit():
    data = fruit(120)
    data.columns["fruit"] = [f"row{n // 12}_{n % 12}" for n in range(120)]
    assert len(set(prepare(data, Options(target="grade")).train.group)) > 110


@pytest.mark.parametrize(("stem", "count"), [("FLMS1234", 3), ("trial2", 20)])
def test_files_named_after_an_instrument_or_a_trial_are_not_one_fruit(tmp_path, stem, count):
    for row, scan in enumerate(fruit(count).spectra):
        np.savetxt(tmp_path / f"{stem}_Reflection_{row:03d}.txt", np.c_[AXIS, scan])
    assert len(name_fruit(load.read(tmp_path), None)[0]) == count


def two_numberings(read, titles, by_id):
    rows = [f"{n},x,{13 - n},{13 - n}.5" for n in range(1, 13)][:: -1 if by_id else 1]
    table = "|".join(["sample_id", *map(str, range(1, 13))])
    return read(table, "|".join([titles.replace(",", ",note,") + ",brix", *rows])).column("brix")


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize(
    "titles", ["No.,Code", "#,Client ID", "Lab No,Label", "Pos,tube", "Sample No,sample_id"]
)
def test_the_laboratory_s_own_count_is_passed_over_in_any_order(read, titles, by_id):
    assert two_numberings(read, titles, by_id) == [f"{n}.5" for n in range(1, 13)]


def test_two_numberings_that_no_title_settles_are_refused(read):
    with pytest.raises(InputError, match="'Sample No', 'Client ID' all fit"):
        two_numberings(read, "Sample No,Client ID", by_id=False)


@pytest.mark.parametrize(
    "title", ["instrument", "Spectrometer", "Instrument S/N", "instrument_id", "仪器编号"]
)
def test_each_row_has_its_instrument(read, title):
    assert serials(read(f"id,{title}|1,m5|1,mp5")) == ["m5", "mp5"]


def test_a_running_number_is_no_result():
    titles = ["Pos", "Entry", "No.", "column 1", "firmness"]
    assert [is_running_number(title, ["1", "2", "3"]) for title in titles] == [True] * 4 + [False]
