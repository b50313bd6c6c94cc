"""Fruit that a screen suspected, and what the laboratory found: in them, and in those that it let pass."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ripelight.lots.lab_values import meaning
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.non_detects import non_detect
from ripelight_tools.data.numbers import number
from ripelight_tools.fleet.tables import FleetDatabase
from ripelight_tools.office.analyses import Analysis
from ripelight_tools.office.ledger import Delivery

Finding = Literal["missed", "found", "waiting", "not_found"]

_OF_A_RESIDUE = re.compile(
    r"[mμµu]g[\W_]*(per[\W_]*)?(kg|g|l)(?![a-z])|pp[mb]|residue|pesticide|残", re.IGNORECASE
)
_NOTHING = ("none", "clean", "无")


class Case(NamedTuple):
    fruit_id: str
    fruit: str
    lot_id: str
    device: str
    time: str
    finding: Finding  # "missed" is a residue in a fruit that the screen did not suspect
    lab: dict[str, str]


def residue_values(analyses: Sequence[Analysis], pesticides: Sequence[str]) -> list[Analysis]:
    """Those of screened fruit whose target is a residue: by its name, or as it has results below a limit."""
    screened = [each for each in analyses if each.label in (SUSPECTED, NOT_DETECTED)]
    known = {*map(meaning, {*pesticides, *(each.target for each in screened)})}
    targets = {
        target
        for target, value in {(each.lab_target, each.lab_value) for each in screened}
        if meaning(target) in known or _OF_A_RESIDUE.search(target) or non_detect(value)
    }
    return [each for each in screened if each.lab_target in targets]


@lru_cache(4096)
def is_found(value: str) -> bool:
    return not (non_detect(value, among_numbers=True) or number(value) == 0 or value.casefold() in _NOTHING)


def cases(db: FleetDatabase, simulated: bool, values: Sequence[Analysis]) -> list[Case]:
    """The newest first. `values` is what `residue_values` gives."""
    lab: dict[str, dict[str, str]] = defaultdict(dict)
    for each in values:
        lab[each.fruit_id][each.lab_target] = each.lab_value
    positive = {each.fruit_id: each for each in values if is_found(each.lab_value)}
    found = {fruit_id: Case(*each[:5], "missed", lab[fruit_id]) for fruit_id, each in positive.items()}
    for fruit_id, *facts in db.rows(  # the class is spelled out, so that its index is used
        f"SELECT fruit_id, fruit, lot_id, device, time FROM readings WHERE class = '{SUSPECTED}' "
        "AND NOT void AND (emulated OR simulated) = ?",
        [simulated],
    ):
        finding = "found" if fruit_id in positive else "not_found" if fruit_id in lab else "waiting"
        found[fruit_id] = Case._make([fruit_id, *facts, finding, lab.get(fruit_id, {})])
    return sorted(found.values(), key=lambda case: case.time, reverse=True)


def case_rows(found: Sequence[Case], deliveries: Mapping[str, Delivery]) -> Iterator[Sequence[object]]:
    """The laboratory can fill in this very table, and send it back."""
    targets = sorted({target for case in found for target in case.lab})
    yield "fruit_id", "fruit", "lot", "lot_id", "grower", "block", "device", "time", "status", *targets
    for case in found:
        lot = (delivery := deliveries.get(case.lot_id)) and delivery.lot
        whose = (lot.name, lot.id, lot.grower, lot.block) if lot else ("", "", "", "")
        scanned = case.fruit_id, case.fruit, *whose, case.device, case.time
        yield *scanned, case.finding, *map(case.lab.get, targets)
