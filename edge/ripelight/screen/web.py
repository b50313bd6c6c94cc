"""HTTP with limits: so many connections, and for each request so many bytes and seconds."""

import io
import logging
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

log = logging.getLogger(__name__)


MOST_CONNECTIONS = 48  # a phone keeps two or three
MOST_BYTES = 32_768  # headers and body together
REQUEST_S = 10.0  # to send a request, or to take a piece of the answer
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Rationed(io.RawIOBase):
    """A connection's input. A timeout on each read would let a trickle hold a thread for ever."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.renew()

    def renew(self) -> None:
        self._bytes, self._deadline = MOST_BYTES, time.monotonic() + REQUEST_S

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._bytes <= 0 or (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError  # http.server drops the connection on this
        self._connection.settimeout(seconds)
        count = self._connection.recv_into(buffer, min(len(buffer), self._bytes))
        self._connection.settimeout(REQUEST_S)
        self._bytes -= count
        return count


class Request(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self._input = _Rationed(self.connection)
        self.rfile = io.BufferedReader(self._input)

    def handle_one_request(self) -> None:
        self._input.renew()
        super().handle_one_request()

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not (length.isascii() and length.isdigit()):
            self.send_error(411)
        elif len(length) > 9 or int(length) > MOST_BYTES // 2:
            self.send_error(413)
        else:
            self.body = self.rfile.read(int(length))
            self.server.answer(self)

    do_POST = do_GET

    def reply(self, status: int, body: bytes, kind: str = "application/json") -> None:
        self._begin(status, {"Content-Type": kind, "Content-Length": str(len(body))})
        self.wfile.write(body)

    def begin_chunks(self, headers: dict[str, str]) -> None:
        self._begin(200, {**headers, "Transfer-Encoding": "chunked"})

    def chunk(self, piece: bytes) -> None:
        """An empty one is the last."""
        self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))

    def log_message(self, format: str, *args: Any) -> None:
        """A page asks several times a second."""

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {**_HEADERS, **headers}.items():
            self.send_header(name, value)
        self.end_headers()


class Server(socketserver.ThreadingTCPServer):
    """Not http.server's own, which looks its name up in the DNS, and so starts slowly without a network."""

    allow_reuse_address = True
    daemon_threads = True  # a long download must not hold up the stop, which switches the lamp off
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, address: tuple[str, int], answer: Callable[[Request], None]) -> None:
        super().__init__(address, Request, bind_and_activate=False)
        self.answer = answer
        self._open: set[socket.socket] = set()
        self._closing = False
        try:
            self.server_bind()
            self.server_activate()
        except OSError:
            self.server_close()
            raise
        self._thread = threading.Thread(target=self._accept, name="screen", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Hang up on everyone, so that no page goes on hearing from a device that has stopped."""
        self._closing = True
        with suppress(OSError), socket.create_connection(self.socket.getsockname(), 1):
            self._thread.join()  # that connection has woken it
        for connection in tuple(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._open.add(request)
        return len(self._open) <= MOST_CONNECTIONS

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # phones come and go
            log.exception("The screen failed to answer")

    def _accept(self) -> None:
        while not self._closing:  # serve_forever would wake twice a second to ask
            self.handle_request()
