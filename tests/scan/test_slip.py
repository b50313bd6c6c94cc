"""The slip gauge on a busy computer, which fetches some frames late."""

import numpy as np
import pytest

from ripelight.emulator.belt import POMELO_BELT
from ripelight.scan.belt.slip import SlipGauge
from ripelight.scan.belt.tracker import Passing

EXPOSURE, PITCH, LENGTH = 2.5, 250, 150  # mm of belt


def slips(out_of_place, stalls, seed, longest=80):
    random, gauge = np.random.default_rng(seed), SlipGauge(POMELO_BELT)
    now, passed, found = LENGTH + 10.0, 1, []
    while passed < 60:
        first, light = now - EXPOSURE, now + EXPOSURE / 2
        now += EXPOSURE + (random.random() < stalls) * random.uniform(20, longest)
        gauge.see(first, now, (light - out_of_place) % PITCH > LENGTH)
        if now > passed * PITCH + LENGTH:
            gauge.expect(Passing(passed * PITCH, passed * PITCH + LENGTH))
            passed += 1
        found.append(gauge.slip)
    return found


@pytest.mark.parametrize("seed", range(3))
def test_late_frames_are_not_slip_and_hide_none(seed):
    assert max(slips(0, 0.01, seed)) < 0.01
    assert max(slips(15, 0.01, seed)) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_starved_computer_sees_no_slip(seed):
    assert max(slips(0, 0.2, seed, longest=300)) < 0.01
