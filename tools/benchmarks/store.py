"""A backlog of 100,000 readings drained while scanning goes on, and a database of a million.

The baseline for the drain is a script that publishes and then marks one reading at a time.
"""

import json
import os
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.fruit import records, scratch_folder
from ripelight.alarms import Alarms
from ripelight.store import fruit, lots, outbox, queries
from ripelight.store.database import reading, write_database
from ripelight.store.settings import StoreSettings
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store
from ripelight.telemetry.messages import DeviceState
from ripelight.telemetry.mosquitto import Mosquitto
from ripelight.telemetry.publisher import Publisher
from ripelight.telemetry.settings import MqttSettings

_BELT_S = 0.05  # 20 fruit a second


def _resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _fill(folder: Path, count: int) -> Path:
    with Store(folder, StoreSettings(), Alarms()) as store:
        store.call(lambda db: lots.start(db, "all", time.time()))
        for record in records(count):
            store.add(record, wait=True)
    return folder


def _drain(folder: Path, broker: Mosquitto) -> tuple[float, list[float], float]:
    """Readings a second, the memory as it went, and the longest wait for a new fruit's commit."""
    settings, state = MqttSettings(broker=broker.url), DeviceState(emulated=True)
    memory, slowest = [], 0.0
    with (
        Store(folder, StoreSettings(), Alarms()) as store,
        Publisher(store, settings, "d", Alarms(), lambda: state) as link,
    ):
        began = time.monotonic()
        for record in records(10_000, points=2048):
            added = time.monotonic()
            store.add(record)
            store.flush()
            slowest = max(slowest, time.monotonic() - added)
            memory.append(_resident_mb())
            time.sleep(_BELT_S)
            if link.health().backlog <= 1:
                break
        return store.health().last_seq / (time.monotonic() - began), memory, slowest


def _plain_drain(folder: Path, broker: Mosquitto, count: int = 2000) -> float:
    client = paho.Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    with closing(write_database(folder)) as db:
        began = time.monotonic()
        for row in list(db.query("SELECT * FROM results LIMIT ?", [count])):
            client.publish("ripelight/plain/reading", json.dumps(row), qos=1).wait_for_publish()
            db.execute("DELETE FROM outbox WHERE seq = ?", [row["seq"]])
        rate = count / (time.monotonic() - began)
    client.disconnect()
    client.loop_stop()
    return rate


def _milliseconds(action: Callable[[Path], object], folder: Path) -> float:
    def once() -> float:
        began = time.perf_counter()
        action(folder)
        return time.perf_counter() - began

    return 1000 * statistics.median(once() for _ in range(15))


def _start(folder: Path) -> None:
    with Store(folder, StoreSettings(), Alarms()) as store, reading(folder) as db:
        store.flush()
        outbox.sent_through(db)
        outbox.waiting(db, 0, 1)


def _query(query: Callable[[Database], object]) -> Callable[[Path], None]:
    def run(folder: Path) -> None:
        with reading(folder) as db:
            query(db)

    return run


def main(backlog: int = 100_000, stored: int = 1_000_000) -> None:
    with scratch_folder() as name, Mosquitto(Path(name) / "broker") as broker:
        root = Path(name)
        rate, memory, slowest = _drain(_fill(root / "backlog", backlog), broker)
        plain = _plain_drain(_fill(root / "plain", 2000), broker)
        print(f"| Backlog of {backlog} | Ripelight | plain script | ratio |\n|---|---|---|---|")
        print(f"| readings/s, with 20 fruit/s arriving | {rate:.0f} | {plain:.0f} | {rate / plain:.1f}x |")
        tenth = len(memory) // 10
        print(f"| memory after a tenth, and its peak | {memory[tenth]:.1f}, {max(memory):.1f} MB | | |")
        print(f"| slowest commit of a new fruit | {1000 * slowest:.0f} ms | | |\n")

        small, large = _fill(root / "small", 100), _fill(root / "large", stored)
        actions = {
            "open and close the store": _start,
            "history of 50 fruit": _query(queries.history),
            "history of a lot": _query(
                lambda db: fruit.search(db, lot=lots.named(db, "all")[0].id, limit=50)
            ),
            "summary of a lot that holds them all": _query(
                lambda db: lots.summary(db, lots.named(db, "all")[0])
            ),
        }
        print(f"| ms | 100 stored | {stored} stored | ratio |\n|---|---|---|---|")
        for label, action in actions.items():
            few, many = _milliseconds(action, small), _milliseconds(action, large)
            print(f"| {label} | {few:.1f} | {many:.1f} | {many / few:.1f}x |")


if __name__ == "__main__":
    main()
