"""Telling systemd that the daemon is ready, and still alive. Outside systemd this does nothing."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Send one sd_notify(3) datagram."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            abstract = address.startswith("@")
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, f"\0{address[1:]}" if abstract else address)


def watchdog_s() -> float | None:
    """How long the unit lets the daemon be silent before it kills it."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    return int(microseconds) / 1e6 if microseconds.isdigit() else None


def set_watchdog(seconds: float) -> None:
    notify(f"WATCHDOG_USEC={round(seconds * 1e6)}")
