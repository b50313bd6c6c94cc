import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripelight.emulator.belt import POMELO_BELT
from ripelight.hardware.pins import Edge
from ripelight.scan.belt.odometer import Encoder
from ripelight.scan.belt.tracker import Tracker


def encoder_at(mm_per_s, seconds, lose=()):
    encoder, lost = Encoder(POMELO_BELT), 0
    for number in range(1, int(seconds * mm_per_s / 5)):
        if number in lose:
            lost += 1
        else:
            encoder.note(Edge(number * 5 / mm_per_s, number % 2 == 1, lost))
            lost = 0
    return encoder


@given(st.floats(100, 3000), st.floats(0.5, 1), st.sets(st.integers(4, 30), max_size=8))
def test_the_encoder_knows_the_position_between_pulses_even_with_lost_edges(speed, time, lose):
    assert encoder_at(speed, 2, lose).position(time) == pytest.approx(speed * time)


def test_a_stopped_belt_is_at_most_one_pulse_past_its_last():
    encoder = encoder_at(500, 100)
    assert encoder.position(9999) == pytest.approx(50_000, abs=10)
    assert encoder.speed(101) == 0
    assert encoder.position(99) == pytest.approx(49_500)


def keeps_track(times):
    encoder = Encoder(POMELO_BELT)
    return all(encoder.note(Edge(time, active)) for time in times for active in (True, False))


@given(st.lists(st.floats(0, 0.004), min_size=300, max_size=300), st.integers(20, 200))
def test_late_pulses_and_a_gentle_change_of_speed_lose_no_fruit(delays, ramp):
    periods = np.interp(np.arange(300), [50, 50 + ramp], [0.02, 0.03])
    assert keeps_track(np.cumsum(periods) + delays)


@pytest.mark.parametrize("missing", [range(50, 53), range(50, 300, 8)], ids=["at once", "now and then"])
def test_missing_pulses_lose_the_fruit(missing):
    assert not keeps_track(np.delete(np.arange(300) * 0.02, missing))


def tracked(*edges):
    tracker = Tracker(POMELO_BELT, encoder_at(500, 10))
    tracker.edges.extend(Edge(1 + mm / 500, *rest) for mm, *rest in edges)
    tracker.advance(9)
    return [
        (round(fruit.back - fruit.front), fruit.problem.name if fruit.problem else "")
        for fruit in tracker.fruit
    ]


def test_what_the_sensor_saw_is_judged_by_its_length():
    assert tracked((0, True), (2, False)) == []
    assert tracked((0, True), (40, False)) == [(40, "too_short")]
    assert tracked((0, True), (70, False), (73, True), (150, False)) == [(150, "")]
    assert tracked((0, True), (120, False), (123, True), (243, False)) == [(243, "touching")]
    assert tracked((0, True), (120, False), (130, True), (250, False)) == [(120, ""), (120, "")]


def test_a_fruit_with_lost_edges_is_not_trusted():
    assert tracked((0, True), (150, False, 2)) == [(150, "position_lost")]
