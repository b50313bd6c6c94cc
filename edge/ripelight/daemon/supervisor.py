"""What must go on while a driver has the scan loop blocked."""

import logging
import os

from ripelight.hardware.lamp import Lamp
from ripelight.hardware.panel import Panel
from ripelight.scan.device import Device
from ripelight.scan.loop import ScanLoop

log = logging.getLogger(__name__)

STALL_S = 90.0  # longer than the slowest press that the settings allow
_PERIOD_S = 0.25


class Supervisor:
    def __init__(self, loop: ScanLoop, device: Device, panel: Panel, lamp: Lamp | None) -> None:
        self._loop, self._device, self._panel, self._lamp = loop, device, panel, lamp
        self.close = device.clock.repeat(self._watch, "supervisor")

    def _watch(self) -> float:
        if self._lamp:
            self._lamp.guard()
        self._panel.poll()
        turned_at = self._loop.turned_at
        if turned_at is not None and self._device.clock.monotonic() - turned_at > STALL_S:
            log.error("Scanning has hung for %.0f s. Switching the outputs off and ending.", STALL_S)
            try:
                self._device.pins.close()
            finally:
                os._exit(1)  # a blocked thread cannot be unwound; what was shown is already committed
        return _PERIOD_S
