from pathlib import Path

import click

from ripelight_tools.commands._data import FILE


@click.command()
@click.argument("sheet", type=FILE)
@click.option(
    "--data-dir",
    "--db",
    "place",
    required=True,
    metavar="PLACE",
    help="A device's data folder, a collector's SQLite file, or a postgresql:// URL.",
)
@click.option("--lot", metavar="NAME", help="Look only in this lot, where the sheet has no column lot.")
@click.option("--device", metavar="ID", help="Take only this device's rows, and look only among its fruit.")
def command(sheet: Path, place: str, lot: str | None, device: str | None) -> None:
    """Join a sheet of laboratory values to stored fruit, also while the daemon runs.

    The sheet has a column of fruit names or ids, and one for each thing measured. Names that fit no fruit,
    or several, are listed and left out.

    Example: ripelight lab brix.xlsx --data-dir data
    """
    from ripelight.errors import InputError
    from ripelight.non_detects import non_detect
    from ripelight_tools.laboratory import Scope, into_collector, into_device
    from ripelight_tools.readers.databases import is_collector
    from ripelight_tools.readers.sheet import read_sheet

    table, scope = read_sheet(sheet), Scope(lot, device)
    joined = (
        into_collector(table, place, scope) if is_collector(place) else into_device(table, Path(place), scope)
    )
    for warning in table.warnings:
        click.echo(warning, err=True)
    for places, cause in joined.problems:
        click.echo(f"Left out {table.source}, {' and '.join(places)}: {cause}", err=True)
    if not joined.values:
        raise InputError(f"{table.source}: no value could be joined to a stored fruit")
    targets = ", ".join(dict.fromkeys(value.target for value in joined.values))
    click.echo(f"Stored {targets} for {len({value.fruit_id for value in joined.values})} fruit.", err=True)
    if below := sum(non_detect(value.value) is not None for value in joined.values):
        click.echo(
            f"{below} of the values are below the laboratory's limit, and were stored as such.", err=True
        )
