import re
from pathlib import Path

import pytest

from ripelight.daemon.config import load_config, load_outputs
from ripelight.errors import InputError
from ripelight.hardware.pins import OutputPin
from scripts import settings_page

GOOD = """\
name = "probe-1"
data_dir = "data"
models = ["melon.rlm", "/opt/brix.rlm"]
[points]
count = 4
[lamp]
pin = { line = 17 }
warm_up_s = 1
longest_on_s = 30
[panel]
red = { line = 22, active_low = true }
button = { line = 27, pull = "up" }
"""


def written(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_paths_are_relative_to_the_file(tmp_path, text):
    config = load_config(written(tmp_path, text))
    assert (config.data_dir, config.models) == (
        tmp_path / "data",
        [tmp_path / "melon.rlm", Path("/opt/brix.rlm")],
    )
    assert config.mqtt is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("warm_up_s", "warmup_s", "lamp.warmup_s: there is no setting 'warmup_s'; did you mean 'warm_up_s'?"),
        ("[panel]", "[Panel]", "Panel: there is no setting 'Panel'; did you mean 'panel'?"),
        ("count = 4", "count = 0", "points.count: expected a whole number >= 1"),
        ("count = 4", 'count = "4"', "points.count: expected a whole number, got text in quotes"),
        (
            "count = 4",
            'kind = "press_bench"',
            "points.kind: there is no choice 'press_bench'; did you mean 'press-",
        ),
        ("warm_up_s = 1", "warm_up_s = nan", "lamp.warm_up_s: expected a number >= 0"),
        ("warm_up_s = 1", "warm_up_s = 20", "lamp.warm_up_s: a probe waits for it at every point"),
        ("warm_up_s = 1", "warm_up_s = 40", "lamp: longest_on_s must be more than warm_up_s"),
        ("warm_up_s = 1", "", "lamp.warm_up_s: this setting is missing"),
        ("pin = { line = 17 }", "pin = 17", "lamp.pin: expected a table such as { line = 17 }"),
        ("line = 22", "line = 17", "panel.red: line 17 is already used by lamp.pin"),
        ("[points]\ncount = 4", "", "give exactly one of the sections [points], [belt] and [cubes]"),
        ('"probe-1"', '"probe/1"', "name: use up to 64 letters"),
        ("count = 4", "count = 101", "points.count: expected a whole number >= 1 and <= 100"),
        (
            'pull = "up"',
            "pull = 1",
            "panel.button.pull: expected 'up' or 'down' or 'none', got a whole number",
        ),
        ('"melon.rlm"', '""', "models[0]: expected a path in quotes, got nothing"),
        (
            "[panel]",
            '[mqtt]\nbroker = "mqtt://a"\ngroups = ["a", "b c"]\n[panel]',
            "mqtt.groups[1]: use up to 64",
        ),
        ("[panel]", '[mqtt]\nbroker = "mqtt://a"\ndeploy_keys = ["x"]\n[panel]', "[0]: give the public key"),
        ('"data"', "7", "data_dir: expected a path in quotes"),
        ("count = 4", "count = 4\ncount = 5", "line 6"),
        ("[panel]", '[grading]\nfail_safe = "a,b"\n[panel]', "grading.fail_safe: use letters, digits"),
        ("[panel]", '[mqtt]\nbroker = "localhost"\n[panel]', "mqtt: broker: the address must be mqtt://"),
        (
            "[panel]",
            '[[grading.rules]]\nlan = "a"\n[panel]',
            "grading.rules[0].lan: there is no setting 'lan'; did",
        ),
    ],
)
def test_a_mistake_is_named_by_file_and_key(tmp_path, old, new, message):
    path = written(tmp_path, GOOD.replace(old, new))
    with pytest.raises(InputError) as raised:
        load_config(path)
    assert str(raised.value).startswith(f"{path}: ")
    assert message in str(raised.value)


def test_the_emulated_belt_refuses_fruit_that_it_cannot_carry(tmp_path):
    station = (Path(__file__).parents[2] / "systemd" / "station.toml").read_text()
    with pytest.raises(InputError, match="only pomelos"):
        load_config(written(tmp_path, station + '[emulator]\nfruit = "melon"'))


def test_run_refuses_an_unreadable_file_with_status_2(cli, tmp_path):
    assert "No such file" in cli("run", tmp_path / "none.toml", status=2).stderr
    assert "UTF-8" in cli("run", written(tmp_path, GOOD.encode("utf-16")), status=2).stderr


def test_the_stop_hook_finds_outputs_in_a_file_with_mistakes_elsewhere(tmp_path):
    text = GOOD.replace("warm_up_s", "oops") + "[[belt.gates]]\npin = { line = 5 }\n"
    _, outputs = load_outputs(written(tmp_path, text))
    assert {(pin.line, pin.active_low) for pin in outputs} == {(17, False), (22, True), (5, False)}
    assert load_outputs(written(tmp_path, GOOD + '[emulator]\nfruit = "melon"'))[1] == []


def test_the_page_of_settings_is_up_to_date():
    assert settings_page.PAGE.read_text(encoding="utf-8") == settings_page.page(), "run `make docs`"


def test_the_page_gives_a_settings_default_meaning_and_limits():
    page = settings_page.page()
    assert "| `count` | 4 | The points on each fruit. (1–100) |" in page
    assert "| `plc.baud` | 9600 |" in page  # inherited, and in a table within a section
    assert "| `modbus.values.target` | required |" in page


def test_a_setting_without_a_meaning_is_refused():
    with pytest.raises(LookupError, match=r"OutputPin\.line needs a string"):
        settings_page.meaning(OutputPin, "line")


def test_the_pages_example_is_valid(tmp_path):
    (example,) = re.findall(r"```toml\n(.*?)```", settings_page.PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert list(load_config(written(tmp_path, example)).products) == ["Keitt"]
