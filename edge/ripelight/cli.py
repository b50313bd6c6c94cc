"""The `ripelight` command. A subcommand is the `command` of a module in a commands package."""

import errno
import importlib
import io
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import click

from ripelight.errors import InputError, how_to_install
from ripelight.files import DISK_FULL

_NO_MEMORY = "the input needs more memory than there is; split it, or use fewer scans"


def _command_modules() -> Iterator[tuple[str, str, str]]:
    """Each command's name, module and section. The device's come first, with no search for entry points."""

    def inside(package: str, section: str) -> Iterator[tuple[str, str, str]]:
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
            if not module.name.startswith("_"):
                yield module.name.replace("_", "-"), f"{package}.{module.name}", section

    yield from inside("ripelight.commands", "device")
    from importlib.metadata import entry_points

    for entry in entry_points(group="ripelight.commands"):
        yield from inside(entry.module, entry.name)


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name, _, _ in _command_modules()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name, module, _ in _command_modules():
            if name == cmd_name:
                command: click.Command = importlib.import_module(module).command
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, commands in groupby(_command_modules(), key=lambda found: found[2]):
            with formatter.section(f"{section.title()} commands"):
                formatter.write_dl(
                    [
                        (name, importlib.import_module(module).command.get_short_help_str(200))
                        for name, module, _ in commands
                    ]
                )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _refusals():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _refusals():
            return super().invoke(ctx)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()  # at exit, a failure would be too late to explain
    except InputError as error:
        raise _Refusal(str(error)) from error
    except MemoryError as error:
        raise _Refusal(_NO_MEMORY) from error
    except ModuleNotFoundError as error:
        raise _Refusal(how_to_install(error)) from error
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise _Refusal(_NO_MEMORY) from error
        if error.filename is not None:
            raise _Refusal(f"{error.filename}: {error.strerror}") from error
        if error.errno not in DISK_FULL:
            raise
        sys.stdout = io.StringIO()  # or else Python tries once more to write what is left
        raise _Refusal(f"the output could not be written: {error.strerror}") from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(package_name="ripelight")
def main() -> None:
    """Look inside fruit with light. Start with `ripelight demo`."""
    for stream in (sys.stdout, sys.stderr):  # fruit and lots have Chinese names, whatever the locale
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
