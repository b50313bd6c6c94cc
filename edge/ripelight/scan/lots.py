"""Starting and closing lots between two fruit. A lot brings its product with it."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from math import inf
from typing import Protocol

from ripelight.errors import InputError
from ripelight.lots.lot import Details, Lot, Specification
from ripelight.lots.rejected import Rejected
from ripelight.notices import Code
from ripelight.scan.commands import StartLot
from ripelight.scan.cycle import Change, Cycle
from ripelight.scan.device import Device
from ripelight.store import lots
from ripelight.store.database import reading
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store

log = logging.getLogger(__name__)

_DOUBLE_TAP_S = 3.0


class Products(Protocol):
    names: list[str]

    def specification(self, name: str) -> Specification: ...

    def select(self, name: str) -> None: ...


def _product_of(lot: Lot, names: list[str]) -> str | None:
    """None if the device no longer has it. A lot from before its one product had a name is that product's."""
    if lot.product in names:
        return lot.product
    return names[0] if len(names) == 1 and not lot.product else None


def take_up_product(store: Store, names: list[str], now: float) -> str:
    """The product to run at start-up: that of the open lot, or else of the newest."""
    with reading(store.folder) as db:
        lot = lots.current(db) or next(iter(lots.search(db, limit=1)), None)
    product = _product_of(lot, names) if lot else None
    if lot and product is None and not lot.closed:
        log.warning("The lot %s is closed, since the configuration no longer has its product.", lot.name)
        store.submit(lambda db: lots.close(db, now))
    return names[0] if product is None else product


class LotKeeper:
    def __init__(self, device: Device, cycle: Cycle, store: Store, products: Products) -> None:
        self._device, self._cycle, self._store, self._products = device, cycle, store, products
        self._product = device.status.product  # once the changes that wait are made
        self._storing: Future[object] | None = None  # the last change
        self._last: StartLot | None = None
        self._last_at, self._last_fruit = -inf, 0

    def check(self, command: StartLot) -> None:
        """Raise InputError if it cannot be done. Any thread may ask."""
        self._look_up(command)

    def is_open(self, command: StartLot) -> bool:
        """Whether a barcode names the lot that is open."""
        with suppress(InputError):  # `start` reports it
            lot = self._look_up(command)[1]
            return bool(lot and not lot.closed)
        return False

    def start(self, command: StartLot) -> None:
        device, now = self._device, self._device.clock.wall()
        settled = not device.status.lot_waits and (not self._storing or self._storing.done())
        try:
            product, known = self._look_up(command)
        except InputError as error:
            log.warning("No lot was started. %s", error)
            return
        if (known and not known.closed and settled) or self._repeats(command, product):
            return
        details = Details(
            product=product,
            grower=command.grower,
            block=command.block,
            operator=command.operator,
            note=command.note,
        )
        specification = self._products.specification(product)

        def job(db: Database) -> Lot:
            if command.resume:
                return lots.resume(db, command.resume, now)
            if command.barcode:
                return lots.start_scanned(db, command.name, now, details, specification)
            return lots.start(db, command.name, now, details, specification, anew=True)

        self._last, self._last_at, self._last_fruit = command, device.clock.monotonic(), device.status.fruit
        self._change(job, product)

    def close(self) -> None:
        now, self._last = self._device.clock.wall(), None
        self._change(lambda db: lots.close(db, now), self._product)

    def _look_up(self, command: StartLot) -> tuple[str, Lot | None]:
        """The product of the lot, and the lot itself if it is continued. This waits for no writer."""
        names, lot = self._products.names, None
        if command.resume or command.barcode:
            with reading(self._store.folder) as db:
                now = self._device.clock.wall()
                lot = (
                    lots.holder(db, command.resume)
                    if command.resume
                    else lots.started_today(db, command.name, now)
                )
        if lot and (product := _product_of(lot, names)) is not None:
            return product, lot
        product = lot.product if lot and command.resume else command.product or self._product
        if product not in names:
            raise Rejected(Code.no_such_product, product=product)
        return product, None

    def _repeats(self, command: StartLot, product: str) -> bool:
        """The second tap of two comes with the same name, or with the field already cleared."""
        status = self._device.status
        if not self._last or product != self._product:
            return False
        soon = self._device.clock.monotonic() - self._last_at < _DOUBLE_TAP_S
        worked = status.cycle == "points" and status.fruit > self._last_fruit
        return soon and not worked and (command == self._last or not (command.name.strip() or command.resume))

    def _change(self, job: Callable[[Database], object], product: str) -> None:
        select = None if product == self._product else lambda: self._products.select(product)
        self._product = product

        def store() -> None:
            self._storing = self._store.submit(job)

        self._cycle.in_turn(Change(store, select))
