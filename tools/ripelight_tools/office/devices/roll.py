"""Which devices there are, and whether their data are real or simulated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ripelight_tools.fleet.overview import DeviceRow
from ripelight_tools.fleet.tables import FleetDatabase


def devices(
    db: FleetDatabase, reports: Sequence[DeviceRow], of_lots: Iterable[tuple[str, bool]]
) -> list[tuple[DeviceRow, set[bool]]]:
    """Each with whether it has simulated data, and whether real. A retired one has no state."""
    kinds: dict[str, set[bool]] = defaultdict(set)
    for device, simulated in of_lots:
        kinds[device].add(simulated)
    for row in reports:
        if row.health:
            kinds[row.device].add(row.health.emulated)
        elif not kinds[row.device]:
            query = "SELECT emulated OR simulated FROM readings WHERE device = ? ORDER BY seq DESC LIMIT 1"
            kinds[row.device] = {bool(last[0]) for last in db.rows(query, [row.device])} or {False}
    rows = {row.device: row for row in reports}
    return [(rows.get(name) or DeviceRow(name, "", "", None), own) for name, own in sorted(kinds.items())]
