"""`ripelight map`."""

from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import FILE, cube_options
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("bundle", type=FILE)
@click.argument("cube", type=FILE)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The picture.")
@cube_options
def command(bundle: Path, cube: Path, out: Path, **options: Any) -> None:
    """Paint a model's value over each fruit of a cube.

    \b
    Example:
      ripelight map brix.rlm tray001.hdr --out tray001.png
    """
    from ripelight.errors import InputError
    from ripelight.model.runtime import Model
    from ripelight_tools.readers.load import cube_reader
    from ripelight_tools.report.cube_maps import paint

    if out.suffix.lower() not in (".png", ".jpg", ".pdf", ".svg"):
        raise InputError(f"{out}: the picture's name must end in .png, .jpg, .pdf or .svg")
    check_outputs(out)
    model = Model.load(bundle)
    for name, reading in paint(model, cube_reader(options, model.bundle.conditions.cube), cube, out).items():
        if reading.status != "ok":
            click.echo(f"{name} is {reading.status}: {reading.reason}", err=True)
    click.echo(f"Wrote {out}", err=True)
