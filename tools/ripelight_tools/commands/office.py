from contextlib import ExitStack
from pathlib import Path

import click

from ripelight_tools.commands._data import DATA
from ripelight_tools.commands._office import home, outlines_option


@click.command()
@click.argument("source", type=DATA, required=False)
@click.option("--demo", is_flag=True, help="Show a simulated season instead.")
@click.option(
    "--listen", default="127.0.0.1", metavar="ADDRESS", help="0.0.0.0 opens it to the network, with a token."
)
@click.option("--port", type=click.IntRange(1, 65535), help="The office's port. Default: 8331.")
@outlines_option
@click.option("--tiles", metavar="URL", help="A map's tiles, as https://HOST/{z}/{x}/{y}.png.")
@click.option("--tiles-credit", default="", metavar="TEXT", help="The attribution that their owner asks for.")
def command(
    source: Path | str | None,
    demo: bool,
    listen: str,
    port: int | None,
    outlines: Path | None,
    tiles: str | None,
    tiles_credit: str,
) -> None:
    """Show which block is ready, how each grower did, and which device is off, in a browser.

    SOURCE is a collector's SQLite file or postgresql:// URL, or one device's data folder or backup.

    Example: ripelight office fleet.db
    """
    import gc
    import signal
    import tempfile
    import time

    from ripelight.screen.access import invitation
    from ripelight.screen.settings import ScreenSettings
    from ripelight_tools.office.source import open_source
    from ripelight_tools.office.web.asking import Tiles
    from ripelight_tools.office.web.server import Office

    if demo == (source is not None):
        raise click.UsageError("give either SOURCE or --demo")
    try:
        settings = ScreenSettings(listen=listen, port=port)
    except ValueError as error:
        raise click.UsageError(f"--{error}") from None
    map_tiles = Tiles.checked(tiles, tiles_credit) if tiles else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its scratch files are removed
    try:
        with ExitStack() as held:
            if demo:
                from ripelight_tools.office.demo.season import write_season

                click.echo("Simulating a season.", err=True)
                folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="ripelight-office-")))
                write_season(str(source := folder / "demo.db"), folder / "demo.geojson")
            office = Office(
                held.enter_context(open_source(str(source), home(), outlines)), settings, home(), map_tiles
            )
            held.callback(office.close)
            gc.freeze()  # or else a page would now and then wait while every lot is searched for cycles
            click.echo(invitation(office.links, "office"))
            while True:
                time.sleep(3600)
    except KeyboardInterrupt:
        pass
