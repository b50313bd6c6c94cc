from pathlib import Path
from typing import Any

import click

from ripelight_tools.commands._data import ANY_FILE, FILE, cube_options
from ripelight_tools.commands._outputs import check_outputs


@click.command()
@click.argument("bundle", type=FILE)
@click.argument("cube", type=FILE)
@click.option("--out", required=True, type=ANY_FILE, help="The picture.")
@click.option("--temperature-c", type=click.FloatRange(-30, 70), help="The fruit's temperature in °C.")
@cube_options
def command(bundle: Path, cube: Path, out: Path, temperature_c: float | None, **options: Any) -> None:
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
    cubes = cube_reader(options, model.bundle.conditions.cube)
    for name, reading in paint(model, cubes, cube, out, temperature_c).items():
        if reading.status != "ok":
            click.echo(f"{name} is {reading.status}: {reading.reason}", err=True)
    click.echo(f"Wrote {out}", err=True)
