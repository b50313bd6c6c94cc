"""Kill a real daemon again and again while its broker comes and goes, then count what survived."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ripelight.daemon.demo import SHIPPED
from ripelight.errors import InputError
from ripelight.store.database import reading
from ripelight.store.queries import results
from ripelight.telemetry.connection import BrokerError, Connection
from ripelight.telemetry.mosquitto import Mosquitto
from ripelight.telemetry.settings import BrokerSettings

_TIMEOUT_S = 120.0
_CONFIG = """\
name = "soak"
data_dir = "data"
models = {models}
points = {{ kind = "press-bench", count = 1, scans = 1 }}
scan = {{ quantity = "counts", integration_ms = 10, frames = 1 }}
lamp = {{ pin = {{ line = 17 }}, warm_up_s = 0, longest_on_s = 3600 }}
mqtt = {{ broker = "{broker}" }}
emulator = {{ fruit = "pomelo"{operator} }}
"""


@dataclass(frozen=True)
class SoakResult:
    restarts: int  # of the broker
    stored: int
    repeats: int  # allowed: delivery is at least once
    faults: list[str]


class _Subscriber:
    def __init__(self, url: str) -> None:
        self.heard: dict[str, set[bytes]] = {}  # by id
        self.messages = 0
        self._settings = BrokerSettings(broker=url)
        self._link: Connection | None = self._connect()
        self._link.answer(self._link.subscribe("ripelight/soak/reading"))

    def _connect(self) -> Connection:
        return Connection(self._settings, "soak", manual_ack=True, keep_session=True)

    def listen(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            try:
                link = self._link = self._link or self._connect()
                link.poll(left)
                for message in link.take():
                    self.heard.setdefault(json.loads(message.payload)["id"], set()).add(message.payload)
                    self.messages += 1
                    link.acknowledge(message)
            except BrokerError:
                self.close()
                time.sleep(0.02)

    def await_ids(self, enough: Callable[[set[str]], bool]) -> None:
        deadline = time.monotonic() + _TIMEOUT_S
        while not enough(set(self.heard)) and time.monotonic() < deadline:
            self.listen(0.05)

    def close(self) -> None:
        if self._link:
            self._link.drop()
        self._link = None


@contextmanager
def _daemon(folder: Path, broker: str, scanning: bool) -> Iterator[subprocess.Popen[bytes]]:
    """It is killed when the block ends."""
    models = json.dumps(
        [str(SHIPPED / name) for name in ("pomelo.rlm", "pomelo_brix.rlm")], ensure_ascii=False
    )
    config, operator = folder / "config.toml", ", every_s = 0.001" if scanning else ""
    config.write_text(_CONFIG.format(models=models, broker=broker, operator=operator), encoding="utf-8")
    with (folder / "daemon.log").open("wb") as log:
        process = subprocess.Popen([sys.executable, "-m", "ripelight", "run", config], stderr=log)
    try:
        yield process
        if process.poll() is not None:
            raise InputError(
                f"the daemon ended by itself: {(folder / 'daemon.log').read_text('utf-8').strip()}"
            )
    finally:
        process.kill()
        process.wait()


def soak(folder: Path, kills: Iterable[int], seed: int) -> SoakResult:
    """One kill for each of `kills`, with the daemon's data, its log and the broker's files in `folder`."""
    chance, restarts, up = random.Random(seed), 0, True
    # The broker keeps what it has accepted through its outages, so that any loss is the device's.
    home = folder.absolute() / "broker"
    keeping = f"allow_anonymous true\npersistence true\npersistence_location {home}/"
    with (
        Mosquitto(home, keeping) as broker,
        closing(_Subscriber(broker.url)) as subscriber,
    ):

        def started(process: subprocess.Popen[bytes]) -> float:
            began = time.monotonic()
            while process.poll() is None and b"is running" not in (folder / "daemon.log").read_bytes():
                if time.monotonic() - began > _TIMEOUT_S:
                    raise InputError(f"the daemon does not start; see {folder / 'daemon.log'}")
                subscriber.listen(0.01)
            return time.monotonic() - began

        start_s = 0.5
        for kill in kills:
            with _daemon(folder, broker.url, scanning=True) as process:
                if kill % 5 == 4:  # some kills fall on start-up and recovery
                    subscriber.listen(chance.uniform(0.5, 1) * start_s)
                    continue
                start_s = started(process)
                if kill == 0:  # however slow the machine, there is something to lose
                    subscriber.await_ids(bool)
                subscriber.listen(chance.uniform(0.1, 0.4))
                if kill == 1 or chance.random() < 0.4:
                    broker.stop(gently=True) if up else broker.start()
                    up, restarts = not up, restarts + up
                subscriber.listen(chance.uniform(0, 0.4))
        if not up:
            broker.start()
        with _daemon(folder, broker.url, scanning=False) as process:
            started(process)
            with reading(folder / "data") as db:
                stored = [(each.id, each.seq) for each in results(db, "1 ORDER BY seq")]
                soundness = [row[0] for row in db.execute("PRAGMA integrity_check")]
            ids = {name for name, _ in stored}
            subscriber.await_ids(ids.issubset)
            subscriber.listen(0.3)  # for any id that should not come

    heard = subscriber.heard
    findings = {
        "nothing was stored, so nothing was tested": not stored,
        f"the database is damaged: {soundness[0]}": soundness != ["ok"],
        "the sequence numbers have a gap": [seq for _, seq in stored] != list(range(1, len(stored) + 1)),
        "an id is stored twice": len(ids) < len(stored),
        f"{len(ids - heard.keys())} stored readings were never delivered": ids - heard.keys(),
        f"{len(heard.keys() - ids)} delivered readings are not stored": heard.keys() - ids,
        "one id was sent for two different readings": any(len(payloads) > 1 for payloads in heard.values()),
    }
    faults = [text for text, found in findings.items() if found]
    return SoakResult(restarts, len(stored), subscriber.messages - len(heard), faults)
