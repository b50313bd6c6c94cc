"""How soon each page of the office answers, while a collector writes 200 readings a second.

The database is the demo's season many times over, on 48 devices. The baseline is what a dashboard would
ask for the list of lots: one GROUP BY over the readings.
"""

import itertools
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from urllib.request import urlopen

import click
import msgspec
from msgspec.structs import replace

from benchmarks.fruit import scratch_folder
from benchmarks.postgres import find_postgres, postgres
from ripelight.store.encoding import iso_time
from ripelight.telemetry.connection import Connection
from ripelight.telemetry.messages import topic
from ripelight.telemetry.mosquitto import Mosquitto, reserve_port
from ripelight.telemetry.settings import BrokerSettings
from ripelight_tools.fleet.database import is_url, opened
from ripelight_tools.office.demo.season import simulate, write_season
from ripelight_tools.office.web.routes import VIEWS

_PAGES = [view for view in VIEWS if view not in ("lot", "fruit")]  # those two need an id
_BASELINE = "SELECT lot_id, target, count(*), avg(value) FROM readings GROUP BY 1, 2"
_RATE = 200  # readings a second
# What differs in a copy of each table's rows, and which copies there are.
_OWN = {name: f"{name} || '.' || n" for name in ("id", "lot_id", "fruit_id", "digest")}
_DEVICE = {"device": "device || '.' || (n - n / 6 * 6)"}
_WHOSE = {
    "grower": "grower || ' ' || (n - n / 20 * 20)",
    "block": "coalesce(nullif(block, '') || '/' || (n - n / 40 * 40), '')",
}
_COPIES = {
    "readings": (_DEVICE | {"seq": "seq + 10000 * n"}, "TRUE"),
    "lots": (_DEVICE | _WHOSE, "TRUE"),
    "lot_figures": ({}, "TRUE"),
    "lot_values": ({}, "TRUE"),
    "lab": ({}, "n = n / 10 * 10"),  # one fruit in 140 goes to the laboratory
    "checks": (_DEVICE, "n <= 5"),
    "devices": (_DEVICE, "n <= 5"),
}


def fill(location: str, readings: int) -> None:
    write_season(location)
    with opened(location, write=True) as db:
        count = round(readings / db.rows("SELECT count(*) FROM readings")[0][0]) - 1
        listing = "SELECT name FROM pragma_table_info(?)"
        if is_url(location):
            listing = "SELECT attname FROM pg_attribute WHERE attrelid = CAST(? AS regclass) AND attnum > 0"
            listing += " ORDER BY attnum"
        else:
            db.rows("PRAGMA cache_size = -1000000")
        copies = " UNION ALL ".join(f"SELECT {n + 1} AS n" for n in range(count))
        with db.transaction():
            for table, (changed, which) in _COPIES.items():
                cells = ", ".join(
                    (_OWN | changed).get(row[0], str(row[0])) for row in db.rows(listing, [table])
                )
                db.rows(
                    f"INSERT INTO {table} SELECT {cells} FROM ({copies}) AS c CROSS JOIN {table} "
                    f"WHERE {which}"
                )
        if is_url(location):
            db.rows("VACUUM ANALYZE")


@contextmanager
def _running(*arguments: object, ready: str) -> Iterator[int]:
    command = [sys.executable, "-m", "ripelight", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert process.stdout
            next(line for line in process.stdout if ready in line)
            yield process.pid
        finally:
            process.terminate()


@contextmanager
def _scanning(broker: Mosquitto) -> Iterator[None]:
    """A station delivers one new lot after another, and a tenth of its fruit in none."""
    stop, station, run = threading.Event(), simulate(date.today())[-1], time.time_ns()

    def publish() -> None:
        with Connection(BrokerSettings(broker=broker.url)) as link:
            for count, old in enumerate(itertools.cycle(station.readings)):
                own = {
                    name: f"{getattr(old, name)}.{run}.{count // len(station.readings)}"
                    for name in ("id", "lot_id", "fruit_id")
                }
                if count // 2 % 10 == 0:
                    own |= {"lot": "", "lot_id": ""}
                message = replace(old, time=iso_time(time.time()), **own)
                link.answer(
                    link.publish(topic("ripelight", station.name, "reading"), msgspec.json.encode(message))
                )
                if count % 20 == 0 and stop.wait(20 / _RATE):
                    return

    (thread := threading.Thread(target=publish)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _milliseconds(url: str, pid: int) -> tuple[float, float]:
    """On the clock, and of the office's processor time, which other work on the machine does not stretch."""

    def busy() -> int:
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))

    before, began = busy(), time.perf_counter()
    with urlopen(url) as answer:
        answer.read()
    return 1000 * (time.perf_counter() - began), (busy() - before) / 1e6


def measure(location: str, folder: Path, rounds: int) -> None:
    with ExitStack() as parts, opened(location) as db:
        [(lot, fruit)] = db.rows("SELECT lot_id, fruit_id FROM readings WHERE device = 'station-1' LIMIT 1")
        before = db.rows("SELECT count(*) FROM readings")[0][0]
        began = time.perf_counter()
        db.rows(_BASELINE)
        baseline = 1000 * (time.perf_counter() - began)
        port, began = reserve_port(parts), time.perf_counter()
        pid = parts.enter_context(_running("office", location, "--port", port, ready="is at"))
        start_s = time.perf_counter() - began
        broker = parts.enter_context(Mosquitto(folder / "broker"))
        parts.enter_context(_running("collect", "--broker", broker.url, "--db", location, ready="Collecting"))
        parts.enter_context(_scanning(broker))
        pages = [
            *_PAGES,
            "deliveries?search=ridge&verdict=meets&page=2",
            f"lot?id={lot}",
            f"fruit?id={fruit}",
        ]
        addresses = [f"page/{page}" for page in pages] + [f"receipt?id={lot}"]
        times = [
            [_milliseconds(f"http://127.0.0.1:{port}/api/{each}", pid) for each in addresses]
            for _ in range(rounds)
        ]
        added = db.rows("SELECT count(*) FROM readings")[0][0] - before
        lots = db.rows("SELECT count(*) FROM lots")[0][0]
    print(f"\n{'PostgreSQL' if is_url(location) else 'SQLite'}, {before:,} readings in {lots:,} lots")
    print(
        f"It starts in {start_s:.1f} s. The collector added {added:,} meanwhile. Baseline: {baseline:.0f} ms."
    )
    print("| Page | Median, ms | Worst | Processor, median | Worst |")
    for address, own in zip(addresses, zip(*times, strict=True), strict=True):
        name = address.removeprefix("page/").partition("?id")[0]
        figures = (how(kind) for kind in zip(*own, strict=True) for how in (statistics.median, max))
        print("", name, *map(round, figures), "", sep=" | ")


@click.command()
@click.option("--readings", multiple=True, default=[200_000, 2_000_000])
@click.option("--database", "kinds", multiple=True, default=["sqlite", "postgres"])
@click.option("--rounds", default=30)
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="For SQLite files to use again."
)
def main(readings: tuple[int, ...], kinds: tuple[str, ...], rounds: int, keep: Path | None) -> None:
    for count in readings:
        with scratch_folder() as scratch:
            folder = Path(scratch)
            if "sqlite" in kinds:
                if not (file := (keep or folder) / f"fleet-{count}.db").exists():
                    fill(str(file), count)
                measure(str(file), folder, rounds)
            if "postgres" in kinds and (programs := find_postgres()):
                with postgres(programs) as url:
                    fill(url, count)
                    measure(url, folder, rounds)


if __name__ == "__main__":
    main()
