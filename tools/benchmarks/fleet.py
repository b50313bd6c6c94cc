"""A fleet through Mosquitto into PostgreSQL, with a collector killed and the broker restarted on the way.

Each emulated device is the real store and publisher, fed with made-up readings. The baseline is the
collector that a user would write: paho, and one insert and commit a message.
"""

import json
import logging
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import psycopg
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.daemon_timing import cpu_s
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
_PLAIN = "public.plain"
_SESSIONS = "SELECT pid FROM pg_stat_activity WHERE client_port > 0 AND pid != pg_backend_pid()"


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
def _delivering(
    broker: Mosquitto, folder: Path, devices: int, each: int
) -> Iterator[tuple[float, list[Publisher]]]:
    """Give every device a backlog, let all deliver at once, and yield when they began and their links."""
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
        links = [
            parts.enter_context(Publisher(s, settings, s.folder.name, Alarms(), describe)) for s in stores
        ]
        began = time.monotonic()
        gate.set()
        yield began, links


def _count(db: FleetDatabase, table: str = "readings") -> int:
    return int(db.rows(f"SELECT count(*) FROM {table}")[0][0])


def collect(url: str, folder: Path, devices: int, each: int, *, faults: bool) -> Result:
    made = devices * each
    with Mosquitto(folder / "broker") as broker, ExitStack() as parts:
        doomed, _ = (parts.enter_context(_collector(broker, url, folder / f"{n}.log")) for n in (1, 2))
        db = parts.enter_context(opened(url))
        db.rows("TRUNCATE readings")
        began, _ = parts.enter_context(_delivering(broker, folder, devices, each))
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
            db.execute(f"INSERT INTO {_PLAIN} VALUES (%s, %s) ON CONFLICT DO NOTHING", row)

        client = paho.Client(CallbackAPIVersion.VERSION2)
        client.on_message = store
        client.on_subscribe = lambda *_: print(flush=True)
        client.connect("127.0.0.1", port)
        client.subscribe("ripelight/+/reading", qos=1)
        client.loop_forever()


@contextmanager
def _plain(broker: Mosquitto, url: str) -> Iterator[subprocess.Popen[bytes]]:
    script = f"from benchmarks.fleet import plain_collector; plain_collector({broker.port}, {url!r})"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def _baseline(url: str, folder: Path, devices: int, each: int) -> float:
    made = devices * each
    with (
        Mosquitto(folder / "broker") as broker,
        opened(url) as db,
        _plain(broker, url),
        _delivering(broker, folder, devices, each) as (began, _),
    ):
        _until(lambda: _count(db, _PLAIN) >= made)
        return made / (time.monotonic() - began)


def _alone(url: str, folder: Path, devices: int, each: int, *, plain: bool) -> tuple[float, float]:
    """One collector's readings a second: on the clock, and of its and its server process's processor time.

    It is held while the devices deliver, as they take more CPU than it does.
    """
    made, table = devices * each, _PLAIN if plain else "readings"
    with Mosquitto(folder / "broker") as broker, opened(url) as db:
        db.rows(f"TRUNCATE {table}")
        with _plain(broker, url) if plain else _collector(broker, url, folder / "log") as process:
            process.send_signal(signal.SIGSTOP)
            with _delivering(broker, folder, devices, each) as (_, links):
                _until(lambda: not any(link.health().backlog for link in links))
            pids = [process.pid, *(row[0] for row in db.rows(_SESSIONS))]
            began, used = time.monotonic(), sum(map(cpu_s, pids))
            process.send_signal(signal.SIGCONT)
            _until(lambda: _count(db, table) >= made)
            return made / (time.monotonic() - began), made / (sum(map(cpu_s, pids)) - used)


@click.command()
@click.option("--devices", default=200)
@click.option("--each", default=300, help="Readings of each device.")
@click.option("--faults/--no-faults", default=True, help="Also kill a collector and restart the broker.")
def main(devices: int, each: int, faults: bool) -> None:
    if (programs := find_postgres()) is None:
        raise SystemExit("PostgreSQL is not installed")
    log.setLevel("ERROR")
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with scratch_folder() as name, postgres(programs) as url:
        with opened(url, create=True) as db:
            db.rows(f"CREATE TABLE {_PLAIN} (id TEXT PRIMARY KEY, payload TEXT)")
        plain = _baseline(url, Path(name) / "plain", devices, each // 10)  # enough to show its rate
        rows = []
        runs = {"two collectors": False} | ({"one killed, broker restarted": True} if faults else {})
        for label, faulty in runs.items():
            result = collect(url, Path(name) / label, devices, each, faults=faulty)
            assert result.made == result.stored == result.distinct, result
            rows.append((label, result.made / result.seconds, plain))
        # The plain one waits for the disk after every message, and the ratio would then be the disk's.
        unsynced = f"{url}?options=-csynchronous_commit%3Doff"
        alone = (_alone(unsynced, Path(name) / str(p), devices, each // 2, plain=p) for p in (False, True))
        labels = (
            "one collector, readings waiting at the broker, no waiting for the disk",
            "the same, by processor time",
        )
        rows += zip(labels, *alone, strict=True)
    print(f"| {devices} emulated devices x {each} | readings/s | plain collector, no faults | ratio |")
    print("|---|---|---|---|")
    for label, rate, plain in rows:
        print(f"| {label} | {rate:.0f} | {plain:.0f} | {rate / plain:.1f}x |")


if __name__ == "__main__":
    main()
