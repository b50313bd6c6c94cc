"""Starting and closing lots between two fruit. A lot brings its product with it."""

import logging
from collections.abc import Callable
from typing import Protocol

from ripelight.errors import InputError, unknown_name
from ripelight.scan.commands import Discard, StartLot
from ripelight.scan.cycle import Change, Cycle
from ripelight.scan.device import Device
from ripelight.store import lots
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store

log = logging.getLogger(__name__)


class Products(Protocol):
    names: list[str]

    def select(self, name: str) -> None: ...


def take_up_product(store: Store, names: list[str], now: float) -> str:
    return names[0]


class LotKeeper:
    def __init__(self, device: Device, cycle: Cycle, store: Store, products: Products) -> None:
        self._device, self._cycle, self._store, self._products = device, cycle, store, products

    def check(self, command: StartLot) -> None:
        if command.product is not None and command.product not in self._products.names:
            raise InputError(unknown_name("product", command.product, self._products.names))

    def start(self, command: StartLot) -> None:
        now, product = self._device.clock.wall(), command.product
        if command.barcode:
            self._cycle.handle(Discard())
        select = (lambda: self._products.select(product)) if product in self._products.names else None
        self._change(lambda db: lots.start(db, command.name, now), select)

    def close(self) -> None:
        now = self._device.clock.wall()
        self._change(lambda db: lots.close(db, now))

    def _change(self, job: Callable[[Database], object], select: Callable[[], object] | None = None) -> None:
        self._cycle.in_turn(Change(lambda: self._store.submit(job), select))
