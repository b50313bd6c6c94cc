"""An emulated spectrometer on the kernel's own USB: one end of a socket goes to the USB/IP host controller.

The messages are those of Documentation/usb/usbip_protocol.rst in Linux. The descriptors are invented.
"""

import errno
import socket
import struct
import threading
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

_ATTACH = Path("/sys/devices/platform/vhci_hcd.0/attach")
_REQUEST = struct.Struct(">II4x4I12x8s")
_UNLINK, _SUBMITTED, _UNLINKED = 2, 3, 4
_FULL_SPEED, _HIGH_SPEED = 2, 3
_GET_STATUS, _GET_DESCRIPTOR, _GET_CONFIGURATION = 0, 6, 8


def _descriptors(unit):
    endpoints = b"".join(struct.pack("<4BHB", 7, 5, address, 2, size, 0) for address, size in unit.endpoints)
    interface = bytes([9, 4, 0, 0, len(unit.endpoints), 255, 0, 0, 0]) + endpoints
    ids = unit.design.vendor, unit.design.product
    return {
        1: struct.pack("<2BH4B3H4B", 18, 1, 0x200, 255, 0, 0, 64, *ids, 2, 0, 0, 0, 1),
        2: struct.pack("<2BH5B", 9, 2, 9 + len(interface), 1, 1, 0, 0x80, 250) + interface,
    }


class Cable:
    def __init__(self, unit):
        self.mute = False  # firmware that has frozen answers no command
        self.answered = 0
        self._unit = unit
        self._descriptors = _descriptors(unit)
        self._reads = {}  # that wait for a reply, by their numbers
        self._replies = defaultdict(deque)
        self._commands = SimpleQueue()
        self._lock = threading.RLock()
        self._socket, kernels = socket.socketpair()
        with kernels:
            fast = any(size > 64 for _, size in unit.endpoints)
            _ATTACH.write_text(f"0 {kernels.fileno()} 1 {_HIGH_SPEED if fast else _FULL_SPEED}")
        for work in (self._listen, self._obey):
            threading.Thread(target=work, daemon=True).start()

    def unplug(self):
        self._socket.shutdown(socket.SHUT_RDWR)

    def _listen(self):
        with suppress(OSError), self._socket.makefile("rb") as stream:
            while len(header := stream.read(_REQUEST.size)) == _REQUEST.size:
                kind, number, inward, endpoint, other, length, setup = _REQUEST.unpack(header)
                if kind == _UNLINK:  # libusb has given up the transfer `other`
                    with self._lock:
                        waited = self._reads.pop(other, None)
                        self._answer(number, status=-errno.ECONNRESET if waited else 0, kind=_UNLINKED)
                elif not inward:
                    data = stream.read(length)
                    self._answer(number, length=length)
                    if endpoint:
                        self._commands.put(data)
                elif endpoint:
                    with self._lock:
                        self._reads[number] = endpoint | 0x80, length
                        self._deliver()
                else:
                    descriptor = self._descriptors.get(setup[3], b"")
                    known = {_GET_STATUS: b"\0\0", _GET_DESCRIPTOR: descriptor, _GET_CONFIGURATION: b"\1"}
                    data = known.get(setup[1], b"")
                    self._answer(number, data[:length], 0 if data else -errno.EPIPE)
        self._commands.put(None)

    def _obey(self):
        unit = self._unit
        while (command := self._commands.get()) is not None:
            if self.mute:
                continue
            unit.receive(command)
            self.answered += 1
            with self._lock:
                for endpoint in [*unit.replies]:
                    if reply := unit.replies.pop(endpoint):
                        self._replies[endpoint].append(reply)
                self._deliver()

    def _deliver(self):
        """A transfer ends with the reply that it reads, as it does at a short packet."""
        for number, (endpoint, length) in [*self._reads.items()]:
            if waiting := self._replies[endpoint]:
                self._answer(number, bytes(waiting[0][:length]))
                del self._reads[number], waiting[0][:length]
                if not waiting[0]:
                    waiting.popleft()

    def _answer(self, number, data=b"", status=0, length=0, kind=_SUBMITTED):
        with self._lock, suppress(OSError):
            self._socket.sendall(struct.pack(">II12xiI20x", kind, number, status, length or len(data)) + data)
