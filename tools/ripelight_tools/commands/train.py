from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import DATA, data_options
from ripelight_tools.commands._options import recipe_option, training_options
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The bundle, M.rlm."
)
@click.option("--method", help="auto (the default), pls, cnn, gadf-cnn, or another that the manual lists.")
@recipe_option
@click.option("--row", metavar="NAME", help="The recipe's row to fit. Default: the paper's own method.")
@click.option("--unit", default="", help="The target's unit, shown with each reading.")
@training_options
@data_options
def command(data: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Fit and validate a model, and write its bundle and report.

    \b
    ripelight train pears.csv --target brix --quantity reflectance --out pear.rlm
    ripelight train pears.csv --target brix --recipe pear --out pear.rlm
    """
    from ripelight_tools.modelling import train
    from ripelight_tools.report.text import cautions

    if out.suffix.lower() == ".html":
        raise click.UsageError("--out names the bundle, such as M.rlm; the report goes beside it as M.html")
    check_outputs(out, report := out.with_suffix(".html"))
    trained = train(data, verbose=True, **options)
    trained.save(out)
    click.echo(trained)
    click.echo("\n".join([*cautions(trained), f"Wrote {out}, and its report {report}."]), err=True)
