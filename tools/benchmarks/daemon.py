"""The daemon against the script that a user would write, on one emulated Flame-S with no exposure wait.

Both commit each fruit's raw counts to SQLite (WAL, full sync) and publish it to Mosquitto at QoS 1.
The script always runs the pomelo paper's network in int8. Each figure is the median of several processes.
"""

import compileall
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from msgspec.structs import replace

from benchmarks.daemon_timing import cpu_s, peak_mb
from ripelight.daemon.demo import SHIPPED
from ripelight.model.bundle import pack
from ripelight.model.predictors import Member, Network, blend
from ripelight.model.runtime import Model
from ripelight.spectra.steps import Snv
from ripelight.telemetry.mosquitto import Mosquitto

FRUIT, ROUNDS, IDLE_S = 1500, 3, 10
CONFIG = """\
name = "benchmark"
data_dir = "data"
models = [{model}]
points = {{ kind = "press-bench", count = 1, scans = 1 }}
scan = {{ quantity = "counts", integration_ms = 10, frames = 1, dark_minutes = 600, white_minutes = 600 }}
lamp = {{ pin = {{ line = 17 }}, warm_up_s = 0, longest_on_s = 86400 }}
mqtt = {{ broker = "{broker}" }}
emulator = {{ fruit = "pomelo" }}
"""
ROWS = {
    "latency": "Frame to verdict, ms",
    "rate": "Fruit a second, stored and delivered",
    "cpu": "Processor time a fruit, ms",
    "start": "Start-up, s",
    "memory": "Peak memory, MB",
}
Figures = dict[str, float]


@contextmanager
def started(module: str, *arguments: object) -> Iterator[tuple[subprocess.Popen[str], float]]:
    """A process that has said that it is running, and how long that took."""
    command, began = [sys.executable, "-m", module, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            assert any("is running" in line for line in process.stderr), f"{module} did not start"
            yield process, time.perf_counter() - began
        finally:
            process.terminate()


def script(graph: Path, folder: Path, broker: Mosquitto) -> Figures:
    with started("benchmarks.daemon_script", graph, mkdtemp(dir=folder), broker.port, FRUIT) as (
        process,
        start,
    ):
        return {**json.loads(process.communicate()[0]), "start": start}


def configure(model: Path, folder: Path, broker: Mosquitto) -> Path:
    config = Path(mkdtemp(dir=folder)) / "config.toml"
    config.write_text(CONFIG.format(model=json.dumps(str(model)), broker=broker.url))
    return config


def daemon(config: Path) -> Figures:
    with started("ripelight", "run", config) as (process, start):
        time.sleep(0.5)
        at_rest = peak_mb(process.pid)  # with the command line and the screen's server
    command = [sys.executable, "-m", "benchmarks.daemon_device", str(config), str(FRUIT)]
    figures: Figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {**figures, "start": start, "memory": max(figures["memory"], at_rest)}


def idle_percent(config: Path) -> float:
    with started("ripelight", "run", config) as (process, _):
        time.sleep(1)
        before = cpu_s(process.pid)
        time.sleep(IDLE_S)
        return 100 * (cpu_s(process.pid) - before) / IDLE_S


def save_compact(folder: Path) -> Path:
    """The shipped bundle, with room for more noise.

    It learned from means of two frames or more, so its guard rightly doubts many of the single frames here.
    """
    bundle = Model.load(SHIPPED / "pomelo.rlm").bundle
    whole, *details = (replace(view, q=2 * view.q) for view in (bundle.guard.whole, *bundle.guard.details))
    classes = bundle.guard.classes
    assert classes
    classes = replace(classes, limits={label: 5 * limit for label, limit in classes.limits.items()})
    guard = replace(bundle.guard, whole=whole, details=details, classes=classes)
    (folder / "compact.rlm").write_bytes(pack(replace(bundle, guard=guard)))
    return folder / "compact.rlm"


def save_published(compact: Path, folder: Path) -> tuple[Path, Path]:
    """The compact bundle with the paper's network put in, and that network. Untrained, it is as slow."""
    from ripelight_tools.methods.networks.architectures import pomelo_cnn
    from ripelight_tools.methods.networks.quantize import graphs

    bundle = Model.load(compact).bundle
    rows = bundle.checks.rows
    network = pomelo_cnn(rows.shape[1], len(bundle.classes))
    network.layers[-1].bias.assign([20, 0, 0])  # sure of one class, as a trained one is of most fruit
    graph = graphs(network, Snv().apply(rows), stretch=False)["int8"]
    members = [Member([Snv()], Network(graph))]
    checks = replace(bundle.checks, scores=blend(members, rows))
    (folder / "published.rlm").write_bytes(pack(replace(bundle, members=members, checks=checks)))
    (folder / "published.tflite").write_bytes(graph.flatbuffer)
    return folder / "published.rlm", folder / "published.tflite"


def main() -> None:
    compileall.compile_dir(SHIPPED.parent, quiet=1)  # as pip does; the libraries of both sides have had it
    # On the project's disk: a temporary folder is often in memory, where a sync costs nothing.
    with (
        TemporaryDirectory(dir=os.curdir, prefix=".benchmark-") as scratch,
        Mosquitto(Path(scratch)) as broker,
    ):
        folder = Path(scratch).absolute()
        compact = save_compact(folder)
        published, graph = save_published(compact, folder)
        rounds = [
            [
                script(graph, folder, broker),
                *(daemon(configure(m, folder, broker)) for m in (published, compact)),
            ]
            for _ in range(ROUNDS)
        ]
        idle = idle_percent(configure(compact, folder, broker))
    print("| | Plain script | Daemon, same network | Ratio | Daemon, compact network | Ratio |")
    print("|---|---|---|---|---|---|")
    for key, title in ROWS.items():
        plain, *ours = (median(figures[key] for figures in side) for side in zip(*rounds, strict=True))
        cells = [cell for figure in ours for cell in (f"{figure:.4g}", f"{figure / plain:.2f}")]
        print(f"| {title} | {plain:.4g} | {' | '.join(cells)} |")
    print(f"\nIdle, the daemon uses {idle:.2f}% of a core.")


if __name__ == "__main__":
    main()
