from pathlib import Path

import click


@click.command()
@click.option(
    "--data-dir",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The device's data folder.",
)
def command(data_dir: Path) -> None:
    """Save what can still be read of a stopped device's damaged database, which is kept.

    Example: ripelight repair --data-dir data
    """
    from ripelight.store.database import reading
    from ripelight.store.recovery import repair

    if not (kept := repair(data_dir)):
        click.echo("The database is sound, and was left as it is.", err=True)
        return
    with reading(data_dir) as db:
        saved = db.table("readings").count
    click.echo(f"Saved {saved} readings. The damaged files are kept in {kept}.", err=True)
