"""What follows from the laboratory's values. It is kept until one of them, or its fruit, changes."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet.tables import FleetDatabase
from ripelight_tools.office.analyses import Analysis, analyses, beside_readings
from ripelight_tools.office.deliveries.residues import residue_values
from ripelight_tools.office.devices.advice import Advice, advise
from ripelight_tools.office.devices.errors import records
from ripelight_tools.office.ledger import Delivery


class Findings:
    def __init__(self, found: list[Analysis], pesticides: list[str]) -> None:
        self._found, self._pesticides = found, pesticides

    @cached_property
    def values(self) -> list[Analysis]:
        return beside_readings(self._found)

    @cached_property
    def residues(self) -> list[Analysis]:
        return residue_values(self._found, self._pesticides)

    @cached_property
    def advice(self) -> list[Advice]:
        return advise(records(self._found, self.residues))


class Laboratory:
    def __init__(self) -> None:
        self._seen: Mapping[str, Delivery] = {}
        self._by_lot: dict[str, list[Analysis]] = {}
        self._findings = {kind: Findings([], []) for kind in (False, True)}
        self._turn = threading.Lock()

    def read(self, db: FleetDatabase, deliveries: Mapping[str, Delivery]) -> dict[bool, Findings]:
        """By whether they are simulated."""
        with self._turn:
            # Nothing marks a change to the fruit that are in no lot.
            stale = {"", *(key for key, each in deliveries.items() if self._seen.get(key) is not each)}
            fresh: dict[str, list[Analysis]] = defaultdict(list)
            for each in analyses(db, stale):
                fresh[each.lot_id].append(each)
            kept = {key: own for key, own in self._by_lot.items() if key not in stale}
            if (by_lot := kept | fresh) != self._by_lot:
                screens = [model for model in lot_figures.recorded_calibrations(db) if model.screen]
                pesticides = [name for model in screens for name in model.classes]
                found = [each for own in by_lot.values() for each in own]
                self._findings = {
                    kind: Findings([each for each in found if each.simulated == kind], pesticides)
                    for kind in (False, True)
                }
            self._seen, self._by_lot = deliveries, by_lot
            return self._findings
