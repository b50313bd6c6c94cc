"""`auto` against tuned PLS on measured spectra: nested cross-validation, then the test rows as a report."""

from dataclasses import replace

import numpy as np

from benchmarks.shared import SHARED
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.modelling import Trained, train
from ripelight_tools.readers.load import read

SEEDS = (0, 1, 2)
SETS = {"grape_sugar": "sugar_g_l", "tecator": "fat", "cassava": "dry_matter", "corn": "protein"}


def measured(name: str, **wanted: str) -> Dataset:
    """A measured set, or those of its rows whose columns hold the wanted values."""
    data = read(SHARED / "data" / f"{name}.csv")
    for column, value in wanted.items():
        data = data.take(np.array(data.column(column)) == value)
    return replace(data, instrument=wanted.get("instrument"))


def _compare(
    data: Dataset, target: str, figure: str, group: str | None = None
) -> tuple[list[float], list[Trained]]:
    """For PLS and then `auto`: the figure's mean over the fold seeds, and the bundle of the first seed."""
    runs = [
        [train(data, target, method=method, split="split", group=group, seed=seed) for seed in SEEDS]
        for method in ("pls", "auto")
    ]
    means = [float(np.mean([getattr(each.figures, figure) for each in run])) for run in runs]
    return means, [run[0] for run in runs]


def main() -> None:
    print("| Set | CV, PLS | CV, auto | Ratio | Test, PLS | Test, auto | Covered | Uncertain | Refused |")
    print("|---|---|---|---|---|---|---|---|---|")
    ratios, shares, counts = [], [], []
    for name, target in SETS.items():
        data = measured(name, instrument="m5") if name == "corn" else measured(name)
        (pls, auto), bundles = _compare(data, target, "rmse")
        tests = [each.model.bundle.validation.test_figures for each in bundles]
        ratios.append(auto / pls)
        shares.append([tests[1][share] for share in ("coverage", "uncertain", "refused")])
        counts.append(len(bundles[1].test_readings))
        cells = [f"{value:.3g}" for value in (pls, auto, ratios[-1], tests[0]["rmse"], tests[1]["rmse"])]
        print(f"| {name}, RMSE |", *(f"{c} |" for c in cells), *(f"{share:.1%} |" for share in shares[-1]))
    pooled = np.average(shares, axis=0, weights=counts)
    print(
        f"| all four | | | {np.exp(np.log(ratios).mean()):.2f} | | |", *(f"{share:.1%} |" for share in pooled)
    )
    (pls, auto), bundles = _compare(measured("melon_cultivar"), "cultivar", "accuracy", "block")
    tests = [each.model.bundle.validation.test_figures for each in bundles]
    print(
        f"| melon_cultivar, accuracy | {pls:.3f} | {auto:.3f} | | {tests[0]['accuracy']:.3f} | "
        f"{tests[1]['accuracy']:.3f} | | {tests[1]['uncertain']:.1%} | {tests[1]['refused']:.1%} |"
    )


if __name__ == "__main__":
    main()
