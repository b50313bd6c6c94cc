from pathlib import Path
from typing import Any, cast

import click

from ripelight_tools.commands._bundles import target_option
from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import fruit_option
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--model", "bundle", type=ANY_FILE, help="Prefer the fruit that this bundle is unsure of.")
@click.option("--count", type=click.IntRange(1, 10_000), default=20, help="How many the laboratory can take.")
@click.option("--out", type=ANY_FILE, help="Write a file that suits Excel.")
@target_option
@fruit_option
@data_options
def command(
    data: tuple[Path, ...],
    bundle: Path | None,
    count: int,
    out: Path | None,
    target: str | None,
    fruit: str | None,
    **options: Any,
) -> None:
    """List the fruit most worth sending to the laboratory.

    \b
    ripelight suggest /var/lib/ripelight --model pear.rlm --count 20
    """
    from ripelight.csv_output import write_csv
    from ripelight.model.runtime import Model
    from ripelight_tools.calibration.suggest import suggest
    from ripelight_tools.readers.load import ReadOptions, read_with

    check_outputs(out)
    model = Model.load(bundle) if bundle else None
    cube = model.bundle.conditions.cube if model else None
    dataset, _ = read_with(data, cast(ReadOptions, options), {"fruit": fruit}, cube=cube)
    columns = dataset.columns or {"place": dataset.places}
    chosen = suggest(dataset, count, model, target, fruit)
    write_csv(
        out, [[*columns, "why"], *([*(cells[row] for cells in columns.values()), why] for row, why in chosen)]
    )
