"""Belts that cannot work are refused."""

import re

import msgspec
import pytest

from ripelight.emulator.belt import POMELO_BELT, POMELO_GRADING
from ripelight.errors import InputError
from ripelight.products.lanes import GradingSettings, LaneRule
from ripelight.scan.belt.settings import BeltSettings, check_belt


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoder": None}, "either `encoder` or `set_speed`"),
        ({"longest_mm": 220}, "two touching fruit"),
        ({"beam_mm": 500}, "must be over 605"),
        ({"gates": [{"lane": "a", "pin": {"line": n}, "at_mm": 900} for n in (1, 2)]}, "same lane"),
        ({"gates": [{"lane": "a,b", "pin": {"line": 1}, "at_mm": 900}]}, "gates[0].lane"),
        ({"plc": {"port": "p", "at_mm": 900, "speed": 1}}, "unknown field `speed`"),
    ],
)
def test_impossible_belts_are_refused(change, message):
    with pytest.raises(msgspec.ValidationError, match=re.escape(message)):
        msgspec.convert(msgspec.to_builtins(POMELO_BELT) | change, BeltSettings)


@pytest.mark.parametrize(
    ("grading", "exposure", "message"),
    [
        (GradingSettings([LaneRule("export")]), 10, "'export' has no gate"),
        (GradingSettings(fail_safe="reject"), 10, "every gate off"),
        (POMELO_GRADING, None, "fixed exposure"),
    ],
)
def test_a_station_that_cannot_work_says_why(grading, exposure, message):
    with pytest.raises(InputError, match=message):
        check_belt(POMELO_BELT, grading, exposure)
