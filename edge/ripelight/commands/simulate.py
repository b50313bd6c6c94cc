from pathlib import Path
from typing import Literal

import click


@click.command()
@click.argument("species", type=click.Choice(["pomelo", "melon"]))
@click.option("--count", type=click.IntRange(1, 100_000), default=300, help="How many fruit.")
@click.option(
    "--points", type=click.IntRange(1, 100), help="Scans of each fruit.  [default: pomelo 1, melon 4]"
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed, the same result.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A file to write.")
def command(
    species: Literal["pomelo", "melon"], count: int, points: int | None, seed: int, out: Path | None
) -> None:
    """Write labelled spectra of simulated fruit, as CSV.

    Pomelos have the columns granulation and brix, melons the column residue.

    Example: ripelight simulate pomelo --count 300 --out pomelo.csv
    """
    from ripelight.csv_output import write_csv
    from ripelight.emulator.simulate import simulate, table

    write_csv(out, table(simulate(species, count, seed, points)))
