"""The screen's request times with an empty store and a full one, and the daemon's memory with it open."""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from ripelight.alarms import Alarms
from ripelight.model.reading import Reading
from ripelight.store import lots
from ripelight.store.records import FruitRecord
from ripelight.store.settings import StoreSettings
from ripelight.store.writer import Store

LIMIT_MB = 80
_REQUESTS = {
    "The page": ("/", False),
    "State": ("/api/state", False),
    "The open lot's figures, unchanged": ("/api/work", False),
    "The open lot's figures, after a change": ("/api/work", True),
    "A page of lots": ("/api/lots", False),
    "A page of fruit": ("/api/fruit", False),
    "A search for one fruit": ("/api/fruit?q=F1", False),
}
_IDLE_PROBE = """
name = "probe"
data_dir = "."
models = []
points = {}
lamp = { pin = { line = 17 }, warm_up_s = 1, longest_on_s = 30 }
emulator = { fruit = "melon" }
"""


def _connect(url: str) -> "closing[http.client.HTTPConnection]":
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60))


def _ask(link: http.client.HTTPConnection, path: str, **action: object) -> bytes:
    body = json.dumps(action).encode() if action else None
    link.request("POST" if action else "GET", path, body, {"Content-Type": "application/json"})
    response = link.getresponse()
    assert response.status == 200, response.read()
    return response.read()


@contextmanager
def watching(url: str) -> Iterator[None]:
    """Ask as an open page does: the state four times a second, and the open lot once."""
    ended = threading.Event()

    def watch() -> None:
        with _connect(url) as link:
            while not ended.is_set():
                _ask(link, "/api/lots/open")
                _ask(link, "/api/work")
                for _ in range(4):
                    _ask(link, "/api/state")
                    ended.wait(0.25)

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            yield
        finally:
            ended.set()
        watcher.result()  # raises if the screen stopped answering


@contextmanager
def _device(*arguments: str) -> Iterator[tuple[str, int]]:
    """The screen's address and the process id of a running device."""
    command = [sys.executable, "-m", "ripelight", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            yield (
                next(found[0] for line in process.stderr if (found := re.search(r"http\S+", line))),
                process.pid,
            )
        finally:
            process.terminate()


def _fill(folder: Path, count: int) -> None:
    """One open lot of made-up sugar readings."""
    with Store(folder, StoreSettings(), Alarms(), sends="nothing") as store:
        store.call(lambda db: lots.start(db, "Lot", time.time()))
        for brix in np.random.default_rng(0).normal(11, 1.2, count).tolist():
            reading = Reading(
                model="m", bundle="0", target="brix", status="ok", value=brix, low=brix - 1, high=brix + 1
            )
            record = FruitRecord(
                time=time.time(), clock_ok=True, monotonic=0, emulated=True, readings=[reading]
            )
            store.add(record, wait=True)


def request_times(folder: Path, counts: Sequence[int]) -> Iterator[tuple[str, list[float]]]:
    """Each request's median in ms, for each size of store. They take turns, so a busy moment hits all."""
    with ExitStack() as running:
        links = []
        for count in counts:
            _fill(folder / str(count), count)
            (config := folder / str(count) / "config.toml").write_text(_IDLE_PROBE)
            url, _ = running.enter_context(_device("run", str(config)))
            links.append(running.enter_context(_connect(url)))
        for name, (path, changed) in _REQUESTS.items():
            times = np.zeros((200, len(links)))
            for turn, index in np.ndindex(times.shape):
                if changed:  # after any commit, nothing worked out before is used again
                    _ask(links[index], "/api/do", do="restartchart", subject="sample")
                began = time.perf_counter()
                _ask(links[index], path)
                times[turn, index] = 1000 * (time.perf_counter() - began)
            yield name, np.median(times, axis=0).tolist()


def peak_mb(profile: str, folder: Path, seconds: float) -> float:
    """While fruit are scanned, a page is open, each view is visited, and two files are downloaded."""
    demo = _device("demo", "--profile", profile, "--data-dir", str(folder))
    with demo as (url, pid), watching(url), _connect(url) as link:
        _ask(link, "/api/do", do="startlot")
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            state = json.loads(_ask(link, "/api/state"))
            if profile == "probe" and not state["scanning"]:
                if not state["point"]:
                    choice = {"take_dark": "cap", "take_white": "white"}.get(state["prompt"]["code"], "none")
                    _ask(link, "/api/do", do="present", choice=choice)
                _ask(link, "/api/do", do="scan")
            time.sleep(0.1)
        assert state["fruit"], "no fruit was scanned"
        for path in ("lots", "lots/1/receipt", "fruit", "fruit/1", "readings.csv", "spectra.csv"):
            _ask(link, f"/api/{path}")
        status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=70, help="of scanning, for each memory figure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(f"| Request | Empty, ms | 100 readings | {options.readings:,} | Against 100 |")
        print("|---|---|---|---|---|")
        for name, (none, few, many) in request_times(Path(scratch), (0, 100, options.readings)):
            print(f"| {name} | {none:.2f} | {few:.2f} | {many:.2f} | {many / few:.1f} |")
        print(f"\n| Demo with the screen open | Peak MB | Of {LIMIT_MB} MB |\n|---|---|---|")
        for profile in ("probe", "station"):
            peak = peak_mb(profile, Path(scratch, profile), options.seconds)
            print(f"| {profile} | {peak:.1f} | {peak / LIMIT_MB:.0%} |")


if __name__ == "__main__":
    main()
