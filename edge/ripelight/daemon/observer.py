"""Takes snapshots of the device, from memory alone: they stay true when the database fails."""

from collections.abc import Callable
from typing import NamedTuple

from ripelight.daemon.products import Catalogue
from ripelight.drift.watch import DriftWatch
from ripelight.model.decision import Interval
from ripelight.model.runtime import Model
from ripelight.notices import Notice
from ripelight.scan.device import Device
from ripelight.scan.scanner import Scanner
from ripelight.snapshot import LinkHealth, ProductInfo, RunningModel, Snapshot, Verdict, WallClock
from ripelight.store.records import StoredReading
from ripelight.store.writer import Store


class _LastFruit(NamedTuple):
    readings: list[StoredReading]
    at: float
    number: int  # how many had been handed to the store, with this one
    problem: Notice | None


class Observer:
    """Any thread may ask it."""

    def __init__(
        self, device: Device, store: Store, drift: DriftWatch, scanner: Scanner | None, catalogue: Catalogue
    ) -> None:
        self.link: Callable[[], LinkHealth | None] = lambda: None
        self._device, self._store, self._drift, self._scanner = device, store, drift, scanner
        self._catalogue = catalogue
        self._stored = 0
        self._last: _LastFruit | None = None
        store.listeners.append(self._note)

    def snapshot(self) -> Snapshot:
        device, status, clock = self._device, self._device.status, self._device.clock
        models, last, now = device.grader.models, self._last, clock.monotonic()
        expire = status.references_expire
        return Snapshot(
            **vars(status),
            simulated=status.emulated or any(model.bundle.simulated for model in models),
            models=[self._describe(model) for model in models],
            verdict=Verdict(last.readings, now - last.at) if last and self._stands(last) else None,
            products=[self._describe_product(name) for name in self._catalogue.settings],
            name=device.labels.name,
            temperature=device.labels.temperature(),
            fail_safe_lane=self._catalogue.grading(status.product).fail_safe,
            references_left_s=expire and expire - now,
            lamp_counts=self._scanner.whites.counts_per_ms if self._scanner else None,
            clock=WallClock(clock.wall(), clock.synchronised()),
            alarms=device.alarms.active(),
            store=self._store.health(),
            link=self.link(),
        )

    def _describe_product(self, name: str) -> ProductInfo:
        catalogue, grading = self._catalogue, self._catalogue.grading(name)
        return ProductInfo(
            name=name,
            models=[self._describe(model) for model in catalogue.updater.models[name]],
            lanes=grading.lanes if grading.rules else [],
            specification=catalogue.settings[name].specification,
        )

    def _describe(self, model: Model) -> RunningModel:
        bundle, doubt = model.bundle, self._drift.doubts.get(model.digest)
        return RunningModel(
            name=bundle.name,
            digest=model.digest,
            target=bundle.target,
            unit=bundle.unit,
            classes=bundle.classes,
            screen=bundle.screen,
            span=bundle.rule.trusted if isinstance(bundle.rule, Interval) else None,
            uncertain=doubt.share if doubt else None,
        )

    def _note(self, stored: list[StoredReading]) -> None:
        self._stored += len({reading.fruit_id for reading in stored})
        self._last = _LastFruit(
            [reading for reading in stored if reading.fruit_id == stored[-1].fruit_id],
            self._device.clock.monotonic(),
            self._stored + self._store.lost,
            self._device.status.problem,
        )

    def _stands(self, last: _LastFruit) -> bool:
        """Once something else is in hand, the last verdict would be taken for that thing's."""
        status = self._device.status
        if status.cycle != "points":
            return True
        in_hand = status.scanning or status.point or status.checking or status.problem is not last.problem
        return not (in_hand or status.check) and last.number >= status.fruit
