"""Whether each device's data are real or simulated."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ripelight.telemetry.messages import Health
from ripelight_tools.fleet.tables import FleetDatabase


def device_kinds(
    db: FleetDatabase, healths: Mapping[str, Health | None], of_lots: Iterable[tuple[str, bool]]
) -> dict[str, set[bool]]:
    """True stands for simulated. A real instrument with a simulated model has both."""
    kinds: dict[str, set[bool]] = defaultdict(set)
    for device, simulated in of_lots:
        kinds[device].add(simulated)
    for device, health in healths.items():
        if health:
            kinds[device].add(health.emulated)
        elif not kinds[device]:
            query = "SELECT emulated OR simulated FROM readings WHERE device = ? ORDER BY seq DESC LIMIT 1"
            kinds[device] = {bool(last[0]) for last in db.rows(query, [device])} or {False}
    return dict(kinds)
