from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._bundles import bundle_argument, report_option
from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import fruit_option
from ripelight_tools.commands._results import check_places, write


@click.command()
@bundle_argument
@click.option("--source", required=True, type=DATA, help="Samples measured on the bundle's own instrument.")
@click.option("--destination", required=True, type=DATA, help="The same samples on the new instrument.")
@click.option("--out", required=True, type=ANY_FILE, help="The bundle for the new instrument.")
@report_option
@fruit_option
@data_options
def command(bundle: Path, out: Path, report: Path | None, **options: Any) -> None:
    """Move a bundle to another instrument.

    --quantity, --instrument and the other options for data describe the destination.

    \b
    ripelight transfer pear.rlm --source old.csv --destination new.csv --instrument FLMS01234 --out new.rlm
    """
    from ripelight_tools.calibration.transfer import transfer
    from ripelight_tools.report.text import missing_conditions

    check_places(out, report)
    result = transfer(bundle, **options)
    click.echo(result)
    write(result, bundle, out, report)
    for line in missing_conditions(result.model.bundle):
        click.echo(line, err=True)
