"""What the device is doing now, from memory alone: the page stays true when the database fails."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ripelight.notices import Notice
from ripelight.status import Spectrum
from ripelight.store.records import StoredReading

if TYPE_CHECKING:
    from ripelight.daemon import Daemon

_SPECTRUM_POINTS = 256


class _Result(NamedTuple):
    readings: list[StoredReading]
    at: float
    fruit: int  # how many had been handed to the store, with this one
    problem: Notice | None


class Live:
    def __init__(self, daemon: "Daemon") -> None:
        self._daemon, self._status = daemon, daemon.device.status
        self._stored = 0
        self._result: _Result | None = None
        self._drawn: tuple[Spectrum | None, object] = None, None
        daemon.store.listeners.append(self._note)

    def state(self) -> dict[str, Any]:
        daemon, status = self._daemon, self._status
        labels, now, expire = daemon.device.labels, daemon.clock.monotonic(), status.references_expire
        models = daemon.device.grader.models
        result = self._result
        return {
            **vars(status),
            "simulated": status.emulated or any(model.bundle.simulated for model in models),
            "spectrum": self._spectrum(),
            "references_expire": expire and expire - now,
            "fail_safe_lane": daemon.config.grading.fail_safe,
            "verdict": {"readings": result.readings, "age": now - result.at}
            if result and self._stands(result)
            else None,
            "checked": daemon.drift.checked_after == status.fruit,
            "name": labels.name(),
            "temperature": labels.temperature(),
            "clock": {"now": daemon.clock.wall(), "set": daemon.clock.synchronised()},
            "alarms": daemon.alarms.active(),
            "store": daemon.store.health(),
            "link": daemon.publisher and daemon.publisher.health(),
            "models": [
                {
                    "name": model.bundle.name,
                    "target": model.bundle.target,
                    "unit": model.bundle.unit,
                    "classes": model.bundle.classes,
                    "screen": model.bundle.screen,
                    "uncertain": (doubt := daemon.drift.doubts.get(model.digest)) and doubt.share,
                }
                for model in models
            ],
        }

    def _note(self, stored: list[StoredReading]) -> None:
        self._stored += len({reading.fruit_id for reading in stored})
        daemon = self._daemon
        self._result = _Result(
            [reading for reading in stored if reading.fruit_id == stored[-1].fruit_id],
            daemon.clock.monotonic(),
            self._stored + daemon.store._lost,
            self._status.problem,
        )

    def _stands(self, result: _Result) -> bool:
        """Once something else is in hand, the last verdict would be taken for that thing's."""
        status = self._status
        if status.cycle != "points":
            return True
        in_hand = status.scanning or status.point or status.checking or status.problem is not result.problem
        return not in_hand and result.fruit >= status.fruit != self._daemon.drift.checked_after

    def _spectrum(self) -> object:
        spectrum, drawn = self._status.spectrum, self._drawn
        if spectrum and spectrum is not drawn[0]:
            self._drawn = drawn = spectrum, _thin(spectrum)
        return drawn[1]


def _thin(spectrum: Spectrum) -> dict[str, object]:
    """Means of neighbouring points: as many as a chart can show."""
    starts = np.arange(0, len(spectrum.values), -(-len(spectrum.values) // _SPECTRUM_POINTS))
    counts = np.diff(starts, append=len(spectrum.values))
    nm, values = (
        np.add.reduceat(a, starts, dtype=float) / counts for a in (spectrum.wavelengths, spectrum.values)
    )
    return {"nm": nm.round(1).tolist(), "values": values.round(6).tolist(), "quantity": spectrum.quantity}
