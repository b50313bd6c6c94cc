from pathlib import Path

import click

from ripelight.commands._data_dir import data_dir_option


@click.command()
@data_dir_option
@click.option("--lot", metavar="NAME", help="Only this lot.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A file, which Excel opens.")
def command(data_dir: Path, lot: str | None, out: Path | None) -> None:
    """Write each lot's statistics as CSV, with 95% confidence limits.

    Example: ripelight lots --data-dir data
    """
    from ripelight.csv_output import write_csv
    from ripelight.lots.summary import summary_rows
    from ripelight.store import lots
    from ripelight.store.database import reading

    with reading(data_dir) as db:
        chosen = [lots.named(db, lot)] if lot else lots.recent(db)[::-1]
        if not chosen:
            click.echo("No lot has been started. Start one on the screen, or with a barcode.", err=True)
        write_csv(out, summary_rows((each, lots.summaries(db, each)) for each in chosen))
