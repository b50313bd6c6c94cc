from dataclasses import replace

import numpy as np
import pytest

from tests.support.calibration import fruit, save, table, values


@pytest.fixture
def train(cli, tmp_path):
    def run(data, *options, target="brix", status=0):
        path = save(data, tmp_path / "data.csv")
        return cli("train", path, "--target", target, "--out", tmp_path / "m.rlm", *options, status=status)

    return run


def test_train_then_predict_one_row_a_fruit_in_order(cli, train, tmp_path):
    result = train(fruit(60, scans=2), "--quantity", "reflectance")
    assert "Cross-validation (60 fruit)" in result.stdout
    new = fruit(12, seed=1, scans=2).take(np.arange(24)[::-1])
    new.spectra[2:4] = 0
    rows = table(cli("predict", tmp_path / "m.rlm", save(new, tmp_path / "new.csv")).stdout)
    assert list(rows[0])[:6] == ["fruit", "status", "value", "low", "high", "reason"]
    assert [row["fruit"] for row in rows] == new.columns["fruit"][::2]
    assert (rows[1]["status"], rows[1]["value"]) == ("refused", "")
    assert float(rows[0]["value"]) == pytest.approx(values(new)[0], abs=0.6)


def test_the_same_seed_gives_the_same_bytes(train, tmp_path):
    made = []
    for _ in range(2):
        train(fruit(30), "--seed", 7)
        made.append((tmp_path / "m.rlm").read_bytes())
    assert made[0] == made[1]


def test_test_rows_are_scored_and_teach_nothing(cli, train, tmp_path):
    data, outputs = fruit(50), []
    data.columns["set"] = ["Train"] * 40 + ["TEST"] * 10
    for _ in range(2):
        assert "Test (10 fruit)" in train(data, "--split", "set", "--method", "pls").stdout
        outputs.append(
            [
                list(row.values())[:6]
                for row in table(cli("predict", tmp_path / "m.rlm", tmp_path / "data.csv").stdout)
            ]
        )
        data.columns["brix"][40:] = [str(number) for number in range(10)]
    assert outputs[0] == outputs[1]


def test_a_dozen_rows_with_gaps_and_padding_train(train):
    data = fruit(14)
    data.columns["brix"][3], data.columns["brix"][5] = "", "n/a"
    data.spectra[:, :4] = 0
    result = train(data)
    assert "Left out 2 rows that have no brix (line 5, line 7)" in result.stderr
    assert "Cross-validation (12 fruit)" in result.stdout


def changed(column, cells):
    data = fruit(30)
    data.columns[column][: len(cells)] = cells
    return data


@pytest.mark.parametrize(
    ("data", "target", "message"),
    [
        (fruit(30), "brics", "did you mean 'brix'"),
        (fruit(6), "brix", "6 fruit are too few"),
        (changed("brix", ["12"] * 30), "brix", "the same for every fruit"),
        (changed("brix", ["11", "12..5"]), "brix", "line 3: brix is '12..5'"),
        (changed("grade", ["hihg"]), "grade", "class 'hihg' has 1 training fruit"),
        (replace(fruit(30), spectra=np.tile(fruit(1).spectra, (30, 1))), "brix", "0 wavelengths vary"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(train, tmp_path, data, target, message):
    assert message in train(data, target=target, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_the_report_names_a_mistyped_fruit_as_text_and_needs_no_other_file(train, tmp_path):
    data = fruit(60)
    data.columns["fruit"][7], data.columns["brix"][7] = "<script>梨</script>", "19"
    data.columns["orchard"] = ["east", "west"] * 30
    train(data, "--method", "pls")
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;梨" in page
    assert "<script" not in page
    assert "Errors by orchard" in page
    assert page.count("src=") == page.count('src="data:') == 8


def test_a_report_on_classes_has_the_confusion_matrix(train, tmp_path):
    assert "wrong among ok" in train(fruit(90), "--method", "pls", target="grade").stdout
    assert "called middle" in (tmp_path / "m.html").read_text(encoding="utf-8")
