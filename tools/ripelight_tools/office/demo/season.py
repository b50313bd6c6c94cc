"""Eight weeks of a simulated cooperative: mangoes on the tree, pomelos delivered, and melons screened."""

import math
import time
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ripelight.lots.lot import Limits, Specification
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.notices import Code, notice
from ripelight.store.encoding import iso_time
from ripelight.store.records import LabValue
from ripelight.telemetry.connection import Message
from ripelight.telemetry.messages import topic
from ripelight_tools.fleet import change_sync, lot_figures
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.intake import Intake
from ripelight_tools.office.demo.instrument import Instrument, Model

WEEKS = 8
DRIFTING = "probe-3"
_DRY_MATTER = Model("mango-dry-matter", "dry_matter", "%", 0.5, 0.08)
_BRIX = Model("pomelo-brix", "brix", "°Brix", 0.35, 0.06)
_GRADES = ("none", "mild", "moderate", "severe")
_GRANULATION = Model("pomelo-granulation", "granulation", classes=_GRADES)
_RESIDUE = Model("melon-residue", "residue", classes=("none", "chlorothalonil", "imidacloprid"), screen=True)
_CORNER, _SIZE = (108.95, 18.42), (0.0021, 0.0013)  # degrees


class _Farm(NamedTuple):
    grower: str
    block: str
    dry_matter: float  # in the last week
    gain: float  # a week
    brix: float
    first_week: int = 0  # in which its block was visited


_FARMS = (
    _Farm("Riverbend", "River 1", 17.2, 0.7, 11.4),
    _Farm("Hilltop", "Hill 2", 15.7, 0.7, 11.9),
    _Farm("Long Acre", "Long 3", 14.4, 0.65, 10.9),
    _Farm("Stone Bridge", "Bridge 4", 13.1, 0.6, 10.1),
    _Farm("Three Wells", "Wells 5", 16.9, 0.75, 11.6),
    _Farm("Southfield", "South 6", 15.2, 0.75, 11.1),
    _Farm("Bamboo Grove", "Grove 7", 13.9, 0.6, 9.8),
    _Farm("Old Mill", "Mill 8", 13.0, 0.0, 10.6),
    _Farm("Lakeside", "Lake 9", 14.9, 0.7, 12.1),
    _Farm("Red Earth", "Red 10", 13.6, 0.7, 11.3),
    _Farm("Windy Ridge", "Ridge 11", 11.9, 0.4, 10.3),
    _Farm("New Terrace", "Terrace 12", 12.6, 0.6, 11.7, 6),
)


def _place(farm: int, east: float, north: float) -> tuple[float, float]:
    """Within a farm's block, from 0 to 1 each way."""
    row, column = divmod(farm, 4)
    x, y = column + 0.88 * east + 0.12 * (north - row), 0.72 * north - row
    return round(_CORNER[0] + _SIZE[0] * x, 6), round(_CORNER[1] + _SIZE[1] * 1.4 * y, 6)


def outlines() -> bytes:
    corners = (0, 0), (1, 0), (1, 1), (0, 1), (0, 0)
    features = [
        {
            "type": "Feature",
            "properties": {"block": farm.block, "grower": farm.grower},
            "geometry": {"type": "Polygon", "coordinates": [[_place(at, *corner) for corner in corners]]},
        }
        for at, farm in enumerate(_FARMS)
    ]
    return msgspec.json.encode({"type": "FeatureCollection", "features": features})


def _drift(device: Instrument, week: float) -> float:
    """From 0 to 1, over the last three weeks."""
    return max(week - 4.5, 0) / 3 if device.name == DRIFTING else 0.0


def _visit(probe: Instrument, at: int, week: int, start: float) -> None:
    farm, rng = _FARMS[at], probe.rng
    wanted = Specification({"dry_matter": Limits(low=15)})
    name = f"{farm.block}, week {week + 1}"
    lot = probe.start(start, name=name, grower=farm.grower, block=farm.block, specification=wanted)
    mean = farm.dry_matter - farm.gain * (WEEKS - 1 - week)
    bias = rng.normal(0, _DRY_MATTER.day_bias) + 0.9 * _drift(probe, week)
    for number in range(30):
        east, north = rng.uniform(0.06, 0.94, 2).tolist()
        true = rng.normal(mean + 1.4 * (east - 0.5), 0.7)
        read = rng.normal(true + bias, _DRY_MATTER.noise)
        fruit = probe.scan(lot, start + 40 * number, [read], at=_place(at, east, north))
        if number < 4:
            probe.lab.append(LabValue(fruit, "dry_matter", f"{true:.1f}"))


def _deliver(station: Instrument, at: int, week: int, start: float) -> None:
    farm, rng = _FARMS[at], station.rng
    wanted = Specification({"brix": Limits(low=9.5)}, share=0.8)
    lot = station.start(start, name=f"D-{week + 1}{at + 1:02}", grower=farm.grower, specification=wanted)
    mean, bias = rng.normal(farm.brix, 0.25), rng.normal(0, _BRIX.day_bias)
    for number in range(int(rng.integers(40, 70))):
        true = rng.normal(mean, 0.8)
        grade = min(int(rng.exponential(math.exp(11 - farm.brix) ** 0.4 * 0.7)), 3)
        read = rng.normal(true + bias, _BRIX.noise)
        lane = ("premium" if read >= 11 else "sound", "sound", "juice", "reject")[grade]
        fruit = station.scan(lot, start + 3 * number, [_GRADES[grade], read], lane)
        if number < 1:
            station.lab.append(LabValue(fruit, "brix", f"{true:.1f}"))


def _screen(probe: Instrument, at: int, week: int, start: float) -> None:
    lot = probe.start(start, name=f"M-{week + 1}{at + 1:02}", grower=_FARMS[at].grower)
    for number in range(20):
        suspected = probe.rng.random() < (0.2 if at % 5 == 1 else 0.01)
        fruit = probe.scan(lot, start + 50 * number, [SUSPECTED if suspected else NOT_DETECTED])
        if suspected and week < WEEKS - 2:
            value = f"{probe.rng.uniform(0.05, 2):.2f}" if at % 5 == 1 else "<0.01"
            probe.lab.append(LabValue(fruit, "chlorothalonil", value))
        elif not suspected and number < 2:
            probe.lab.append(LabValue(fruit, "chlorothalonil", "<0.01"))


def simulate(last_day: date, seed: int = 1) -> list[Instrument]:
    rng = np.random.default_rng(seed)
    probes = [Instrument(f"probe-{n}", "Mango", (_DRY_MATTER,), rng) for n in (1, 2, 3, 4)]
    screens = [Instrument(f"probe-{n}", "Melon", (_RESIDUE,), rng) for n in (5, 6)]
    stations = [Instrument(f"station-{n}", "Pomelo", (_GRANULATION, _BRIX), rng) for n in (1, 2)]
    devices = [*probes, *screens, *stations]
    first = datetime.combine(last_day - timedelta(7 * WEEKS - 3), datetime.min.time())
    for device in devices:
        device.switch_on(first.timestamp())
    for week in range(WEEKS):
        for day in range(5):
            morning = (first + timedelta(7 * week + day, hours=7)).timestamp()
            for device in devices:
                device.check(morning, 1 - 0.08 * _drift(device, week + day / 7))
            for at in range(len(_FARMS)):
                if at // 4 + 2 == day and week >= _FARMS[at].first_week:
                    _visit(probes[at % 4], at, week, morning + 3600 + 300 * at)
                if at % 5 == day:
                    _deliver(stations[at % 2], at, week, morning + 7200 + 1800 * at)
                if at % 5 == day and (at + week) % 4 == 0:
                    _screen(screens[at % 2], at, week, morning + 5400 + 1800 * at)
    return devices


def write_season(location: str, outlines_file: Path | None = None, last_day: date | None = None) -> None:
    """Into a new collector's database, by the collector's own intake. It ends yesterday, unless told."""
    now = time.time()
    devices = simulate(last_day or date.today() - timedelta(1))
    with opened(location, create=True) as db:
        intake = Intake(db)
        for device in devices:
            with db.transaction():
                change_sync.apply(db, device.entries, device.name)
        for device in devices:
            intake.take(device.readings, iso_time(now))
            with db.transaction():
                db.put_lab(device.lab)
            drifted = [notice(Code.sample_drift, name="mean level"), notice(Code.white_drift, percent=-8)]
            away = device.name == "probe-6"
            status = device.status(
                now, online=not away, alarms=drifted * (device.name == DRIFTING), backlog=20 * away
            )
            report = Message(topic("ripelight", device.name, "status"), msgspec.json.encode(status))
            intake.store([report], iso_time(now))
        lot_figures.refresh(db)
    if outlines_file:
        outlines_file.write_bytes(outlines())
