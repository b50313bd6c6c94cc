"""The screen's addresses."""

import errno
import logging
import os
from pathlib import Path
from urllib.parse import parse_qsl

import msgspec

from ripelight.errors import InputError
from ripelight.notices import Code, notice
from ripelight.screen import access, live
from ripelight.screen.actions import Controls, act
from ripelight.screen.declined import Declined
from ripelight.screen.download import download
from ripelight.screen.settings import USUAL_PORT, ScreenSettings
from ripelight.screen.stored import Stored
from ripelight.screen.web import Request, Server

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
_KINDS = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


class ScreenServer:
    def __init__(self, settings: ScreenSettings, controls: Controls) -> None:
        self._controls = controls
        self._token = access.ensure_token(controls.store.folder) if settings.on_network else None
        self._files = {f"/{path.name}": path for path in STATIC.iterdir()} | {"/": STATIC / "index.html"}
        self._stored = Stored(controls.store.folder)
        self._server = self._listen(settings)
        self._links = access.links(settings.listen, self._server.server_address[1], self._token)
        self.url = self._links[0]

    def announce(self) -> None:
        if self._token and "NOTIFY_SOCKET" in os.environ:  # the journal is no place for the token
            log.info("The screen is on the network. `ripelight link` shows its link.")
        else:
            log.info("%s", access.invitation(self._links))

    def close(self) -> None:
        self._server.close()
        self._stored.close()

    def _listen(self, settings: ScreenSettings) -> Server:
        port = settings.port or USUAL_PORT
        try:
            return Server((settings.listen, port), self._answer)
        except OSError as error:
            if error.errno == errno.EADDRINUSE and not settings.port and not settings.on_network:
                return Server((settings.listen, 0), self._answer)
            raise InputError(
                f"screen: cannot listen on {settings.listen}:{port}: {error.strerror}"
            ) from error

    def _answer(self, request: Request) -> None:
        path, _, query = request.path.partition("?")
        if request.command == "GET" and (file := self._files.get(path)):  # these hold nothing of the device
            request.reply(200, file.read_bytes(), _KINDS[file.suffix])
            return
        try:
            self._serve(request, path, dict(parse_qsl(query)))
        except Declined as declined:
            request.reply(declined.status, msgspec.json.encode(declined.notice))
        except InputError as error:
            request.reply(400, msgspec.json.encode(notice(Code.not_done, cause=str(error).rstrip("."))))

    def _serve(self, request: Request, path: str, query: dict[str, str]) -> None:
        if not access.admits(request.headers, query.get("token", ""), self._token):
            raise Declined(403, Code.not_admitted)
        controls = self._controls
        answer: object = {}
        match request.command, path:
            case "GET", "/api/state":
                answer = {**live.state(controls.snapshot()), "demo": controls.demo and controls.demo.state()}
            case "GET", "/api/records":
                answer = {**self._stored.records(query.get("lot")), "charts": controls.drift.charts}
            case "GET", "/api/readings.csv" | "/api/spectra.csv":
                download(
                    request,
                    controls.store.folder,
                    controls.snapshot(),
                    query.get("lot", ""),
                    "spectra" in path,
                )
                return
            # No other site's form or script can send this type without the browser asking us first.
            case "POST", "/api/do" if request.headers.get_content_type() == "application/json":
                act(controls, request.body)
            case _:
                raise Declined(404, Code.not_done, cause="the screen has no such address")
        request.reply(200, msgspec.json.encode(answer))
