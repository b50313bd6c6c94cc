from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import ANY_FILE, DATA, data_options
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@click.option("--out", type=ANY_FILE, help="A file, in place of stdout.")
@click.option("--pixels", is_flag=True, help="Cubes: a row for each pixel, in place of each fruit.")
@data_options
def command(files: tuple[Path, ...], out: Path | None, pixels: bool, **options: Any) -> None:
    """Turn files, folders or cubes into one wide CSV.

    It has the descriptive columns, then one column per wavelength, ascending, in nm.

    \b
    Example:
      ripelight convert scans/ --lab brix.xlsx --out mango.csv
    """
    from ripelight.csv_output import write_csv
    from ripelight_tools.readers.load import read
    from ripelight_tools.readers.write import wide_rows

    check_outputs(out)
    data = read(files, everything=True, pixels=pixels, **options)
    write_csv(out, wide_rows(data))
    if out:
        click.echo(f"Wrote {len(data)} spectra of {data.spectra.shape[1]} points to {out}", err=True)
