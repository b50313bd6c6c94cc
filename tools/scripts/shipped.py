"""Rebuilds the demo's bundles from simulated fruit: `make models`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ripelight.csv_output import write_csv
from ripelight.emulator.camera import Pear, simulate_trays
from ripelight.emulator.simulate import Species, simulate, table
from ripelight_tools.data.dataset import Dataset
from ripelight_tools.modelling import Trained, train
from ripelight_tools.readers.load import read


def simulated(species: Species, count: int, seed: int) -> Dataset:
    """What `ripelight simulate` writes, as `train` reads it."""
    with TemporaryDirectory() as folder:
        write_csv(path := Path(folder, "fruit.csv"), table(simulate(species, count, seed)))
        return replace(read(path), source=f"simulated {species}s")


def simulated_pears() -> Dataset:
    """Five days' cubes, each with its own references, so that the model learns none of their noise."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        days = {f"day{day}": simulate_trays(folder / f"day{day}", 60, seed=day) for day in range(1, 6)}
        pears = [pear._replace(fruit=f"{day}/{pear.fruit}") for day in days for pear in days[day]]
        write_csv(folder / "lab.csv", [Pear._fields, *pears])
        data = read(folder, lab=folder / "lab.csv", mask_nm=815.8, threshold=0.2)
    return replace(data, source="simulated pears")


def train_shipped() -> Iterator[tuple[str, Trained]]:
    # The demo grows its fruit from seed 0, so it meets none of these.
    pomelos, melons = simulated("pomelo", 900, seed=1), simulated("melon", 240, seed=1)
    yield "pomelo", train(pomelos, "granulation", method="cnn")
    yield "pomelo_brix", train(pomelos, "brix", method="cnn", unit="°Bx")
    yield "melon", train(melons, "residue", method="gadf-cnn", must_catch=["chlorothalonil", "imidacloprid"])
    yield "pear_brix", train(simulated_pears(), "brix", method="pls", unit="°Bx")


if __name__ == "__main__":
    for name, trained in train_shipped():
        trained.save(Path(sys.argv[1], f"{name}.rlm"), report=False)
        print(f"{name}.rlm: {trained.model.bundle.provenance.method}. {trained.summary}", flush=True)
