"""A barcode in mid-fruit may be of the next fruit or crate, or a slip of the hand, so the operator is asked.

Going on would join two fruit's points, and giving up would lose this one's. The codes themselves answer, as
there may be no screen: the new one again gives the fruit up, and the fruit's or the lot's own keeps it.
"""

from ripelight.scan.commands import Discard, NameFruit, StartLot
from ripelight.scan.cycle import Cycle
from ripelight.scan.device import Device

Barcode = NameFruit | StartLot

_DOUBLE_READ_S = 1.0  # a reader repeats a code that stays in its view


class BarcodeQuestion:
    def __init__(self, device: Device, cycle: Cycle) -> None:
        self._clock, self._status, self._cycle = device.clock, device.status, cycle
        self._held: Barcode | None = None
        self._read_at = 0.0

    def holds(self, code: Barcode, *, own: bool) -> bool:
        """Whether the code must wait for an answer. It is `own` if it agrees with the fruit in hand."""
        status, now = self._status, self._clock.monotonic()
        repeated = code == self._held and now - self._read_at > _DOUBLE_READ_S
        self.drop()
        if own or status.checking or not self._cycle.busy:
            return False
        if repeated or status.stray:  # one press too many on the last fruit is no loss
            self._cycle.handle(Discard())
            return False
        self._held, self._read_at, status.other_code = code, now, code.name.strip()
        return True

    def drop(self) -> None:
        self._held, self._status.other_code = None, ""

    def release(self) -> Barcode | None:
        """The code that waited, once the fruit has been given up."""
        if not (held := self._held) or self._cycle.busy:
            return None
        self.drop()
        return held
