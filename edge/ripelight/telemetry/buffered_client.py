"""paho's client with buffers on its socket.

paho makes three system calls to read a packet, and one to write it. Each call hands the interpreter lock
to another thread and waits to get it back, which costs the scan loop more than the packet does.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from paho.mqtt import client as paho

_BUFFER_BYTES = 65536  # more than a TLS record, so no decrypted bytes stay behind in the socket


class BufferedClient(paho.Client):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.unread = bytearray()  # taken from the socket, so a selector no longer reports it
        self._unsent = bytearray()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Packets are only queued during the block, and are written together at its end."""
        self.on_socket_register_write = lambda *_: None  # paho leaves the writing to whoever sets this
        try:
            yield
        finally:
            self.on_socket_register_write = None
        if self.want_write():
            self.loop_write()

    def _sock_recv(self, bufsize: int) -> bytes:
        if not self.unread:
            self.unread += super()._sock_recv(_BUFFER_BYTES)
        data = bytes(self.unread[:bufsize])
        del self.unread[:bufsize]
        return data

    def _sock_send(self, buf: bytes | bytearray) -> int:
        """The last packet never waits here, so `want_write` stays true until all of them have gone."""
        if self.want_write() and len(self._unsent) < _BUFFER_BYTES:
            self._unsent += buf
            return len(buf)
        while (sent := super()._sock_send(self._unsent + buf)) <= len(self._unsent):
            del self._unsent[:sent]
        sent -= len(self._unsent)
        self._unsent.clear()
        return sent
