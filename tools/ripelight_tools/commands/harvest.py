from pathlib import Path

import click

from ripelight_tools.commands._data import ANY_FILE, DATA
from ripelight_tools.commands._office import home, outlines_option
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("source", type=DATA)
@click.option("--target", required=True, metavar="COL", help="What was measured, such as dry_matter.")
@click.option("--min", "least", required=True, metavar="VALUE", help="A fruit passes from this value on.")
@click.option("--share", default="0.9", metavar="SHARE", help="How many must pass, as 0.9 or 90%.")
@click.option("--block", metavar="COL", help="A sheet's column of blocks, if its title does not tell.")
@click.option("--date", "day", metavar="COL", help="Its column of dates, likewise.")
@outlines_option
@click.option("--out", type=ANY_FILE, help="A file, which Excel opens.")
def command(
    source: Path | str,
    target: str,
    least: str,
    share: str,
    block: str | None,
    day: str | None,
    outlines: Path | None,
    out: Path | None,
) -> None:
    """Forecast when each block will be ready to pick, with 90% limits.

    SOURCE is a sheet with a block, a date and the value; or a collector's database, or a device's folder.

    Example: ripelight harvest visits.xlsx --target dry_matter --min 15
    """
    from ripelight.csv_output import write_csv
    from ripelight.files import is_sqlite
    from ripelight_tools.office.harvest.forecast import forecast_rows, ranked
    from ripelight_tools.office.harvest.goal import read_least, read_share
    from ripelight_tools.office.harvest.sheet import sheet_visits
    from ripelight_tools.readers.sheet import read_sheet

    check_outputs(out)
    goal = read_least(least), read_share(share)
    if isinstance(source, Path) and not (source.is_dir() or is_sqlite(source)):
        if outlines:
            raise click.UsageError("--outlines is for a database; a sheet needs a column of blocks")
        blocks, warnings = sheet_visits(read_sheet(source), target, block, day)
    else:
        from ripelight_tools.office.source import open_source
        from ripelight_tools.office.stored_harvest import stored_visits

        if block or day:
            raise click.UsageError("--block and --date name the columns of a sheet")
        with open_source(str(source), home(), outlines) as stored:
            blocks, warnings = stored_visits(stored, target)
    for warning in warnings:
        click.echo(warning, err=True)
    write_csv(out, forecast_rows(ranked(blocks, *goal)))
