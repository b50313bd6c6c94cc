"""Conditions that need a person. They show on the screen, in the log and in the health report."""

import logging

from ripelight.notices import Code, Notice

log = logging.getLogger(__name__)


class Alarms:
    """The alarms that stand now. Any thread may set and clear them, as often as it likes.

    They only report. Code that depends on a condition asks the part that has it.
    """

    def __init__(self) -> None:
        self._active: dict[str, Notice] = {}

    def set(self, alarm: Notice) -> None:
        if alarm.code not in self._active:
            cause = str(alarm.values.get("cause", ""))  # a library's words stay out of the sentence
            log.warning("%s%s", alarm.text, "" if cause in alarm.text else f" ({cause})")
        self._active[alarm.code] = alarm

    def clear(self, code: Code) -> None:
        if self._active.pop(code.name, None):
            log.info("Cleared: %s", code.name.replace("_", " "))

    def active(self) -> list[Notice]:
        return list(self._active.copy().values())
