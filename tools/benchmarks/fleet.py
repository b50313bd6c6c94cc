"""A fleet through Mosquitto into PostgreSQL, with a collector killed and the broker restarted on the way.

Each emulated device is the real store and publisher, fed with made-up readings. The baseline is the
collector that a user would write: paho, and one insert and commit a message.
"""

import json
import logging
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.fruit import records, scratch_folder
from benchmarks.postgres import find_postgres, postgres
from ripelight.alarms import Alarms
from ripelight.store.settings import StoreSettings
from ripelight.store.writer import Store
from ripelight.telemetry.messages import DeviceState
from ripelight.telemetry.mosquitto import Mosquitto
from ripelight.telemetry.publisher import Publisher
from ripelight.telemetry.settings import MqttSettings
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.tables import FleetDatabase

log = logging.getLogger("ripelight")

_PATIENCE_S = 300


class Result(NamedTuple):
    made: int
    stored: int
    distinct: int  # of device and sequence number
    seconds: float


def _until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the readings did not all arrive")
        time.sleep(0.1)


@contextmanager
def _collector(broker: Mosquitto, url: str, log_file: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "ripelight", "collect", "--shared", "--broker", broker.url, "--db", url]
    with log_file.open("wb") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            _until(lambda: "Collecting" in log_file.read_text())
            yield process
        finally:
            process.kill()


@contextmanager
def _delivering(broker: Mosquitto, folder: Path, devices: int, each: int) -> Iterator[float]:
    """Give every device a backlog, let all deliver at once, and yield when they began."""
    settings, gate = MqttSettings(broker=broker.url, status_s=3), threading.Event()

    def describe() -> DeviceState:
        gate.wait()  # a publisher reports its status before it sends any reading
        return DeviceState(emulated=True)

    with ExitStack() as parts:
        stores = []
        for number in range(devices):
            stores.append(parts.enter_context(Store(folder / f"d{number}", StoreSettings(), Alarms())))
            for record in records(each, seed=number):
                stores[-1].add(record)
            stores[-1].flush()
        for store in stores:
            parts.enter_context(Publisher(store, settings, store.folder.name, Alarms(), describe))
        began = time.monotonic()
        gate.set()
        yield began


def _count(db: FleetDatabase) -> int:
    return int(db.rows("SELECT count(*) FROM readings")[0][0])


def collect(url: str, folder: Path, devices: int, each: int, *, faults: bool) -> Result:
    made = devices * each
    with Mosquitto(folder / "broker") as broker, ExitStack() as parts:
        doomed, _ = (parts.enter_context(_collector(broker, url, folder / f"{n}.log")) for n in (1, 2))
        db = parts.enter_context(opened(url))
        db.rows("TRUNCATE readings")
        began = parts.enter_context(_delivering(broker, folder, devices, each))
        if faults:
            _until(lambda: _count(db) >= made // 5)
            doomed.kill()
            _until(lambda: _count(db) >= 2 * made // 5)
            broker.stop()
            broker.start()
        _until(lambda: _count(db) >= made)
        seconds = time.monotonic() - began
        distinct = db.rows("SELECT count(*) FROM (SELECT DISTINCT device, seq FROM readings) AS d")[0][0]
        return Result(made, _count(db), distinct, seconds)


def plain_collector(port: int, url: str) -> None:
    with psycopg.connect(url, autocommit=True) as db:

        def store(_: Any, __: Any, message: paho.MQTTMessage) -> None:
            row = json.loads(message.payload)["id"], message.payload.decode()
            db.execute("INSERT INTO public.plain VALUES (%s, %s) ON CONFLICT DO NOTHING", row)

        client = paho.Client(CallbackAPIVersion.VERSION2)
        client.on_message = store
        client.on_subscribe = lambda *_: print(flush=True)
        client.connect("127.0.0.1", port)
        client.subscribe("ripelight/+/reading", qos=1)
        client.loop_forever()


def _baseline(url: str, folder: Path, devices: int, each: int) -> float:
    made = devices * each
    with Mosquitto(folder / "broker") as broker, opened(url) as db:
        db.rows("CREATE TABLE public.plain (id TEXT PRIMARY KEY, payload TEXT)")
        script = f"from benchmarks.fleet import plain_collector; plain_collector({broker.port}, {url!r})"
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout
                process.stdout.readline()
                with _delivering(broker, folder, devices, each) as began:
                    _until(lambda: db.rows("SELECT count(*) FROM public.plain")[0][0] >= made)
                    return made / (time.monotonic() - began)
            finally:
                process.kill()


def main(devices: int = 200, each: int = 300) -> None:
    if (programs := find_postgres()) is None:
        raise SystemExit("PostgreSQL is not installed")
    log.setLevel("ERROR")
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    rows = []
    with scratch_folder() as name, postgres(programs) as url:
        for label, faults in (("two collectors", False), ("one killed, broker restarted", True)):
            result = collect(url, Path(name) / label, devices, each, faults=faults)
            assert result.made == result.stored == result.distinct, result
            rows.append((label, result.made / result.seconds))
        plain = _baseline(url, Path(name) / "plain", devices, each // 6)  # enough to show its rate
    print(f"| {devices} emulated devices x {each} | readings/s | plain collector | ratio | stored |")
    print("|---|---|---|---|---|")
    for label, rate in rows:
        print(f"| {label} | {rate:.0f} | {plain:.0f} (no faults) | {rate / plain:.1f}x | each exactly once |")


if __name__ == "__main__":
    main()
