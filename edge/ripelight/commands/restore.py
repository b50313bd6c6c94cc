from pathlib import Path

import click


@click.command()
@click.argument("backup", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--data-dir",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The device's data folder.",
)
def command(backup: Path, data_dir: Path) -> None:
    """Put a backup in the place of a stopped device's database, which is kept.

    Example: ripelight restore /media/stick/monday.db --data-dir data
    """
    from ripelight.store.recovery import restore

    count, kept = restore(backup, data_dir)
    click.echo(f"Restored {count} readings to {data_dir}.", err=True)
    if kept:
        click.echo(f"The database that was there is kept in {kept}.", err=True)
