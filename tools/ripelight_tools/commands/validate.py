"""`ripelight validate`."""

from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._bundles import ANY_FILE, bundle_argument, target_option
from ripelight_tools.commands._data import DATA, data_options
from ripelight_tools.commands._options import fruit_option, temperature_option
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@bundle_argument
@click.argument("data", nargs=-1, required=True, type=DATA)
@click.option(
    "--out", type=ANY_FILE, help="If it passes, write a bundle approved for this instrument and fruit."
)
@target_option
@fruit_option
@temperature_option
@data_options
def command(bundle: Path, data: tuple[Path, ...], out: Path | None, **options: Any) -> None:
    """Test a bundle on new fruit with laboratory values.

    The exit status is 0 only if the bundle is confirmed, on every instrument in the data.

    \b
    ripelight validate pear.rlm september.csv
    """
    from ripelight_tools.calibration.validate import validate

    check_outputs(out)
    result = validate(bundle, data, **options)
    click.echo(result)
    if out:
        result.save(out)
        click.echo(f"Wrote {out}.", err=True)
    if not result.confirmed:
        raise SystemExit(1)
