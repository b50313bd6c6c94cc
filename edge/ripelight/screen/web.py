"""HTTP, by Bottle and waitress, with the screen's limits and the rules that hold for every address."""

import logging
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl
from weakref import WeakKeyDictionary

import bottle
import msgspec
from waitress import wasyncore
from waitress.server import create_server

from ripelight.errors import InputError
from ripelight.lots.rejected import Rejected
from ripelight.notices import Code, notice
from ripelight.screen.access import admits
from ripelight.screen.declined import Declined

log = logging.getLogger(__name__)

Handler = TypeVar("Handler", bound=Callable[..., object])

MOST_CONNECTIONS = 48  # a phone keeps two or three
MOST_BYTES = 16_384  # of headers, and again of body
REQUEST_S = 10.0  # to send a request, or to take a piece of the answer
_THREADS = 6  # two may be busy with downloads
_JSON = "application/json"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class File(NamedTuple):
    """An answer that is not JSON."""

    content: bytes | Iterator[bytes]
    kind: str
    disposition: str = ""
    own_style: bool = False  # a page that holds its style sheet


class Site:
    """A handler takes its path's <wildcards> and returns a File, or anything else to be sent as JSON.

    It may raise Declined or InputError. Only a `public` address answers those whom `admits` does not.
    """

    def __init__(self, token: str | None) -> None:
        self._token = token
        self.app = bottle.Bottle()
        self.app.config["catchall"] = False  # so that faults go to the log
        self._route("ANY", "<path:path>")(_no_such_address)

    def get(self, path: str, *, public: bool = False) -> Callable[[Handler], Handler]:
        return self._route("GET", path, public)

    def post(self, path: str) -> Callable[[Handler], Handler]:
        return self._route("POST", path)

    def _route(self, method: str, path: str, public: bool = False) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.app.route(path, method, lambda **wildcards: _send(self._answer(handler, public, wildcards)))
            return handler

        return add

    def _answer(self, handler: Callable[..., object], public: bool, wildcards: dict[str, str]) -> object:
        request = bottle.request
        try:
            if not (public or admits(request.environ, query("token"), self._token)):
                raise Declined(403, Code.not_admitted)
            # No other site's form or script can send this type without the browser asking us first.
            if request.method == "POST" and request.content_type.partition(";")[0].strip() != _JSON:
                _no_such_address(request.path)
            return handler(**wildcards)
        except Declined as declined:
            bottle.response.status = declined.status
            return declined.notice
        except InputError as error:
            bottle.response.status = 400
            if isinstance(error, Rejected):
                return error.notice
            log.info("%s was turned down: %s", request.path, error)  # only English says why
            return notice(Code.not_done, cause=str(error).rstrip("."))


def query(name: str) -> str:
    """A parameter of the request in hand, or ""."""
    return dict(parse_qsl(str(bottle.request.query_string))).get(name, "")


def body() -> bytes:
    return bytes(bottle.request.body.read())


def _no_such_address(path: str) -> None:
    raise Declined(404, Code.not_done, cause="the screen has no such address")


def _send(answer: object) -> bytes | Iterator[bytes]:
    file = answer if isinstance(answer, File) else File(msgspec.json.encode(answer), _JSON)
    bottle.response.headers.update(_HEADERS | {"Content-Type": file.kind})
    if file.disposition:
        bottle.response.headers["Content-Disposition"] = file.disposition
    if file.own_style:
        bottle.response.headers["Content-Security-Policy"] += "; style-src 'unsafe-inline'"
    return file.content


class Server:
    """Serves a site from threads of its own. Raises OSError if it cannot listen."""

    def __init__(self, address: tuple[str, int], site: Site, most_body: int = MOST_BYTES) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a request that waits is no news
        listener = socket.create_server(address)
        self.port: int = listener.getsockname()[1]
        self._sockets: dict[int, Any] = {}
        self._waitress: Any = create_server(
            site.app,
            self._sockets,
            sockets=[listener],
            threads=_THREADS,
            connection_limit=MOST_CONNECTIONS + 2,  # it counts its own two
            backlog=MOST_CONNECTIONS,
            max_request_header_size=MOST_BYTES,
            max_request_body_size=most_body,
            outbuf_high_watermark=262_144,  # a download waits for the phone, and does not pile up here
            log_socket_errors=False,  # phones come and go
            ident="",
        )
        self._began: WeakKeyDictionary[object, float] = WeakKeyDictionary()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="screen", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Hang up on everyone, so that no page goes on hearing from a device that has stopped."""
        self._closing = True
        self._waitress.pull_trigger()
        self._thread.join()
        for channel in list(self._waitress.active_channels.values()):
            channel.handle_close()
        # A long download must not hold up the stop, which switches the lamp off.
        self._waitress.task_dispatcher.shutdown(timeout=0.5)
        self._waitress.close()

    def _run(self) -> None:
        channels = self._waitress.active_channels
        poll = wasyncore.poll2 if hasattr(select, "poll") else wasyncore.poll  # the office runs on Windows
        while not self._closing:
            poll(REQUEST_S / 10 if channels else 3600, self._sockets)
            for channel in filter(self._is_overdue, list(channels.values())):
                with suppress(OSError):
                    channel.socket.shutdown(socket.SHUT_RDWR)

    def _is_overdue(self, channel: Any) -> bool:
        """waitress would wait for ever on a request that trickles in, or a download that nobody takes."""
        if channel.requests and not channel.total_outbufs_len:  # it is waiting for us
            return False
        since = (
            self._began.setdefault(channel.request, time.time()) if channel.request else channel.last_activity
        )
        return bool(time.time() - since > REQUEST_S)
