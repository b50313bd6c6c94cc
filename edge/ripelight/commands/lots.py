from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from ripelight.commands._data_dir import archive, data_dir_option
from ripelight.errors import InputError

if TYPE_CHECKING:
    from ripelight.lots.lot import Lot
    from ripelight.lots.summary import LotSummary

_NONE = "No lot has been started. Start one on the screen, or with a barcode."


@click.command()
@data_dir_option
@click.option("--lot", metavar="NAME", help="Only the lots of this name, or the one with this id.")
@click.option("--receipt", is_flag=True, help="A page to print, in HTML: of the newest lot, or of --lot.")
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", help="The receipt's language.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A file to write.")
def command(
    data_dir: Path | str, lot: str | None, receipt: bool, language: Literal["en", "zh"], out: Path | None
) -> None:
    """Write each lot's figures and verdict as CSV, with 95% confidence limits; or one lot's receipt.

    Example: ripelight lots --data-dir data
    """
    from ripelight.csv_output import write_csv
    from ripelight.lots.table import summary_rows

    chosen = archive(data_dir).lots(lot)
    if receipt:
        _write_receipt(out, *_only(chosen if lot else chosen[-1:]), language)
        return
    if not chosen:
        click.echo(_NONE, err=True)
    write_csv(out, summary_rows(chosen))


def _only(chosen: "list[tuple[Lot, LotSummary]]") -> "tuple[Lot, LotSummary]":
    if len(chosen) > 1:
        listed = "; ".join(f"{lot.id} (started {lot.started[:16]})" for lot, _ in chosen[:-9:-1])
        raise InputError(
            f"{len(chosen)} lots are called {chosen[0][0].name!r}, so give --lot an id: {listed}"
        )
    if not chosen:
        raise InputError(_NONE)
    return chosen[0]


def _write_receipt(
    out: Path | None, lot: "Lot", summary: "LotSummary", language: Literal["en", "zh"]
) -> None:
    from ripelight.files import replacing
    from ripelight.lots.receipt import receipt

    if out and out.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"{out}: a receipt is a web page, so end its name in .html; a browser prints it to PDF"
        )
    page = receipt(lot, summary, language, device=lot.device).encode()
    if out is None:
        click.echo(page)
        return
    with replacing(out) as scratch:
        scratch.write_bytes(page)
