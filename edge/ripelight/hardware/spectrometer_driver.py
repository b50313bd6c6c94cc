"""A spectrometer through pyseabreeze, on USB alone, with the commands that its table leaves out.

The driver's own listing multicasts on the network and resets spectrometers that are in use, so it is never
called. Nor is its C back end, whose calls wait for days and stop every other thread meanwhile. Here libusb
puts a timeout on each transfer, and other threads run during it.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_DRAIN_MS = 2
_DRAIN_READS = 64
_LONGEST_REPLY = 64  # bytes, of anything but a frame
_TIMEOUT_MS = 1000  # the driver adds one exposure to it for a frame
_ABORT, _CLEAR, _START = 0x00100000, 0x00100830, 0x00100902
_SET_POINT = 0x00420001
_COOLER_SLOT = 17
_COOLED = 5.0  # °C; where no set point is known
COOLER_TOLERANCE = 2.0  # °C


class Cooler(NamedTuple):
    celsius: float
    set_point: float | None  # None if its memory gives none

    @property
    def aim(self) -> float:
        return _COOLED if self.set_point is None else self.set_point

    @property
    def warm(self) -> bool:
        return self.celsius > self.aim + COOLER_TOLERANCE


def attached(usb_backend: object = None) -> Iterator["Driver"]:
    """Every attached spectrometer, unopened."""
    import usb.core
    from seabreeze.pyseabreeze.devices import SeaBreezeDevice
    from seabreeze.pyseabreeze.transport import USBTransport, USBTransportHandle

    from ripelight.hardware import ocean_additions  # noqa: F401

    class Handle(USBTransportHandle):  # type: ignore[misc]
        def close(self) -> None:
            """The original resets the device, also when collected long after it was opened anew."""

    for found in usb.core.find(find_all=True, backend=usb_backend):
        if (found.idVendor, found.idProduct) in USBTransport.vendor_product_ids:
            yield Driver(SeaBreezeDevice(Handle(found)), found)


class Driver:
    """One spectrometer. Any method may raise anything."""

    def __init__(self, device: Any, usb_device: Any) -> None:
        self.device = device
        self._usb = usb_device

    def open(self) -> None:
        import usb.util

        self.drain()
        # The driver sets the USB configuration, which libusb refuses while the interface is claimed.
        usb.util.dispose_resources(self._usb)
        self.device.open()
        self.feature = self.device.f.spectrometer  # kept, since every `.f` builds a class
        self.step_us: int = self.feature._integration_time_base  # it cuts an exposure down to these
        self._protocol = self.device._transport.protocol
        self._protocol_name = type(self._protocol).__name__
        send, receive = self._protocol.send, self._protocol.receive

        def send_or_raise(*message: Any, **options: Any) -> None:
            # When a device rejects a setting, the driver only returns 0, and the old setting stays.
            if not send(*message, **options):
                raise OSError("the spectrometer rejected a setting")

        def receive_whole(size: int | None = None, **options: Any) -> bytes:
            # The driver would spread a single byte, such as the end of an earlier frame, over every pixel.
            data: bytes = receive(size, **options)
            if size and size > _LONGEST_REPLY and len(data) != size:
                raise ValueError(f"a frame of {len(data)} bytes, not {size}")
            return data

        self._protocol.send, self._protocol.receive = send_or_raise, receive_whole

    def close(self, reset: bool) -> None:
        import usb.util

        try:
            self.device.close()
            if reset:
                self._usb.reset()
        finally:
            usb.util.dispose_resources(self._usb)

    def drain(self) -> None:
        """Throw away replies that nobody has read."""
        import usb.core

        for endpoint in self._usb[0][0, 0]:
            if endpoint.bEndpointAddress & 0x80:
                with suppress(usb.core.USBError):
                    for _ in range(_DRAIN_READS):
                        self._usb.read(endpoint.bEndpointAddress, 16384, _DRAIN_MS)

    def allow(self, milliseconds: float) -> None:
        """Wait so much longer than usual for each reply."""
        self._usb.default_timeout = _TIMEOUT_MS + round(milliseconds)

    def clear_queue(self) -> None:
        for kind in (_ABORT, _CLEAR, _START):
            self._tell(kind)

    def nonlinearity(self) -> tuple[float, ...]:
        """The polynomial in its memory, if any. The driver's table offers this for only four models."""
        from seabreeze.pyseabreeze.features import nonlinearity

        # These need nothing but the protocol; the ADC1000's has the older one's memory commands.
        reader = {
            "OBPProtocol": nonlinearity.NonlinearityCoefficientsFeatureOBP,
            "OBP2Protocol": nonlinearity.NonlinearityCoefficientsFeatureOBP2,
        }.get(self._protocol_name, nonlinearity.NonlinearityCoefficientsEEPromFeatureOOI)
        return tuple(self._if_known(lambda: reader.get_nonlinearity_coefficients(self.feature)) or ())

    def start_cooler(self) -> Cooler | None:
        """None if it does not answer."""
        return self._if_known(self._cooler if self._protocol_name == "OBPProtocol" else self._older_cooler)

    def celsius(self) -> float:
        """Of a cooled detector."""
        return float(self._thermoelectric().read_temperature_degrees_celsius())

    def _thermoelectric(self) -> Any:
        from seabreeze.pyseabreeze.features import thermoelectric

        binary = self._protocol_name == "OBPProtocol"
        kind = thermoelectric.ThermoElectricFeatureOBP if binary else thermoelectric.ThermoElectricFeatureOOI
        return kind(self._protocol, 0)

    def _cooler(self) -> Cooler:
        """It starts by itself."""
        celsius = self.celsius()
        self._tell(_SET_POINT)
        return Cooler(celsius, *struct.unpack("<f", self._protocol.receive()))

    def _older_cooler(self) -> Cooler:
        """The host starts it with the settings in its memory, as the maker's C library does."""
        cooler = self._thermoelectric()
        on, fan, tenths = struct.unpack_from("<2xBBh", self._protocol.query(0x05, _COOLER_SLOT, size=17))
        if programmed := on == 1 and fan <= 1:
            cooler.enable_tec(True)
            cooler.set_temperature_setpoint_degrees_celsius(tenths / 10)
        return Cooler(self.celsius(), tenths / 10 if programmed else None)

    def _tell(self, kind: int) -> None:
        """Send a message of the binary protocol that the driver has no name for."""
        self._protocol.transport.write(self._protocol._construct_outgoing_message(kind, b""))

    def _if_known(self, ask: Callable[[], T]) -> T | None:
        try:
            return ask()
        except (ValueError, AssertionError, struct.error):  # a blank memory
            return None
        except Exception:
            # A command that this firmware lacks fails again. A passing fault must not cost a correction.
            self.drain()
            with suppress(Exception):
                return ask()
            self.drain()
            self.device.get_serial_number()  # raises if it has stopped answering altogether
            return None
