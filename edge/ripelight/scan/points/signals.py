"""A stored result as lights and beeps, for an operator who has no screen."""

from collections.abc import Sequence

from ripelight.hardware.panel import Signal
from ripelight.model.reading import NOT_DETECTED, SUSPECTED
from ripelight.products.lanes import GradingSettings
from ripelight.store.records import StoredReading


def result_signal(stored: Sequence[StoredReading], grading: GradingSettings) -> Signal:
    """For the last fruit among these. Green needs a criterion: a screen passed, or the first grading rule."""
    readings = [reading for reading in stored if reading.fruit_id == stored[-1].fruit_id]
    statuses = {reading.status for reading in readings}
    values = {reading.value for reading in readings}
    if readings[0].code == "no_model":
        return "stored"
    if SUSPECTED in values:
        return "bad"
    if "refused" in statuses:
        return "given_up"
    if "uncertain" in statuses:
        return "doubt"
    if grading.rules:
        return "good" if readings[0].lane == grading.rules[0].lane else "bad"
    return "good" if values == {NOT_DETECTED} else "stored"
