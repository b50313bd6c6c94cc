"""What `office` and `harvest` share."""

from pathlib import Path

import click

from ripelight_tools.commands._data import FILE

outlines_option = click.option(
    "--outlines", type=FILE, help="The blocks' outlines in GeoJSON, if they are not beside the database."
)


def home() -> Path:
    """The office's own folder, for its token and for a PostgreSQL database's outlines."""
    return Path(click.get_app_dir("ripelight")) / "office"
