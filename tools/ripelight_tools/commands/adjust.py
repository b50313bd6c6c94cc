"""`ripelight adjust`."""

from pathlib import Path

import click

from ripelight_tools.commands._bundles import ANY_FILE, bundle_argument, target_option
from ripelight_tools.commands._data import DATA, Read, data_options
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
def command(
    bundle: Path,
    data: tuple[Path, ...],
    out: Path,
    target: str | None,
    fruit: str | None,
    temperature: str | None,
    read: Read,
) -> None:
    """Correct a bundle's bias or slope from ten or more fruit.

    \b
    ripelight adjust pear.rlm september.csv --out pear-september.rlm
    """
    from ripelight.model.runtime import Model
    from ripelight_tools.training.build import save
    from ripelight_tools.upkeep.adjust import adjust

    check_outputs(out)
    model = Model.load(bundle)
    result = adjust(model, read(data, cube=model.bundle.conditions.cube), target, fruit, temperature)
    if result.data:
        save(result.data, out)
    click.echo(result)
    click.echo(f"Wrote {out}." if result.data else f"So {out} was not written.")
