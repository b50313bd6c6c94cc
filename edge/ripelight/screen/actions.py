"""What the page can ask for: the device's own commands, changes to what is stored, and the demo's levers."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, get_args

import msgspec

from ripelight.drift.watch import DriftWatch, Subject
from ripelight.errors import InputError
from ripelight.lots.lot import Specification, Text
from ripelight.notices import Code
from ripelight.scan.commands import Command, Name, Stop
from ripelight.screen.declined import Declined
from ripelight.snapshot import Snapshot
from ripelight.store import fruit, lab, lots
from ripelight.store.sqlite import Database
from ripelight.store.writer import Store

if TYPE_CHECKING:
    from ripelight.screen.demo import Demo


class Controls(NamedTuple):
    """All that the screen has of the device."""

    snapshot: Callable[[], Snapshot]
    send: Callable[[Command], bool]
    store: Store
    drift: DriftWatch
    demo: "Demo | None"


class _Action(msgspec.Struct, forbid_unknown_fields=True, tag_field="do", tag=str.lower):
    pass


class DescribeLot(_Action):
    lot: Name  # lots and fruit go by their ids
    details: dict[Literal["name", lots.Picked], Text]


class Specify(_Action):
    lot: Name
    specification: Specification


class MergeLot(_Action):
    lot: Name
    into: Name


class RenameFruit(_Action):
    fruit: Name
    name: Name


class MoveFruit(_Action):
    fruit: Name
    lot: Name


class VoidFruit(_Action):
    fruit: Name
    void: bool


class EnterLab(_Action):
    fruit: Name  # or its name, or its F number
    target: Name
    value: Name


class WithdrawLab(_Action):
    fruit: Name
    target: Name


Correction = DescribeLot | Specify | MergeLot | RenameFruit | MoveFruit | VoidFruit | EnterLab | WithdrawLab


class RestartChart(_Action):
    subject: Subject


class Present(_Action):
    """Put something under the emulated probe, or on the emulated belt."""

    choice: Name


class Cause(_Action):
    fault: Name | None  # None mends


@cache
def _decoder() -> msgspec.json.Decoder[Any]:
    kinds: Any = Correction | RestartChart | Present | Cause
    for command in get_args(Command):
        if command is not Stop:  # nobody could start the device again from a phone
            kinds |= command
    return msgspec.json.Decoder(kinds)


def act(controls: Controls, body: bytes) -> None:
    try:
        action = _decoder().decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(str(error)) from error
    demo = controls.demo
    match action:
        case _ if isinstance(action, Correction):
            now = controls.snapshot().clock.now  # a GPS may have set it, as it does for fruit and lots
            controls.store.call(lambda db: _correct(db, action, now))
        case RestartChart(subject):
            controls.drift.restart(subject)
        case Present(choice) if demo:
            demo.present(choice)
        case Cause(fault) if demo:
            demo.cause(fault)
        case Present() | Cause():
            raise InputError("this device is not emulated")
        case _ if not controls.send(action):
            raise Declined(409, Code.device_busy)


def _correct(db: Database, correction: Correction, now: float) -> None:
    match correction:
        case DescribeLot(lot, details):
            lots.describe(db, lot, now, **cast(dict[str, str], details))
        case Specify(lot, specification):
            lots.specify(db, lot, specification, now)
        case MergeLot(lot, into):
            lots.merge(db, lot, into, now)
        case RenameFruit(id, name):
            fruit.rename(db, id, name, now)
        case MoveFruit(id, lot):
            fruit.move(db, id, lot, now)
        case VoidFruit(id, void):
            fruit.void(db, id, void, now)
        case EnterLab(name, target, value):
            lab.enter(db, name, target, value)
        case WithdrawLab(id, target):
            lab.withdraw(db, fruit.get(db, id).id, target)
