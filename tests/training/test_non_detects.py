from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.non_detects import non_detect
from ripelight_tools.data.numbers import clean_columns
from ripelight_tools.data.targets import read_known_target, read_limits, read_target
from ripelight_tools.readers.load import read
from ripelight_tools.training.options import Options
from ripelight_tools.training.preparation import prepare
from tests.support.calibration import fruit, save

SPELLINGS = {
    "n.d.": "n.d.|ND|N.D|n/d|Not Detected|non-detect|<LOD|< l.o.d.|BDL|<MDL|ND (<LOD)|未检出|低于检出限|n.n.",
    "<LOQ": "<LOQ|< loq|BLQ|BQL|<LLOQ|below LOQ|低于定量限|<BG",
    "<0.01": "<0.01|< 0,010|<.01|＜0.01|≤0.01|<=0.01|<0.01 mg/kg|<1E-2|ND (<0.01)|ND<0.01|未检出（<0.01）|"
    "小于0.01|<LOQ (0.01)|<0.01 (LOQ)|n.d. (LOD=0.01)|<0.01*|n.d.<0,01 µg/g|less than 0.01",
}


@pytest.mark.parametrize("kept", SPELLINGS)
def test_each_spelling(kept):
    assert {cell: non_detect(cell) for cell in SPELLINGS[kept].split("|")} == dict.fromkeys(
        SPELLINGS[kept].split("|"), kept
    )


@pytest.mark.parametrize(
    ("cell", "kept"),
    [
        *((cell, "n.d.") for cell in ("not found", "No residues detected", "não detectado", "ND¹", "<LLOD")),
        *(
            (cell, "<0.01")
            for cell in ("< 0.010 mg/kg FW", "<0.01 mg kg⁻¹", "<0,01 °Brix", "LT 0.01", "<1e-2")
        ),
        *((cell, None) for cell in ("<MRL", "<1 to 5")),
    ],
)
def test_spellings_among_numbers(cell, kept):
    assert non_detect(cell, among_numbers=True) == kept


@pytest.mark.parametrize("cell", ["", "0.01", ">5", "none", "n/a", "about 9", "<", "<3 days", "ND12", "ND-7"])
def test_other_cells(cell):
    assert non_detect(cell) is None


@given(st.text("<≤ndlo.,01e- (", max_size=9))
def test_a_kept_spelling_is_kept_again(cell):
    assert (kept := non_detect(cell)) is None or non_detect(kept) == kept


@pytest.fixture
def residues(tmp_path):
    data = fruit(40)
    data.columns["mg_kg"] = ["ND", "<0,05", "未检出", "none", "BLQ"] * 5 + ["", *data.columns["brix"][:14]]
    return read([save(data, tmp_path / "a.csv")])


def test_a_number_is_learned_without_them_and_says_so(residues):
    assert residues.columns["mg_kg"][:5] == ["n.d.", "<0.05", "n.d.", "n.d.", "<LOQ"]
    task = prepare(residues, Options(target="mg_kg"))
    assert len(task.train) == 14
    assert "25 rows that are below the laboratory's limit" in task.notes[0]
    assert "1 rows that have no mg_kg" in task.notes[1]
    assert read_limits(residues, "mg_kg")[:25].tolist() == [0.05] * 25


def test_they_are_a_screens_negatives(residues):
    samples = prepare(residues, Options(target="mg_kg", classes=True)).train
    assert [samples.classes[label] for label in samples.labels] == ["not detected"] * 25 + ["detected"] * 14
    assert read_known_target(residues.take([0, 30]), "mg_kg", samples.classes).tolist() == [1, 0]


def test_among_classes_they_are_one_class():
    data = replace(fruit(4), columns={"k": ["ND", "<0.01", "captan", "ND"], "size": ["<5", "<9", "9+", "<5"]})
    assert read_target(data, "k")[0].tolist() == [1, 1, 0, 1]
    assert read_known_target(data, "k", ["none", "captan"]).tolist() == [0, 0, 1, 0]
    assert len(set(read_target(data, "size")[0])) == 3


@pytest.mark.parametrize(
    ("title", "cell"),
    [("Sugar (g/L)", ""), ("sugar_g_l", ""), ("DDT ug/kg", "n.d."), ("ddt_ug_kg", "n.d."), ("mg/kg", "n.d.")],
)
def test_none_among_numbers_is_a_non_detect_only_under_a_residues_title(title, cell):
    assert clean_columns({title: ["1", "2", "none"]}, ".", "lab.csv")[0] == {title: ["1", "2", cell]}
