"""Every command as a user calls it, on a usual input and on one ten times its size. All data is simulated.

`run`, `collect`, `soak` and `deploy` are left out, as they wait for devices or go on until stopped.
A child's peak memory starts from its parent's, so this module imports nothing large.
"""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ripelight.telemetry.mosquitto import Mosquitto

# What a user would write instead.
_READ = "import pandas; d = pandas.read_csv('fruit.csv'); x = d.iloc[:, 7:].to_numpy()"
_TUNE = f"""{_READ}
import pickle
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
search = GridSearchCV(PLSRegression(scale=False), {{'n_components': range(1, 26, 4)}})
cross_val_score(search, x, d.brix, n_jobs=-1)
pickle.dump(search.fit(x, d.brix), open('pls.pickle', 'wb'))"""
_PREDICT = f"{_READ}; import pickle; print(*pickle.load(open('pls.pickle', 'rb')).predict(x), sep='\\n')"
PEERS = {
    "train --method pls": ("scikit-learn, nested, on raw spectra only", _TUNE),
    "predict": ("pandas and scikit-learn", _PREDICT),
    "convert": ("pandas", f"{_READ}; d.to_csv('pandas.csv')"),
}

# In order: later commands use what earlier ones wrote. The number is the usual size, or 0 if there is none.
COMMANDS = [
    ("--help", 0, "", "--help"),
    ("demo, station", 100, "fruit", "demo --count {n} --data-dir data"),
    ("demo, probe", 20, "fruit", "demo --profile probe --count {n} --data-dir probe"),
    ("demo, bench", 20, "fruit", "demo --profile bench --count {n} --data-dir bench"),
    ("export", 100, "fruit", "export --data-dir data"),
    ("export --spectra", 100, "fruit", "export --data-dir data --spectra"),
    ("lots", 100, "fruit", "lots --data-dir data"),
    ("backup", 100, "fruit", "backup --data-dir data --out copy.db"),
    ("lab", 100, "fruit", "lab lab.csv --data-dir data"),
    ("doctor", 100, "fruit", "doctor device.toml"),
    ("link", 0, "", "link device.toml"),
    ("outputs-off", 0, "", "outputs-off device.toml"),
    ("simulate", 200, "spectra", "simulate pomelo --count {n} --seed 11 --out fruit.csv"),
    ("inspect", 200, "spectra", "inspect fruit.csv"),
    ("convert", 200, "spectra", "convert fruit.csv --out tidy.csv"),
    ("train --method pls", 200, "spectra", "train fruit.csv --target brix --method pls --out pls.rlm"),
    ("train", 200, "spectra", "train fruit.csv --target brix --out auto.rlm"),
    ("train --method cnn", 200, "spectra", "train fruit.csv --target brix --method cnn --out cnn.rlm"),
    ("compare", 200, "spectra", "compare fruit.csv --target brix --method pls,k-elm,elm"),
    ("predict", 200, "spectra", "predict pls.rlm fruit.csv"),
    ("replay", 200, "spectra", "replay cnn.rlm fruit.csv --data-dir replay --broker {broker}"),
    ("", 200, "", "simulate pomelo --count {n} --seed 13 --out new.csv"),
    ("validate", 200, "spectra", "validate auto.rlm new.csv"),
    ("adjust", 200, "spectra", "adjust auto.rlm new.csv --out adjusted.rlm"),
    ("suggest", 200, "spectra", "suggest fruit.csv"),
    ("", 20, "", "simulate pomelo --count {n} --seed 12 --out pairs.csv"),
    ("transfer", 20, "pairs", "transfer pls.rlm --source pairs.csv --destination pairs.csv --out moved.rlm"),
    ("simulate-cubes", 30, "fruit", "simulate-cubes pears --count {n}"),
    (
        "train, cubes",
        30,
        "fruit",
        "train pears --lab pears/lab.csv --target brix --method pls --out pear.rlm",
    ),
    ("map", 0, "", "map pear.rlm pears/tray001.hdr --out map.png"),
    ("", 0, "", "photons run --layer 1.38,1,20,0.9,inf --photons 1000"),  # Numba compiles once
    ("photons run", 10**6, "photons", "photons run --layer 1.38,0.5,20,0.9,inf --photons {n}"),
    ("keygen", 0, "", "keygen deploy.key"),
]

_DEVICE = """name = "benchmark"
data_dir = "data"
models = []
[emulator]
fruit = "melon"
[lamp]
pin = { line = 17 }
warm_up_s = 1
longest_on_s = 60
[points]
"""


def measure(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with (folder / "messages.txt").open("w+") as messages:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=messages, stderr=messages)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            messages.seek(0)
            raise SystemExit(f"{shlex.join(arguments)} failed:\n{messages.read()[-1000:]}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def _walk(scale: int) -> dict[str, str]:
    cells = {}
    with TemporaryDirectory() as name, Mosquitto(Path(name)) as broker:
        folder = Path(name)
        (folder / "device.toml").write_text(_DEVICE)
        (folder / "lab.csv").write_text(
            "fruit,brix\n" + "".join(f"F{n + 1},11\n" for n in range(100 * scale))
        )
        for label, size, _, line in COMMANDS:
            if scale > 1 and not size:
                continue
            arguments = shlex.split(line.format(n=size * scale, broker=broker.url))
            seconds, megabytes = measure(["-m", "ripelight", *arguments], folder)
            cells[label] = f"{seconds:.2f} s, {megabytes:.0f} MB"
            if label in PEERS:
                cells[f"{label}/peer"] = f"{measure(['-c', PEERS[label][1]], folder)[0] / seconds:.1f}"
            print(label, cells[label], file=sys.stderr)
    return cells


def main() -> None:
    usual, large = _walk(1), _walk(10)
    print("| Command | Usual size | Usual | Ten times | Peer: its time over ours |\n|---|---|---|---|---|")
    for label, size, unit, _ in COMMANDS:
        peer = ""
        if label in PEERS:
            peer = f"{PEERS[label][0]}: {usual[f'{label}/peer']} and {large[f'{label}/peer']}"
        if label:
            amount = f"{size:,} {unit}" if size else ""
            print(f"| {label} | {amount} | {usual[label]} | {large.get(label, '')} | {peer} |")


if __name__ == "__main__":
    main()
