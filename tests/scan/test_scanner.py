from itertools import pairwise

import msgspec
import numpy as np
import pytest

from ripelight.alarms import Alarms
from ripelight.clock import VirtualClock
from ripelight.emulator.rig import melon_rig, pomelo_rig
from ripelight.emulator.simulate import take_references
from ripelight.scan.refusals import Refused
from ripelight.scan.scanner import Scanner
from ripelight.scan.standards import WhiteJudge, check_dark
from ripelight.spectra.referencing import Correction, Referencing


class Bench:
    def __init__(self, make_rig=melon_rig, fixed_ms=None, **settings):
        self.clock, self.alarms = VirtualClock(), Alarms()
        self.rig = make_rig(self.clock)
        self.scene = self.rig.scene
        settings = msgspec.structs.replace(self.rig.scan_settings, **settings)
        self.scanner = Scanner(self.rig.spectrometer, settings, self.clock, self.alarms, fixed_ms)

    def referenced(self):
        take_references(self.rig, self.scanner)
        return self

    def alarm_codes(self):
        return [alarm.code for alarm in self.alarms.active()]


def refusal(work):
    with pytest.raises(Refused) as raised:
        work()
    return raised.value.notice.code


@pytest.fixture
def probe():
    return Bench().referenced()


@pytest.mark.parametrize(("make_rig", "share"), [(melon_rig, 0.4), (pomelo_rig, 1e-4)])
def test_a_grey_sample_reads_true_despite_stale_frames_and_nonlinearity(make_rig, share):
    bench = Bench(make_rig, quantity="transmittance").referenced()
    bench.scene.place(share)
    assert bench.scanner.scan().spectrum[400:900].mean() == pytest.approx(share, rel=0.002)


def test_stored_counts_give_the_same_spectrum_again(probe):
    probe.rig.present("none")
    scan = probe.scanner.scan()
    setup = scan.setup
    correction = msgspec.json.decode(msgspec.json.encode(setup.details), type=Correction)
    assert (Referencing(correction, setup.dark, setup.white)(scan.counts) == scan.spectrum).all()
    assert probe.scanner.scan().setup is setup


def test_averaging_and_boxcar_each_cut_the_noise():
    def noise(**settings):
        scanner = Bench(pomelo_rig, **settings).referenced().scanner
        return np.std(scanner.scan().spectrum - scanner.scan().spectrum)

    single = noise(frames=1)
    assert noise(frames=9) == pytest.approx(single / 3, rel=0.2)
    assert noise(frames=1, boxcar=4) == pytest.approx(single / 3, rel=0.2)


@pytest.mark.parametrize("health", [0.1, 0.5, 1, 2])
def test_automatic_exposure_fills_the_range_and_asks_for_a_matching_dark(health):
    bench = Bench()
    bench.scene.age_lamp(health)
    setup = bench.referenced().scanner.scan().setup
    assert 0.7 <= setup.white.max() / 200_000 <= 0.9
    assert setup.integration_ms == bench.rig.unit.milliseconds == int(setup.integration_ms)
    assert setup.dark[10:-10].mean() == pytest.approx(1500 + 0.024 * setup.integration_ms, abs=0.3)


def test_a_model_on_counts_fixes_the_exposure():
    bench = Bench(fixed_ms=12, quantity="counts").referenced()
    assert bench.scanner.scan().setup.integration_ms == bench.scanner.source().integration_ms == 12
    assert refusal(Bench(fixed_ms=2).scanner.connect) == "exposure_impossible"
    assert refusal(Bench(fixed_ms=100).referenced) == "white_saturated"


def test_references_expire_by_the_monotonic_clock(probe):
    probe.clock.correct(0.0)  # the wall clock leaps
    assert probe.scanner.needs() is None
    probe.clock.sleep(probe.scanner.expires - probe.clock.monotonic())
    assert refusal(probe.scanner.scan) == "dark_expired"
    probe.clock.sleep(1800)
    probe.scene.switch_lamp(False)
    probe.scanner.take_dark()
    assert refusal(probe.scanner.scan) == "white_expired"


def test_a_dark_with_light_in_it_is_rejected(probe):
    probe.rig.present("none")
    assert refusal(probe.scanner.take_dark) == "not_dark"
    probe.scene.switch_lamp(False)
    probe.rig.cause("daylight")
    assert refusal(probe.scanner.take_dark) == "not_dark"


@pytest.mark.parametrize(
    ("make_rig", "thing", "code"),
    [
        (melon_rig, "none", "not_white"),
        (melon_rig, "cap", "white_dim"),
        (melon_rig, "nothing", "white_dim"),
        (pomelo_rig, "none", "not_white"),
        (pomelo_rig, "nothing", "white_saturated"),
    ],
)
def test_even_the_first_white_must_be_one(make_rig, thing, code):
    bench = Bench(make_rig)
    bench.scanner.take_dark()
    bench.scene.switch_lamp(True)
    bench.rig.present(thing)
    assert refusal(bench.scanner.take_white) == code
    assert bench.scanner.needs() == "white"


def test_a_later_white_must_look_like_the_earlier(probe):
    probe.scene.place(np.linspace(0.2, 0.9, 1044))  # orange peel, without chlorophyll
    assert refusal(probe.scanner.take_white) == "not_white"
    assert probe.scanner.needs() == "white"


def test_a_false_first_white_is_found_out_and_does_not_bar_the_real_one():
    bench = Bench(integration_ms=15)
    bench.rig.things["white"] = 0.4
    bench.referenced().rig.present("none")
    assert refusal(bench.scanner.scan) == "brighter_than_white"
    bench.rig.things["white"] = 1.0
    assert bench.referenced().scanner.scan().spectrum[500] == pytest.approx(1, abs=0.01)


def test_real_flame_references_pass_as_what_they_are(shared):
    def read(name):
        lines = (
            (shared / f"files/ocean/flame_{name}.txt")
            .read_text(errors="ignore")
            .replace(",", ".")
            .splitlines()
        )
        return np.array([line.split() for line in lines if line[:1].isdigit()], float).T

    (wavelengths, dark), (_, lamp) = read("dark_70ms"), read("lamp_70ms")
    check_dark(dark, 65535)
    check_dark(read("dark_700ms")[1], 65535)
    assert refusal(lambda: check_dark(lamp, 65535)) == "not_dark"
    judge = WhiteJudge()
    judge.accept(lamp - dark, wavelengths, 70, "flame")
    assert judge.lamp_level == 1


def test_a_fading_lamp_is_an_alarm_and_a_weak_one_a_refusal(probe):
    probe.rig.cause("lamp_fading")
    probe.scanner.take_white()
    assert probe.alarm_codes() == ["lamp_fading"]
    probe.scene.age_lamp(0.5)
    assert refusal(probe.scanner.take_white) == "lamp_weak"
    probe.rig.mend()
    probe.scanner.take_white()
    assert probe.alarm_codes() == []


def test_daylight_a_missing_fruit_and_a_dead_lamp_are_told_apart(probe):
    probe.rig.present("nothing")
    assert refusal(probe.scanner.scan) == "no_fruit"
    probe.rig.present("none")
    probe.rig.cause("lamp_dead")
    assert refusal(probe.scanner.scan) == "no_light"
    probe.scanner.check_daylight()
    probe.rig.cause("daylight")
    assert refusal(probe.scanner.check_daylight) == "daylight"


def test_a_dark_that_held_a_little_daylight_is_found_out():
    bench = Bench(integration_ms=19)
    bench.scene.leak(0.15)
    bench.referenced().scene.switch_lamp(False)
    bench.scene.leak(0)
    assert refusal(bench.scanner.check_daylight) == "dark_expired"


def test_saturation_keeps_the_raw_counts_but_gives_no_spectrum():
    bench = Bench(pomelo_rig).referenced()
    bench.rig.present("nothing")
    with pytest.raises(Refused, match="saturated") as raised:
        bench.scanner.scan()
    assert raised.value.scan.counts.max() == 65535
    assert raised.value.scan.spectrum is None


def test_an_unplugged_one_is_sought_each_second_and_resumes_with_the_same_references(probe, monkeypatch):
    probe.rig.cause("unplug")
    assert refusal(probe.scanner.scan) == "spectrometer_failed"
    attempts, listing = [], probe.rig.usb.enumerate_devices
    monkeypatch.setattr(
        probe.rig.usb, "enumerate_devices", lambda: attempts.append(probe.clock.monotonic()) or listing()
    )
    for _ in range(400):
        probe.clock.sleep(0.125)
        refusal(probe.scanner.connect)
    assert [round(b - a, 1) for a, b in pairwise(attempts)][:6] == [0.5, 1, 1, 1, 1, 1]
    assert probe.alarm_codes() == ["spectrometer_missing"]
    probe.rig.mend()
    probe.clock.sleep(1)
    assert probe.scanner.scan().spectrum[500] == pytest.approx(1, abs=0.01)
    assert probe.alarm_codes() == []


def test_reopening_a_faulty_one_backs_off(probe):
    probe.rig.cause("hang")
    refusal(probe.scanner.scan)
    pauses = []
    for _ in range(6):
        pauses.append(probe.scanner._retry_at - probe.clock.monotonic())
        probe.clock.sleep(pauses[-1])
        refusal(probe.scanner.connect)
    assert pauses == pytest.approx([0.25, 0.5, 1, 2, 4, 8])
