"""Writing what `validate`, `adjust` and `transfer` give."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ripelight.errors import InputError
from ripelight_tools.commands._outputs import check_outputs

if TYPE_CHECKING:
    from ripelight_tools.calibration.result import Result


def check_places(out: Path | None, report: Path | None) -> None:
    if out and out.suffix.lower() == ".html":
        raise click.UsageError("--out names the bundle, such as M.rlm; --report names the report")
    check_outputs(out, report or (out and out.with_suffix(".html")))


def write(result: "Result", bundle: Path, out: Path | None, report: Path | None) -> None:
    """The new bundle, if there is one and it is wanted; and the report in any case."""
    from ripelight_tools.training.build import save

    if out and result.packed:
        result.save(out, report=False)
        save(result.report().encode(), report := report or out.with_suffix(".html"))
        click.echo(f"Wrote {out}, and its report {report}.", err=True)
        return
    path = report or bundle.with_name(f"{bundle.stem}-{result.title}.html")
    try:
        check_outputs(path)
        save(result.report().encode(), path)
    except (InputError, OSError) as error:  # a bundle may lie in a folder that is not the user's
        if report:
            raise
        click.echo(f"No report was written: {error}. Name a place for it with --report.", err=True)
    else:
        click.echo(f"Wrote the report {path}.", err=True)
