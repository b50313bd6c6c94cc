"""What a hurried operator does to a probe: nothing is lost unasked, and nothing is invented."""

from functools import cache
from itertools import pairwise

import pytest

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import SHIPPED
from ripelight.emulator.settings import EmulatorSettings
from ripelight.emulator.simulate import simulate
from ripelight.scan.commands import (
    CheckSample,
    ClearName,
    CloseLot,
    Discard,
    KeepFruit,
    NameFruit,
    Reference,
    StartLot,
)
from ripelight.scan.points.fruit import InHand
from ripelight.scan.points.settings import PointSettings
from ripelight.store import lots
from tests.support.daemon import Probe

CLEAN, SPRAYED = "none", "chlorothalonil"


@pytest.fixture
def probe(tmp_path):
    with Probe(tmp_path) as probe:
        probe.take_references()
        yield probe


def fruit(probe):
    return [(each.fruit, each.lot, each.status == "refused") for each in probe.stored()]


def all_lots(probe):
    return [(lot.name, lot.fruit, bool(lot.closed)) for lot in probe.store.call(lots.where)][::-1]


def check(probe, on="check_sample"):
    probe.do(CheckSample())
    probe.press(on, times=4)
    return probe.status.check.code


def test_a_name_outlasts_a_wait_a_check_and_a_refusal_and_is_used_once(probe):
    probe.do(NameFruit("A"), NameFruit(""))
    probe.wait(300)
    check(probe)
    probe.press("white", times=3)
    assert probe.observer.snapshot().name == "A"
    probe.press(CLEAN, times=8)
    probe.do(NameFruit("B"), ClearName(), ClearName())
    probe.press(CLEAN, times=4)
    assert fruit(probe) == [("A", "", True), ("A", "", False), ("F3", "", False), ("F4", "", False)]


def test_a_name_is_corrected_in_mid_fruit(probe):
    probe.do(NameFruit("A"))
    probe.press(CLEAN, times=2)
    probe.do(NameFruit("B"), NameFruit("B", barcode=True), ClearName(barcode=True))
    probe.press(times=2)
    assert fruit(probe) == [("B", "", False)]


@pytest.mark.parametrize("naming", [NameFruit, StartLot])
@pytest.mark.parametrize("answer", ["own code", "go on", "same code", "give up", "none"])
def test_another_barcode_in_mid_fruit_is_asked_about(probe, naming, answer):
    own, other = naming("A", barcode=True), naming("B", barcode=True)
    probe.do(own)
    probe.press(CLEAN, times=2)
    probe.store.flush()
    probe.do(other, other)  # a reader's double read is no answer
    probe.press(times=2)  # these may be on another fruit
    assert (probe.prompt, probe.signals[-1], probe.status.point) == ("other_code", "other_code", 2)
    assert probe.stored() == []
    probe.wait(125 if answer == "none" else 2)
    probe.do(
        *{"own code": [own], "go on": [KeepFruit()], "same code": [other], "give up": [Discard()]}.get(
            answer, []
        )
    )
    kept = answer in ("own code", "go on")
    probe.press(None if kept else CLEAN, times=2 if kept else 4)
    names = [(name if naming is NameFruit else lot, refused) for name, lot, refused in fruit(probe)]
    assert names == ([("A", False)] if kept else [("A", True), ("B", False)])
    assert (probe.prompt, probe.status.other_code) == ("probe_first", "")


@pytest.mark.parametrize("command", [CloseLot(), StartLot("new"), CheckSample()], ids=repr)
def test_a_request_in_mid_fruit_waits_for_the_fruit(probe, command):
    probe.do(StartLot("old"))
    probe.press(CLEAN, times=2)
    probe.do(command, command)
    assert (probe.prompt, probe.status.lot_waits) == ("finish_fruit", True)
    assert all_lots(probe) == [("old", 0, False)]
    probe.press(times=2)
    assert (fruit(probe), probe.status.lot_waits) == ([("F1", "old", False)], False)
    assert probe.status.checking == (command == CheckSample())
    assert all_lots(probe) == [("old", 1, command != CheckSample())] + [("new", 0, False)] * (
        command == StartLot("new")
    )


def test_an_unfinished_fruit_counts_only_if_it_showed_a_residue(probe):
    probe.do(StartLot("lot"))
    for kind in (CLEAN, SPRAYED):
        probe.press(kind, times=2)
        probe.do(Discard(), Discard())
    assert [each.cause for each in probe.stored()] == ["incomplete", ""]
    assert all_lots(probe) == [("lot", 1, False)]


@pytest.mark.parametrize("on", [None, "nothing"])
@pytest.mark.parametrize("kind", [CLEAN, SPRAYED])
@pytest.mark.parametrize("then", [Discard(), NameFruit("next", barcode=True), None], ids=repr)
def test_a_fifth_press_makes_no_fruit(probe, kind, on, then):
    probe.press(kind, times=4)
    probe.press(on)
    probe.do(then) if then else probe.wait(125)
    assert (len(probe.stored()), probe.prompt) == (1, "probe_first")


def test_a_fifth_press_is_not_mixed_into_the_next_fruit(tmp_path):
    pomelos = {"emulator": EmulatorSettings(fruit="pomelo"), "points": PointSettings(kind="press-bench")}
    with Probe(tmp_path, models=[SHIPPED / "pomelo.rlm"], **pomelos) as bench:
        bench.wait(1)
        bench.take_references()
        bench.press("none", times=5)
        bench.press("moderate", times=3)
        assert (bench.problem, bench.status.point, len(bench.stored())) == ("extra_press", 3, 1)
        bench.press()
        assert [each.value for each in bench.stored()] == ["none", "moderate"]
        assert bench.prompt == "bench_first"


@cache
def melons():
    """Of one class, which are the hardest to tell apart."""
    return [melon.scans for melon in simulate("melon", 300, seed=11, points=5)][::3]


@pytest.mark.parametrize(("change_s", "caught"), [(2, 60), (5, 75)], ids=["in rhythm", "with a pause"])
def test_most_fifth_presses_on_like_melons_are_caught_and_hardly_a_good_point(change_s, caught):
    def dropped(points, first_s, second_s):
        hand = InHand(before)
        for at, point in zip([first_s, *[first_s + second_s] * 3], points, strict=True):
            hand.note_press(at, at, announced=False)
            hand.points.append(point)
        return hand.drop_stray_point()

    before, strays, good = None, 0, 0
    for last, this in pairwise(melons()):
        before = InHand(before, last[:4]).finished(0.0, residue=False)
        strays += dropped([last[4], *this[:3]], 2, change_s)
        good += dropped(this[:4], change_s, 2)
    assert strays >= caught
    assert good <= 1


@pytest.mark.parametrize("second", [StartLot("South"), StartLot("")], ids=repr)
def test_no_command_does_harm_when_repeated(probe, second):
    probe.do(StartLot("South"), second, Reference(), Reference(), Discard(), Discard())
    probe.take_references()
    probe.press(CLEAN, times=4)
    probe.do(CloseLot(), CloseLot())
    south = probe.store.call(lots.where)[0].id
    probe.do(StartLot(resume=south), StartLot(resume=south), StartLot(""))
    assert all_lots(probe) == [("South", 1, False)]


def test_a_barcode_continues_only_that_days_lot(tmp_path):
    clock = VirtualClock()
    clock.wall = lambda: now
    now = 1_800_000_000.0
    with Probe(tmp_path, clock) as probe:
        probe.take_references()
        for code, now in [("A", now), ("B", now), ("a", now), ("A", now + 86400)]:  # noqa: B007, B020
            probe.do(StartLot(code, barcode=True))
            probe.press(CLEAN, times=2)
            probe.store.flush()
            probe.do(StartLot(code, barcode=True))  # the same crate again, which costs no point
            probe.press(times=2)
        assert all_lots(probe) == [("A", 2, True), ("B", 1, True), ("A", 1, False)]


def test_a_refused_check_resumes_and_never_joins_the_lot(probe):
    probe.do(StartLot("lot"), CheckSample())
    probe.rig.cause("daylight")
    probe.press("check_sample", times=3)
    assert (probe.status.check.code, probe.prompt) == ("check_refused", "check_sample")
    probe.rig.mend()
    probe.press(times=2)
    probe.wait(125)  # left half done
    probe.press(times=2)
    probe.do(CheckSample())
    probe.press(times=2)
    assert (probe.status.check.values, probe.prompt) == ({"have": 1, "need": 5}, "probe_first")
    assert probe.stored() == []
    probe.press(CLEAN, times=4)
    assert probe.status.check is None


@pytest.mark.parametrize("bad", [0, 2, 4])
def test_one_bad_check_among_the_first_does_not_let_a_weak_lamp_pass(probe, bad):
    probe.rig.things["askew"] = 0.88 * probe.rig.things["check_sample"]
    results = [check(probe, "askew" if number == bad else "check_sample") for number in range(6)]
    assert "check_disagrees" in results or not bad
    assert results.index("check_passed") == 5
    assert all(
        chart.limits[1] < 0.04 * chart.limits[0] for chart in probe.drift.charts if chart.subject == "sample"
    )
    probe.rig.cause("lamp_fading")
    assert (check(probe), probe.prompt) == ("check_failed", "check_sample")
    probe.rig.mend()
    probe.press(times=4)
    assert (probe.status.check.code, probe.status.checking, probe.stored()) == ("check_passed", False, [])


def test_an_unplugged_idle_spectrometer_is_noticed_and_mended_without_a_trace(probe):
    probe.rig.cause("unplug")
    probe.wait(3)
    assert [alarm.code for alarm in probe.alarms.active()] == ["spectrometer_missing"]
    assert (probe.prompt, probe.status.instrument) == ("wait_spectrometer", None)
    probe.press(CLEAN, times=3)
    probe.wait(60)
    probe.rig.mend()
    probe.wait(2)
    assert (probe.alarms.active(), probe.problem, probe.prompt) == ([], None, "probe_first")
    probe.press(times=4)
    assert fruit(probe) == [("F1", "", False)]


@pytest.mark.parametrize("model", ["QE Pro", "QE65000"])
def test_a_cooler_that_fails_is_an_alarm_and_ends_the_references(tmp_path, model):
    with Probe(tmp_path, emulator=EmulatorSettings(fruit="melon", spectrometer=model)) as probe:
        for warm in (True, False):
            probe.take_references()
            probe.wait(5)
            assert probe.prompt == "probe_first"
            probe.rig.unit.faults.warm = warm
            probe.wait(2)
            assert [alarm.code for alarm in probe.alarms.active()] == ["spectrometer_warm"] * warm
            assert probe.prompt == "take_dark"


def test_the_error_of_a_press_goes_with_the_unplugged_cable(probe):
    probe.rig.cause("unplug")
    probe.press(CLEAN)
    probe.wait(3)
    probe.rig.mend()
    probe.wait(2)
    assert (probe.alarms.active(), probe.problem, probe.stored()) == ([], None, [])
