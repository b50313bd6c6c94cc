"""`ripelight transfer`."""

from pathlib import Path

import click

from ripelight_tools.commands._bundles import ANY_FILE, bundle_argument
from ripelight_tools.commands._data import DATA, Read, data_options
from ripelight_tools.commands._options import fruit_option
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@bundle_argument
@click.option("--source", required=True, type=DATA, help="Samples measured on the bundle's own instrument.")
@click.option("--destination", required=True, type=DATA, help="The same samples on the new instrument.")
@click.option("--out", required=True, type=ANY_FILE, help="The bundle for the new instrument.")
@fruit_option
@data_options
def command(bundle: Path, source: Path, destination: Path, out: Path, fruit: str | None, read: Read) -> None:
    """Move a bundle to another instrument.

    --quantity, --instrument and the other options for data describe the destination.

    \b
    ripelight transfer pear.rlm --source old.csv --destination new.csv --instrument FLMS01234 --out new.rlm
    """
    from ripelight.model.runtime import Model
    from ripelight_tools.readers.load import read_dataset
    from ripelight_tools.report.text import missing_conditions
    from ripelight_tools.training.build import save
    from ripelight_tools.upkeep.transfer import transfer

    check_outputs(out)
    model = Model.load(bundle)
    moved = transfer(model, read_dataset([source]), read([destination]), fruit)
    save(moved.data, out)
    click.echo("\n".join(moved.lines))
    for line in missing_conditions(Model.load(out).bundle):
        click.echo(line, err=True)
