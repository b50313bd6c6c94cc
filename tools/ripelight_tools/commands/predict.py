"""`ripelight predict`."""

from pathlib import Path

import click

from ripelight_tools.commands._bundles import ANY_FILE, bundle_argument
from ripelight_tools.commands._data import DATA, Read, data_options
from ripelight_tools.commands._options import fruit_option, temperature_option
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@bundle_argument
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--out", type=ANY_FILE, help="Write a file that suits Excel.")
@fruit_option
@temperature_option
@data_options
def command(
    bundle: Path,
    data: tuple[Path, ...],
    out: Path | None,
    fruit: str | None,
    temperature: str | None,
    read: Read,
) -> None:
    """Read recorded spectra with a bundle: CSV, one row a fruit.

    \b
    ripelight predict pear.rlm new_pears.csv
    """
    from ripelight.csv_output import write_csv
    from ripelight.model.runtime import Model
    from ripelight_tools.prediction import read_fruit

    check_outputs(out)
    model = Model.load(bundle)
    readings = read_fruit(model, read(data, cube=model.bundle.conditions.cube), fruit, temperature)
    note = "Model trained on simulated fruit." if model.bundle.simulated else ""
    rows = [
        (name, each.status, each.value, each.low, each.high, f"{each.reason} {note}".strip())
        for name, each in readings
    ]
    write_csv(out, [("fruit", "status", "value", "low", "high", "reason"), *rows])
