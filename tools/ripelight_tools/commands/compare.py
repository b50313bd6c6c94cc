from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import recipe_option, training_options
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--method", multiple=True, help="Repeatable, or a list with commas. Default: all but the CNNs.")
@recipe_option
@click.option("--row", metavar="NAME", multiple=True, help="Only this row of the recipe. Repeatable.")
@click.option(
    "--learning-curve", is_flag=True, help="Also fit the recipe's method, or the best, to fewer fruit."
)
@click.option("--out", type=ANY_FILE, help="Also save the table as CSV.")
@training_options
@data_options
def command(data: tuple[Path, ...], out: Path | None, target: tuple[str, ...], **options: Any) -> None:
    """Put methods, or a paper's rows, side by side on the same folds.

    \b
    ripelight compare pears.csv --target brix
    ripelight compare pears.csv --target brix --recipe pear --learning-curve
    """
    from ripelight_tools.modelling import compare
    from ripelight_tools.modelling.several import paths_for

    tables = {} if out is None else paths_for(out, target, ".csv") if target[1:] else {target[0]: out}
    check_outputs(*tables.values())
    for number, name in enumerate(dict.fromkeys(target)):
        try:
            comparison = compare(data, name, verbose=True, **options)
        except KeyboardInterrupt as so_far:
            click.echo(so_far)
            raise
        click.echo("\n" * bool(number) + str(comparison))
        if name in tables:
            comparison.save(tables[name])
