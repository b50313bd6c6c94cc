import io
import json
import zipfile

import numpy as np
import pytest

from ripelight.errors import InputError
from ripelight.model.bundle import FORMAT, pack
from ripelight.model.runtime import Model
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.prediction import read_fruit
from ripelight_tools.readers.temperatures import read_temperatures
from tests.support.calibration import fruit, reader, trained


def sheet(columns):
    count = len(next(iter(columns.values())))
    return Sheet(source="t.csv", columns=columns, places=[f"line {row + 2}" for row in range(count)])


@pytest.mark.parametrize(
    "header",
    [
        *(
            "temperature_c",
            "Temperature_C",
            "TEMP",
            "Fruit temp (°C)",
            "Temp. [deg C]",
            "T (℃)",
            "T_C",
            "tempC",
        ),
        *(
            "pulpTemperature",
            "Temperature of fruit",
            "T fruit",
            "Temperatur",
            "Température (ºC)",
            "果温",
        ),
        *("Tª (ºC)", "IR temp", "meanTemp", "Temp1", "Kerntemperatur", "Temperatura do fruto"),
        *("cherry_temp", "果実温度", "°C", "样品温度/℃"),
    ],
)
def test_usual_headers_are_found(header):
    assert read_temperatures(sheet({header: ["20"]})) == [20]


@pytest.mark.parametrize(
    "header",
    [
        "T",
        "TC",
        "template",
        "temps",
        "detector temp",
        "Air temperature",
        "time",
        "tempo",
        "ccdTemp",
        "Lufttemperatur",
        "环境温度",
        "attempt",
    ],
)
def test_other_columns_are_not(header):
    assert np.isnan(read_temperatures(sheet({header: ["20"]})))


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Temp (°F)", "68"),
        ("temp_f", "68"),
        ("T [K]", "293.15"),
        ("temp", "68F"),
        ("temp", "20 ℃"),
        ("Temp oF", "68"),
        ("temp (F) at scan", "68"),
        ("temp", "20 deg C"),
    ],
)
def test_units_are_converted(header, cell):
    assert read_temperatures(sheet({header: [cell]})) == pytest.approx([20])


def test_the_fruit_s_own_column_comes_first_and_another_fills_its_gaps():
    assert read_temperatures(sheet({"temp": ["30", "31"], "Flesh temp": ["5", ""]})).tolist() == [5, 31]


def at(degrees, header="Temp", scans=1):
    data = fruit(len(degrees) // scans, scans=scans)
    data.columns[header] = degrees
    return data


def codes(model, data):
    return [reading.code for _, reading in read_fruit(model, data)]


def test_a_column_that_was_not_named_gives_a_range_and_changes_no_value():
    result = trained(at(["18", "22", "", "-127"] * 20))
    (note,) = result.evaluation.data.notes
    assert "line 5: Temp is '-127'" in note
    assert "(20 in all) count as unknown" in note
    model = result.model
    assert model.bundle.conditions.temperature_c == (18, 22)
    assert codes(model, at(["2", "40", "", "24"], "fruit_temp_c")) == ["temperature", "temperature", "", ""]
    assert codes(model, at(["2", "40"], scans=2)) == ["temperature"]
    new = fruit(1).spectra
    assert reader(model).read(new).value == reader(trained(fruit(80)).model).read(new).value
    with pytest.raises(InputError, match="line 3: Temp is 'cold'"):
        read_fruit(model, at(["20", "cold"]))


def test_a_model_without_temperatures_ignores_them():
    assert codes(trained(fruit()).model, at(["2", "cold"])) == ["", ""]


def test_a_temperature_model_doubts_a_missing_one_in_either_version():
    result = trained(at(["18", "22"] * 40), temperature="temp")
    with zipfile.ZipFile(io.BytesIO(result.packed)) as new, zipfile.ZipFile(data := io.BytesIO(), "w") as old:
        manifest = json.loads(new.read("bundle.json")) | {"format": 1}
        del manifest["conditions"]["needs_temperature"]
        for name in new.namelist():
            old.writestr(name, json.dumps(manifest) if name == "bundle.json" else new.read(name))
    first = Model.from_bytes(data.getvalue(), "old")
    repacked = Model.from_bytes(pack(first.bundle), "again")
    assert (first.bundle.format, repacked.bundle.format) == (1, FORMAT)
    for model in (result.model, first, repacked):
        assert codes(model, at(["20", "", "23"])) == ["", "no_temperature", "temperature"]
        assert reader(model).read(fruit(1).spectra, np.nan).code == "no_temperature"
