from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._bundles import bundle_argument, report_option, target_option
from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._options import fruit_option, temperature_option
from ripelight_tools.commands._results import check_places, write


@click.command()
@bundle_argument
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option("--out", required=True, type=ANY_FILE, help="The corrected bundle.")
@target_option
@report_option
@fruit_option
@temperature_option
@data_options
def command(bundle: Path, data: tuple[Path, ...], out: Path, report: Path | None, **options: Any) -> None:
    """Correct a bundle's bias or slope from five or more fruit.

    \b
    ripelight adjust pear.rlm september.csv --out pear-september.rlm
    """
    from ripelight_tools.calibration.adjust import adjust

    check_places(out, report)
    result = adjust(bundle, data, **options)
    click.echo(result)
    write(result, bundle, out, report)
    if not result.changed:
        click.echo(f"So {out} was not written.")
