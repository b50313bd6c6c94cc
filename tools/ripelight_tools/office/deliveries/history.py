"""What was corrected of a lot or a fruit, on a device or in the office."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from ripelight.lots.changes import Change, FruitEdited, LotEdited, LotMerged
from ripelight_tools.fleet.lots import OFFICE
from ripelight_tools.fleet.tables import FleetDatabase, as_json

_decode = msgspec.json.Decoder(Change).decode


class Correction(NamedTuple):
    time: str
    device: str  # "" for the office
    fields: dict[str, object]  # as they then became


def history(db: FleetDatabase, subject: str) -> list[Correction]:
    found = []
    query = "SELECT time, device, entry FROM changes WHERE subject = ? ORDER BY time"
    for time, device, entry in db.rows(query, [subject]):
        if isinstance(change := _decode(entry), LotEdited | LotMerged | FruitEdited):
            given = msgspec.structs.asdict(change).items()
            fields = {name: value for name, value in given if name != "id" and value is not None}
            found.append(Correction(time, "" if device == OFFICE else device, fields))
    return found


def history_rows(found: Sequence[Correction]) -> Iterator[Sequence[object]]:
    yield "time", "device", "field", "value"
    for time, device, fields in found:
        for name, value in fields.items():
            yield time, device, name, value if isinstance(value, str | bool) else as_json(value)
