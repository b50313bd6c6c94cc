from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import recipe_option, training_options
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="The bundle, M.rlm. Several targets give M-TARGET.rlm, or TARGET.rlm in a folder.",
)
@click.option("--method", help="auto (the default), pls, cnn, gadf-cnn, or another that the manual lists.")
@recipe_option
@click.option("--row", metavar="NAME", help="The recipe's row to fit. Default: the paper's own method.")
@click.option("--unit", multiple=True, help="Shown with each reading. One for each target, or TARGET=UNIT.")
@click.option("--predictions", type=ANY_FILE, help="Also save the report's out-of-fold predictions as CSV.")
@training_options
@data_options
def command(
    data: tuple[Path, ...],
    out: Path,
    target: tuple[str, ...],
    unit: tuple[str, ...],
    predictions: Path | None,
    **options: Any,
) -> None:
    """Fit and validate a model, and write its bundle and report.

    \b
    ripelight train pears.csv --target brix --quantity reflectance --out pear.rlm
    ripelight train pears.csv --target brix --recipe pear --out pear.rlm
    ripelight train pears.csv --target brix --unit Brix --target firmness --unit N --out pear.rlm
    """
    from ripelight.csv_output import write_csv
    from ripelight_tools.modelling import train
    from ripelight_tools.modelling.several import paths_for, with_units
    from ripelight_tools.report.predictions import out_of_fold_rows
    from ripelight_tools.report.text import cautions

    if out.suffix.lower() == ".html":
        raise click.UsageError("--out names the bundle, such as M.rlm; the report goes beside it as M.html")
    units, several = with_units(list(target), unit), len(target) > 1
    bundles = paths_for(out, units) if several else dict.fromkeys(units, out)
    tables = {} if predictions is None else dict.fromkeys(units, predictions)
    tables = paths_for(predictions, units, ".csv") if several and predictions else tables
    check_outputs(
        *bundles.values(), *(path.with_suffix(".html") for path in bundles.values()), *tables.values()
    )
    if several:
        found = train(data, units, verbose=True, **options)
    else:
        found = {name: train(data, name, unit=own, verbose=True, **options) for name, own in units.items()}
    for name, path in bundles.items():
        (trained := found[name]).save(path)
        click.echo(f"\n{name}\n{trained}" if several else trained)
        wrote = f"Wrote {path}, and its report {path.with_suffix('.html')}."
        click.echo("\n".join([*cautions(trained), wrote]), err=True)
        if name in tables:
            write_csv(tables[name], out_of_fold_rows(trained.evaluation))
