from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._bundles import bundle_argument
from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import fruit_option, temperature_option
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@bundle_argument
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--out", type=ANY_FILE, help="Write a file that suits Excel.")
@fruit_option
@temperature_option
@data_options
def command(bundle: Path, data: tuple[Path, ...], out: Path | None, **options: Any) -> None:
    """Read recorded spectra with a bundle: CSV, one row a fruit, with the data's own columns last.

    \b
    ripelight predict pear.rlm new_pears.csv
    """
    from ripelight.csv_output import write_csv
    from ripelight_tools.prediction import as_model, reading_columns
    from ripelight_tools.report.fruit_table import beside, csv_rows

    check_outputs(out)
    model = as_model(bundle)
    columns, others = reading_columns(model, data, **options)
    own = {name: columns[name] for name in ("fruit", "status", "value", "low", "high", "reason")}
    write_csv(out, csv_rows(beside(own, others), model.bundle.rule))
