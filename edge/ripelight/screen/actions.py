"""What the page can ask for: the device's own commands, changes to what is stored, and the demo's levers."""

import re
import time
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import msgspec

from ripelight.drift.watch import DriftWatch, Subject
from ripelight.errors import InputError
from ripelight.lots.lot import Limits
from ripelight.non_detects import non_detect
from ripelight.notices import Code
from ripelight.scan.commands import Command, Name, Stop
from ripelight.screen.declined import Declined
from ripelight.snapshot import Snapshot
from ripelight.store import lab, lots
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


class RenameLot(_Action):
    lot: Name
    name: Name


class Specify(_Action):
    lot: Name
    target: Name
    limits: Limits


class EnterLab(_Action):
    fruit: Name
    target: Name
    value: Name


class RestartChart(_Action):
    subject: Subject


class Present(_Action):
    """Put something under the emulated probe, or on the emulated belt."""

    choice: Name


class Cause(_Action):
    fault: Name | None  # None mends


@cache
def _decoder() -> msgspec.json.Decoder[Any]:
    kinds: Any = RenameLot | Specify | EnterLab | RestartChart | Present | Cause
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
        case RenameLot(lot, name):
            controls.store.call(
                lambda db: lots.describe(db, lots.named(db, lot)[0].id, time.time(), name=name)
            )
        case Specify():
            controls.store.call(lambda db: _specify(db, action))
        case EnterLab():
            _enter(controls, action)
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


def _specify(db: Database, action: Specify) -> None:
    lot = lots.named(db, action.lot)[0]
    limits = {**lot.specification.limits, action.target: action.limits}
    lots.specify(db, lot.id, msgspec.structs.replace(lot.specification, limits=limits), time.time())


def _enter(controls: Controls, entry: EnterLab) -> None:
    value, target = entry.value.strip(), entry.target.strip()
    digits = unicodedata.normalize("NFKC", value).replace("。", ".")  # as a Chinese keyboard types them
    if below := non_detect(value):
        value = below
    elif re.fullmatch(r"-?\d*[.,]?\d+", digits, re.ASCII):
        value = digits
    elif value:
        for model in controls.snapshot().models:
            if model.target.casefold() == target.casefold() and not model.classes:
                raise Declined(400, Code.not_a_number, value=value, target=target)

    def job(db: Database) -> bool:
        return bool(lab.candidates(db, entry.fruit) and lab.enter(db, entry.fruit, target, value))

    if not controls.store.call(job):
        raise Declined(400, Code.no_such_fruit, name=entry.fruit)
