"""A private Mosquitto on loopback, for the demo, tests and benchmarks."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
import weakref
from pathlib import Path
from typing import Self

from ripelight.errors import InputError

_START_S = 30


def find_mosquitto() -> Path | None:
    # Debian and Homebrew put it in an sbin, which an ordinary user's PATH lacks.
    folders = [os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"]
    found = shutil.which("mosquitto", path=os.pathsep.join(folders))
    return Path(found) if found else None


def reserve_port(owner: object) -> int:
    """A free port on loopback. While `owner` lives, Linux gives it only to a server that asks by number."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = int(holder.getsockname()[1])
    weakref.finalize(owner, holder.close)
    if sys.platform != "linux":  # elsewhere, holding it would keep the server out too
        holder.close()
    return port


class Mosquitto:
    """Keeps its configuration and log in `folder`. It can be stopped and started again on the same port."""

    def __init__(self, folder: Path, configuration: str = "allow_anonymous true") -> None:
        self.folder = folder
        self.configuration = configuration
        self.port = reserve_port(self)
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"mqtt://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if (program := find_mosquitto()) is None:
            raise InputError("Mosquitto is not installed")
        self.folder.mkdir(parents=True, exist_ok=True)
        settings, log = self.folder / "mosquitto.conf", self.folder / "mosquitto.log"
        settings.write_text(
            f"user {getpass.getuser()}\n"  # started by root, it would change user and lose the folder
            "set_tcp_nodelay true\n"
            "max_queued_messages 100000\n"
            f"listener {self.port} 127.0.0.1\n{self.configuration}\n",
            encoding="utf-8",
        )
        with log.open("wb") as output:
            # In a session of its own, Ctrl-C leaves it up for the device's last messages.
            self._process = subprocess.Popen(
                [program, "-c", settings], stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + _START_S
        while self._process.poll() is None and time.monotonic() < deadline:
            if b" running" in log.read_bytes():
                return
            time.sleep(0.005)
        self.stop()
        raise InputError(f"Mosquitto did not start: {log.read_text('utf-8', 'replace').strip()}")

    def stop(self, *, gently: bool = False) -> None:
        """Only when stopped gently does it save what it is configured to keep."""
        if self._process is not None:
            (self._process.terminate if gently else self._process.kill)()
            self._process.wait()
            self._process = None
