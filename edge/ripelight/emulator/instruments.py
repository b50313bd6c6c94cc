"""Ocean Optics spectrometers as their USB commands and replies, with their stale frames and their faults."""

import struct
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from seabreeze.pyseabreeze.devices import _model_class_registry

from ripelight.clock import Clock
from ripelight.emulator.detector import Detector
from ripelight.emulator.scene import Scene
from ripelight.hardware import ocean_additions  # noqa: F401
from ripelight.hardware.ocean_models import OceanModel
from ripelight.spectra.arrays import Floats

_QUEUE = 15_000
_JUNK = 0.5  # of full scale, as in a real USB4000's file
_SET_POINT = -10.0


class Design(NamedTuple):
    """A model's entry in the driver's table."""

    vendor: int
    product: int
    protocol: str
    commands: int  # endpoints
    replies: int
    frames: int | None
    first_frames: int | None  # a long frame's first 2,048 bytes come here
    values: int  # in a frame, filler included
    length: int  # of a frame, in bytes
    full_scale: int
    dark_pixels: tuple[int, ...]
    step_us: int


@cache
def design(model: OceanModel) -> Design:
    entry = _model_class_registry[model.driver]
    usb, detector = (
        vars(each)["__init__"].keywords
        for each in (entry._transport_classes[-1], entry._feature_classes["spectrometer"][0])
    )
    endpoints = usb["usb_endpoint_map"]
    return Design(
        usb["usb_vendor_id"],
        usb["usb_product_id"],
        usb["usb_protocol"].__name__,
        endpoints.ep_out,
        endpoints.lowspeed_in or endpoints.highspeed_in,
        endpoints.highspeed_in,
        endpoints.highspeed_in2,
        detector["spectrum_num_pixel"],
        detector["spectrum_raw_length"],
        detector["spectrum_max_value"],
        tuple(map(int, np.ravel(detector["dark_pixel_indices"]))),
        detector["integration_time_base"],
    )


@dataclass
class Faults:
    silent: bool = False  # requests for frames go unanswered
    errors: int = 0  # so many frames fail with a USB error...
    short_frames: int = 0  # ...and so many lose their end
    rejects_exposure: bool = False  # the binary protocol only
    lacks: tuple[int, ...] = ()  # messages of the binary protocol that its firmware does not know
    warm: bool = False  # its cooler does not work


class Unit:
    """What all models share: a detector that runs freely, and hands out old frames after a change."""

    frame_endpoint: int

    def __init__(
        self, model: OceanModel, serial: str, detector: Detector, scene: Scene, clock: Clock
    ) -> None:
        self.model, self.design = model, design(model)
        self.serial = serial
        self.faults = Faults()
        self.waits = True  # False: frames and timeouts take no time
        self.address: int | None = 1  # None while unplugged
        self.trigger_mode = 0
        self.milliseconds = 100.0
        self.summed = 1  # exposures in each frame: the maker's software can leave an ST so
        self.resets = 0
        self.replies: dict[int, bytearray] = defaultdict(bytearray)
        self._detector = detector
        self._scene = scene
        self._clock = clock
        self._plugs = 1
        self._stale = 0
        self._ended = clock.monotonic()
        self._catch_up()

    @property
    def endpoints(self) -> list[tuple[int, int]]:
        """Each one's address and packet size."""
        own = self.design
        sizes = {own.first_frames: 512, own.frames: 512, own.replies: 64, own.commands: 64}
        return [(address, size) for address, size in sizes.items() if address]

    def unplug(self) -> None:
        self.address = None

    def plug_in(self) -> None:
        if self.address is None:
            self._plugs += 1
            self.address, self.trigger_mode = self._plugs, 0
            self.replies.clear()

    def wait(self, seconds: float) -> None:
        if self.waits:
            self._clock.sleep(seconds)

    def receive(self, message: bytes) -> None:
        raise NotImplementedError

    def _backlog(self) -> int:
        """How many old frames come out after a change."""
        if not self.model.queue:
            return 1
        unread = (self._clock.monotonic() - self._ended) * 1000 / self._exposed[1]
        return min(int(unread) + 2, _QUEUE)

    def _celsius(self, cooling: bool = True) -> float:
        return _SET_POINT + 0.1 if cooling and not self.faults.warm else 24.0

    def _catch_up(self) -> None:
        self._stale, self._changes = 0, self._scene.changes
        self._exposed = self._scene.light(self._ended, self._ended), self.milliseconds

    def _frame(self) -> Floats | None:
        if self.faults.silent or self.trigger_mode:
            return None
        if not self._stale and (self._changes, self._exposed[1]) != (self._scene.changes, self.milliseconds):
            self._stale = self._backlog()
        if self._stale:
            self._stale -= 1
            old = self._detector.counts(*self._exposed)
            if not self._stale:
                self._catch_up()
            return old
        period, now = self.summed * self.milliseconds / 1000, self._clock.monotonic()
        self._ended += period * max((now - self._ended) // period + 1, 1) if self.waits else now - self._ended
        self.wait(self._ended - now)
        self._exposed = self._scene.light(self._ended - period, self._ended), self.milliseconds
        return self._detector.counts(*self._exposed)

    def _send_frame(self, data: bytes) -> None:
        if self.faults.short_frames and not self.faults.errors:
            self.faults.short_frames -= 1
            data = data[:-512]
        self.replies[self.frame_endpoint] += data


class OlderUnit(Unit):
    """The older protocol: one byte names the command."""

    def __init__(
        self, model: OceanModel, serial: str, detector: Detector, scene: Scene, clock: Clock
    ) -> None:
        super().__init__(model, serial, detector, scene, clock)
        self.frame_endpoint = self.design.frames or self.design.replies
        self.cooling = False
        axis = (*np.poly1d(detector.sensor.axis[::-1])(np.poly1d([1, -model.first_pixel])).c[::-1], 0, 0)
        self.eeprom = {0: serial, 6: "1.0", 7: f"{detector.sensor.nonlinearity:g}", 14: "1"}
        self.eeprom |= {slot: f"{axis[slot - 1]:.7g}" for slot in range(1, 5)}
        if model.cooled:
            self.eeprom[17] = struct.pack("<BBh", 1, 1, round(10 * _SET_POINT)).decode("latin-1")

    def receive(self, message: bytes) -> None:
        replies = self.replies[self.design.replies]
        match message[0]:
            case 0x09:
                if (frame := self._frame()) is not None:
                    self._send_pixels(frame)
            case 0x02:
                self.milliseconds = int.from_bytes(message[1:], "little") * self.design.step_us / 1000
            case 0x0A:
                self.trigger_mode = message[1]
            case 0x05:
                replies += (message + self.eeprom.get(message[1], "").encode("latin-1")).ljust(17, b"\0")
            case 0x6B:  # firmware 3 tells a Flame-S from a USB2000+
                replies += struct.pack("<BH", message[1], 0x3000 if self.model.driver == "FLAMES" else 0x2000)
            case 0x71:
                self.cooling = bool(message[1])
            case 0x72:
                replies += struct.pack("<h", round(10 * self._celsius(self.cooling)))
            case 0xFE:  # status, of which the driver reads the USB speed
                replies += struct.pack("<14xBx", 0x80)

    def _send_pixels(self, frame: Floats) -> None:
        own = self.design
        frame[: self.model.junk] = _JUNK * own.full_scale
        values = frame.astype("<u2")
        values ^= self.model.flipped_bits
        # The oldest send 64 low bytes, then their high bytes.
        in_order = values.view("u1").reshape(-1, 64, 2).transpose(0, 2, 1) if own.commands == 2 else values
        data = in_order.tobytes().ljust(2 * own.values, b"\0").ljust(own.length, b"\x69")
        if own.first_frames and own.values > 3000:
            self.replies[own.first_frames] += data[:2048]
            data = data[2048:]
        self._send_frame(data)


class BinaryUnit(Unit):
    """The Ocean binary protocol, in both its versions: framed messages."""

    def __init__(
        self, model: OceanModel, serial: str, detector: Detector, scene: Scene, clock: Clock
    ) -> None:
        super().__init__(model, serial, detector, scene, clock)
        self.frame_endpoint = self.design.replies
        self._version = 0x2000 if self.design.protocol == "OBP2Protocol" else 0x1100

    def receive(self, message: bytes) -> None:
        flags, kind, length, argument = struct.unpack_from("<4xH2xI11xB16s", message)
        number = int.from_bytes(argument[:length], "little")
        if kind in (0x00100928, 0x00101000, 0x00101100, 0x00001C00):
            if (frame := self._frame()) is not None:
                self._send_frame(self._framed(kind, self._pixels(kind, frame)))
        elif (body := None if kind in self.faults.lacks else self._answer(kind, number)) is None:
            self.replies[self.design.replies] += self._framed(kind, b"", flags=0b1001, error=6)
        elif body or flags & 0b100:
            self.replies[self.design.replies] += self._framed(kind, body, flags=0b1 if body else 0b11)

    def _pixels(self, kind: int, frame: Floats) -> bytes:
        if self.summed > 1:
            frame *= self.summed
        wide = kind == 0x00100928 or self.summed > 1
        return (
            bytes(32 * (kind in (0x00100928, 0x00001C00))) + frame.astype("<u4" if wide else "<u2").tobytes()
        )

    def _answer(self, kind: int, number: int) -> bytes | None:
        """None is a refusal."""
        sensor = self._detector.sensor
        axis, response = sensor.axis, (1.0, sensor.nonlinearity)
        match kind:
            case 0x00100000 | 0x00100902:
                pass
            case 0x00100830:
                self._ended = self._clock.monotonic()
                self._catch_up()
            case 0x00110010 | 0x00000C01 if not self.faults.rejects_exposure:
                self.milliseconds = number * self.design.step_us / 1000
            case 0x00110110 | 0x00000D01:
                self.trigger_mode = number
            case 0x00000100:
                return self.serial.encode()
            case 0x00000101:
                return bytes([len(self.serial)])
            case 0x00180100:
                return bytes([len(axis)])
            case 0x00180101:
                return _floats(axis[number])
            case 0x00181100:
                return bytes([len(response)])
            case 0x00181101:
                return _floats(response[number])
            case 0x00001100:
                return _floats(len(axis) - 1, *axis)
            case 0x00001200:
                return _floats(len(response) - 1, *response)
            case 0x00420001 if self.model.cooled:
                return _floats(_SET_POINT)
            case 0x00420004 if self.model.cooled:
                return _floats(self._celsius())
            case _:
                return None
        return b""

    def _framed(self, kind: int, body: bytes, flags: int = 0b1, error: int = 0) -> bytes:
        inline, payload = (body, b"") if len(body) <= 16 else (b"", body)
        header = struct.pack(
            "<HHHHI11xB16sI",
            0xC0C1,
            self._version,
            flags,
            error,
            kind,
            len(inline),
            inline,
            len(payload) + 20,
        )
        return header + payload + struct.pack("<16xI", 0xC2C3C4C5)


def make_unit(model: OceanModel, serial: str, detector: Detector, scene: Scene, clock: Clock) -> Unit:
    kind = BinaryUnit if design(model).protocol.startswith("OBP") else OlderUnit
    return kind(model, serial, detector, scene, clock)


def _floats(*values: float) -> bytes:
    return struct.pack(f"<{len(values)}f", *values)
