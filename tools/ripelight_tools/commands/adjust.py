"""`ripelight adjust`."""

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
@click.option("--out", required=True, type=ANY_FILE, help="The corrected bundle.")
@target_option
@fruit_option
@temperature_option
@data_options
def command(bundle: Path, data: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Correct a bundle's bias or slope from ten or more fruit.

    \b
    ripelight adjust pear.rlm september.csv --out pear-september.rlm
    """
    from ripelight_tools.calibration.adjust import adjust

    check_outputs(out)
    result = adjust(bundle, data, **options)
    if result.changed:
        result.save(out)
    click.echo(result)
    click.echo(f"Wrote {out}." if result.changed else f"So {out} was not written.")
