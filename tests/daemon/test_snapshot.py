"""The screen and the MQTT status show one snapshot of the device."""

import msgspec

from ripelight.notices import Code, notice
from ripelight.telemetry.publisher import device_state
from tests.support.daemon import Probe


def test_the_screen_and_the_status_message_agree(tmp_path):
    with Probe(tmp_path) as probe:
        probe.take_references()
        probe.press("none", times=4)
        (reading,) = probe.stored()
        snapshot = probe.observer.snapshot()
    page, status = msgspec.to_builtins([vars(snapshot) | {"spectrum": None}, device_state(snapshot)])
    assert page["verdict"]["readings"][0]["id"] == reading.id
    assert status["models"] == [{"name": page["models"][0]["name"], "bundle": reading.bundle}]
    assert status["details"] == {  # as release 0.1.0 sent them
        "cycle": "points",
        "instrument": page["instrument"],
        "prompt": page["prompt"]["code"],
        "fruit": 1,
        "fruit_per_minute": None,
        "lanes": {},
        "fail_safe": {},
        "lamp_counts": page["lamp_counts"],
    }


def test_an_alarm_changes_nothing_but_the_alarms(tmp_path):
    with Probe(tmp_path) as probe:
        probe.take_references()
        probe.alarms.set(notice(Code.record_lost, count=5))
        probe.press("none", times=4)
        probe.stored()
        probe.status.fruit += 1  # another is on its way to the disk, so the last verdict is not its own
        assert probe.observer.snapshot().verdict is None
