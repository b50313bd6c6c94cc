"""`ripelight validate`."""

from pathlib import Path

import click

from ripelight_tools.commands._bundles import ANY_FILE, bundle_argument, target_option
from ripelight_tools.commands._data import DATA, Read, data_options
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
def command(
    bundle: Path,
    data: tuple[Path, ...],
    out: Path | None,
    target: str | None,
    fruit: str | None,
    temperature: str | None,
    read: Read,
) -> None:
    """Test a bundle on new fruit with laboratory values.

    The exit status is 0 only if the bundle is confirmed, on every instrument in the data.

    \b
    ripelight validate pear.rlm september.csv
    """
    from ripelight.model.runtime import Model
    from ripelight_tools.training.build import save
    from ripelight_tools.upkeep.validate import validate

    check_outputs(out)
    model = Model.load(bundle)
    result = validate(model, read(data, cube=model.bundle.conditions.cube), target, fruit, temperature)
    click.echo(result)
    if out:
        save(result.approved(), out)
        click.echo(f"Wrote {out}.", err=True)
    if result.objection:
        raise SystemExit(1)
