"""Made-up fruit records, for testing what stores and sends them."""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np

from ripelight.alarms import Alarms
from ripelight.model.reading import Reading
from ripelight.products.deployment import ModelUpdater
from ripelight.store.records import FruitRecord, ScanRecord, Setup
from ripelight.store.settings import StoreSettings
from ripelight.store.writer import Store
from ripelight.telemetry.messages import DeviceState, ModelInfo
from ripelight.telemetry.publisher import Publisher

NOON = 1_780_315_200.0  # 2026-06-01 12:00 UTC


def make_setup(points=16, **fields):
    arrays = {"dark": np.full(points, 1500.0), "white": np.full(points, 50000.0)}
    fields = {"instrument": "FLMS1", "quantity": "reflectance", "integration_ms": 10.0, **arrays, **fields}
    return Setup(wavelengths=np.linspace(600, 1000, points), **fields)


SETUP = make_setup()


def reading(value=11.0, **fields):
    interval = {"low": value - 1, "high": value + 1, "unit": "°Bx"} if isinstance(value, float) else {}
    fields = {"model": "sugar", "bundle": "ab12", "target": "brix", "status": "ok", **interval, **fields}
    return Reading(value=value, **fields)


def scan(level=0.5, setup=SETUP):
    spectrum = level + np.linspace(0, 0.25, len(setup.wavelengths))
    return ScanRecord(setup=setup, counts=np.round(1500 + 48500 * spectrum), spectrum=spectrum)


def fruit(value=11.0, **fields):
    usual = {"time": NOON, "clock_ok": True, "monotonic": 5.0, "emulated": False}
    return FruitRecord(**{**usual, "readings": [reading(value)], "scans": [scan()], **fields})


def open_store(folder, alarms=None, sends="readings", device="", **settings):
    return Store(
        folder,
        StoreSettings(**{"reserve_mb": 10, **settings}),
        alarms or Alarms(),
        sends=sends,
        device=device,
    )


def fill(folder, records):
    with open_store(folder) as store:
        for record in records:
            store.add(record, wait=True)
    return folder


@contextmanager
def linked(folder, settings, name="dev", models=None, describe=None):
    """A store with its publisher and, given `models` (paths), a updater."""
    alarms = Alarms()
    with ExitStack() as parts:
        store = parts.enter_context(open_store(folder, alarms, settings.sends, name))
        updater = None if models is None else parts.enter_context(ModelUpdater(folder, {"": models}, alarms))

        def state():
            running = (
                [ModelInfo(model.bundle.name, model.digest) for model in updater.models[""]]
                if updater
                else []
            )
            return DeviceState(emulated=False, models=running)

        publisher = parts.enter_context(Publisher(store, settings, name, alarms, describe or state, updater))
        yield SimpleNamespace(
            store=store,
            updater=updater,
            publisher=publisher,
            alarms=lambda: {a.code: a.text for a in alarms.active()},
        )
