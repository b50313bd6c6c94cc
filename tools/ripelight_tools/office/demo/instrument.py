"""A simulated device, as the collector hears it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ripelight.lots import changes
from ripelight.lots.calibration import Calibration, Line
from ripelight.lots.changes import Change, Charted, Entry, LotStarted, ModelUsed
from ripelight.lots.lot import Lot
from ripelight.notices import Code, Notice
from ripelight.store.encoding import iso_time
from ripelight.store.records import LabValue
from ripelight.telemetry.messages import Health, ModelInfo, ProductModels, ReadingMessage, StatusMessage


def _token(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


class Model(NamedTuple):
    name: str
    target: str
    unit: str = ""
    noise: float = 0.0  # of a number, as a standard deviation
    day_bias: float = 0.0  # likewise
    classes: tuple[str, ...] = ()
    screen: bool = False

    @property
    def bundle(self) -> str:
        return _token(self.name, 16)


@dataclass
class Instrument:
    name: str
    product: str
    models: tuple[Model, ...]
    rng: np.random.Generator
    readings: list[ReadingMessage] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    lab: list[LabValue] = field(default_factory=list)
    fruit: int = 0

    def record(self, change: Change, time: float) -> None:
        number = len(self.entries) + 1
        digest = changes.digest(f"{self.name} {number}", iso_time(time), msgspec.json.encode(change))
        self.entries.append(Entry(iso_time(time), self.name, change, number, digest))

    def switch_on(self, time: float) -> None:
        for m in self.models:
            line = Line(noise=m.noise**2, bias=m.day_bias**2, days=12, fruit=400) if m.noise else None
            facts: dict[str, Any] = {"unit": m.unit, "classes": m.classes, "screen": m.screen, "line": line}
            self.record(
                ModelUsed(Calibration(bundle=m.bundle, instrument=self.name, target=m.target, **facts)), time
            )

    def check(self, time: float, lamp: float) -> None:
        """`lamp` is 1 while nothing has drifted."""
        for series, name, unit, level, tolerance in (
            ("sample/0/level", "mean level", "transmittance", 0.31, 0.03),
            ("white/0/white", "white level", "counts/ms", 1850.0, 0.05),
        ):
            details = {"name": name, "unit": unit, "tolerance": tolerance * level}
            self.record(Charted(series, level * self.rng.normal(lamp, 0.005), details), time)

    def start(self, time: float, **details: Any) -> Lot:
        lot_id = _token(f"{self.name} {time}", 16)
        closed = iso_time(time + 1200)
        lot = Lot(id=lot_id, product=self.product, started=iso_time(time), closed=closed, **details)
        self.record(LotStarted(lot), time)
        return lot

    def scan(
        self,
        lot: Lot,
        time: float,
        values: list[float | str],
        lane: str = "",
        at: tuple[float, float] | None = None,
    ) -> str:
        """One fruit, with a value for each model. Returns its id."""
        self.fruit += 1
        token, doubted = _token(self.name, 10), self.rng.random() < 0.02
        for model, value in zip(self.models, values, strict=True):
            reach, seq = 1.645 * np.hypot(model.noise, model.day_bias).item(), len(self.readings) + 1
            low, high = (value - reach, value + reach) if isinstance(value, float) else (None, None)
            self.readings.append(
                ReadingMessage(
                    id=f"{token}-{seq}",
                    seq=seq,
                    device=self.name,
                    stream=token,
                    instrument=self.name,
                    time=iso_time(time),
                    clock_ok=True,
                    lot=lot.name,
                    lot_id=lot.id,
                    fruit=f"F{self.fruit}",
                    fruit_id=f"{token}-F{self.fruit}",
                    model=model.name,
                    bundle=model.bundle,
                    target=model.target,
                    unit=model.unit,
                    status="uncertain" if doubted else "ok",
                    code=Code.unlike_calibration.name * doubted,
                    reason=Code.unlike_calibration.value * doubted,
                    value=value,
                    low=low,
                    high=high,
                    plausible=[value] if isinstance(value, str) else [],
                    lane="recheck" if doubted and lane else lane,
                    temperature_c=None,
                    longitude=at and at[0],
                    latitude=at and at[1],
                    emulated=True,
                    simulated=True,
                )
            )
        return f"{token}-F{self.fruit}"

    def status(self, time: float, *, online: bool, alarms: list[Notice], backlog: int = 0) -> StatusMessage:
        models, sent = [ModelInfo(model.name, model.bundle) for model in self.models], len(self.readings)
        health = Health(
            emulated=True,
            models=models,
            product=self.product,
            products=[ProductModels(self.product, models)],
            time=iso_time(time),
            every_s=86400,  # so that none falls silent while the demo runs
            alarms=alarms,
            stream=_token(self.name, 10),
            first_seq=1,
            last_seq=sent + backlog,
            sent_through=sent,
            backlog=backlog,
            lab_changes=0,
            free_mb=24000,
            hours_left=None,
            groups=[],
            takes_orders=False,
            deployments=[],
        )
        return StatusMessage(device=self.name, online=online, health=health)
