"""Where the office listens, and its link."""

import errno
import os
from pathlib import Path

from ripelight.errors import InputError
from ripelight.screen import access
from ripelight.screen.settings import ScreenSettings
from ripelight.screen.web import Server, Site
from ripelight_tools.office.source import Source
from ripelight_tools.office.web.asking import Asking, Tiles
from ripelight_tools.office.web.rendering import compile_templates
from ripelight_tools.office.web.routes import VIEWS, add_routes
from ripelight_tools.office.web.words import Words

USUAL_PORT = 8331
_MOST_BODY = 28_000_000  # a file of 20 MB, in base64


class Office:
    """`home` is the folder that keeps the token."""

    def __init__(
        self, source: Source, settings: ScreenSettings, home: Path, tiles: Tiles | None = None
    ) -> None:
        token = None
        if settings.on_network:
            home.mkdir(0o700, parents=True, exist_ok=True)
            token = access.ensure_token(home)
        _warm_up(source)
        add_routes(site := Site(token), source, tiles)
        self._server = _listen(settings, site)
        self.links = access.links(settings.listen, self._server.port, token)

    def close(self) -> None:
        self._server.close()


def _warm_up(source: Source) -> None:
    """So that the first visit to a page is as quick as the others."""
    compile_templates()
    with source.reading() as db:
        source.ledger.read(db, patiently=True)
        for name in ("harvest", "laboratory", "models"):
            VIEWS[name](Asking(name, {}, Words("en"), source, db, None))


def _listen(settings: ScreenSettings, site: Site) -> Server:
    port = settings.port or USUAL_PORT
    try:
        return Server((settings.listen, port), site, _MOST_BODY)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and not settings.port and not settings.on_network:
            return Server((settings.listen, 0), site, _MOST_BODY)
        raise InputError(
            f"cannot listen on {settings.listen}:{port}: {os.strerror(error.errno or 0)}"
        ) from error
