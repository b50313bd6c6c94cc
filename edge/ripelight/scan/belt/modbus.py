"""Verdicts in a block of Modbus TCP registers, which a PLC polls and acknowledges.

A verdict can be read only while it is valid, so its acknowledgement proves that the PLC had it in time.
"""

import asyncio
import socket
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from math import inf

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from ripelight.alarms import Alarms
from ripelight.hardware.plc import Verdict
from ripelight.model.target_names import target_key
from ripelight.notices import Code, notice
from ripelight.scan.belt.settings import MOST_VALUES, ModbusSettings, ValueSettings

SEQUENCE, LANE, STATUS, AGE_MS, HEARTBEAT, HEARS_PLC, MISSED, WAITING, VALUES = range(9)
ACKNOWLEDGE, PLC_HEARTBEAT = VALUES + MOST_VALUES, VALUES + MOST_VALUES + 1
GRADED, UNCERTAIN, REFUSED, NO_RULE, DIVERTED = range(1, 6)
NO_VALUE = 0x8000
_READS, _WRITES = (3, 4, 23), (6, 16, 23)  # function codes
_EVERY_UNIT = 0
_TEND_S = 0.02
_RETRY_S = 0.5
_SILENCE_S = 60.0  # a PLC that lost power never closes its connection


def sequence(number: int) -> int:
    """1 to 65535, since 0 stands for no fruit."""
    return (number - 1) % 0xFFFF + 1


def try_listening(settings: ModbusSettings) -> None:
    """Raise the OSError that pymodbus would only log."""
    socket.create_server((settings.listen, settings.port)).close()


def _value(wanted: ValueSettings, verdict: Verdict) -> int:
    """A signed 16-bit number. A PLC could not tell a doubted or clipped value from a good one."""
    key = target_key(wanted.target)
    value = next(
        (r.value for r in verdict.readings if r.status == "ok" and target_key(r.target) == key), None
    )
    if isinstance(value, str):
        return wanted.classes.index(value) + 1 if value in wanted.classes else NO_VALUE
    if value is None or not abs(value * wanted.scale) <= 0x7FFF:
        return NO_VALUE
    return round(value * wanted.scale) & 0xFFFF


def _status(verdict: Verdict, lane: int) -> int:
    statuses = {reading.status for reading in verdict.readings}
    if lane:
        return GRADED
    if verdict.diverted:
        return DIVERTED
    return REFUSED if "refused" in statuses else UNCERTAIN if "uncertain" in statuses else NO_RULE


class ModbusPlc:
    def __init__(self, settings: ModbusSettings, alarms: Alarms) -> None:
        self._settings, self._alarms = settings, alarms
        self._arrivals: deque[Verdict] = deque()  # all else belongs to the server's thread
        self._offered: deque[Verdict] = deque()  # the first is in the registers
        self._read: dict[int, Verdict] = {}  # by sequence, until acknowledged
        self._missed = self._heartbeat = self._plc_heartbeat = 0
        self._heard_at = -inf
        self._began = time.monotonic()
        self._closing = False
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="modbus", daemon=True)
        self._thread.start()

    @property
    def away(self) -> bool:
        return time.monotonic() - self._heard_at > self._settings.timeout_s

    def send(self, verdict: Verdict) -> None:
        self._arrivals.append(verdict)

    def beat(self) -> None:
        self._heartbeat = int(10 * (time.monotonic() - self._began)) & 0xFFFF

    def close(self) -> None:
        """Verdicts on their way still get their time."""
        self._closing = True
        self._thread.join()

    async def _run(self) -> None:
        block = SimData(0, count=PLC_HEARTBEAT + 1, datatype=DataType.REGISTERS)
        address = self._settings.listen, self._settings.port
        server = ModbusTcpServer(
            SimDevice(_EVERY_UNIT, [block], action=self._access), address=address, max_silence=_SILENCE_S
        )
        place, listening, try_at = f"{address[0]}:{address[1]}", False, 0.0
        while not self._closing or self._arrivals or self._offered or self._read:
            if not listening and time.monotonic() >= try_at:  # at boot, the address may come after us
                listening, try_at = await self._listen(server, place), time.monotonic() + _RETRY_S
            self._tend()
            if not self.away:
                self._alarms.clear(Code.plc_silent)
            elif listening and time.monotonic() - self._began > self._settings.timeout_s:
                self._alarms.set(notice(Code.plc_silent, address=place))
            await asyncio.sleep(_TEND_S)
        await server.shutdown()
        await asyncio.sleep(_TEND_S)  # connections close only while the loop runs

    async def _listen(self, server: ModbusTcpServer, place: str) -> bool:
        try:
            try_listening(self._settings)
        except OSError as error:
            self._alarms.set(notice(Code.plc_no_address, address=place, cause=str(error)))
            return False
        with suppress(RuntimeError):  # taken in this very moment
            await server.serve_forever(background=True)
            self._alarms.clear(Code.plc_no_address)
            return True
        return False

    def _tend(self) -> None:
        """Withdraw what has expired. One that was read in time may yet be acknowledged."""
        while self._arrivals:
            self._offered.append(self._arrivals.popleft())
        while self._offered and self._offered[0].expired:
            if sequence((verdict := self._offered.popleft()).number) not in self._read:
                self._miss(verdict)
        for number, verdict in list(self._read.items()):
            if verdict.age_s > verdict.valid_s + self._settings.timeout_s and verdict not in self._offered:
                self._miss(self._read.pop(number))

    def _miss(self, verdict: Verdict) -> None:
        self._missed += 1
        verdict.settle(told=False)

    async def _access(
        self,
        function: int,
        _: int,
        address: int,
        count: int,
        registers: list[int],
        written: Sequence[int] | None,
    ) -> ExcCodes | None:
        """pymodbus calls this before it serves a request from `registers`."""
        if function not in (*_READS, *_WRITES):
            return ExcCodes.ILLEGAL_FUNCTION
        if written:
            if address < ACKNOWLEDGE:
                return ExcCodes.ILLEGAL_ADDRESS
            self._take(dict(enumerate(written, address)))
        elif function in _READS:
            self._tend()
            registers[:ACKNOWLEDGE] = self._block()
            if self._offered and address == SEQUENCE:
                self._read[registers[SEQUENCE]] = self._offered[0]
        return None

    def _take(self, written: dict[int, int]) -> None:
        if (heartbeat := written.get(PLC_HEARTBEAT, self._plc_heartbeat)) != self._plc_heartbeat:
            self._plc_heartbeat, self._heard_at = heartbeat, time.monotonic()
        if verdict := self._read.pop(written.get(ACKNOWLEDGE, 0), None):
            if verdict in self._offered:
                self._offered.remove(verdict)
            verdict.settle(told=True)

    def _block(self) -> list[int]:
        block = [0] * VALUES + [NO_VALUE] * MOST_VALUES
        block[HEARTBEAT], block[HEARS_PLC] = self._heartbeat, int(not self.away)
        block[MISSED], block[WAITING] = self._missed & 0xFFFF, len(self._offered)
        if self._offered:
            verdict, lanes = self._offered[0], self._settings.lanes
            lane = lanes.index(verdict.lane) + 1 if verdict.lane in lanes else 0
            block[SEQUENCE] = sequence(verdict.number)
            block[LANE], block[STATUS] = lane, _status(verdict, lane)
            block[AGE_MS] = min(round(1000 * verdict.age_s), 0xFFFF)
            for place, wanted in enumerate(self._settings.values, VALUES):
                block[place] = _value(wanted, verdict)
        return block
