"""Whatever is asked for, in whatever order, a lot holds only readings of its own product."""

import random

import pytest

from ripelight.clock import VirtualClock
from ripelight.daemon.demo import demo_config, with_products
from ripelight.daemon.wiring import Daemon
from ripelight.scan.commands import CheckSample, CloseLot, Discard, NameFruit, Reference, StartLot
from ripelight.store import lots


@pytest.mark.parametrize("profile", ["probe", "station"])
def test_a_lot_holds_only_its_own_product(tmp_path, profile):
    config, clock = with_products(demo_config(profile, tmp_path, None, hands_free=True)), VirtualClock()
    chance, stored = random.Random(0), []
    with Daemon(config, clock) as daemon:
        daemon.store.listeners.append(stored.extend)
        belt, status = daemon.world.belt, daemon.device.status

        def run(seconds):
            end = clock.monotonic() + seconds
            daemon.loop.run(lambda: clock.monotonic() > end and daemon.device.commands.empty())

        for _ in range(30):
            name, product = chance.choice(["a", "b", ""]), chance.choice(list(config.products))
            known = [StartLot(resume=lot.id) for lot in daemon.store.call(lots.where)[:2]]
            starts = [StartLot(name, product)] * 3 + [StartLot(name or "c", barcode=True), *known]
            others = [CloseLot(), Discard(), Discard(), CheckSample(), NameFruit(name), Reference()]
            for command in [chance.choice(starts + others)] * chance.randint(1, 2):
                daemon.device.send(command)
            if belt:
                belt.run(chance.random() > 0.15)
            run(chance.choice([0, 0.3, 2, 5]))
        if belt:
            belt.run(True)
        daemon.device.send(Discard())
        run(10)
        assert not status.lot_waits
        products = {lot.id: lot.product for lot in daemon.store.call(lots.where)}
        models = {name: [m.digest for m in own] or [""] for name, own in daemon.updater.models.items()}
        fruit = {}
        for reading in filter(lambda reading: reading.lot_id, stored):
            fruit.setdefault((reading.lot_id, reading.fruit_id), []).append(reading.bundle)
    assert fruit
    assert all(bundles == models[products[lot]] for (lot, _), bundles in fruit.items())
