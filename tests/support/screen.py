"""A demo device running in real time, and a client of its screen."""

import http.client
import json
import socket
import threading
from contextlib import closing, contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

from ripelight.clock import Clock
from ripelight.daemon.demo import demo_config
from ripelight.daemon.wiring import Daemon
from ripelight.scan.commands import Stop
from ripelight.screen.settings import ScreenSettings
from tests.support.waiting import until


@pytest.fixture
def networked(monkeypatch):
    """The rules of a network, on loopback."""
    monkeypatch.setattr(ScreenSettings, "on_network", True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        return ScreenSettings(port=free.getsockname()[1])


@contextmanager
def running(profile, folder, **changes):
    config = replace(demo_config(profile, folder, None, hands_free=False), **changes)
    if config.points:
        config = replace(config, lamp=replace(config.lamp, warm_up_s=0))
    # On any free port: a page must not find another test's device where its own was.
    with patch("ripelight.screen.server.USUAL_PORT", 0), Daemon(config, Clock()) as daemon:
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
        self.press("cap")
        self.press("white")

    def scan_fruit(self, kind):
        self.press(kind, times=4)
        return until(lambda: self.get("state")["verdict"])["readings"]
