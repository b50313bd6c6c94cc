from pathlib import Path

import click

from ripelight.commands._data_dir import archive, data_dir_option


@click.command()
@data_dir_option
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The copy.")
def command(data_dir: Path | str, out: Path) -> None:
    """Copy the database and check the copy, also while the daemon runs.

    Example: ripelight backup --data-dir data --out /media/stick/monday.db
    """
    click.echo(f"Copied {archive(data_dir).back_up(out)} readings to {out}.", err=True)
