"""What the page can ask for: the device's own commands, changes to what is stored, and the demo's levers."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING, Any, get_args

import msgspec

from ripelight.drift.watch import Subject
from ripelight.errors import InputError
from ripelight.notices import Code
from ripelight.scan.commands import Command, Name, Stop
from ripelight.screen.reasons import Declined
from ripelight.store import lab, lots
from ripelight.store.sqlite import Database

if TYPE_CHECKING:
    from ripelight.daemon import Daemon
    from ripelight.screen.demo import Demo


class _Action(msgspec.Struct, forbid_unknown_fields=True, tag_field="do", tag=str.lower):
    pass


class RenameLot(_Action):
    lot: Name
    name: Name


class Specify(_Action):
    lot: Name
    target: Name
    limits: lots.Limits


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


def act(daemon: "Daemon", demo: "Demo | None", body: bytes) -> None:
    try:
        action = _decoder().decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(str(error)) from error
    match action:
        case RenameLot(lot, name):
            daemon.store.call(lambda db: lots.rename(db, lot, name))
        case Specify(lot, target, limits):
            daemon.store.call(lambda db: lots.specify(db, lot, target, limits))
        case EnterLab():
            _enter(daemon, action)
        case RestartChart(subject):
            daemon.drift.restart(subject)
        case Present(choice) if demo:
            demo.present(choice)
        case Cause(fault) if demo:
            demo.cause(fault)
        case Present() | Cause():
            raise InputError("this device is not emulated")
        case _ if not daemon.device.send(action):
            raise Declined(409, Code.device_busy)


def _enter(daemon: "Daemon", entry: EnterLab) -> None:
    value, target = entry.value.strip(), entry.target.strip()
    digits = unicodedata.normalize("NFKC", value).replace("。", ".")  # as a Chinese keyboard types them
    if re.fullmatch(r"-?\d*[.,]?\d+", digits, re.ASCII):
        value = digits
    elif value:
        for model in daemon.device.grader.models:
            if model.bundle.target.casefold() == target.casefold() and not model.bundle.classes:
                raise Declined(400, Code.not_a_number, value=value, target=target)

    def job(db: Database) -> bool:
        return bool(lab.candidates(db, entry.fruit) and lab.enter(db, entry.fruit, target, value))

    if not daemon.store.call(job):
        raise Declined(400, Code.no_such_fruit, name=entry.fruit)
