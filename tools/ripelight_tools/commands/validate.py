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
@click.option(
    "--out", type=ANY_FILE, help="If it passes, write a bundle approved for this instrument and fruit."
)
@target_option
@report_option
@fruit_option
@temperature_option
@data_options
def command(
    bundle: Path, data: tuple[Path, ...], out: Path | None, report: Path | None, **options: Any
) -> None:
    """Test a bundle on new fruit with laboratory values.

    The exit status is 0 only if the bundle is confirmed, on every instrument in the data.

    \b
    ripelight validate pear.rlm september.csv
    """
    from ripelight_tools.calibration.validate import validate

    check_places(out, report)
    result = validate(bundle, data, **options)
    click.echo(result)
    write(result, bundle, out, report)
    if out and not result.confirmed:
        result.save(out)  # which says why it cannot
    if not result.confirmed:
        raise SystemExit(1)
