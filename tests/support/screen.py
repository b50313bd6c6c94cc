"""A demo device running in real time, and a client of its screen."""

import http.client
import json
import socket
import threading
from contextlib import closing, contextmanager
from functools import partial
from unittest.mock import patch
from urllib.parse import urlsplit

import numpy as np
import pytest
from msgspec.structs import replace

from ripelight.clock import Clock
from ripelight.daemon.demo import demo_config, with_products
from ripelight.daemon.wiring import Daemon
from ripelight.lots.lot import Details, Limits, Specification
from ripelight.scan.commands import Stop
from ripelight.screen.settings import ScreenSettings
from ripelight.store import lots
from tests.support.records import NOON, fruit, open_store, reading
from tests.support.waiting import until


@pytest.fixture
def networked(monkeypatch):
    """The rules of a network, on loopback."""
    monkeypatch.setattr(ScreenSettings, "on_network", True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        return ScreenSettings(port=free.getsockname()[1])


class LeapingClock(Clock):
    """Real time, in which a test can skip a wait."""

    leapt = 0.0

    def monotonic(self):
        return super().monotonic() + self.leapt


def leap(daemon, seconds):
    """In steps, since the supervisor would take one long leap for a hang, and end the process."""
    for _ in range(seconds // 30):
        daemon.clock.leapt += 30
        now = daemon.clock.monotonic()
        until(lambda now=now: (daemon.loop.turned_at or 0) >= now)


def fill_season(folder, count=55, each=25):
    """Closed lots of made-up pomelos, one a day. Lot 1 is "Delivery 1", and its first fruit "P1-1"."""
    random = np.random.default_rng(1)
    wanted = Specification({"brix": Limits(low=10)})
    with open_store(folder, sends="nothing") as store:
        for n in range(1, count + 1):
            now, details = NOON + 86400 * n, Details(product="table pomelo", grower=["Chen", "东田"][n % 2])
            store.call(
                partial(lots.start, name=f"Delivery {n}", now=now, details=details, specification=wanted)
            )
            for index, brix in enumerate(random.normal([13.5, 8.5, 11][n % 3], 0.7, each).tolist(), 1):
                doubt = {"status": "uncertain", "code": "beyond_range"} if index == 7 else {}
                readings = [reading(brix, **doubt), reading("none", target="granulation", model="dry")]
                lane = "recheck" if doubt else "premium" if brix > 11 else "sound"
                store.add(
                    fruit(time=now, name=f"P{n}-{index}", lane=lane, readings=readings, emulated=True),
                    wait=True,
                )
        store.call(partial(lots.close, now=now))


@contextmanager
def running(profile, folder, *, products=False, **changes):
    config = replace(demo_config(profile, folder, None, hands_free=False), **changes)
    config = with_products(config) if products else config
    if config.points:
        config = replace(config, lamp=replace(config.lamp, warm_up_s=0))
    # On any free port: a page must not find another test's device where its own was.
    with patch("ripelight.screen.server.USUAL_PORT", 0), Daemon(config, LeapingClock()) as daemon:
        if config.points:
            daemon.world.rig.unit.waits = False
        loop = threading.Thread(target=daemon.loop.run)
        loop.start()
        try:
            yield daemon
        finally:
            daemon.device.commands.put(Stop())
            loop.join()


class Client:
    def __init__(self, url):
        self.address = urlsplit(url).hostname, urlsplit(url).port

    def request(self, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection(*self.address, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def get(self, name):
        response = self.request(f"/api/{name}")
        assert response.status == 200, response.body
        return json.loads(response.body)

    def do(self, do, status=200, **fields):
        response = self.request("/api/do", json.dumps({"do": do, **fields}), Content_Type="application/json")
        assert response.status == status, response.body
        return json.loads(response.body)

    def press(self, choice=None, times=1):
        """Returns the state once the press has been served."""
        if choice:
            self.do("present", choice=choice)
        for _ in range(times):
            self.do("scan")
            state = until(lambda: not (state := self.get("state"))["scanning"] and state)
        return state

    def take_references(self):
        choices = {"take_dark": "cap", "take_white": "white", "wait_spectrometer": None}
        while (code := until(lambda: self.get("state")["prompt"])["code"]) in choices:
            if choices[code]:
                self.press(choices[code])

    def start_lot(self, name, **details):
        before = self.get("lots/open")
        self.do("startlot", name=name, **details)
        return until(lambda: (lot := self.get("lots/open")) and lot["id"] != (before or {}).get("id") and lot)

    def scan_fruit(self, kind):
        self.press(kind, times=4)
        return until(lambda: self.get("state")["verdict"])["readings"]
