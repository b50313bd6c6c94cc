"""The option of every command that reads a device's database, or a collector's."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ripelight.errors import InputError

if TYPE_CHECKING:
    from ripelight.store.archive import Archive

_COLLECTOR = b"RLFL"  # the application id, at byte 68 of its SQLite file


class _Place(click.Path):
    """A folder or a file; or a URL, which stays text."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if "://" in str(value) else super().convert(value, param, ctx)


data_dir_option = click.option(
    "--data-dir",
    "--db",
    "data_dir",
    required=True,
    type=_Place(exists=True, path_type=Path),
    help="The device's data folder, or a backup; or a collector's SQLite file or postgresql:// URL.",
)


def archive(place: Path | str) -> "Archive":
    if isinstance(place, Path) and not _is_collector(place):
        from ripelight.store.archive import DeviceArchive

        return DeviceArchive(place)
    from importlib.metadata import entry_points

    for entry in entry_points(group="ripelight.commands", name="workstation"):
        found: Archive = importlib.import_module(f"{entry.module}._archive").CollectorArchive(str(place))
        return found
    raise InputError('for a collector\'s database, run in the Ripelight folder: pip install ".[tools]"')


def _is_collector(place: Path) -> bool:
    if not place.is_file():
        return False
    with place.open("rb") as file:
        return file.read(72)[68:] == _COLLECTOR
