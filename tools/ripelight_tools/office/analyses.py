"""Readings beside what the laboratory found in the same fruit."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ripelight.csv_output import rounded
from ripelight.lots.lab_values import measures
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight_tools.fleet.tables import FleetDatabase, in_chunks

_SELECT = (
    "SELECT r.fruit_id, fruit, lot_id, device, time, r.target, unit, bundle, status, code, r.value, class, "
    "low, high, lab.target, lab.value, emulated OR simulated FROM {} "
    "WHERE r.fruit_id = lab.fruit_id AND NOT void"
)
_FROM_LAB, _FROM_READINGS = "lab CROSS JOIN readings r", "readings r CROSS JOIN lab"
_FEW_LOTS, _FEW_READINGS = 200, 20_000


class Analysis(NamedTuple):
    """One reading and one laboratory value, of any target, of a fruit that counts."""

    fruit_id: str
    fruit: str
    lot_id: str
    device: str
    time: str
    target: str
    unit: str
    bundle: str
    status: str
    code: str
    value: float | None
    label: str | None  # a class
    low: float | None
    high: float | None
    lab_target: str
    lab_value: str
    simulated: bool

    @property
    def is_paired(self) -> bool:
        """Whether the laboratory measured what the model read."""
        return measures(self.lab_target, self.target, self.unit)


def analyses(db: FleetDatabase, lot_ids: Collection[str]) -> list[Analysis]:
    """Of these lots. The fruit in no lot have the id ""."""
    # SQLite starts from the first table of a CROSS JOIN, and that should be the one with fewer rows.
    if len(lot_ids) > _FEW_LOTS:
        wanted = set(lot_ids)
        rows = [row for row in db.rows(_SELECT.format(_FROM_LAB)) if row[2] in wanted]
    else:
        rows = in_chunks(db, _SELECT.format(_FROM_READINGS) + " AND lot_id IN ({})", set(lot_ids) - {""})
        if "" in lot_ids:
            many = db.rows("SELECT 1 FROM readings WHERE lot_id = '' LIMIT 1 OFFSET ?", [_FEW_READINGS])
            rows += db.rows(_SELECT.format(_FROM_LAB if many else _FROM_READINGS) + " AND lot_id = ''")
    return list(map(Analysis._make, rows))


def beside_readings(found: Iterable[Analysis]) -> list[Analysis]:
    """Each laboratory value once, the newest fruit first, with any reading of its own target."""
    values: dict[tuple[str, str], Analysis] = {}
    for each in found:
        if each.is_paired or each.label in (SUSPECTED, NOT_DETECTED):
            values[each.fruit_id, each.lab_target] = each
        elif (each.fruit_id, each.lab_target) not in values:
            values[each.fruit_id, each.lab_target] = each._replace(value=None, label=None, status="")
    return sorted(values.values(), key=lambda each: each.time, reverse=True)


def analysis_rows(found: Iterable[Analysis]) -> Iterator[Sequence[object]]:
    yield "fruit_id", "fruit", "lot_id", "device", "time", "target", "laboratory", "reading", "status"
    for each in found:
        yield *each[:5], each.lab_target, each.lab_value, each.label or rounded(each.value), each.status
