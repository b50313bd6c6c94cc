"""The probe and the press-bench, as their operators meet them."""

import numpy as np
import pytest

from ripelight.daemon.demo import SHIPPED
from ripelight.emulator.belt import POMELO_GRADING
from ripelight.emulator.settings import EmulatorSettings
from ripelight.hardware.lamp import LampSettings
from ripelight.hardware.pins import OutputPin
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.notices import Code, Notice
from ripelight.products.lanes import GradingSettings
from ripelight.scan.commands import (
    CheckSample,
    ClearName,
    CloseLot,
    Discard,
    NameFruit,
    Reference,
    Scan,
    SetTemperature,
    StartLot,
)
from ripelight.scan.points.settings import PointSettings
from ripelight.scan.points.signals import result_signal
from ripelight.store.database import reading
from ripelight.store.queries import scans
from tests.support.daemon import Probe

LAMP = 17
CLEAN, SPRAYED = "none", "chlorothalonil"


@pytest.fixture
def probe(tmp_path):
    with Probe(tmp_path) as probe:
        probe.take_references()
        yield probe


def stored_scans(probe, stored):
    with reading(probe.config.data_dir) as db:
        return scans(db, stored.fruit_id)


def test_the_operator_is_led_through_references_and_points(tmp_path):
    with Probe(tmp_path) as probe:
        assert (probe.prompt, probe.status.references_expire) == ("take_dark", None)
        probe.press("cap")
        probe.press(CLEAN)
        assert (probe.prompt, probe.problem) == ("take_white", "not_white")
        probe.take_references()
        assert probe.prompt == "probe_first"
        probe.press(SPRAYED, times=3)
        assert probe.status.prompt.text.startswith("Point 4 of 4")
        assert not probe.lines[LAMP].active()
        assert not probe.stored()
        probe.press()
        (melon,) = probe.stored()
        assert (melon.value, melon.emulated, melon.simulated) == (SUSPECTED, True, True)
        assert len(stored_scans(probe, melon)) == 4
        assert (probe.prompt, probe.status.point) == ("probe_first", 0)


def test_clean_melons_are_mostly_cleared_and_never_called_safe(probe):
    for _ in range(10):
        probe.press(CLEAN, times=4)
    values = [each.value for each in probe.stored()]
    assert set(values) <= {NOT_DETECTED, SUSPECTED}
    assert values.count(NOT_DETECTED) >= 6


def test_refused_points_are_retaken_and_left_out(probe):
    probe.press(CLEAN)
    probe.rig.cause("daylight")
    probe.press()
    assert (probe.problem, probe.prompt, probe.signals[-1]) == ("daylight", "retake", "refused")
    probe.rig.mend()
    probe.press("nothing")
    assert (probe.problem, probe.status.point) == ("no_fruit", 1)
    probe.press(CLEAN, times=3)
    (melon,) = probe.stored()
    assert melon.status != "refused"
    assert len(stored_scans(probe, melon)) == 4


def test_what_the_model_refuses_ends_as_a_refusal_once_the_retakes_are_used(probe):
    probe.press("white", times=3)
    (tile,) = probe.stored()
    assert (tile.status, tile.value, tile.code) == ("refused", None, probe.problem)
    assert result_signal([tile], GradingSettings()) == "given_up" != probe.signals[-1]


@pytest.mark.parametrize("leave", [lambda probe: probe.do(Discard()), lambda probe: probe.wait(125)])
def test_an_abandoned_fruit_is_never_clean_nor_mixed_with_the_next(probe, leave):
    probe.press(CLEAN, times=1)
    leave(probe)
    probe.press(SPRAYED, times=3)
    leave(probe)
    clean, sprayed = probe.stored()
    assert (clean.status, clean.code, clean.value) == ("refused", "incomplete", None)
    assert sprayed.value == SUSPECTED


def test_expired_references_are_asked_for_again_and_cost_no_point(probe):
    probe.wait(probe.status.references_expire - probe.clock.monotonic() - 30)
    probe.press(CLEAN, times=2)
    probe.wait(40)
    assert (probe.prompt, probe.signals[-1]) == ("take_dark", "dark")
    probe.take_references()
    assert probe.status.prompt.text.startswith("Point 3 of 4")
    probe.do(Reference())
    assert probe.prompt == "take_dark"


@pytest.mark.parametrize(
    ("share", "code"), [(np.linspace(0.5, 0.95, 1044), "not_white"), (0.75, "lamp_weak")]
)
def test_the_white_is_remembered_across_restarts_until_its_chart_is_started_anew(tmp_path, share, code):
    def problem_after_restart(before=lambda probe: None):
        with Probe(tmp_path) as probe:
            probe.rig.things["white"] = share
            before(probe)
            probe.press("cap")
            probe.press("white")
            return probe.problem

    assert problem_after_restart(lambda probe: probe.rig.things.update(white=1.0)) is None
    assert problem_after_restart() == problem_after_restart() == code
    assert problem_after_restart(lambda probe: probe.drift.restart("white")) is None
    assert problem_after_restart() is None


def test_a_white_with_daylight_in_it_is_refused(probe):
    probe.do(Reference())
    probe.press("cap")
    probe.rig.cause("daylight")
    probe.press("white")
    assert (probe.problem, probe.prompt) == ("daylight", "take_white")


def test_a_double_press_takes_one_point(probe):
    probe.rig.present(CLEAN)
    assert [probe.device.send(Scan()), probe.device.send(Scan())] == [True, False]
    probe.do()
    assert probe.status.point == 1


@pytest.mark.parametrize("fault", ["hang", "unplug", "short_frame"])
def test_a_spectrometer_fault_costs_a_press_but_not_the_fruit(probe, fault):
    probe.press(CLEAN)
    watchers = probe.lines[LAMP].watchers
    watchers.append(lambda edge: edge.active and probe.rig.cause(fault))
    probe.press()
    watchers.pop()
    assert not probe.lines[LAMP].active()
    assert probe.status.problem.text == Code.spectrometer_failed.value  # and none of the driver's words
    probe.rig.mend()
    probe.wait(20)
    assert (probe.alarms.active(), probe.stored(), probe.status.point) == ([], [], 1)
    probe.press(times=3)
    (melon,) = probe.stored()
    assert (melon.status != "refused", len(stored_scans(probe, melon)), probe.problem) == (True, 4, None)


def test_a_lamp_cut_off_in_mid_scan_gives_no_reference(tmp_path):
    with Probe(tmp_path, lamp=LampSettings(OutputPin(LAMP), 0.3, longest_on_s=0.31)) as probe:
        probe.press("cap")
        probe.press("white")
        assert probe.problem == "lamp_cut"
        assert probe.status.references_expire is None


def test_a_device_that_cannot_store_grades_nothing_and_says_why(probe, monkeypatch):
    full = Notice("disk_full", "The disk is full.")
    monkeypatch.setattr(probe.store, "obstacle", lambda: full)
    probe.press(CLEAN, times=4)
    assert (probe.status.prompt, probe.status.problem, probe.stored()) == (full, full, [])


def test_names_lots_and_temperatures_reach_the_right_fruit(probe):
    probe.do(StartLot("西坡 4"), NameFruit("A"), SetTemperature(21.5))
    probe.press(CLEAN, times=4)
    probe.press(CLEAN, times=4)  # a name is used once
    probe.do(CloseLot(), NameFruit("withdrawn"), ClearName(), SetTemperature(None))
    probe.wait(125)
    probe.press(CLEAN, times=4)
    probe.wait(60)
    probe.press(CLEAN)
    probe.do(NameFruit("B", barcode=True))  # late, but in time
    probe.do(NameFruit("C", barcode=True), Discard())  # another fruit
    probe.press(CLEAN, times=4)
    stored = probe.stored()
    assert [(each.fruit, each.lot, each.temperature_c) for each in stored] == [
        ("A", "西坡 4", 21.5),
        ("F2", "西坡 4", 21.5),
        ("F3", "", None),
        ("B", "", None),
        ("C", "", None),
    ]
    assert len(stored_scans(probe, stored[3])) == 1


def test_a_fruit_in_hand_stays_in_its_lot_and_is_not_mixed_with_the_next(probe):
    probe.do(StartLot("old"))
    probe.press(SPRAYED, times=2)
    probe.do(StartLot("new", barcode=True), Discard())
    probe.press(CLEAN, times=4)
    assert [(each.lot, len(stored_scans(probe, each))) for each in probe.stored()] == [("old", 2), ("new", 4)]


def test_a_check_sample_is_no_fruit(probe):
    checked = []
    probe.device.on_check = lambda scans, readings: checked.append(readings)
    probe.do(CheckSample())
    assert probe.prompt == "check_sample"
    probe.press("white", times=4)
    assert (len(checked), probe.stored(), probe.prompt, probe.problem) == (1, [], "probe_first", None)


def test_a_device_without_a_model_collects_spectra(tmp_path):
    with Probe(tmp_path, models=[]) as probe:
        probe.take_references()
        probe.do(NameFruit("first"))
        probe.press(CLEAN, times=4)
        (melon,) = probe.stored()
        assert (melon.fruit, melon.code) == ("first", "no_model")
        assert all(scan.spectrum is not None for scan in stored_scans(probe, melon))
        assert result_signal([melon], GradingSettings()) == "stored"


def test_the_press_bench_warms_up_once_and_grades_four_turns_with_two_models(tmp_path):
    with Probe(
        tmp_path,
        models=[SHIPPED / "pomelo.rlm", SHIPPED / "pomelo_brix.rlm"],
        points=PointSettings(kind="press-bench"),
        lamp=LampSettings(OutputPin(LAMP), warm_up_s=600, longest_on_s=900),
        grading=POMELO_GRADING,
        emulator=EmulatorSettings(fruit="pomelo"),
    ) as bench:
        bench.press("white")
        assert (bench.prompt, bench.signals[-1]) == ("wait_lamp", "refused")
        bench.wait(600)
        bench.take_references()
        truths = []
        for kind in ("none", "moderate") * 3:
            bench.press(kind)
            assert "turn the fruit by 90 degrees" in bench.status.prompt.text
            bench.press(times=3)
            truths.append(bench.rig.fruit.truth["brix"])
        assert bench.lines[LAMP].active()
        stored = bench.stored()
        assert [each.value for each in stored[1::2]] == pytest.approx(truths, abs=1.5)
        assert {each.lane for each in stored[2::4]} <= {"reject", "juice", "recheck"}
        signals = {each.lane: result_signal(stored[: each.seq], POMELO_GRADING) for each in stored[1::2]}
        assert (
            signals.items()
            <= {
                "premium": "good",
                "sound": "bad",
                "juice": "bad",
                "reject": "bad",
                "recheck": "doubt",
            }.items()
        )
        bench.wait(300)
        assert (bench.prompt, bench.lines[LAMP].active()) == ("light_lamp", False)
        bench.press()
        bench.wait(600)
        assert bench.prompt == "take_dark"

        bench.rig.cause("unplug")
        bench.press("cap")
        bench.wait(6)
        assert (bench.prompt, bench.lines[LAMP].active()) == ("wait_spectrometer", False)
        bench.rig.mend()
        bench.wait(10)
        assert bench.prompt == "wait_lamp"
