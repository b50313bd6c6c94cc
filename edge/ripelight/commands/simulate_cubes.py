"""`ripelight simulate-cubes`."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", type=click.IntRange(1, 10_000), default=60, help="Pears, six to a tray.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed, the same result.")
def command(folder: Path, count: int, seed: int) -> None:
    """Fill a new folder with cubes of simulated pears, their references and lab.csv.

    \b
    Example:
      ripelight simulate-cubes pears --count 120
    """
    from ripelight.csv_output import write_csv
    from ripelight.emulator.camera import Pear, simulate_trays
    from ripelight.errors import InputError

    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: the folder is not empty; simulated cubes must not mix with others")
    write_csv(folder / "lab.csv", [Pear._fields, *simulate_trays(folder, count, seed)])
    click.echo(f"Wrote {count} simulated pears to {folder}", err=True)
