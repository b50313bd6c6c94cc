"""Joining a laboratory's sheet to stored fruit. A name in doubt is listed, never guessed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ripelight.errors import InputError
from ripelight.lots import lab_values
from ripelight.lots.calibration import Calibration
from ripelight.non_detects import non_detect
from ripelight.store import figures, lab
from ripelight.store.database import reading
from ripelight.store.encoding import local_time
from ripelight.store.export import FRUIT_COLUMNS
from ripelight.store.lab import Candidate
from ripelight.store.records import LabValue
from ripelight_tools.data.columns import DAY, column_key, find_id_column, fold, origins
from ripelight_tools.data.dataset import Sheet
from ripelight_tools.data.matching import is_running_number, naming_column
from ripelight_tools.data.names import is_rounded, listed, name_key, pair_names
from ripelight_tools.data.numbers import number
from ripelight_tools.data.targets import holds_numbers
from ripelight_tools.errors import Translatable
from ripelight_tools.fleet import lot_figures
from ripelight_tools.fleet.database import opened
from ripelight_tools.fleet.posting import deliver
from ripelight_tools.fleet.tables import FleetDatabase, in_chunks

_LOT = ("lot", "lotname", "lotno", "lotid", "lotnumber", "批次", "批号")
_DEVICE = re.compile(r"(device|probe|station|设备|仪器)(id|name|no|编号|名称)?")
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_MOST_TARGETS = 500  # each becomes a column of every export


class Problem(NamedTuple):
    places: list[str]
    cause: InputError


@dataclass
class Joined:
    values: list[LabValue] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class Scope(NamedTuple):
    """Where a name is looked for, unless its row says."""

    lot: str | None = None
    device: str | None = None
    members: Collection[str] | None = None  # the ids of that lot's fruit, as other lots may have its name


class Stored(NamedTuple):
    """A database's fruit."""

    names: list[str]  # all that were given
    called: Callable[[list[str]], dict[str, list[Candidate]]]  # by exact name, F number or id
    of_fleet: bool
    calibrations: Sequence[Calibration] = ()
    targets: Sequence[str] = ()  # that have values already

    def fitting(self, cells: list[str]) -> dict[str, list[Candidate]]:
        """The fruit that each cell may mean."""
        pairs = pair_names(cells, self.names)
        spellings = {cell: {cell, *pairs[cell], _f_number(cell)} for cell in set(cells) if name_key(cell)}
        spellings |= {cell: set(pairs[cell]) for cell in set(cells) - set(spellings)}
        found = self.called(sorted(set().union(*spellings.values())))
        return {cell: sorted({c for name in names for c in found[name]}) for cell, names in spellings.items()}


def _f_number(name: str) -> str:
    key = name_key(name)
    return f"F{key[1]}" if len(key) == 2 and key[0] == "f" else name


def join(sheet: Sheet, stored: Stored, scope: Scope) -> Joined:
    lot, device, members = scope
    keys = {column_key(name): name for name in sheet.columns}
    lot_column = next((keys[key] for key in _LOT if key in keys), None)
    own_id = find_id_column(sheet.columns)  # in German, a "Probe" is a sample
    of_devices = (name for key, name in keys.items() if _DEVICE.fullmatch(key) and name != own_id)
    device_column = keys.get("device") or next(of_devices, None)
    fitting = cache(lambda column: stored.fitting(sheet.columns[column]))
    named_by = keys.get("fruitid") or naming_column(
        sheet, lambda column: sum(map(bool, fitting(column).values())), "fruit"
    )
    targets = [
        name
        for name, cells in sheet.columns.items()
        if name not in (named_by, lot_column, device_column)
        and lab.is_target(name)
        and not ("lot_id" in sheet.columns and name in FRUIT_COLUMNS)  # of `export --fruit`
        and not is_running_number(name, cells)
    ]
    if not targets:
        raise Translatable(
            "{file}: no column holds values; name one after what was measured, such as brix",
            file=sheet.source,
        )
    if len(targets) > _MOST_TARGETS:
        raise InputError(f"{sheet.source}: {len(targets)} columns hold values; {_MOST_TARGETS} is the most")
    names = sheet.columns[named_by]
    rows = [row for row in range(len(sheet)) if any(sheet.columns[target][row] for target in targets)]
    lots = [cell or lot for cell in sheet.columns.get(lot_column or "", [""] * len(sheet))]
    devices = _devices(sheet.columns.get(device_column or "", [""] * len(sheet)), device)
    days = origins(sheet.columns).get(DAY, [""] * len(sheet))
    if not stored.of_fleet and not device and len(set(devices) - {""}) > 1 and "fruitid" not in keys:
        raise Translatable(
            "{file}: its rows are of several devices ({devices}); keep this one's, or name it with --device",
            file=sheet.source,
            devices=listed(filter(None, devices), 4),
        )

    def fruit_of(row: int) -> str:
        name, found = names[row], fitting(named_by)[names[row]]
        if is_rounded(name):
            raise Translatable(
                "a spreadsheet has rounded the id {name}; format its column as text", name=name
            )
        if [candidate.fruit_id for candidate in found] == [name]:
            return name
        if device and devices[row] != fold(device):
            raise Translatable("{name!r} is of the device {device!r}", name=name, device=devices[row])
        if stored.of_fleet and devices[row]:
            found = [each for each in found if name_key(each.device) == name_key(devices[row])]
            if not found:
                raise Translatable(
                    "no stored fruit is called {name!r} on the device {device!r}",
                    name=name,
                    device=devices[row],
                )
        if members is not None and lots[row] == lot:
            found = [each for each in found if each.fruit_id in members]
        # A sheet's date may be that of the analysis, so it only settles a name that is used again.
        if len(found) > 1 and days[row] and not lots[row]:
            found = [each for each in found if str(local_time(each.time).date()) == days[row]] or found
        return _chosen(name, found, lots[row])

    numeric = {target for target in targets if holds_numbers(sheet.columns[target])}
    joined = Joined()
    given: dict[tuple[str, str], dict[object, tuple[int, str]]] = defaultdict(dict)
    checked = cache(partial(_checked, stored))
    for row in rows:
        try:
            fruit_id = fruit_of(row)
        except InputError as error:
            joined.problems.append(Problem([sheet.places[row]], error))
            continue
        for target in targets:
            if value := sheet.columns[target][row]:
                try:
                    spelling, text, meaning = checked(target, value, target in numeric)
                except InputError as error:
                    joined.problems.append(Problem([sheet.places[row]], error))
                else:
                    given[fruit_id, spelling].setdefault(meaning, (row, text))
    for (fruit_id, target), values in given.items():
        row, text = min(values.values())
        if len(values) == 1:
            joined.values.append(LabValue(fruit_id, target, text))
        else:
            cause = Translatable("{name!r} has differing values of {target}", name=names[row], target=target)
            joined.problems.append(Problem([sheet.places[each] for each, _ in values.values()], cause))
    return joined


def _chosen(name: str, found: Sequence[Candidate], lot: str | None) -> str:
    """The id of the one fruit that is meant."""
    if len(found := lab.likeliest(found, lot)) == 1:
        return found[0].fruit_id
    if not found and lot:
        raise Translatable("no stored fruit is called {name!r} in lot {lot!r}", name=name, lot=lot)
    if not found:
        raise Translatable("no stored fruit is called {name!r}", name=name)
    some = "; ".join(
        f"{c.fruit_id} ({', '.join(filter(None, (c.device, c.lot, c.time[:16])))})" for c in found[:4]
    )
    given = {"name": name, "n": len(found), "some": some}
    if len({candidate.device for candidate in found}) > 1:
        raise Translatable("{name!r} fits {n} fruit, so give its device or its id: {some}", **given)
    raise Translatable("{name!r} fits {n} fruit, so give its lot or its id: {some}", **given)


def _checked(stored: Stored, target: str, value: str, numeric: bool) -> tuple[str, str, object]:
    """The target and the value as they are stored, and what two cells share if they agree, as 10 and 10.0."""
    lab.check_length(value)
    amount = number(value) if numeric and not non_detect(value) else None
    if numeric and amount is None and not non_detect(value):
        raise Translatable("{value!r} under {target!r} is not a number", value=value, target=target)
    plain = value if amount is None or _PLAIN.fullmatch(value) else f"{amount:.15g}"
    spelling, text = lab_values.checked(target, plain, stored.calibrations, stored.targets)
    return spelling, text, text if amount is None else amount


def _devices(cells: list[str], usual: str | None) -> list[str]:
    """Each row's device. People often write it on the first of its rows only."""
    last = ""
    return [last := fold(cell or usual or last) for cell in cells]


def into_device(sheet: Sheet, place: Path, scope: Scope) -> Joined:
    with reading(place) as db:
        # A laboratory may number its own samples F1, F2, so a named fruit goes only by its name or id.
        stored = Stored(
            lab.names(db),
            lambda names: {name: lab.candidates(db, name, any_number=False) for name in names},
            False,
            figures.calibrations(db),
            lab.targets(db),
        )
        joined = join(sheet, stored, scope)
    deliver(place, joined.values)
    return joined


def into_collector(sheet: Sheet, location: str, scope: Scope) -> Joined:
    with opened(location, write=True) as db:
        # An unnamed fruit goes by the end of its id.
        query = "SELECT DISTINCT fruit FROM readings WHERE fruit_id NOT LIKE ? || fruit"
        given = [row[0] for row in db.rows(query, ["%-"])]
        targets = [row[0] for row in db.rows("SELECT DISTINCT target FROM lab ORDER BY 1")]
        stored = Stored(
            given, partial(_collected, db, set(given)), True, lot_figures.calibrations(db), targets
        )
        joined = join(sheet, stored, scope)
        with db.transaction():
            db.hold_lots(alone=True)
            db.put_lab(joined.values)
        lot_figures.refresh(db)
    return joined


def _collected(db: FleetDatabase, given: set[str], names: Sequence[str]) -> dict[str, list[Candidate]]:
    """Only the ids have an index, so the readings are searched only for what can be a fruit's name."""
    # An id may be typed in any letter case.
    ids = {name: re.sub(r"-f(?=\d+$)", "-F", name.lower()) if "-" in name else name for name in names}
    wanted = {
        "fruit_id": {*names, *ids.values()},
        "fruit": {name for name in names if name in given or re.fullmatch(r"F\d+", name)},
    }
    called: dict[str, dict[str, Candidate]] = defaultdict(dict)
    for column, keys in wanted.items():
        query = (
            f"SELECT {column}, fruit_id, lot, time, "
            f"count(scan) + count(*) FILTER (WHERE {lab.SOUND_TRY}) = 0 "
            "OR count(*) FILTER (WHERE void OR cause != '') > 0, device FROM readings "
            f"LEFT JOIN scans USING (device, id) WHERE {column} IN ({{}}) GROUP BY 1, 2, 3, 4, 6"
        )
        for key, *candidate in in_chunks(db, query, keys):
            called[key][candidate[0]] = Candidate(*candidate)
    return {name: list((called[name] or called[ids[name]]).values()) for name in names}
