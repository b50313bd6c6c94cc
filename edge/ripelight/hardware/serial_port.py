"""Lines of text to and from a serial port that may be unplugged at any moment."""

import queue
import re
import threading
import time
from collections.abc import Callable
from typing import Annotated, Any

import msgspec

from ripelight.alarms import Alarms
from ripelight.hardware.plc import Verdict
from ripelight.notices import Code, notice

_WAIT_S = 0.25  # for a read, a write or a new attempt to connect
_ABANDONED_S = 1.0  # silence after which an unfinished line is a fragment
_DRAIN_S = 0.001
_LONGEST_LINE = 4096


class SerialSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[str, msgspec.Meta(min_length=1)]
    """Use the name under `/dev/serial/by-id`."""
    baud: Annotated[int, msgspec.Meta(ge=50, le=4_000_000)] = 9600
    """The port's speed."""


class Framer:
    """Whole lines out of a port's bytes. pyserial's `readline` gives fragments, and ignores a bare CR."""

    def __init__(self) -> None:
        self._pending = b""
        self._whole = False  # the port may have opened in the middle of a line
        self._silent_s = 0.0

    def feed(self, data: bytes) -> list[str]:
        """The lines that `data` completes. No data means one read's timeout of silence."""
        self._silent_s = 0.0 if data else self._silent_s + _WAIT_S
        if not data and (not self._pending or self._silent_s >= _ABANDONED_S):
            self._pending, self._whole = b"", True
        *lines, self._pending = re.split(rb"[\r\n]", self._pending + data)
        if lines and not self._whole:
            lines, self._whole = lines[1:], True
        if len(self._pending) > _LONGEST_LINE:
            self._pending, self._whole = b"?", False
        return [text for line in lines if (text := line.decode(errors="replace").strip())]


class _Port:
    """A thread that keeps the port open, and an alarm for as long as it cannot."""

    def __init__(self, role: str, settings: SerialSettings, alarms: Alarms) -> None:
        self._settings = settings
        self._alarms = alarms
        self._code = Code[f"{role}_disconnected"]
        self.away = False  # the last attempt to use the port failed
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name=role, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        import termios

        import serial

        path = self._settings.port
        while not self._closed.is_set():
            try:
                # Closed at once on a fault: a port that is held comes back under another name.
                with serial.Serial(
                    path, self._settings.baud, timeout=_WAIT_S, write_timeout=_WAIT_S, exclusive=True
                ) as port:
                    self.away = False
                    self._alarms.clear(self._code)
                    self._serve(port)
            except (OSError, ValueError, termios.error) as error:  # ValueError: a rate the port lacks
                self.away = True
                self._alarms.set(notice(self._code, port=path, cause=str(error)))
                self._pause()

    def _pause(self) -> None:
        self._closed.wait(2 * _WAIT_S)

    def _serve(self, port: Any) -> None:
        raise NotImplementedError


class LineReader(_Port):
    """Calls `on_line` for each whole line, and `on_lost` when the device goes, both on its own thread."""

    def __init__(
        self,
        role: str,
        settings: SerialSettings,
        alarms: Alarms,
        on_line: Callable[[str], None],
        on_lost: Callable[[], None],
    ) -> None:
        self._on_line, self._on_lost = on_line, on_lost
        super().__init__(role, settings, alarms)

    def _serve(self, port: Any) -> None:
        framer = Framer()
        try:
            while not self._closed.is_set():
                for line in framer.feed(port.read(port.in_waiting or 1)):
                    self._on_line(line)
        finally:
            self._on_lost()


class LineWriter(_Port):
    """Verdicts for a PLC. A late line would land on the wrong fruit, so it is withheld instead."""

    def __init__(self, settings: SerialSettings, alarms: Alarms) -> None:
        self._verdicts: queue.SimpleQueue[Verdict] = queue.SimpleQueue()
        super().__init__("plc", settings, alarms)

    def send(self, verdict: Verdict) -> None:
        self._verdicts.put(verdict)

    def beat(self) -> None:
        """The lines have no heartbeat."""

    def close(self) -> None:
        super().close()
        self._withhold_all()

    def _withhold_all(self) -> None:
        while not self._verdicts.empty():
            self._verdicts.get().settle(told=False)

    def _pause(self) -> None:
        self._withhold_all()
        super()._pause()

    def _serve(self, port: Any) -> None:
        while not (self._closed.is_set() and self._verdicts.empty()):
            try:
                verdict = self._verdicts.get(timeout=_WAIT_S)
            except queue.Empty:
                port.reset_input_buffer()  # fails once the port is unplugged
                continue
            told = False
            try:
                # The system would take the line at once, and send it late behind the others.
                while port.out_waiting and not verdict.expired:
                    time.sleep(_DRAIN_S)
                if not verdict.expired:
                    port.write(f"{verdict.number},{verdict.lane}\r\n".encode())
                    told = True
            except OSError:
                port.reset_output_buffer()  # or closing the port would still send it
                raise
            finally:
                verdict.settle(told=told)
