from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import DATA, data_options


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@data_options
def command(files: tuple[Path, ...], **options: Any) -> None:
    """Show what a bundle or some data holds, and how it was understood.

    \b
    Examples:
      ripelight inspect brix.rlm
      ripelight inspect scans/ --lab brix.xlsx
      ripelight inspect tray.hdr --preview masks/
    """
    from ripelight.model.runtime import Model
    from ripelight_tools.readers.load import read
    from ripelight_tools.report.inspection import aligned, describe_data, describe_model

    if all(Path(file).suffix.lower() == ".rlm" for file in files):
        click.echo("\n\n".join(aligned(describe_model(Model.load(file))) for file in files))
    else:
        click.echo(aligned(describe_data(read(files, everything=True, **options))))
