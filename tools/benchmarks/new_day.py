"""`train` with no option but the target, judged on days, batches or fruit that it never saw."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.calibration import measured
from benchmarks.commands import measure
from benchmarks.shared import SHARED
from ripelight.model.decision import DISAGREE
from ripelight.model.reading import Reading
from ripelight_tools.chemometrics.codes import rows_by_code
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.data.fruit import codes_of, name_fruit
from ripelight_tools.modelling import train
from ripelight_tools.training.scoring import own_reader

# The target; the column whose every fourth value is left out (each date, of the grapes); and the RMSE of
# tuned PLS on those folds, as the data's README gives it.
SETS = {
    "grape_ripening": ("brix", "date", 1.245),
    "leek": ("dry_matter", "batch", 0.803),
    "broccoli": ("dry_matter", "batch", 1.051),
    "peach": ("brix", "fruit", 1.687),
    "plum": ("brix", "fruit", 0.530),
    "tomato_c12880ma": ("lycopene", "fruit", 0.528),
}


def _unseen(data: Dataset, target: str, column: str, method: str) -> Iterator[tuple[float, Reading, Reading]]:
    """Each fruit's laboratory value, its reading, and the reading of its first scan alone."""
    folds = codes_of(data.column(column)) % (len(data) if column == "date" else 4)
    for fold in np.unique(folds):
        model = train(data.take(folds != fold), target, method=method).model
        new, reader = data.take(folds == fold), own_reader(model)
        axis = model.bundle.conditions.wavelengths
        assert axis is not None
        assert new.wavelengths is not None
        scans = new.spectra.compress(np.isin(new.wavelengths, axis), axis=1)
        fruit = rows_by_code(name_fruit(new, None, target)[1])
        truth = new.numbers(target)[[rows[0] for rows in fruit]]
        first = reader.read_many(scans, [rows[:1] for rows in fruit])
        yield from zip(truth, reader.read_many(scans, fruit), first, strict=True)


def _covered(pairs: list[tuple[float, Reading]]) -> float:
    return float(np.mean([(r.low or 0) <= truth <= (r.high or 0) for truth, r in pairs if r.status == "ok"]))


def accuracy(method: str) -> None:
    print(f"| Set | RMSE, `{method}` | Of tuned PLS's | `ok` | Covered | From one scan | Scans disagree |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for name, (target, column, baseline) in SETS.items():
        found = list(_unseen(measured(name), target, column, method))
        errors = [float(each.value) - truth for truth, each, _ in found if each.value is not None]
        ratios.append(np.sqrt(np.mean(np.square(errors))) / baseline)
        shares = (
            np.mean([each.status == "ok" for _, each, _ in found]),
            _covered([(truth, each) for truth, each, _ in found]),
            _covered([(truth, first) for truth, _, first in found]),
            np.mean([each.code == DISAGREE for _, each, _ in found]),
        )
        refused = f" ({len(found) - len(errors)} refused)" * (len(errors) < len(found))
        cells = [
            name + refused,
            f"{ratios[-1] * baseline:.3f}",
            f"{ratios[-1]:.2f}",
            *(f"{s:.1%}" for s in shares),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"| Geometric mean | | {np.exp(np.log(ratios).mean()):.3f} | | | | |\n")


def speed() -> None:
    from n4m.model_selection import AOMRidgeRegressor

    data = measured("grape_ripening")
    fruit = rows_by_code(name_fruit(data, None, "brix")[1])
    x, y = (
        np.array([values[rows].mean(axis=0) for rows in fruit])
        for values in (data.spectra, data.numbers("brix"))
    )
    with TemporaryDirectory() as folder:
        file = str(SHARED / "data" / "grape_ripening.csv")
        ours, _ = measure(
            ["-m", "ripelight", "train", file, "--target", "brix", "--out", "m.rlm"], Path(folder)
        )
    start = time.perf_counter()
    for _ in range(6):
        AOMRidgeRegressor().fit(x, y)
    theirs = time.perf_counter() - start
    print(f"`train` on the grapes takes {ours:.1f} s, and six fits of AOMRidgeRegressor {theirs:.1f} s")
    print(f"Ratio: {ours / theirs:.2f}")


def main() -> None:
    """The arguments choose among `auto`, `cnn` or any other method, and `speed`."""
    for job in sys.argv[1:] or ["auto", "cnn", "speed"]:
        speed() if job == "speed" else accuracy(job)


if __name__ == "__main__":
    main()
