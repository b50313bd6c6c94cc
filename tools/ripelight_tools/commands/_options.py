"""The options that say what to learn, which `train` and `compare` share, in part with other commands."""

from collections.abc import Callable
from pathlib import Path

import click

from ripelight_tools.commands._data import FILE

cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    help="A Dask scheduler, as tcp://host:8786. It needs the cluster extra, and Ripelight on each worker.",
)
fruit_option = click.option(
    "--fruit", metavar="COL", help="Rows with the same value are scans of one fruit. Default: an id column."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="The same seed, the same result."
)
temperature_option = click.option("--temperature", metavar="COL", help="The column of fruit temperatures.")

recipe_option = click.option(
    "--recipe", metavar="NAME|FILE", help="pomelo, pear, camellia, melon, apple, or your own TOML file."
)

_OPTIONS = (
    click.option(
        "--target",
        metavar="COL",
        required=True,
        multiple=True,
        help="The value or class to learn. Repeatable.",
    ),
    fruit_option,
    click.option(
        "--group",
        metavar="COL",
        help="What validation leaves out whole, or none. Default: days or batches.",
    ),
    click.option("--split", metavar="COL", help="A column that says train or test; or Cal, Tuning, Val Ext."),
    click.option(
        "--holdout",
        type=click.Choice(("kennard-stone", "spxy", "random", "none"), case_sensitive=False),
        help="How to choose test fruit. Default: as the recipe does, else none.",
    ),
    click.option("--test-share", type=click.FloatRange(0.05, 0.5), help="The share held out. Default: 0.25."),
    click.option(
        "--leave-out", metavar="COL=VALUE", multiple=True, help="Test on a season or orchard. Repeatable."
    ),
    temperature_option,
    click.option("--classes", is_flag=True, help="The target holds classes, though they look like numbers."),
    click.option("--range", type=(float, float), metavar="NM NM", help="Use only these wavelengths."),
    click.option(
        "--must-catch", metavar="CLASS", multiple=True, help="Make a screen for this class. Repeatable."
    ),
    click.option("--miss-rate", type=click.FloatRange(0, 0.5), help="What a screen may miss. Default: 0.05."),
    click.option(
        "--optics",
        type=FILE,
        help="Apple recipe: a sheet of the flesh's optical properties or sphere readings, to fine-tune on.",
    ),
    click.option(
        "--point",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Apple recipe: a folder of the same apples under a point source, to compare with.",
    ),
    click.option("--bins", is_flag=True, help="Apple recipe: grade the target into bins."),
    seed_option,
    cluster_option,
)


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
