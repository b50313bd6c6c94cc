"""A PLC's program, as station.md prescribes it, on pymodbus's own client."""

import threading
from contextlib import suppress

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException


class PollingPlc:
    def __init__(self, port):
        self.client = ModbusTcpClient("127.0.0.1", port=port, timeout=10, retries=0)
        self.taken = {}  # each verdict's registers, by sequence
        self.stalled = False
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()
        self.client.close()

    def _run(self):
        acknowledged = heartbeat = 0
        while not self._ended.wait(0.01):
            if self.stalled:
                continue
            with suppress(ModbusException, OSError):
                block = self.client.read_holding_registers(0, count=16, device_id=255).registers
                if block[0] not in (0, acknowledged):
                    self.taken[block[0]] = block
                acknowledged, heartbeat = block[0], (heartbeat + 1) % 65536
                self.client.write_registers(16, [acknowledged, heartbeat])
