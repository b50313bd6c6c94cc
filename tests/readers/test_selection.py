"""`--where` and `--exclude`."""

import numpy as np
import pandas as pd
import pytest

import ripelight_tools as rt

AXIS = list(range(700, 720))


def frame(**columns):
    rows = len(next(iter(columns.values())))
    spectra = pd.DataFrame(np.random.default_rng(0).uniform(0.2, 0.8, (rows, len(AXIS))), columns=AXIS)
    return pd.concat([pd.DataFrame(columns), spectra], axis=1)


@pytest.fixture
def pears():
    return frame(
        fruit=["Pear 01", "Pear 01", "Pear 02", "Pear 03", "Pear 04", "Pear 05"],
        Cultivar=["Rocha", "", "Rocha", "Bosc", "Anjou", "Bosc"],
        date=["2025-09-01 08:00"] * 3 + ["2025-09-02 09:30"] * 3,
        size=[1.5, 1.5, 2, 2, 3, 3],
        instrument=["A1"] * 4 + ["B2"] * 2,
    )


def kept(data, **options):
    return [int(name[-1]) for name in rt.read(data, **options).column("fruit")]


@pytest.mark.parametrize(
    ("where", "fruit"),
    [
        ("cultivar = ROCHA", [1, 1, 2]),
        (["cultivar=Bosc", "Cultivar=Anjou"], [3, 4, 5]),
        ({"cultivar": ["Bosc", "Anjou"], "size": 3.0}, [4, 5]),
        ("cultivar!=Rocha", [3, 4, 5]),
        ("size=1.50", [1, 1]),
        ("date=2025/9/2", [3, 4, 5]),
    ],
)
def test_where(pears, where, fruit):
    assert kept(pears, where=where) == fruit


def test_the_chosen_rows_settle_the_instrument(pears):
    assert rt.read(pears, where="instrument=b2").instrument == "B2"


@pytest.mark.parametrize(
    "text",
    [
        "Pear 01\nPear 04\n",
        "fruit\r\npear_1\r\n\r\npear4",
        "pear1, pear4",
        "Outliers\nwhy;Fruit\nbruised;Pear 01\nwet;Pear 04\n",
    ],
)
def test_exclude_takes_a_file(pears, tmp_path, text):
    (path := tmp_path / "bad.txt").write_text(text)
    assert kept(pears, exclude=path) == [2, 3, 5]


def test_exclude_takes_names(pears):
    assert kept(pears, exclude="pear1, PEAR-4") == kept(pears, exclude=["Pear 01", "Pear 04"]) == [2, 3, 5]
    assert kept(pears, exclude="pear1,pear3", where="cultivar=Bosc") == [5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "cultivr=Bosc"}, "no column 'cultivr'"),
        ({"where": "cultivar=Bosk"}, "no value 'Bosk'; did you mean 'Bosc'"),
        ({"where": "cultivar"}, "COLUMN=VALUE"),
        ({"where": ["cultivar=Rocha", "size=3"]}, "no rows are left"),
        ({"exclude": "pear1,pear9"}, "'pear9'"),
    ],
)
def test_what_matches_nothing_is_named(pears, options, cause):
    with pytest.raises(rt.InputError, match=cause):
        rt.read(pears, **options)


def test_a_name_that_was_used_again_must_be_given_in_full():
    data = frame(fruit=[1, 2, 1, 2], lot=list("aabb"))
    with pytest.raises(rt.InputError, match=r"may mean '1 \(a\)', '1 \(b\)'"):
        rt.read(data, exclude=1)
    assert kept(data, exclude="1 (b)") == [1, 2, 2]
    assert kept(data, exclude=1, where="lot=b") == kept(data, exclude="1 (b)", where="lot=b") == [2]


def test_unnamed_fruit_keep_their_numbers():
    data = rt.read(frame(lot=list("aabb")), where="lot=b", exclude=3)
    assert data.column(data.id_column) == ["4"]


def test_values_belong_to_the_rows_before_any_choice():
    data = frame(lot=list("ab") * 15)
    found = rt.train(data, np.arange(30.0), method="pls", where="lot=b", exclude=2).predictions
    assert found.measured.tolist() == list(range(3, 30, 2))
    assert found.fruit.tolist() == [str(number) for number in range(4, 31, 2)]


def test_a_list_of_frames_is_told_how_to_join(pears):
    with pytest.raises(rt.InputError, match=r"pd\.concat"):
        rt.read([pears, pears])
