from pathlib import Path

import click

from ripelight.commands._data_dir import archive, data_dir_option


@click.command()
@data_dir_option
@click.option("--lot", metavar="NAME", help="Only the lots of this name, or the one with this id.")
@click.option("--since", metavar="TIME", help="From this date or time; local unless it has a zone.")
@click.option("--until", metavar="TIME", help="Up to this time, or to the end of this date.")
@click.option("--spectra", is_flag=True, help="One row a scan, with its spectrum, as `train` reads it.")
@click.option(
    "--fruit", is_flag=True, help="One row a fruit, with its lot's details and each model's answer."
)
@click.option("--all", "everything", is_flag=True, help="Voided fruit too; with --fruit, also the diverted.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A file, which Excel opens.")
def command(
    data_dir: Path | str,
    lot: str | None,
    since: str | None,
    until: str | None,
    spectra: bool,
    fruit: bool,
    everything: bool,
    out: Path | None,
) -> None:
    """Write stored readings as CSV, also while the daemon runs.

    Example: ripelight export --data-dir data --lot "Row 4" --out row4.csv
    """
    from ripelight.csv_output import write_csv
    from ripelight.store.archive import Form
    from ripelight.store.export import Selection

    if spectra and fruit:
        raise click.UsageError("give --spectra or --fruit, not both")
    selection = Selection(lot=lot, since=since, until=until, everything=everything)
    form: Form = "spectra" if spectra else "fruit" if fruit else "readings"
    with archive(data_dir).export(form, selection) as (rows, left_out):
        if left_out:
            click.echo(f"Left out {left_out} emulated scans, as there are real ones.", err=True)
        write_csv(out, rows)
