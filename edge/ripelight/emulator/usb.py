"""A pyusb back end with emulated spectrometers on it, so that the unmodified seabreeze driver reads them."""

import errno
from array import array
from types import SimpleNamespace
from typing import Any

import usb.backend
import usb.core

from ripelight.emulator.instruments import Unit

_BULK = 2

Plug = tuple[Unit, int]  # a unit, and the address that it got when it was last plugged in


class _Descriptor(SimpleNamespace):
    """pyusb copies every field of the USB standard; those that nobody reads are zero."""

    def __getattr__(self, name: str) -> Any:
        return [] if name == "extra_descriptors" else 0


def _attached(plug: Plug) -> Unit:
    unit, address = plug
    if unit.address != address:
        raise usb.core.USBError("No such device (it may have been disconnected)", -4, errno.ENODEV)
    return unit


class EmulatedUsb(usb.backend.IBackend):  # type: ignore[misc]
    def __init__(self, *units: Unit) -> None:
        self._units = units
        self._claimed: set[Plug] = set()

    def enumerate_devices(self) -> list[Plug]:
        return [(unit, unit.address) for unit in self._units if unit.address is not None]

    def get_device_descriptor(self, plug: Plug) -> _Descriptor:
        unit, address = plug
        return _Descriptor(
            idVendor=unit.design.vendor,
            idProduct=unit.design.product,
            bus=1,
            address=address,
            bNumConfigurations=1,
        )

    def get_configuration_descriptor(self, plug: Plug, configuration: int) -> _Descriptor:
        return _Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, plug: Plug, interface: int, alternate: int, _: int) -> _Descriptor:
        if alternate:
            raise IndexError(alternate)
        return _Descriptor(bNumEndpoints=len(plug[0].endpoints))

    def get_endpoint_descriptor(self, plug: Plug, endpoint: int, *_: int) -> _Descriptor:
        address, size = plug[0].endpoints[endpoint]
        return _Descriptor(bEndpointAddress=address, bmAttributes=_BULK, wMaxPacketSize=size)

    def open_device(self, plug: Plug) -> Plug:
        _attached(plug)
        return plug

    def get_configuration(self, plug: Plug) -> int:
        return 1

    def is_kernel_driver_active(self, plug: Plug, interface: int) -> bool:
        return False

    def set_configuration(self, plug: Plug, configuration: int) -> None:
        if plug in self._claimed:  # as libusb does, whoever holds the claim
            raise usb.core.USBError("Resource busy", -6, errno.EBUSY)

    def claim_interface(self, plug: Plug, interface: int) -> None:
        self.set_configuration(plug, 1)
        self._claimed.add(plug)

    def release_interface(self, plug: Plug, interface: int) -> None:
        self._claimed.discard(plug)

    def close_device(self, plug: Plug) -> None:
        pass

    def reset_device(self, plug: Plug) -> None:
        _attached(plug).resets += 1

    def bulk_write(self, plug: Plug, endpoint: int, interface: int, data: "array[int]", timeout: int) -> int:
        _attached(plug).receive(data.tobytes())
        return len(data)

    def bulk_read(self, plug: Plug, endpoint: int, interface: int, buffer: "array[int]", timeout: int) -> int:
        unit = _attached(plug)
        if unit.faults.errors and endpoint == unit.frame_endpoint and unit.replies[endpoint]:
            unit.faults.errors -= 1
            raise usb.core.USBError("Input/Output Error", -1, errno.EIO)
        waiting = unit.replies[endpoint]
        if not waiting:
            unit.wait(timeout / 1000)
            raise usb.core.USBTimeoutError("Operation timed out", -7, errno.ETIMEDOUT)
        size = min(len(waiting), len(buffer))
        memoryview(buffer)[:size] = waiting[:size]
        del waiting[:size]
        return size
