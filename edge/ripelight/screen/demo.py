"""A visitor's levers on emulated hardware. A real device never loads this."""

from typing import Any, get_args

from ripelight.emulator.belt import EmulatedBelt
from ripelight.emulator.rig import Fault, Rig
from ripelight.errors import InputError, unknown_name

_MIXED, _NOTHING = "mixed", "nothing"
_FAULTS: dict[str, Fault] = {fault: fault for fault in get_args(Fault)}


class Demo:
    def __init__(self, rig: Rig, belt: EmulatedBelt | None) -> None:
        self._rig, self._belt = rig, belt
        self._choices = [_MIXED, *rig.kinds, _NOTHING, "check_sample"] if belt else [*rig.choices]
        self._faults = [*_FAULTS, "belt_stop", "touching"] if belt else [*_FAULTS]
        self._fault: str | None = None
        self._fed = _MIXED

    def state(self) -> dict[str, Any]:
        chosen = self._fed if self._belt else self._rig.presented
        return {"choices": self._choices, "chosen": chosen, "faults": self._faults, "fault": self._fault}

    def present(self, choice: str) -> None:
        if choice not in self._choices:
            raise InputError(unknown_name("choice", choice, self._choices))
        if not self._belt:
            self._rig.present(choice)
        elif choice == "check_sample":
            self._belt.lay_check_sample()
        else:
            self._fed, self._belt.feeding = choice, choice != _NOTHING
            self._belt.kind = choice if choice in self._rig.kinds else None

    def cause(self, fault: str | None) -> None:
        """One at a time: the one before is mended."""
        if fault is not None and fault not in self._faults:
            raise InputError(unknown_name("fault", fault, self._faults))
        rig, belt = self._rig, self._belt
        rig.mend()
        if belt and "belt_stop" in (fault, self._fault):
            belt.run(fault != "belt_stop")
        if belt and fault == "touching":
            belt.crowd()
        if fault in _FAULTS:
            rig.cause(_FAULTS[fault])
        self._fault = None if fault in ("touching", "short_frame") else fault  # these two pass by themselves
