"""The screen as a part of the daemon: where it listens, and its link."""

import errno
import logging
import os

from ripelight.errors import InputError
from ripelight.screen import access
from ripelight.screen.actions import Controls
from ripelight.screen.routes import add_routes
from ripelight.screen.settings import USUAL_PORT, ScreenSettings
from ripelight.screen.stored import Stored
from ripelight.screen.web import Server, Site

log = logging.getLogger(__name__)


class ScreenServer:
    def __init__(self, settings: ScreenSettings, controls: Controls) -> None:
        self._token = access.ensure_token(controls.store.folder) if settings.on_network else None
        self._stored = Stored(controls.store.folder)
        add_routes(site := Site(self._token), controls, self._stored)
        self._server = _listen(settings, site)
        self._links = access.links(settings.listen, self._server.port, self._token)
        self.url = self._links[0]

    def announce(self) -> None:
        if self._token and "NOTIFY_SOCKET" in os.environ:  # the journal is no place for the token
            log.info("The screen is on the network. `ripelight link` shows its link.")
        else:
            log.info("%s", access.invitation(self._links))

    def close(self) -> None:
        self._server.close()
        self._stored.close()


def _listen(settings: ScreenSettings, site: Site) -> Server:
    port = settings.port or USUAL_PORT
    try:
        return Server((settings.listen, port), site)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and not settings.port and not settings.on_network:
            return Server((settings.listen, 0), site)
        cause = os.strerror(error.errno or 0)
        raise InputError(f"screen: cannot listen on {settings.listen}:{port}: {cause}") from error
