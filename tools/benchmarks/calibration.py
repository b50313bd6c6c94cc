"""`auto` against tuned PLS on the measured sets that have a published split."""

from dataclasses import replace

import numpy as np

from benchmarks.shared import SHARED
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.modelling import train
from ripelight_tools.readers.load import read

SETS = {"grape_sugar": "sugar_g_l", "tecator": "fat", "cassava": "dry_matter", "corn": "protein"}


def measured(name: str, **wanted: str) -> Dataset:
    """A measured set, or those of its rows whose columns hold the wanted values."""
    data = read(SHARED / "data" / f"{name}.csv")
    for column, value in wanted.items():
        data = data.take(np.array(data.column(column)) == value)
    return replace(data, instrument=wanted.get("instrument"))


def main() -> None:
    print("| Set | RMSE, `pls` | RMSE, `auto` | Covered | Uncertain |\n|---|---|---|---|---|")
    for name, target in SETS.items():
        data = measured(name, instrument="m5") if name == "corn" else measured(name)
        pls, auto = (train(data, target, method=each, split="split").test_figures for each in ("pls", "auto"))
        cells = (f"{pls.rmse:.3g}", f"{auto.rmse:.3g}", auto.show("coverage"), auto.show("uncertain"))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
