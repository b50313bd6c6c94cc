"""Several products on one device."""

from collections import Counter

import pytest
from msgspec.structs import replace

from ripelight.clock import VirtualClock
from ripelight.daemon.config import ProductSettings, load_config
from ripelight.daemon.demo import SHIPPED, demo_config, with_products
from ripelight.daemon.doctor import Doctor
from ripelight.daemon.wiring import Daemon
from ripelight.daemon.world import World
from ripelight.emulator.camera import Camera
from ripelight.errors import InputError
from ripelight.lots.lot import Limits, Specification
from ripelight.scan.commands import CloseLot, StartLot
from ripelight.scan.settings import ScanSettings
from ripelight.store import lots
from ripelight.telemetry.publisher import device_state
from tests.support.daemon import Probe, successor

CLEAN = "none"
MELON = ProductSettings(models=[SHIPPED / "melon.rlm"])
CLEARED = Specification({"residue": Limits(classes=("not detected",))})
FILE = """\
name = "p"
data_dir = "data"
lamp = { pin.line = 17, warm_up_s = 0, longest_on_s = 9 }
scan = { boxcar = 4, frames = 5 }
[points]
[products.a]
models = []
[products."芒果 2"]
models = []
scan.frames = 2
"""


@pytest.fixture
def products(tmp_path):
    successor("melon", other := tmp_path / "other.rlm")
    return {
        "models": None,
        "products": {
            "melon": MELON,
            "other": ProductSettings(models=[other], specification=CLEARED),
            "brief": replace(MELON, scan=ScanSettings(integration_ms=15, boxcar=4)),
        },
    }


def test_a_product_gives_only_the_settings_in_which_it_differs(tmp_path):
    (path := tmp_path / "c.toml").write_text(FILE, encoding="utf-8")
    assert load_config(path).products["芒果 2"].scan == ScanSettings(boxcar=4, frames=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[points]", "models = []\n[points]", "models: give either"),
        ("scan.frames = 2", "scan.frams = 2", "products.芒果 2.scan.frams: there is no setting"),
        ("boxcar = 4", "boxcar = -1", "toml: scan.boxcar"),
        ("芒果 2", "A", "differ only in case"),
        ("芒果 2", "a/b", "use up to 40"),
        ("models = []\nscan", "scan", "models: this setting is missing"),
    ],
)
def test_a_mistake_in_a_product_is_named(tmp_path, old, new, message):
    (path := tmp_path / "c.toml").write_text(FILE.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_config(path)


def test_the_lot_picks_the_product_on_a_probe(tmp_path, products):
    with Probe(tmp_path, **products) as probe:
        probe.take_references()
        probe.do(StartLot("1"))
        probe.press(CLEAN, times=2)
        probe.do(StartLot("2", product="other", grower="Li"))
        probe.press(times=2)
        assert (probe.status.product, probe.prompt) == ("other", "probe_first")  # the same exposure
        probe.press(CLEAN, times=4)
        probe.do(StartLot("3", product="brief"))
        assert probe.prompt == "take_dark"
        probe.take_references()
        probe.press(CLEAN, times=4)
        assert probe.rig.spectrometer.integration_ms == 15
        melon, other = (probe.updater.models[name][0].digest for name in ("melon", "other"))
        assert [(each.lot, each.bundle) for each in probe.stored()] == [
            ("1", melon),
            ("2", other),
            ("3", melon),
        ]
        assert all(each.status != "refused" for each in probe.stored())
        third, second, first = probe.store.call(lots.where)
        assert (first.product, second.product, second.grower) == ("melon", "other", "Li")
        assert (second.specification, third.specification) == (CLEARED, Specification())

        probe.do(StartLot(resume=second.id))
        status = device_state(probe.observer.snapshot())
        assert (status.product, status.models[0].bundle) == ("other", other)
        assert [each.name for each in status.products] == ["melon", "other", "brief"]
        probe.do(StartLot("1", barcode=True))
        assert probe.status.product == "melon"
        with pytest.raises(InputError, match="mango"):
            probe.send(StartLot("4", product="mango"))


def test_the_product_comes_back_after_a_restart_unless_it_is_gone(tmp_path, products):
    with Probe(tmp_path, **products) as probe:
        probe.do(StartLot("1", product="other"))
    with Probe(tmp_path, **products) as probe:
        assert (probe.status.product, probe.store.call(lots.current).name) == ("other", "1")
    del products["products"]["other"]
    with Probe(tmp_path, **products) as probe:
        assert (probe.status.product, probe.store.call(lots.current)) == ("melon", None)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (ProductSettings(models=[SHIPPED / "pomelo.rlm"]), "scan.quantity"),
        (replace(MELON, specification=Specification({"brix": Limits(low=1)})), "no model with the target"),
    ],
)
def test_a_product_that_does_not_run_yet_is_checked_too(tmp_path, bad, message):
    products = {"models": None, "products": {"melon": MELON, "bad": bad}}
    with pytest.raises(InputError, match=f"products.bad: .*{message}"):
        Probe(tmp_path, **products)
    config = replace(demo_config("probe", tmp_path, None, hands_free=False), **products)
    findings = list(Doctor(config, VirtualClock()).examine())
    assert [each.text[:13] for each in findings if each.result == "FAIL"] == ["products.bad:"]
    assert [each.part for each in findings if each.text.startswith("products.melon")] == [
        "models",
        "calibration",
    ]


@pytest.mark.parametrize("feed", [True, False], ids=["feed", "no feed"])
def test_fruit_in_flight_keep_their_product_and_lot(tmp_path, feed):
    config = with_products(demo_config("station", tmp_path, None, hands_free=True))
    stored, exited, clock = [], [], VirtualClock()
    world, feeder = World(config, clock), config.belt.feed
    if not feed:
        config = replace(config, belt=replace(config.belt, feed=None))
    with Daemon(config, clock, world) as daemon:
        daemon.loop.run(lambda: daemon.device.status.prompt.code == "belt_grading")
        world.pins.lines[feeder.line].set(True)
        daemon.store.listeners.append(stored.extend)
        daemon.world.belt.on_exit = exited.append
        daemon.loop.run_for(10)
        for name, product, count in (
            ("a", "table pomelo", 20),
            ("b", "juice pomelo", 35),
            ("c", "table pomelo", 50),
        ):
            daemon.device.send(StartLot(name, product=product))
            daemon.loop.run(lambda count=count: daemon.device.status.fruit > count - 5)
            daemon.loop.run_for(count)
        daemon.store.flush()
        lanes = list({each.fruit_id: each.lane for each in stored}.values())
        assert [fruit.lane or "recheck" for fruit in exited] == lanes[: len(exited)]
        in_lots = [each for each in stored if each.lot]
    counts = Counter((each.lot, each.model) for each in in_lots)
    assert counts["a", "pomelo"] == counts["a", "pomelo_brix"] > 5
    assert counts["c", "pomelo"] == counts["c", "pomelo_brix"] > 5
    assert (counts["b", "pomelo"], counts["b", "pomelo_brix"] > 5) == (0, True)
    assert {each.lane for each in in_lots if each.lot == "b"} <= {"premium", "juice", "recheck"}
    assert {each.cause for each in in_lots} == {""}


def test_a_belt_takes_new_references_for_another_exposure_and_loses_no_fruit(tmp_path):
    config = with_products(demo_config("station", tmp_path, None, hands_free=True))
    brief = ProductSettings(
        models=[], scan=replace(config.scan, integration_ms=8), grading=replace(config.grading, rules=[])
    )
    stored = []
    with Daemon(replace(config, products={**config.products, "brief": brief}), VirtualClock()) as daemon:
        daemon.store.listeners.append(stored.extend)
        daemon.loop.run_for(5)
        daemon.device.send(StartLot("new", product="brief"))
        daemon.loop.run_for(20)
        assert daemon.world.rig.spectrometer.integration_ms == 8
        daemon.store.flush()
        assert {(each.lot, each.model, each.cause) for each in stored} == {
            ("", "pomelo", ""),
            ("", "pomelo_brix", ""),
            ("new", "", ""),
        }


def test_a_stopped_belt_alarms_and_its_lot_closes_and_counts_only_sorted_fruit(tmp_path):
    stored, config = [], demo_config("station", tmp_path, None, hands_free=True)
    with Daemon(config, clock := VirtualClock()) as daemon:

        def run(seconds):
            end = clock.monotonic() + seconds
            daemon.loop.run(lambda: clock.monotonic() > end)
            daemon.store.flush()
            return [alarm.code for alarm in daemon.alarms.active()]

        daemon.store.listeners.append(stored.extend)
        daemon.device.send(StartLot("lot"))
        daemon.loop.run_for(5)
        daemon.device.send(StartLot("next"))
        run(0.1)
        daemon.device.send(StartLot(""))  # a double tap, with fruit passing meanwhile
        daemon.loop.run_for(15)
        daemon.world.belt.run(False)
        daemon.device.send(CloseLot())
        assert run(2) == ["belt_halted"]
        lot, _ = daemon.store.call(lots.where)
        causes = Counter(each.cause for each in stored[::2] if each.lot == "next")
        assert (bool(lot.closed), lot.fruit, set(causes)) == (True, causes[""], {"", "position_lost"})
        daemon.world.belt.run(True)
        assert run(5) == []
        assert daemon.store.call(lots.where)[0] == lot


def test_cubes_already_saved_keep_their_product_and_lot(tmp_path):
    config, stored = with_products(demo_config("bench", tmp_path, None, hands_free=True)), []
    camera = Camera(config.cubes.folder, seed=77)
    camera.save_references()
    with Daemon(config, VirtualClock()) as daemon:
        daemon.store.listeners.append(stored.extend)
        camera.save_tray("b", 1)
        daemon.device.send(StartLot("new", product="calibration set"))
        daemon.loop.run(lambda: daemon.device.status.lot_waits)
        camera.save_tray("a", 1)
        daemon.loop.run_for(2)
    assert [(each.fruit, each.lot, each.model) for each in stored] == [
        ("b", "", "pear_brix"),
        ("a", "new", ""),
    ]
