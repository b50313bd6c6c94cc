"""A daemon as a foreground process: signals, messages and the exit status."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ripelight import systemd
from ripelight.daemon.wiring import Daemon
from ripelight.errors import InputError
from ripelight.files import DATABASE_NAME
from ripelight.scan.commands import Stop
from ripelight.store.database import reading

log = logging.getLogger(__name__)

POWER_OFF = 10  # the exit status on which the systemd unit powers the board off
_ENDINGS = {
    "signal": (0, "Stopping."),
    "long_press": (POWER_OFF, "The button was held: shutting down."),
    "low_battery": (POWER_OFF, "The battery is low: shutting down."),
    "crashed": (1, "A part of the device has failed: ending, to be started again."),
}
# By name, since Windows has no SIGHUP.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_DELIVERY_S = 10.0  # without any progress


@contextmanager
def _on_signals(handler: Callable[..., None]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


@contextmanager
def _on_crash(handler: Callable[[], object]) -> Iterator[None]:
    """A thread that has died leaves others waiting for it, or a lamp unguarded."""

    def hook(crash: threading.ExceptHookArgs) -> None:
        log.error("A thread has ended", exc_info=crash.exc_value)
        handler()

    before, threading.excepthook = threading.excepthook, hook
    try:
        yield
    finally:
        threading.excepthook = before


@contextmanager
def foreground(level: int = logging.INFO) -> Iterator[None]:
    """Log to standard error, and let a signal during start-up unwind what has been switched on."""
    everything = logging.getLogger("ripelight")
    handler, before = logging.StreamHandler(sys.stderr), everything.level
    everything.addHandler(handler)
    everything.setLevel(level)
    try:
        with _on_signals(lambda *_: sys.exit(1)):
            yield
    finally:
        everything.removeHandler(handler)
        everything.setLevel(before)


def refuse_real_data(folder: Path) -> None:
    """A rehearsal in a real device's folder would empty its outbox into the wrong broker."""
    if (folder / DATABASE_NAME).exists():
        with reading(folder) as db:
            if db.execute("SELECT 1 FROM fruit WHERE NOT emulated LIMIT 1").fetchone():
                raise InputError(f"{folder}: this holds a real device's readings; choose another --data-dir")


def serve(daemon: Daemon, count: int | None = None) -> int:
    """Scan until told to stop, or until `count` fruit are done. Returns the exit status."""

    def stop(*_: object) -> None:
        daemon.device.commands.put(Stop())  # a SimpleQueue may be used from a signal handler

    with _on_signals(stop), _on_crash(lambda: daemon.device.commands.put(Stop("crashed"))):
        if daemon.screen:
            daemon.screen.announce()
        systemd.notify("READY=1")
        stopped = daemon.loop.run() if count is None else daemon.loop.run_for(count)
    systemd.notify("STOPPING=1")
    if not stopped:
        return 0
    status, message = _ENDINGS[stopped.cause]
    log.info(message)
    return status if count is None else 1


def deliver(daemon: Daemon) -> bool:
    """Commit and deliver the readings of a counted run, and say so. False if a broker lacks some."""
    daemon.store.flush()
    folder, mqtt = daemon.config.data_dir, daemon.config.mqtt
    log.info(
        "%d fruit are stored. See them with: ripelight export --data-dir %s",
        daemon.device.status.fruit,
        folder,
    )
    if daemon.publisher and mqtt and daemon.publisher.drain(_DELIVERY_S):
        log.info("The broker at %s has accepted every reading.", mqtt.broker)
        return True
    cause = f"{mqtt.broker} has not accepted them" if mqtt else "there is no broker"
    log.warning("%d readings wait in the outbox, as %s.", daemon.store.health().backlog, cause)
    return not mqtt
