import subprocess
import sys

from msgspec.structs import replace

from ripelight.model.bundle import Adjustment, pack
from tests.support.calibration import fruit, save, table, trained


def test_replay_agrees_with_predict_on_temperatures_instruments_and_mixed_fruit(cli, tmp_path):
    data = fruit(instrument="A1")
    data.columns["temp"] = ["18", "22"] * 40
    bundle = trained(data, temperature="temp").model.bundle
    moved = Adjustment(
        rule=replace(bundle.rule, offset=0.5), guard=bundle.guard, validation=bundle.validation
    )
    needs = replace(bundle.conditions, instruments=["A1", "B2"])
    (path := tmp_path / "m.rlm").write_bytes(
        pack(replace(bundle, conditions=needs, adjustments={"B2": moved}))
    )
    new = fruit(7, seed=1, effect=lambda brix: brix * 0 + [12, 12, 12, 12, 12, 9, 15])
    new.columns.clear()
    new.columns.update(
        {
            "fruit": list("abcdeff"),
            "Fruit Temp (°C)": ["20", "2", "", "20", "20", "20", "20"],
            "instrument": ["A1", "A1", "A1", "B2", "C3", "A1", "A1"],
        }
    )
    file = save(new, tmp_path / "new.csv")
    cli("replay", path, file, "--quantity", "reflectance", "--data-dir", tmp_path / "data")
    replayed = table(cli("export", "--data-dir", tmp_path / "data").stdout)
    predicted = table(cli("predict", path, file).stdout)
    assert [row["status"] == "ok" for row in predicted] == [True, False, False, True, False, False]
    for played, read in zip(replayed, predicted, strict=True):
        assert (played["status"], played["reason"]) == (read["status"], read["reason"])
        assert abs(float(played["value"]) - float(read["value"])) < 0.01


def test_replay_needs_nothing_that_windows_lacks(tmp_path):
    trained(fruit(20)).save(tmp_path / "m.rlm")
    save(fruit(2), tmp_path / "new.csv")
    program = """
import runpy, signal, socket, subprocess, sys
sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "grp", "resource"]))
del signal.SIGHUP, socket.AF_UNIX
sys.argv[1:] = "replay m.rlm new.csv --data-dir data".split()
runpy.run_module("ripelight", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert "2 fruit are stored" in done.stderr
